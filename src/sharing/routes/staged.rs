//! The staged route: GL copies to and from a private linear buffer, which the device has imported.

use std::sync::Arc;

use super::{Ends, Link, Request};
use crate::cl::handle::Mem;
use crate::cl::sys::*;
use crate::cl::{Result, bail};
use crate::sharing::driver::Owned;
use crate::sharing::producers::{Direction, Place, Staging, Stored};
use crate::sharing::region::Region;

pub struct Stage {
    /// The import, if it serves an image. A buffer's import is the store itself.
    import: Option<Owned<Mem>>,
    staging: Staging,
}

pub fn connect(request: Request) -> Result<(Owned<Mem>, Link)> {
    let Request {
        producer, consumer, ..
    } = request;
    producer.check_copies()?;
    let stored = producer.describe().stored;
    let (staging, export) = producer.create_staging()?;
    let Place::Buffer { offset } = export.place else {
        bail!(CL_INVALID_OPERATION, "the staging memory is not a buffer");
    };
    let import = |access| -> Result<_> {
        let importer = consumer.importer()?;
        let import =
            importer.import_buffer(&export.memory, offset, stored.packed_size(), access)?;
        Ok(consumer.driver.own(import))
    };
    let (store, import) = match stored {
        Stored::Buffer { .. } => (import(request.access)?, None),
        Stored::Image(_) => (
            consumer.allocate(stored, request.access)?,
            Some(import(CL_MEM_READ_WRITE)?),
        ),
    };
    Ok((store, Link::Staged(Arc::new(Stage { import, staging }))))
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
        match direction {
            Direction::ToOpenCl => {
                in_gl()?;
                let on_device = || driver.copy_buffer_to_image(queue, import, store, region);
                consumer.run_and_wait(queue, Some(import), on_device)
            }
            Direction::ToGl => {
                let on_device = || driver.copy_image_to_buffer(queue, store, import, region);
                consumer.run_and_wait(queue, Some(import), on_device)?;
                in_gl()
            }
        }
    }
}
