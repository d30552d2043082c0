//! Puts work of the host's between two commands of a queue, without anybody waiting for it.

use std::ffi::c_void;
use std::sync::Arc;

use super::Driver;
use super::object::Source;
use super::owned::Owned;
use crate::cl::sys::*;
use crate::cl::{Error, Result, barrier};
use crate::gl::{self, Hidden};

/// The duty to end a user event. If it is dropped the event fails, so that no queue hangs on it.
pub struct Promise {
    driver: Driver,
    event: Owned,
    status: cl_int,
}

impl Promise {
    /// Also gives a reference to the event.
    pub fn new(driver: Driver, context: cl_context) -> Result<(Self, Owned)> {
        // SAFETY: the driver checks the handles, and each reference gets an owner.
        unsafe {
            let event = Owned::event(driver, driver.create_user_event(context)?);
            driver.retain_event(event.raw())?;
            let second = Owned::event(driver, event.raw());
            Ok((
                Self {
                    driver,
                    event,
                    status: CL_OUT_OF_RESOURCES,
                },
                second,
            ))
        }
    }

    pub fn keep(mut self, outcome: Result<()>) {
        self.status = match outcome {
            Ok(()) => CL_COMPLETE,
            Err(error) => {
                log::error!(
                    "a sharing command failed with {}: {error}",
                    error.code_name()
                );
                error.code()
            }
        };
    }
}

impl Drop for Promise {
    fn drop(&mut self) {
        // SAFETY: the event is a user event, and ours.
        let _ = unsafe {
            self.driver
                .set_user_event_status(self.event.raw(), self.status)
        };
    }
}

/// Runs `work` on a thread of the driver's once `event` has completed, and gives the event that
/// `work` is to end. If `event` fails, that one fails too.
pub fn after<F>(driver: Driver, context: cl_context, event: &Owned, work: F) -> Result<Owned>
where
    F: FnOnce(Promise) + Send + 'static,
{
    unsafe extern "C" fn run<F: FnOnce(Promise)>(_: cl_event, status: cl_int, data: *mut c_void) {
        // SAFETY: this is the box made below, and the driver calls once.
        let (work, promise) = *unsafe { Box::from_raw(data.cast::<(F, Promise)>()) };
        let _ = barrier::contain(|| {
            match status {
                CL_COMPLETE => work(promise),
                _ => promise.keep(Err(Error::new(
                    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                    "a command before it failed",
                ))),
            }
            Ok(())
        });
    }
    let (promise, done) = Promise::new(driver, context)?;
    let data = Box::into_raw(Box::new((work, promise)));
    // SAFETY: the box is the callback's once it is registered, and ours again otherwise.
    unsafe {
        let registered =
            driver.set_event_callback(event.raw(), CL_COMPLETE, Some(run::<F>), data.cast());
        registered.inspect_err(|_| drop(Box::from_raw(data)))?;
    }
    Ok(done)
}

/// As [`after`], for a job on the source's hidden context.
pub fn through_gl(
    source: &Source,
    event: &Owned,
    job: impl FnOnce(&Hidden) -> gl::Result<()> + Send + 'static,
) -> Result<Owned> {
    let group = Arc::clone(&source.group);
    after(
        source.context.driver(),
        source.context.raw(),
        event,
        move |promise| {
            group.post(job, |outcome| promise.keep(outcome.map_err(Error::from)));
        },
    )
}
