//! A queue of the application's on which shared objects are acquired.

use std::sync::OnceLock;

use crate::cl::handle::{Device, Handle, Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{ImageFormat, ImageShape, Result};
use crate::sharing::driver::{Backing, Owned};
use crate::sharing::routes::Consumer;

/// Its copies are made on a private queue of the same device. On the application's they would
/// wait behind commands that themselves wait for the copy.
pub struct SharedQueue {
    device: Handle<'static, Device>,
    private: OnceLock<Owned<Queue>>,
    scratch_image: OnceLock<Owned<Mem>>,
}

impl SharedQueue {
    pub fn new(device: Handle<'static, Device>) -> Self {
        Self {
            device,
            private: OnceLock::new(),
            scratch_image: OnceLock::new(),
        }
    }

    /// An image of one texel, which nothing reads.
    pub(super) fn scratch_image(&self, consumer: &Consumer) -> Result<Handle<'_, Mem>> {
        if let Some(image) = self.scratch_image.get() {
            return Ok(image.handle());
        }
        let shape = ImageShape {
            kind: CL_MEM_OBJECT_IMAGE2D,
            format: ImageFormat::new(CL_RGBA, CL_UNORM_INT8),
            size: [1; 3],
        };
        let (driver, context) = (consumer.driver, consumer.context());
        let image = driver.create_image(context, CL_MEM_WRITE_ONLY, &shape, Backing::Own)?;
        Ok(self.scratch_image.get_or_init(|| image).handle())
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
