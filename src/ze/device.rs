//! A GPU, and what it says about itself.

use super::copy_kernel::CopyKernel;
use super::error::optional;
use super::image::Probes;
use super::import::Imports;
use super::kernel_driver::KernelDriver;
use super::loader::{call, list, text};
use super::quirks::Quirks;
use super::sys::*;
use super::{Driver, Features, Result};
use crate::dmabuf::PciAddress;
use crate::lock::Mutex;

pub struct Device {
    pub(super) raw: Handle,
    pub driver: &'static Driver,
    pub properties: Properties,
    pub quirks: Quirks,
    pub features: Features,
    pub(super) imports: Imports,
    pub(super) probes: Probes,
    /// Built on first need, and locked from its first argument until its launch is appended.
    pub(super) copy_kernel: Mutex<Option<CopyKernel>>,
}

pub struct Properties {
    pub core: ze_device_properties_t,
    pub compute: ze_device_compute_properties_t,
    pub module: ze_device_module_properties_t,
    pub image: ze_device_image_properties_t,
    pub access: ze_device_memory_access_properties_t,
    pub name: String,
    pub pci: Option<PciAddress>,
    /// The architecture's number as Intel's compiler takes it, if the driver tells.
    pub ip_version: Option<u32>,
    pub memory_size: u64,
    pub cache_size: u64,
    /// Beyond `core.maxMemAllocSize` where the driver's limit can be relaxed.
    pub max_allocation: u64,
    pub max_fill_pattern: usize,
    pub imports_dma_buf: bool,
    pub exports_dma_buf: bool,
    /// Kernels may use atomic operations on host memory, which some discrete GPUs cannot.
    pub has_host_atomics: bool,
    pub nanoseconds_per_tick: f64,
    pub(super) compute_ordinal: u32,
}

// SAFETY: the only pointers are the `pNext` fields, which are null and never followed.
unsafe impl Send for Properties {}
// SAFETY: as above.
unsafe impl Sync for Properties {}

/// Calls a function that fills one tagged structure.
macro_rules! query {
    ($name:ident($device:expr)) => {{
        let mut answer = Tagged::new();
        call!($name($device, &raw mut answer)).map(|()| answer)
    }};
}

/// Calls a function that fills a list of tagged structures.
macro_rules! query_all {
    ($name:ident($device:expr)) => {
        list(Tagged::new(), |count, all| {
            call!($name($device, count, all))
        })
    };
}

impl Device {
    /// `None` for a device that is not a GPU or cannot run kernels.
    pub(super) fn open(driver: &'static Driver, raw: Handle) -> Result<Option<Self>> {
        // SAFETY: `raw` came from `zeDeviceGet`.
        let Some((properties, quirks)) = unsafe { Properties::query(driver, raw) }? else {
            return Ok(None);
        };
        let mut device = Self {
            raw,
            driver,
            properties,
            quirks,
            features: Features::default(),
            imports: Imports::default(),
            probes: Probes::default(),
            copy_kernel: Mutex::default(),
        };
        device.features = Features::of(&device)?;
        log::debug!(
            "{}: {quirks:?} {:?}",
            device.properties.name,
            device.features
        );
        Ok(Some(device))
    }

    /// The device's clock now, in the ticks that [`super::Stream::timestamp`] writes.
    pub fn ticks(&self) -> Result<u64> {
        let (mut host, mut device) = (0, 0);
        // SAFETY: both pointers are to locals.
        unsafe {
            call!(zeDeviceGetGlobalTimestamps(
                self.raw,
                &mut host,
                &mut device
            ))
        }?;
        Ok(device)
    }

    pub fn newest_spirv_minor(&self) -> u32 {
        self.properties.module.spirvVersionSupported & 0xffff
    }

    pub fn is_integrated(&self) -> bool {
        self.properties.core.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED != 0
    }

    pub fn has_images(&self) -> bool {
        self.properties.image.maxImageDims2D > 0
    }
}

