//! What the transfers of one OpenCL context have in common.

use super::misuse::Misuse;
use super::worker::Worker;
use crate::cl::handle::Event;
use crate::cl::scheduler::HostWork;
use crate::cl::{Error, Result};
use crate::sharing::driver::{Completion, Driver, DriverQuirks, Owned};
use crate::sharing::policy::Policy;
use crate::sharing::producers::SyncPoint;
use crate::sharing::routes::Consumer;

pub struct Transfers {
    pub consumer: Consumer,
    pub policy: Policy,
    pub quirks: DriverQuirks,
    pub(super) worker: Worker,
    pub(super) misuse: Misuse,
}

impl Transfers {
    pub fn new(consumer: Consumer, policy: Policy, quirks: DriverQuirks) -> Self {
        Self {
            consumer,
            policy,
            quirks,
            worker: Worker::default(),
            misuse: Misuse::default(),
        }
    }

    #[inline]
    pub fn driver(&self) -> &'static Driver {
        self.consumer.driver
    }

    pub(super) fn completion(&self, work: HostWork) -> Result<Completion> {
        Completion::new(self.driver(), self.consumer.context(), self.quirks, work)
    }

    /// An event that completes at `point`.
    pub fn event_at(&self, point: SyncPoint) -> Result<Owned<Event>> {
        let completion = self.completion(HostWork::Fence)?;
        let event = self.driver().retain(completion.event())?;
        point.when_signalled(|outcome| completion.complete(outcome.map_err(Error::from)));
        Ok(event)
    }

    /// The application has waited for all commands of a queue.
    pub fn note_finish(&self) {
        self.misuse.note_finish();
    }
}
