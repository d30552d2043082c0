//! Where staging memory comes from, and how the device reaches it.

use super::consumer::{Way, first_that_works};
use super::staging_canary::{self, CANARY_SIZE, Subject};
use super::{Request, canary, native};
use crate::cl::handle::Mem;
use crate::cl::sys::*;
use crate::cl::{Error, ImageShape, Result, bail, ensure};
use crate::dmabuf::{DmaBuf, Layout};
use crate::sharing::driver::Owned;
use crate::sharing::producers::{Place, Staging, Stored};

/// Best first.
#[derive(Clone, Copy)]
enum Supplier {
    /// GL exports a buffer, and the device imports it.
    Gl,
    /// The device exports an allocation, and GL imports it.
    Device,
    /// The driver's own sharing takes a buffer of GL's.
    Native,
}

/// A staging buffer as large as the packed object.
pub struct Memory {
    pub staging: Staging,
    /// `None` if the driver's own sharing is to take it.
    exported: Option<Exported>,
}

struct Exported {
    dma_buf: DmaBuf,
    offset: usize,
    /// Keeps memory of the device's alive until it has been imported.
    _allocation: Option<Owned<Mem>>,
}

/// Why there can be no staging memory, if none can be, for a GL that gives the device none because
/// of `no_imports`.
pub fn objection(request: Request, no_imports: String) -> Option<String> {
    if native::takes_staging(request) {
        return None;
    }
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

fn packed_size(request: Request) -> usize {
    request.producer.describe().stored.packed_size()
}

impl Memory {
    pub fn new(request: Request) -> Result<Self> {
        let mut suppliers = vec![Supplier::Gl, Supplier::Device, Supplier::Native];
        suppliers.retain(|supplier| match supplier {
            Supplier::Gl => (request.consumer.objection_to_imports(request.producer)).is_none(),
            Supplier::Device => device_can_export(request),
            Supplier::Native => native::takes_staging(request),
        });
        first_that_works(&suppliers, |supplier| match supplier {
            Supplier::Gl => Self::from_gl(request),
            Supplier::Device => Self::from_device(request),
            Supplier::Native => Self::for_native(request),
        })
    }

    fn from_gl(request: Request) -> Result<Self> {
        if request.policy.verifies_layouts {
            canary::verify_buffers(request)?;
        }
        let (staging, export) = Staging::exported(request.producer, packed_size(request))?;
        let Place::Buffer { offset } = export.place else {
            bail!(CL_INVALID_OPERATION, "the staging memory is not a buffer");
        };
        let exported = Some(Exported {
            dma_buf: export.memory,
            offset,
            _allocation: None,
        });
        Ok(Self { staging, exported })
    }

    fn from_device(request: Request) -> Result<Self> {
        if let Some(why) = objection_to_device_memory(request) {
            return Err(Error::new(CL_INVALID_OPERATION, why));
        }
        if request.policy.verifies_layouts {
            verify_device_memory(request)?;
        }
        let (staging, allocation, dma_buf) = allocate_on_device(request, packed_size(request))?;
        let exported = Some(Exported {
            dma_buf,
            offset: 0,
            _allocation: Some(allocation),
        });
        Ok(Self { staging, exported })
    }

    fn for_native(request: Request) -> Result<Self> {
        if request.policy.verifies_layouts {
            native::verify_buffers(request)?;
        }
        Ok(Self {
            staging: native::create_staging(request, packed_size(request))?,
            exported: None,
        })
    }

    pub fn way(&self) -> Way {
        match self.exported {
            Some(_) => Way::Import,
            None => Way::Native,
        }
    }

    /// Of the staging buffer in its allocation.
    pub fn offset(&self) -> usize {
        self.exported.as_ref().map_or(0, |exported| exported.offset)
    }

    /// Fails if the application's commands cannot use this memory directly.
    pub fn check_store(&self, request: Request) -> Result<()> {
        ensure!(
            self.way() == Way::Import || !native::needs_hand_over(request),
            CL_INVALID_OPERATION,
            "GL can reach the staging buffer only while the driver has released it"
        );
        Ok(())
    }

    pub fn buffer(&self, request: Request, access: cl_mem_flags) -> Result<Owned<Mem>> {
        let (consumer, size) = (request.consumer, packed_size(request));
        let Some(exported) = &self.exported else {
            return native::share_staging(request, &self.staging, size, access);
        };
        let importer = consumer.importer()?;
        let import = importer.import_buffer(&exported.dma_buf, exported.offset, size, access)?;
        Ok(consumer.driver.own(import))
    }

    pub fn image(
        &self,
        request: Request,
        shape: &ImageShape,
        layout: &Layout,
    ) -> Result<Owned<Mem>> {
        let (consumer, driver) = (request.consumer, request.consumer.driver);
        let refuse = |why| Error::new(CL_INVALID_OPERATION, why);
        let Some(exported) = &self.exported else {
            bail!(
                CL_INVALID_OPERATION,
                "the driver's own sharing has the memory as a buffer"
            );
        };
        let importer = consumer.importer()?;
        importer.check_image(shape, layout).map_err(refuse)?;
        let image = importer.import_image(&exported.dma_buf, shape, layout, request.access)?;
        Ok(driver.own(image))
    }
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
            let view = (Way::Import, buffer.handle());
            staging_canary::run(consumer, &staging, view, Stored::Buffer { size })
        })?;
    ensure!(
        passed,
        CL_INVALID_OPERATION,
        "the canary showed that GL and the device disagree on memory that the device exports"
    );
    Ok(())
}
