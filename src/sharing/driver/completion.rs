//! User events that stand for work of zeglass's own.

use super::{Driver, DriverQuirks, Owned};
use crate::cl::Result;
use crate::cl::handle::{Context, Event, Handle};
use crate::cl::scheduler::HostWork;
use crate::cl::sys::*;
use crate::exit;

/// The duty to end such an event. If it is dropped the event fails, so that no queue hangs on it.
pub struct Completion {
    driver: &'static Driver,
    event: Option<Owned<Event>>,
    status: cl_int,
    quirks: DriverQuirks,
}

impl Completion {
    pub fn new(
        driver: &'static Driver,
        context: Handle<Context>,
        quirks: DriverQuirks,
        work: HostWork,
    ) -> Result<Self> {
        Ok(Self {
            driver,
            event: Some(driver.own(driver.scheduler().create_host_event(context, work)?)),
            status: CL_OUT_OF_RESOURCES,
            quirks,
        })
    }

    pub fn event(&self) -> Handle<'_, Event> {
        self.event
            .as_ref()
            .expect("only `drop` takes the event")
            .handle()
    }

    pub fn complete(mut self, outcome: Result<()>) {
        self.status = match outcome {
            Ok(()) => CL_COMPLETE,
            Err(error) => {
                let code = error.code_name();
                log::error!("a sharing command failed with {code}: {error}");
                error.code()
            }
        };
    }
}

impl Drop for Completion {
    fn drop(&mut self) {
        let Some(event) = self.event.take() else {
            return;
        };
        let driver = self.driver;
        let status = match self.quirks.cannot_fail_events {
            true => CL_COMPLETE,
            false => self.status,
        };
        exit::run_or_leave_to_caller(move || {
            if let Some(shadow) = driver.shadow() {
                shadow.ended(event.handle().id());
            }
            // SAFETY: the event is a user event, and ours.
            let _ = unsafe {
                driver
                    .table
                    .set_user_event_status(event.handle().raw(), status)
            };
        });
    }
}
