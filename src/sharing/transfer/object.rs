//! The record of a memory object that stands for a GL object or an EGL image.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Transfers;
use super::mappings::{HostWrite, Mappings};
use super::ownership::MemberId;
use super::storage::{Storage, Storages};
use crate::cl::handle::{Handle, Mem};
use crate::cl::sys::*;
use crate::cl::{Error, Result};
use crate::lock::Mutex;
use crate::sharing::driver::Owned;
use crate::sharing::policy::Route;
use crate::sharing::producers::{Check, Description, Export, GlName, Producer};
use crate::sharing::routes::{Connection, Link, Request};

pub const ACCESS_FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;

/// How many objects of the process have a copy.
static COPIED: AtomicUsize = AtomicUsize::new(0);

/// While none has, no command needs to be looked at.
#[inline]
pub fn any_is_copied() -> bool {
    COPIED.load(Ordering::Acquire) > 0
}

/// The objects of one context, by the storage that they were made from.
#[derive(Default)]
pub struct Objects(Storages<SharedObject>);

impl Objects {
    /// Those that a command which names no object might have to be noted for.
    pub fn tracked(&self) -> Vec<Arc<SharedObject>> {
        self.0.tracked_objects()
    }
}

pub struct SharedObject {
    pub producer: Box<dyn Producer>,
    pub description: Description,
    /// `None` for an EGL image.
    pub gl_name: Option<GlName>,
    /// As the application is told them.
    pub flags: cl_mem_flags,
    pub transfers: Arc<Transfers>,
    /// The memory object that holds the contents: the application's own, or the buffer beneath it.
    store: Handle<'static, Mem>,
    /// The application's references, and each [`RetainedStore`]. Once they have gone the driver may
    /// destroy the store.
    references: Mutex<usize>,
    pub(super) state: Mutex<State>,
    pub mappings: Mappings,
    siblings: Arc<Objects>,
    pub(super) storage: Arc<Storage<Self>>,
    pub(super) member: MemberId,
    /// What a copy held before it was written at the same time as another of its storage.
    pub(super) baseline: Mutex<Option<Vec<u8>>>,
}

pub(super) struct State {
    pub connection: Connection,
    /// Acquires less releases, as they are enqueued.
    pub acquires: usize,
    /// Commands of the latest frame may be running, since nobody is known to have waited for it.
    pub may_be_busy: bool,
    /// The latest acquire was enqueued to run at a time of the application's choosing.
    pub is_acquired_ahead: bool,
    /// Why the latest load failed.
    pub load_failure: Option<Error>,
}

impl SharedObject {
    /// `store` must stay live for as long as the application has a reference to its memory object,
    /// or to one that was made from it.
    pub fn new(
        producer: Box<dyn Producer>,
        flags: cl_mem_flags,
        transfers: Arc<Transfers>,
        siblings: Arc<Objects>,
        store: Handle<'static, Mem>,
        connection: Connection,
    ) -> Arc<Self> {
        let route = connection.link.route();
        let object = Arc::new_cyclic(|object| {
            let (storage, member) = siblings.0.join(producer.storage_key(), object.clone());
            Self {
                description: producer.describe(),
                gl_name: producer.gl_name(),
                producer,
                flags,
                transfers,
                store,
                references: Mutex::new(1),
                state: Mutex::new(State {
                    connection,
                    acquires: 0,
                    may_be_busy: false,
                    is_acquired_ahead: false,
                    load_failure: None,
                }),
                mappings: Mappings::default(),
                siblings,
                storage,
                member,
                baseline: Mutex::default(),
            }
        });
        object.note_route(Route::ZeroCopy, route);
        object.state.lock().connection.log(object.request());
        object
    }

    /// What the driver is given. Limits on the host are kept from it, as they would bind us too.
    pub fn access(&self) -> cl_mem_flags {
        self.flags & ACCESS_FLAGS
    }

    pub fn may_be_written_by_kernels(&self) -> bool {
        self.access() != CL_MEM_READ_ONLY && self.description.takes_writes
    }

    /// As far as the enqueued commands say.
    pub fn is_acquired(&self) -> bool {
        self.state.lock().acquires > 0
    }

    pub fn warn_unless_acquired(&self) {
        if !self.is_acquired() {
            self.transfers.misuse.note_unacquired(&self.producer);
        }
    }

