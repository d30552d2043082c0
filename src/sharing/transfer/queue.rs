//! A queue of the application's on which shared objects are acquired.

use std::sync::OnceLock;

use crate::cl::Result;
use crate::cl::handle::{Device, Handle, Queue};
use crate::sharing::driver::Owned;
use crate::sharing::routes::Consumer;

/// Its copies are made on a private queue of the same device. On the application's they would
/// wait behind commands that themselves wait for the copy.
pub struct SharedQueue {
    device: Handle<'static, Device>,
    private: OnceLock<Owned<Queue>>,
}

impl SharedQueue {
    pub fn new(device: Handle<'static, Device>) -> Self {
        Self {
            device,
            private: OnceLock::new(),
        }
    }

    pub(super) fn private(&self, consumer: &Consumer) -> Result<Handle<'_, Queue>> {
        if let Some(queue) = self.private.get() {
            return Ok(queue.handle());
        }
        let queue = consumer
            .driver
            .create_queue(consumer.context(), self.device)?;
        Ok(self.private.get_or_init(|| queue).handle())
    }
}
