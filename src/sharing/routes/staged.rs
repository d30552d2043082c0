//! The staged route: GL copies to and from a private linear buffer, which the device reaches too.
//!
//! The store lies in that memory wherever the device can show it so. Otherwise the device makes a
//! second copy, to memory of its own.

use std::sync::Arc;

use super::consumer::Way;
use super::staging_canary::{self, Subject};
use super::staging_memory::Memory;
use super::{Ends, Link, Request};
use crate::cl::handle::Mem;
use crate::cl::sys::*;
use crate::cl::{ImageShape, Result, ensure};
use crate::dmabuf::{Layout, Modifier};
use crate::sharing::driver::Owned;
use crate::sharing::producers::{Direction, Staging, Stored};
use crate::sharing::region::Region;

pub struct Stage {
    pub(super) way: Way,
    /// The device's buffer on the staging memory, unless the store itself lies there.
    import: Option<Owned<Mem>>,
    staging: Staging,
}

pub fn connect(request: Request) -> Result<(Owned<Mem>, Link)> {
    let Request {
        producer, consumer, ..
    } = request;
    producer.check_copies()?;
    let mut memory = Memory::new(request)?;
    let stored = producer.describe().stored;
    let in_place = memory.check_store(request).and_then(|()| match stored {
        Stored::Buffer { .. } => memory.buffer(request, request.access),
        Stored::Image(shape) => image_over(request, &memory, shape),
    });
    let (store, import) = match in_place {
        Ok(store) => {
            if let Stored::Image(shape) = stored {
                memory.staging.hold_whole_image(shape.size);
            }
            (store, None)
        }
        Err(error) => {
            log::info!("{producer} is staged in two copies: {error}");
            let import = memory.buffer(request, CL_MEM_READ_WRITE)?;
            (consumer.allocate(stored, request.access)?, Some(import))
        }
    };
    let stage = Stage {
        way: memory.way(),
        import,
        staging: memory.staging,
    };
    Ok((store, Link::Staged(Arc::new(stage))))
}

/// Packed rows have the pitches that queries report for an image with memory of its own.
fn packed_layout(shape: ImageShape, offset: usize) -> Layout {
    let [width, height, _] = shape.size;
    let row_pitch = width * Stored::Image(shape).element_size();
    Layout {
        modifier: Modifier::LINEAR,
        offset,
        row_pitch,
        slice_pitch: match shape.kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => row_pitch,
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => row_pitch * height,
            _ => 0,
        },
    }
}

/// The canary runs even if the route is forced: that is the way out for whoever distrusts the
/// device's imported images, and a failure leaves the route as it is.
fn image_over(request: Request, memory: &Memory, shape: ImageShape) -> Result<Owned<Mem>> {
    let (consumer, offset) = (request.consumer, memory.offset());
    let image = memory.image(request, &shape, &packed_layout(shape, offset))?;
    let subject = Subject::Image { shape, offset };
    let passed = consumer.staging_verdicts.get_or_try(subject, || {
        let view = (Way::Import, image.handle());
        staging_canary::run(consumer, &memory.staging, view, Stored::Image(shape))
    })?;
    ensure!(
        passed,
        CL_INVALID_OPERATION,
        "the canary showed that the device misreads an image over the staging memory"
    );
    Ok(image)
}

impl Stage {
    pub(super) fn is_the_store(&self) -> bool {
        self.import.is_none()
    }

    pub(super) fn copy_and_wait(
        &self,
        ends: Ends,
        direction: Direction,
        region: Region,
    ) -> Result<()> {
        let in_gl = || ends.producer.copy_staged(direction, region, &self.staging);
        let Some(import) = self.import.as_ref().map(Owned::handle) else {
            return in_gl();
        };
        let Ends {
            consumer,
            store,
            queue,
            ..
        } = ends;
        let driver = consumer.driver;
        let on_device = || match (ends.producer.describe().stored, direction) {
            (Stored::Buffer { .. }, Direction::ToOpenCl) => {
                driver.copy_buffer(queue, import, store, region)
            }
            (Stored::Buffer { .. }, Direction::ToGl) => {
                driver.copy_buffer(queue, store, import, region)
            }
            (Stored::Image(_), Direction::ToOpenCl) => {
                driver.copy_buffer_to_image(queue, import, store, region)
            }
            (Stored::Image(_), Direction::ToGl) => {
                driver.copy_image_to_buffer(queue, store, import, region)
            }
        };
        let on_device = || consumer.run_on_and_wait(queue, (self.way, import), on_device);
        match direction {
            Direction::ToOpenCl => in_gl().and_then(|()| on_device()),
            Direction::ToGl => on_device().and_then(|()| in_gl()),
        }
    }
}
