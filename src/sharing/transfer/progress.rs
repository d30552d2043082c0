//! How far a command that writes to a shared object has come.

use std::sync::{Arc, OnceLock};

use super::ownership::{Status, Tracked};
use crate::cl::handle::Event;
use crate::cl::sys::*;
use crate::sharing::driver::{Driver, Owned};

/// It is pending until [`Self::poll`] has seen it end. Asking the driver may run its callbacks, so
/// that is never done under a lock.
#[derive(Default)]
pub struct Progress {
    event: OnceLock<Arc<Owned<Event>>>,
    end: OnceLock<Status>,
}

impl Progress {
    /// For writes that are known to be over by the time that anybody asks.
    pub fn done() -> Self {
        Self {
            event: OnceLock::new(),
            end: Status::Done.into(),
        }
    }

    pub fn enqueued(&self, event: Arc<Owned<Event>>) {
        let _ = self.event.set(event);
    }

    pub fn refused(&self) {
        let _ = self.end.set(Status::Failed);
    }

    pub fn poll(&self, driver: &Driver) {
        let Some(event) = self.event.get().filter(|_| self.end.get().is_none()) else {
            return;
        };
        let end = match driver.status(event.handle()) {
            Ok(CL_COMPLETE) => Status::Done,
            Ok(..CL_COMPLETE) => Status::Failed,
            _ => return,
        };
        let _ = self.end.set(end);
    }
}

impl Tracked for Arc<Progress> {
    fn status(&self) -> Status {
        self.end.get().copied().unwrap_or(Status::Pending)
    }
}
