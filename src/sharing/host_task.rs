//! Puts work of the host's between two commands of a queue, without anybody waiting for it.

use std::ffi::c_void;
use std::sync::Arc;

use super::Driver;
use super::object::{SharedObject, Source};
use super::owned::Owned;
use super::routes::Direction;
use crate::cl::sys::*;
use crate::cl::{Error, Result, barrier};
use crate::gl::{self, Hidden};

/// The means to do so in one context.
#[derive(Clone, Copy)]
pub struct HostTask {
    driver: Driver,
    context: usize,
    /// PoCL 3.1 aborts or hangs when a user event fails. There a failure is logged, and the release
    /// of the object reports it.
    may_fail: bool,
}

impl HostTask {
    pub fn new(driver: Driver, context: cl_context) -> Self {
        let name = driver
            .platform_text(context, CL_PLATFORM_NAME)
            .unwrap_or_default();
        Self {
            driver,
            context: context as usize,
            may_fail: name != "Portable Computing Language",
        }
    }
}

/// The duty to end a user event. If it is dropped the event fails, so that no queue hangs on it.
pub struct Completion {
    driver: Driver,
    event: Owned,
    status: cl_int,
    may_fail: bool,
}

impl Completion {
    /// Also gives a reference to the event.
    pub fn new(
        HostTask {
            driver,
            context,
            may_fail,
        }: HostTask,
    ) -> Result<(Self, Owned)> {
        // SAFETY: the driver checks the handles, and each reference gets an owner.
        unsafe {
            let event = Owned::event(driver, driver.create_user_event(context as cl_context)?);
            driver.retain_event(event.raw())?;
            let second = Owned::event(driver, event.raw());
            Ok((
                Self {
                    driver,
                    event,
                    status: CL_OUT_OF_RESOURCES,
                    may_fail,
                },
                second,
            ))
        }
    }

    pub fn complete(mut self, outcome: Result<()>) {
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

impl Drop for Completion {
    fn drop(&mut self) {
        let status = if self.may_fail {
            self.status
        } else {
            CL_COMPLETE
        };
        // SAFETY: the event is a user event, and ours.
        let _ = unsafe { self.driver.set_user_event_status(self.event.raw(), status) };
    }
}

/// Runs `work` on a thread of the driver's once `event` has ended, with the outcome of that, and
/// gives the event that `work` is to end.
pub fn after<F>(host_task: HostTask, event: &Owned, work: F) -> Result<Owned>
where
    F: FnOnce(Result<()>, Completion) + Send + 'static,
{
    unsafe extern "C" fn run<F: FnOnce(Result<()>, Completion)>(
        _: cl_event,
        status: cl_int,
        data: *mut c_void,
    ) {
        // SAFETY: this is the box made below, and the driver calls once.
        let (work, completion) = *unsafe { Box::from_raw(data.cast::<(F, Completion)>()) };
        let failure = || {
            Error::new(
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "a command before it failed",
            )
        };
        let _ = barrier::contain(|| {
            work(
                if status == CL_COMPLETE {
                    Ok(())
                } else {
                    Err(failure())
                },
                completion,
            );
            Ok(())
        });
    }
    let (completion, done) = Completion::new(host_task)?;
    let data = Box::into_raw(Box::new((work, completion)));
    // SAFETY: the box is the callback's once it is registered, and ours again otherwise.
    unsafe {
        let registered = host_task.driver.set_event_callback(
            event.raw(),
            CL_COMPLETE,
            Some(run::<F>),
            data.cast(),
        );
        registered.inspect_err(|_| drop(Box::from_raw(data)))?;
    }
    Ok(done)
}

/// As [`after`], for a copy that the hidden context makes for a shared object.
pub fn through_gl(
    shared: &Arc<SharedObject>,
    direction: Direction,
    event: &Owned,
    copy: impl FnOnce(&Hidden, &Source) -> gl::Result<()> + Send + 'static,
) -> Result<Owned> {
    let shared = Arc::clone(shared);
    after(
        shared.source.context.host_task,
        event,
        move |before, completion| {
            // What a failed acquire has left must not overwrite GL's contents.
            let ready = before.and_then(|()| {
                if direction == Direction::ToGl {
                    shared.last_copy()
                } else {
                    Ok(())
                }
            });
            let (group, owner) = (Arc::clone(&shared.source.group), Arc::clone(&shared));
            let end = move |outcome: Result<()>| {
                shared.note_copy(direction, &outcome);
                // Whoever is woken by the event may then be the last to hold the object.
                drop(shared);
                completion.complete(outcome);
            };
            match ready {
                Ok(()) => group.post(
                    move |hidden| copy(hidden, &owner.source),
                    |outcome| end(outcome.map_err(Error::from)),
                ),
                Err(error) => end(Err(error)),
            }
        },
    )
}
