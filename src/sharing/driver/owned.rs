//! References to the driver's objects that are given back when they are dropped.

use std::ffi::c_void;

use super::{Driver, Table};
use crate::cl::Result;
use crate::cl::handle::{Context, Event, Handle, Mem, NewReference, Queue};

type Count = unsafe fn(Table, *mut c_void) -> Result<()>;

/// A type of object whose references are counted.
pub trait Counted: 'static {
    const RETAIN: Count;
    const RELEASE: Count;
}

macro_rules! counted {
    ($($Kind:ty: $retain:ident, $release:ident;)*) => {$(
        impl Counted for $Kind {
            const RETAIN: Count = Table::$retain;
            const RELEASE: Count = Table::$release;
        }
    )*};
}

counted! {
    Context: retain_context, release_context;
    Queue: retain_command_queue, release_command_queue;
    Mem: retain_mem_object, release_mem_object;
    Event: retain_event, release_event;
}

pub struct Owned<K: Counted> {
    table: Table,
    handle: Handle<'static, K>,
}

impl<K: Counted> Owned<K> {
    pub(super) fn new(table: Table, reference: NewReference<K>) -> Self {
        // SAFETY: the reference keeps it live, and it is lent for no longer than this value lasts.
        let handle = unsafe { Handle::from_raw(reference.into_raw()) };
        Self { table, handle }
    }

    pub fn handle(&self) -> Handle<'_, K> {
        self.handle
    }

    /// Hands the reference on.
    pub fn into_reference(self) -> NewReference<K> {
        let raw = std::mem::ManuallyDrop::new(self).handle.raw();
        // SAFETY: it was ours, and is not released.
        unsafe { NewReference::from_raw(raw) }
    }
}

impl<K: Counted> Drop for Owned<K> {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        let _ = unsafe { K::RELEASE(self.table, self.handle.raw()) };
    }
}

impl Driver {
    pub fn own<K: Counted>(&self, reference: NewReference<K>) -> Owned<K> {
        Owned::new(self.table, reference)
    }

    /// # Safety
    /// The driver has just handed out this reference to an object of type `K`.
    pub unsafe fn own_raw<K: Counted>(&self, raw: *mut c_void) -> Owned<K> {
        // SAFETY: the caller's promise.
        self.own(unsafe { NewReference::from_raw(raw) })
    }

    pub fn retain<K: Counted>(&self, handle: Handle<K>) -> Result<Owned<K>> {
        // SAFETY: the handle is live, and the new reference is ours.
        unsafe {
            K::RETAIN(self.table, handle.raw())?;
            Ok(self.own_raw(handle.raw()))
        }
    }
}
