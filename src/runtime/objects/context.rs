//! Contexts.

use std::ffi::{CString, c_void};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use super::memory::{StagingPool, SvmAllocations};
use super::queue::{Deferred, Timeline, Work};
use super::{Destructors, Device, HandleType, Object, Queue, Ref};
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::lock::Mutex;
use crate::thread::{self, Role};
use crate::{callbacks, ze};

pub struct Context {
    /// At least one, each once, all of one Level Zero driver.
    pub devices: Vec<Ref<Device>>,
    /// As the application gave them.
    pub properties: Vec<cl_context_properties>,
    notify: ContextNotify,
    user_data: usize,
    pub svm: SvmAllocations,
    pub(super) staging: StagingPool,
    queues: Mutex<Vec<Weak<Object<Queue>>>>,
    /// For the first contents of memory objects, which belong to no queue.
    uploads: Mutex<Option<Timeline>>,
    /// In bytes, whether or not they have been freed since.
    allocated: AtomicUsize,
    is_lost: AtomicBool,
    /// The queues have not been told yet.
    is_newly_lost: AtomicBool,
    pub destructors: Destructors,
}

impl HandleType for Context {
    const NAME: &'static str = "context";
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Context {
    /// # Safety
    /// `notify` may be called with `user_data`, on any thread, while the context lives.
    pub unsafe fn new(
        devices: Vec<Ref<Device>>,
        properties: &[cl_context_properties],
        notify: ContextNotify,
        user_data: *mut c_void,
    ) -> Ref<Self> {
        crate::fork::watch();
        Object::new(Self {
            staging: StagingPool::new(devices[0].ze),
            devices,
            properties: properties.into(),
            notify,
            user_data: user_data as usize,
            svm: SvmAllocations::default(),
            queues: Mutex::default(),
            uploads: Mutex::default(),
            allocated: AtomicUsize::new(0),
            is_lost: AtomicBool::new(false),
            is_newly_lost: AtomicBool::new(false),
            destructors: Destructors::default(),
        })
    }

    fn call_notify(&self, message: &str) {
        if let (Some(notify), Ok(text)) = (self.notify, CString::new(message.replace('\0', " "))) {
            // SAFETY: promised to `new`.
            let call =
                || unsafe { notify(text.as_ptr(), std::ptr::null(), 0, self.user_data as _) };
            thread::run_as(Role::Callback, call);
        }
    }

    /// Where `device` is in `devices`.
    pub fn index_of(&self, device: &Object<Device>) -> Result<usize> {
        let index = self.devices.iter().position(|ours| ours.is(device));
        index.ok_or_else(|| Error::new(CL_INVALID_DEVICE, "the device is not one of the context's"))
    }

    /// The device, if there is only one. Memory that several devices share lies on the host.
    pub fn only_device(&self) -> Option<&Ref<Device>> {
        self.devices.first().filter(|_| self.devices.len() == 1)
    }

    pub fn max_allocation(&self) -> u64 {
        self.devices
            .iter()
            .map(|device| device.ze.properties.max_allocation)
            .max()
            .unwrap_or(0)
    }

    /// Runs `allocate`, and again after finished commands and pools have let go of their memory.
    pub(super) fn allocate<T>(
        &self,
        size: usize,
        allocate: impl Fn() -> ze::Result<T>,
    ) -> Result<T> {
        self.allocated.fetch_add(size, Ordering::Relaxed);
        let again = |error: ze::Error| {
            if error.is_refusal() {
                return Err(error);
            }
            self.queues().iter().for_each(|queue| drop(queue.drain()));
            self.staging.clear();
            allocate()
        };
        allocate()
            .or_else(again)
            .map_err(|error| Error::from(error).with_code(CL_MEM_OBJECT_ALLOCATION_FAILURE))
    }

    /// Wraps round.
    pub(super) fn allocated(&self) -> usize {
        self.allocated.load(Ordering::Relaxed)
    }

    pub(super) fn add_queue(&self, queue: &Ref<Queue>) {
        let mut queues = self.queues.lock();
        queues.retain(|queue| queue.strong_count() > 0);
        queues.push(Arc::downgrade(queue));
    }

    pub(super) fn queues(&self) -> Vec<Ref<Queue>> {
        self.queues
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .collect()
    }

    pub(super) fn mark_lost(&self) {
        if !self.is_lost.swap(true, Ordering::Relaxed) {
            self.is_newly_lost.store(true, Ordering::Release);
        }
    }

    /// True for one caller after the loss, who has to tell the queues.
    #[inline]
    pub(super) fn take_news_of_loss(&self) -> bool {
        self.is_newly_lost.load(Ordering::Relaxed)
            && self.is_newly_lost.swap(false, Ordering::Acquire)
    }

    pub(super) fn check_not_lost(&self) -> Result<()> {
        ensure!(
            !self.is_lost.load(Ordering::Relaxed),
            CL_OUT_OF_RESOURCES,
            "the device was lost in a hang or fault, and this context can run nothing more"
        );
        Ok(())
    }
}

impl Object<Context> {
    /// Does `work` now, outside any queue.
    pub(super) fn upload(&self, work: Work) -> Result<()> {
        let mut deferred = Deferred::default();
        let outcome = match &mut *self.uploads.lock() {
            Some(timeline) => timeline.run(self, work, &mut deferred),
            none => none
                .insert(Timeline::new(self.devices[0].ze, ze::Priority::Normal)?)
                .run(self, work, &mut deferred),
        };
        deferred.run(self);
        outcome
    }

    /// Tells the application's callback why a call has failed: at once if the application made the
    /// call outside any callback, and else on the callback thread. No lock may be held.
    pub fn notify(&self, message: &str) {
        if thread::role() == Role::Application {
            self.call_notify(message);
        } else {
            self.post_notification(message.to_owned());
        }
    }

    /// Has the application's callback told of a failure that no call returns. If the context is
    /// gone by then, the callback's data may be too, and only the log has the message.
    pub(super) fn post_notification(&self, message: String) {
        if self.notify.is_some() {
            let context = Arc::downgrade(&self.share());
            callbacks::post(move || {
                if let Some(context) = context.upgrade() {
                    context.call_notify(&message);
                }
            });
        }
    }

    /// Fails unless `other`, which `what` belongs to, is this context.
    pub fn check_same(&self, other: &Self, what: &str) -> Result<()> {
        ensure!(
            self.is(other),
            CL_INVALID_CONTEXT,
            "{what} belongs to another context"
        );
        Ok(())
    }
}
