//! Events.

use super::handle::{call, create, handle, single};
use super::sys::{self, c_void, cl_event, cl_int, cl_uint};
use super::{Context, Info, Result, query};

handle!(
    Event,
    cl_event,
    clGetEventInfo,
    clRetainEvent,
    clReleaseEvent
);

impl Context {
    pub fn user_event(&self) -> Result<Event> {
        // SAFETY: the context is live.
        unsafe { create!(clCreateUserEvent(self.0)) }.map(Event)
    }
}

impl Event {
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list holds one live event.
        unsafe { call!(clWaitForEvents(1, &self.0)) }
    }

    pub fn status(&self) -> Result<cl_int> {
        self.info(sys::CL_EVENT_COMMAND_EXECUTION_STATUS)
    }

    pub fn command_type(&self) -> Result<cl_uint> {
        self.info(sys::CL_EVENT_COMMAND_TYPE)
    }

    /// Ends a user event.
    pub fn set_status(&self, status: cl_int) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { call!(clSetUserEventStatus(self.0, status)) }
    }

    /// One of the `CL_PROFILING_COMMAND_*` times, in nanoseconds.
    pub fn time(&self, name: cl_uint) -> Result<u64> {
        // SAFETY: `query` passes a buffer of the size it states.
        let values = query("clGetEventProfilingInfo", |size, value, size_ret| unsafe {
            sys::clGetEventProfilingInfo(self.0, name, size, value, size_ret)
        })?;
        Ok(single(&values, name))
    }

    /// Has the driver call `notify` with the event's status once it reaches `status`.
    pub fn on<F: FnOnce(cl_int) + Send + 'static>(&self, status: cl_int, notify: F) -> Result<()> {
        extern "C" fn run<F: FnOnce(cl_int)>(_: cl_event, status: cl_int, notify: *mut c_void) {
            // SAFETY: this is the box made below, and a callback runs once.
            let notify = unsafe { Box::from_raw(notify.cast::<F>()) };
            notify(status);
        }
        let notify = Box::into_raw(Box::new(notify)).cast();
        // SAFETY: `run` expects exactly this user data.
        unsafe { call!(clSetEventCallback(self.0, status, Some(run::<F>), notify)) }
    }
}