impl Properties {
    /// With the quirks, which some of them depend on.
    ///
    /// # Safety
    /// `raw` is a device of `driver`.
    unsafe fn query(driver: &Driver, raw: Handle) -> Result<Option<(Self, Quirks)>> {
        // SAFETY: the caller's promise; each function gets the structure that it is declared with.
        unsafe {
            let core = query!(zeDeviceGetProperties(raw))?;
            let groups = query_all!(zeDeviceGetCommandQueueGroupProperties(raw))?;
            let compute = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
            let ordinal = groups.iter().position(|group| group.flags & compute != 0);
            let (Some(ordinal), ZE_DEVICE_TYPE_GPU) = (ordinal, core.r#type) else {
                return Ok(None);
            };
            let memories = query_all!(zeDeviceGetMemoryProperties(raw))?;
            let memory_size = memories.iter().map(|memory| memory.totalSize).sum();
            let caches = optional(query_all!(zeDeviceGetCacheProperties(raw)))?.unwrap_or_default();
            let external = optional(query!(zeDeviceGetExternalMemoryProperties(raw)))?;
            let access = query!(zeDeviceGetMemoryAccessProperties(raw))?;
            let pci = optional(query!(zeDevicePciGetPropertiesExt(raw)))?;
            let pci = pci.map(|pci| PciAddress {
                domain: pci.address.domain,
                bus: pci.address.bus,
                device: pci.address.device,
                function: pci.address.function,
            });
            let ip_version = ip_version(driver, raw)?;
            let kernel_driver = pci.and_then(KernelDriver::of);
            let quirks = Quirks::of(driver, core.vendorId, ip_version, kernel_driver);
            let mut image: ze_device_image_properties_t = query!(zeDeviceGetImageProperties(raw))?;
            if quirks.aborts_on_wide_buffer_images {
                image.maxImageBufferSize = image.maxImageDims1D.into();
            }
            let relaxed = driver.has_extension("ZE_experimental_relaxed_allocation_limits")
                && !quirks.keeps_allocation_limit;
            let properties = Self {
                core,
                compute: query!(zeDeviceGetComputeProperties(raw))?,
                module: query!(zeDeviceGetModuleProperties(raw))?,
                image,
                access,
                name: text(&core.name),
                pci,
                ip_version,
                memory_size,
                cache_size: caches
                    .iter()
                    .map(|cache| cache.cacheSize as u64)
                    .max()
                    .unwrap_or(0),
                max_allocation: if relaxed {
                    memory_size
                } else {
                    core.maxMemAllocSize
                },
                max_fill_pattern: groups[ordinal].maxMemoryFillPatternSize,
                exports_dma_buf: external.is_some_and(|external| {
                    external.memoryAllocationExportTypes & ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF != 0
                }),
                imports_dma_buf: external.is_some_and(|external| {
                    external.memoryAllocationImportTypes & ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF != 0
                }),
                has_host_atomics: access.hostAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC
                    != 0,
                nanoseconds_per_tick: tick_length(raw, core.timerResolution)?,
                compute_ordinal: ordinal as u32,
            };
            Ok(Some((properties, quirks)))
        }
    }
}

/// # Safety
/// `raw` is a device of `driver`.
unsafe fn ip_version(driver: &Driver, raw: Handle) -> Result<Option<u32>> {
    if !driver.has_extension("ZE_extension_device_ip_version") {
        return Ok(None);
    }
    let mut version = ze_device_ip_version_ext_t::new();
    let mut core = ze_device_properties_t {
        pNext: (&raw mut version).cast(),
        ..Tagged::new()
    };
    // SAFETY: the caller's promise, and the chain outlives the call.
    optional(unsafe { call!(zeDeviceGetProperties(raw, &mut core)) })?;
    Ok(Some(version.ipVersion).filter(|version| *version != 0))
}

/// The first form of the query rounds to whole nanoseconds; the second gives ticks per second.
///
/// # Safety
/// `raw` is a device.
unsafe fn tick_length(raw: Handle, rounded: u64) -> Result<f64> {
    let stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    let mut core = ze_device_properties_t {
        stype,
        ..Tagged::new()
    };
    // SAFETY: the caller's promise.
    optional(unsafe { call!(zeDeviceGetProperties(raw, &mut core)) })?;
    Ok(if core.timerResolution > rounded {
        1e9 / core.timerResolution as f64
    } else {
        rounded.max(1) as f64
    })
}