    #[inline]
    pub(super) fn request(&self) -> Request<'_> {
        Request {
            producer: &*self.producer,
            consumer: &self.transfers.consumer,
            access: self.access(),
            policy: self.transfers.policy,
        }
    }

    /// The route that it has now, and what spoke against the faster ones.
    pub fn route(&self) -> (Route, String) {
        let connection = &self.state.lock().connection;
        (connection.link.route(), connection.reason.clone())
    }

    pub(super) fn link(&self) -> Link {
        self.state.lock().connection.link.clone()
    }

    /// Whether commands on it must be noted.
    #[inline]
    pub fn is_tracked(&self) -> bool {
        self.storage.has_copies()
    }

    /// For use during a call in which the application has named the object.
    pub(super) fn store(&self) -> Handle<'_, Mem> {
        self.store
    }

    /// For use after that call.
    pub(super) fn retain_named_store(self: &Arc<Self>) -> Result<RetainedStore> {
        self.retain(&mut self.references.lock())
    }

    /// For use at any time. `None` if nobody is known to keep the store alive.
    pub(super) fn retain_store(self: &Arc<Self>) -> Option<RetainedStore> {
        let mut references = self.references.lock();
        (*references > 0).then(|| self.retain(&mut references).ok())?
    }

    fn retain(self: &Arc<Self>, references: &mut usize) -> Result<RetainedStore> {
        let store = self.transfers.driver().retain(self.store)?;
        *references += 1;
        let object = Arc::clone(self);
        Ok(RetainedStore { object, store })
    }

    pub fn note_retained(&self) {
        *self.references.lock() += 1;
    }

    /// Called before the driver hears of the release.
    pub fn note_released(&self) {
        let mut references = self.references.lock();
        *references = references.saturating_sub(1);
    }

    /// Stands round the application's call to map, which gives an address.
    pub fn map(
        &self,
        write: Option<HostWrite>,
        call: impl FnOnce() -> Result<usize>,
    ) -> Result<usize> {
        // A copy that has found the object unmapped keeps it so until its own mapping has gone.
        let copying = self.storage.copying.lock();
        self.mappings.begin_call();
        drop(copying);
        let address = call();
        self.mappings
            .end_call(address.as_ref().ok().copied(), write);
        address
    }

    /// What GL is to check at an acquire. An object that a shortage has demoted gets its chance.
    #[inline]
    pub(super) fn retry_and_check(&self) -> Check<'_> {
        let mut state = self.state.lock();
        if state.connection.may_return_to_zero_copy() {
            self.retry_zero_copy(&mut state);
        }
        self.check_of(&state)
    }

    pub(super) fn check(&self) -> Check<'_> {
        self.check_of(&self.state.lock())
    }

    #[inline]
    fn check_of(&self, state: &State) -> Check<'_> {
        Check {
            producer: &*self.producer,
            usage: self.request().usage(),
            imported: state.connection.link.storage(),
        }
    }

    #[cold]
    fn retry_zero_copy(&self, state: &mut State) {
        if self.storage.ownership.lock().is_idle(self.member) {
            let before = state.connection.link.route();
            state.connection.retry_zero_copy(self.request(), self.store);
            self.note_route(before, state.connection.link.route());
        }
    }

    /// For a zero-copy object whose storage may have changed.
    pub(super) fn follow(&self, export: Result<Export>) -> Result<()> {
        let mut state = self.state.lock();
        let before = state.connection.link.route();
        // Another thread may have been here first.
        if before == Route::ZeroCopy {
            let is_idle = state.acquires == 0 && !state.may_be_busy;
            state
                .connection
                .follow(self.request(), self.store, export, is_idle)?;
            self.note_route(before, state.connection.link.route());
        }
        Ok(())
    }

    fn note_route(&self, before: Route, now: Route) {
        match (before == Route::ZeroCopy, now == Route::ZeroCopy) {
            (true, false) => COPIED.fetch_add(1, Ordering::Release),
            (false, true) => COPIED.fetch_sub(1, Ordering::Release),
            _ => return,
        };
        self.storage.set_copy(self.member, now != Route::ZeroCopy);
    }
}

/// Keeps a store alive, and says so to whoever wants to write it back.
pub(super) struct RetainedStore {
    object: Arc<SharedObject>,
    store: Owned<Mem>,
}

impl RetainedStore {
    pub fn handle(&self) -> Handle<'_, Mem> {
        self.store.handle()
    }
}

impl Drop for RetainedStore {
    fn drop(&mut self) {
        self.object.note_released();
    }
}

impl Drop for SharedObject {
    fn drop(&mut self) {
        let route = self.link().route();
        self.note_route(route, Route::ZeroCopy);
        let key = self.producer.storage_key();
        self.siblings.0.leave(key, &self.storage, self.member);
    }
}
