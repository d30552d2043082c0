//! Imports DMA-BUFs through `cl_khr_external_memory`.

use std::os::fd::OwnedFd;

use crate::cl::handle::{Context, Device, Handle, Mem, NewReference, Queue};
use crate::cl::sys::*;
use crate::cl::{Error, Events, ImageShape, Importer, Result, ensure};
use crate::dmabuf::{DmaBuf, Layout, Modifier};
use crate::sharing::Few;
use crate::sharing::driver::{Driver, ExternalCommand};

pub struct ExternalMemory {
    driver: &'static Driver,
    context: Handle<'static, Context>,
    /// Both are `None` where a barrier and a marker do as much.
    acquire: Option<ExternalCommand>,
    release: Option<ExternalCommand>,
    images: Images,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Images {
    /// Every device promises to read an imported image as linear.
    Linear,
    /// An image is laid over an imported buffer.
    OverBuffers,
    Unknown,
}

impl ExternalMemory {
    pub fn new(driver: &'static Driver, context: Handle<'static, Context>) -> Result<Self> {
        let platform = driver.platform_of(driver.first_device_of(context)?)?;
        let is_linear = |device: Handle<Device>| {
            let query = CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR;
            let types = driver.values(device, query).unwrap_or_default();
            types.contains(&CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR)
        };
        let quirks = driver.platform_quirks(platform)?;
        let (acquire, release) = match quirks.imports_need_no_hand_over {
            true => (None, None),
            false => (
                Some(ExternalCommand::acquire(driver, platform)?),
                Some(ExternalCommand::release(driver, platform)?),
            ),
        };
        let images = if driver.devices_of(context)?.into_iter().all(is_linear) {
            Images::Linear
        } else if quirks.lays_images_over_imports {
            Images::OverBuffers
        } else {
            Images::Unknown
        };
        Ok(Self {
            driver,
            context,
            acquire,
            release,
            images,
        })
    }

    /// The extension's commands promise no order but their own wait list's, so each stands between
    /// a marker, which waits as the caller asked, and `last`.
    fn enqueue(
        &self,
        command: Option<ExternalCommand>,
        queue: Handle<Queue>,
        imports: &[Handle<Mem>],
        events: Events,
        last: fn(&Driver, Handle<Queue>, Events) -> Result<()>,
    ) -> Result<()> {
        let driver = self.driver;
        let Some(command) = command else {
            return last(driver, queue, events);
        };
        // A trimmed buffer lies in the one that was imported.
        let imported = |mem: &_| driver.parent_of(*mem).unwrap_or(*mem);
        let imports: &Few<_> = &imports.iter().map(imported).collect();
        let ready = driver.with_event(events.wait_handles()?, |events| {
            driver.enqueue_marker(queue, events)
        })?;
        let done = driver.with_event(&[ready.handle()], |events| {
            command.enqueue(queue, imports, events)
        })?;
        events.with_waits(&[done.handle()], |events| last(driver, queue, events))
    }
}

fn descriptor_of(memory: &DmaBuf) -> Result<OwnedFd> {
    let copy = memory.duplicate().map_err(|error| {
        let message = format!("a DMA-BUF could not be duplicated: {error}");
        Error::new(CL_OUT_OF_RESOURCES, message)
    })?;
    Ok(copy.into_fd())
}

impl Importer for ExternalMemory {
    fn needs_same_gpu(&self) -> bool {
        true
    }

    fn check_image(&self, shape: &ImageShape, layout: &Layout) -> Result<(), String> {
        if self.images == Images::Unknown {
            return Err("the OpenCL driver does not say how it lays out an imported image".into());
        }
        if layout.modifier != Modifier::LINEAR || layout.offset != 0 {
            return Err(format!(
                "external memory cannot name a {} image at offset {}",
                layout.modifier, layout.offset
            ));
        }
        if self.images == Images::OverBuffers {
            (self.driver).check_image_over_buffer(self.context, shape, layout.row_pitch)?;
        }
        Ok(())
    }

    fn import_buffer(
        &self,
        memory: &DmaBuf,
        offset: usize,
        size: usize,
        flags: cl_mem_flags,
    ) -> Result<NewReference<Mem>> {
        ensure!(
            offset == 0,
            CL_INVALID_OPERATION,
            "external memory cannot name a buffer at offset {offset}"
        );
        let dma_buf = descriptor_of(memory)?;
        let buffer = self
            .driver
            .import_buffer(self.context, dma_buf, flags, size)?;
        Ok(self.driver.trim(buffer, size)?.into_reference())
    }

    fn import_image(
        &self,
        memory: &DmaBuf,
        shape: &ImageShape,
        layout: &Layout,
        flags: cl_mem_flags,
    ) -> Result<NewReference<Mem>> {
        let dma_buf = descriptor_of(memory)?;
        let (driver, context) = (self.driver, self.context);
        let image = if self.images == Images::Linear {
            let pitches = [layout.row_pitch, layout.slice_pitch];
            driver.import_image(context, dma_buf, flags, shape, pitches)?
        } else {
            let size = layout.row_pitch * shape.size[1];
            let buffer = driver.import_buffer(context, dma_buf, flags, size)?;
            driver.image_over_buffer(context, flags, buffer.handle(), shape, layout.row_pitch)?
        };
        Ok(image.into_reference())
    }

    fn enqueue_acquire(
        &self,
        queue: Handle<Queue>,
        imports: &[Handle<Mem>],
        events: Events,
    ) -> Result<()> {
        self.enqueue(
            self.acquire,
            queue,
            imports,
            events,
            Driver::enqueue_barrier,
        )
    }

    fn enqueue_refresh(
        &self,
        queue: Handle<Queue>,
        imports: &[Handle<Mem>],
        events: Events,
    ) -> Result<()> {
        self.enqueue(self.acquire, queue, imports, events, Driver::enqueue_marker)
    }

    fn enqueue_release(
        &self,
        queue: Handle<Queue>,
        imports: &[Handle<Mem>],
        events: Events,
    ) -> Result<()> {
        self.enqueue(self.release, queue, imports, events, Driver::enqueue_marker)
    }
}
