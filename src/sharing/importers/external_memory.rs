//! Imports through `cl_khr_external_memory_dma_buf`.

use std::os::fd::OwnedFd;

use crate::cl::handle::{Context, Device, Handle, Mem, NewReference, Queue};
use crate::cl::sys::*;
use crate::cl::{Error, Events, ImageShape, Importer, Result, ensure};
use crate::dmabuf::{DmaBuf, Layout, Modifier};
use crate::sharing::driver::{Driver, ExternalCommand};

pub struct ExternalMemory {
    driver: &'static Driver,
    context: Handle<'static, Context>,
    acquire: ExternalCommand,
    release: ExternalCommand,
    /// Whether every device promises to read an imported image as linear.
    images_are_linear: bool,
}

impl ExternalMemory {
    pub fn new(driver: &'static Driver, context: Handle<'static, Context>) -> Result<Self> {
        let platform = driver.platform_of(driver.first_device_of(context)?)?;
        let is_linear = |device: Handle<Device>| {
            let query = CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR;
            let types = driver.values(device, query).unwrap_or_default();
            types.contains(&CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR)
        };
        Ok(Self {
            driver,
            context,
            acquire: ExternalCommand::acquire(driver, platform)?,
            release: ExternalCommand::release(driver, platform)?,
            images_are_linear: driver.devices_of(context)?.into_iter().all(is_linear),
        })
    }

    /// The extension's commands promise no order but their own wait list's, so each stands between
    /// a marker, which waits as the caller asked, and `last`.
    fn enqueue(
        &self,
        command: ExternalCommand,
        queue: Handle<Queue>,
        imports: &[Handle<Mem>],
        events: Events,
        last: fn(&Driver, Handle<Queue>, Events) -> Result<()>,
    ) -> Result<()> {
        let driver = self.driver;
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

    fn check_image(&self, _: &ImageShape, layout: &Layout) -> Result<(), String> {
        if !self.images_are_linear {
            return Err("the OpenCL driver does not say how it lays out an imported image".into());
        }
        if layout.modifier != Modifier::LINEAR || layout.offset != 0 {
            return Err(format!(
                "external memory cannot name a {} image at offset {}",
                layout.modifier, layout.offset
            ));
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
        Ok(buffer.into_reference())
    }

    fn import_image(
        &self,
        memory: &DmaBuf,
        shape: &ImageShape,
        layout: &Layout,
        flags: cl_mem_flags,
    ) -> Result<NewReference<Mem>> {
        let dma_buf = descriptor_of(memory)?;
        let pitches = [layout.row_pitch, layout.slice_pitch];
        let image = self
            .driver
            .import_image(self.context, dma_buf, flags, shape, pitches)?;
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
