//! The staged route: GL copies to and from a private linear buffer, which the device reaches too.
//!
//! That memory is GL's if GL can export it, and else the device's. The store lies in it wherever
//! the device can show it so. Otherwise the device makes a second copy, to an image of its own.

use std::sync::Arc;

use super::staging_canary::{self, Subject};
use super::{Ends, Link, Request, canary};
use crate::cl::handle::Mem;
use crate::cl::sys::*;
use crate::cl::{Error, ImageShape, Result, bail, ensure};
use crate::dmabuf::{DmaBuf, Layout, Modifier};
use crate::sharing::driver::Owned;
use crate::sharing::producers::{Direction, Place, Staging, Stored};
use crate::sharing::region::Region;

/// Of the buffer that stands for all of the device's memory. It spans several large pages.
const CANARY_SIZE: usize = 256 << 10;

pub struct Stage {
    /// The device's buffer on the staging memory, unless the store itself lies there.
    import: Option<Owned<Mem>>,
    staging: Staging,
}

/// A staging buffer, and where the device finds it.
struct Memory {
    staging: Staging,
    dma_buf: DmaBuf,
    offset: usize,
    /// Keeps memory of the device's alive until it has been imported.
    _allocation: Option<Owned<Mem>>,
}

/// Why there can be no staging memory, if none can be, for a GL that gives the device none because
/// of `no_imports`.
pub fn objection(request: Request, no_imports: String) -> Option<String> {
    match device_can_export(request) {
        true => objection_to_device_memory(request),
        false => Some(no_imports),
    }
}

fn device_can_export(request: Request) -> bool {
    let importer = request.consumer.importer();
    importer.is_ok_and(|importer| importer.can_export())
}

fn objection_to_device_memory(request: Request) -> Option<String> {
    let gpu = Staging::importing_gpu(request.producer);
    request.consumer.objection_to_gpu(gpu)
}

pub fn connect(request: Request) -> Result<(Owned<Mem>, Link)> {
    request.producer.check_copies()?;
    let no_imports = request.consumer.objection_to_imports(request.producer);
    let memory = match no_imports {
        Some(_) => device_memory(request)?,
        None => gl_memory(request).or_else(|first| {
            if !device_can_export(request) {
                return Err(first);
            }
            device_memory(request)
                .map_err(|second| Error::new(second.code(), format!("{first}, and {second}")))
        })?,
    };
    create_store(request, memory)
}

fn gl_memory(request: Request) -> Result<Memory> {
    if request.policy.verifies_layouts {
        canary::verify_buffers(request)?;
    }
    let (staging, export) = request.producer.create_staging()?;
    let Place::Buffer { offset } = export.place else {
        bail!(CL_INVALID_OPERATION, "the staging memory is not a buffer");
    };
    Ok(Memory {
        staging,
        dma_buf: export.memory,
        offset,
        _allocation: None,
    })
}

fn device_memory(request: Request) -> Result<Memory> {
    if let Some(why) = objection_to_device_memory(request) {
        return Err(Error::new(CL_INVALID_OPERATION, why));
    }
    if request.policy.verifies_layouts {
        verify_device_memory(request)?;
    }
    let size = request.producer.describe().stored.packed_size();
    let (staging, allocation, dma_buf) = allocate_on_device(request, size)?;
    Ok(Memory {
        staging,
        dma_buf,
        offset: 0,
        _allocation: Some(allocation),
    })
}

/// The same memory as GL's buffer, as the device's, and as a DMA-BUF.
fn allocate_on_device(request: Request, size: usize) -> Result<(Staging, Owned<Mem>, DmaBuf)> {
    let importer = request.consumer.importer()?;
    let (buffer, dma_buf) = importer.create_exported_buffer(Staging::import_size(size))?;
    let buffer = request.consumer.driver.own(buffer);
    let staging = Staging::import(request.producer, &dma_buf, size)?;
    Ok((staging, buffer, dma_buf))
}

fn verify_device_memory(request: Request) -> Result<()> {
    let Request {
        producer, consumer, ..
    } = request;
    log::info!("{producer}: candidate=staged in memory that the device exports");
    let group = Staging::group_id(producer);
    let passed = consumer
        .staging_verdicts
        .get_or_try(Subject::DeviceMemory { group }, || {
            let size = CANARY_SIZE;
            let (staging, buffer, _) = allocate_on_device(request, size)?;
            staging_canary::run(consumer, &staging, buffer.handle(), Stored::Buffer { size })
        })?;
    ensure!(
        passed,
        CL_INVALID_OPERATION,
        "the canary showed that GL and the device disagree on memory that the device exports"
    );
    Ok(())
}

fn create_store(request: Request, mut memory: Memory) -> Result<(Owned<Mem>, Link)> {
    let Request {
        producer, consumer, ..
    } = request;
    let stored = producer.describe().stored;
    let import = |access| -> Result<_> {
        let importer = consumer.importer()?;
        let size = stored.packed_size();
        let import = importer.import_buffer(&memory.dma_buf, memory.offset, size, access)?;
        Ok(consumer.driver.own(import))
    };
    let (store, import) = match stored {
        Stored::Buffer { .. } => (import(request.access)?, None),
        Stored::Image(shape) => match image_over(request, &memory, shape) {
            Ok(image) => {
                memory.staging.hold_whole_image(shape.size);
                (image, None)
            }
            Err(error) => {
                log::info!("{producer} is staged in two copies: {error}");
                let store = consumer.allocate(stored, request.access)?;
                (store, Some(import(CL_MEM_READ_WRITE)?))
            }
        },
    };
    let staging = memory.staging;
    Ok((store, Link::Staged(Arc::new(Stage { import, staging }))))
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
    let (consumer, offset) = (request.consumer, memory.offset);
    let (importer, layout) = (consumer.importer()?, packed_layout(shape, offset));
    let verdict = importer.check_image(&shape, &layout);
    verdict.map_err(|why| Error::new(CL_INVALID_OPERATION, why))?;
    let image = importer.import_image(&memory.dma_buf, &shape, &layout, request.access)?;
    let image = consumer.driver.own(image);
    let passed = consumer
        .staging_verdicts
        .get_or_try(Subject::Image { shape, offset }, || {
            staging_canary::run(
                consumer,
                &memory.staging,
                image.handle(),
                Stored::Image(shape),
            )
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
