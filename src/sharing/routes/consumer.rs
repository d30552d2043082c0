//! OpenCL's side of every route: the driver, and the importers of one context.

use std::sync::OnceLock;

use super::canary::Verdicts;
use super::staging_canary::StagingVerdicts;
use crate::cl::handle::{Context, Handle, Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{Error, Events, ImageFormat, ImageShape, Importer, Result, ensure};
use crate::dmabuf::{CpuAccess, PciAddress};
use crate::lock::Mutex;
use crate::sharing::driver::{Backing, Driver, Owned};
use crate::sharing::importers::{MakeImporter, Native};
use crate::sharing::producers::{Producer, Stored};

/// How a memory object comes to lie on memory of GL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Way {
    /// The importer is given a DMA-BUF.
    Import,
    /// The driver's own sharing is given a GL name.
    Native,
}

/// Tries each of `choices` in turn. If none works, the error tells why each has failed.
pub(super) fn first_that_works<C: Copy, T>(
    choices: &[C],
    mut attempt: impl FnMut(C) -> Result<T>,
) -> Result<T> {
    let (mut code, mut causes) = (CL_INVALID_OPERATION, Vec::new());
    for choice in choices {
        match attempt(*choice) {
            Ok(value) => return Ok(value),
            Err(error) => {
                code = error.code();
                causes.push(error.to_string());
            }
        }
    }
    causes.dedup();
    Err(Error::new(code, causes.join(", and ")))
}

pub struct Consumer {
    pub driver: &'static Driver,
    context: Handle<'static, Context>,
    make_importer: MakeImporter,
    importer: OnceLock<Result<Box<dyn Importer>>>,
    /// Set if the driver has accepted a GL context.
    pub native: Option<Native>,
    /// Of each device, where it has one.
    pci_addresses: OnceLock<Vec<Option<PciAddress>>>,
    works_on_host_memory: OnceLock<bool>,
    /// What [`Self::check_format`] has accepted: the access, the type of image and its format.
    known_formats: Mutex<Vec<(cl_mem_flags, cl_mem_object_type, ImageFormat)>>,
    pub(super) verdicts: Verdicts,
    pub(super) staging_verdicts: StagingVerdicts,
}

impl Consumer {
    pub fn new(
        driver: &'static Driver,
        context: Handle<'static, Context>,
        make_importer: MakeImporter,
        native: Option<Native>,
    ) -> Self {
        Self {
            driver,
            context,
            make_importer,
            importer: OnceLock::new(),
            native,
            pci_addresses: OnceLock::new(),
            works_on_host_memory: OnceLock::new(),
            known_formats: Mutex::default(),
            verdicts: Verdicts::default(),
            staging_verdicts: StagingVerdicts::default(),
        }
    }

    pub fn context(&self) -> Handle<'_, Context> {
        self.context
    }

    #[inline]
    pub fn importer(&self) -> Result<&dyn Importer> {
        let make = || (self.make_importer)(self.driver, self.context);
        self.importer
            .get_or_init(make)
            .as_deref()
            .map_err(Clone::clone)
    }

    /// Why no DMA-BUF can pass from `producer` to this context, if none can.
    pub(super) fn objection_to_imports(&self, producer: &dyn Producer) -> Option<String> {
        self.objection_to_gpu(producer.exporting_gpu()).or_else(|| {
            let is_cpu = self.importer().is_ok_and(|it| !it.needs_same_gpu());
            (is_cpu && !producer.gl_object().exports_host_memory())
                .then(|| "a CPU device maps only llvmpipe's memory".into())
        })
    }

    /// Why this context can share no memory with a GL that is on `gpu`, if it cannot.
    pub(super) fn objection_to_gpu(&self, gpu: Result<Option<PciAddress>, &str>) -> Option<String> {
        let gpu = match gpu {
            Ok(gpu) => gpu,
            Err(why) => return Some(why.into()),
        };
        match self.importer() {
            Err(error) => return Some(error.to_string()),
            Ok(importer) if !importer.needs_same_gpu() => return None,
            Ok(_) => {}
        }
        let Some(gpu) = gpu else {
            return Some("GL is on another GPU, at an unknown address".into());
        };
        let addresses = self.pci_addresses.get_or_init(|| {
            let address = |device| self.driver.pci_address(device);
            match self.driver.devices_of(self.context) {
                Ok(devices) => devices.into_iter().map(address).collect(),
                Err(_) => vec![None],
            }
        });
        let is_elsewhere = addresses.iter().any(|address| *address != Some(gpu));
        is_elsewhere.then(|| format!("GL is on another GPU, at {gpu}"))
    }

    /// Whether the device uses any aligned host memory that it is given where it lies.
    pub(super) fn works_on_host_memory(&self) -> bool {
        *self.works_on_host_memory.get_or_init(|| {
            // The importer has tried only the first device.
            let devices = self.driver.devices_of(self.context);
            let Ok([device]) = devices.as_deref() else {
                return false;
            };
            let quirks = self.driver.quirks(*device);
            quirks.is_ok_and(|quirks| quirks.treats_host_memory_alike)
                && self.importer().is_ok_and(|it| it.works_on_host())
        })
    }

    pub fn check_format(&self, shape: &ImageShape, access: cl_mem_flags) -> Result<()> {
        let wanted = (access, shape.kind, shape.format);
        if self.known_formats.lock().contains(&wanted) {
            return Ok(());
        }
        let formats = self
            .driver
            .image_formats(self.context, access, shape.kind)?;
        ensure!(
            formats.contains(&shape.format),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the device has no {} images of this type",
            shape.format
        );
        self.known_formats.lock().push(wanted);
        Ok(())
    }

    /// Memory of the driver's own.
    pub(super) fn allocate(&self, stored: Stored, access: cl_mem_flags) -> Result<Owned<Mem>> {
        let (driver, context) = (self.driver, self.context);
        match stored {
            Stored::Buffer { size } => driver.create_buffer(context, access, size),
            Stored::Image(shape) => driver.create_image(context, access, &shape, Backing::Own),
        }
    }

    /// Has `work` enqueue commands on a private queue, and waits for them. If they use an import,
    /// the device has that for just so long.
    pub fn run_and_wait<T>(
        &self,
        queue: Handle<Queue>,
        import: Option<Handle<Mem>>,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(import) = import else {
            return self.wait_after(queue, work());
        };
        let importer = self.importer()?;
        importer.bracket(import, CpuAccess::Begin)?;
        let acquired = importer.enqueue_acquire(queue, &[import], Events::NONE);
        let outcome = acquired.and_then(|()| {
            let outcome = work();
            let released = importer.enqueue_release(queue, &[import], Events::NONE);
            outcome.and_then(|value| released.map(|()| value))
        });
        let outcome = self.wait_after(queue, outcome);
        importer.bracket(import, CpuAccess::End).and(outcome)
    }

    /// As [`Self::run_and_wait`], for commands on a memory object that was made in either way.
    pub(super) fn run_on_and_wait<T>(
        &self,
        queue: Handle<Queue>,
        (way, mem): (Way, Handle<Mem>),
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match (way, &self.native) {
            (Way::Native, Some(native)) => self.wait_after(queue, native.holding(queue, mem, work)),
            _ => self.run_and_wait(queue, Some(mem), work),
        }
    }

    /// What was enqueued before a failure is waited for too.
    fn wait_after<T>(&self, queue: Handle<Queue>, outcome: Result<T>) -> Result<T> {
        let waited = self.driver.wait_for_queue(queue);
        outcome.and_then(|value| waited.map(|()| value))
    }
}
