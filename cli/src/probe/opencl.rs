//! The OpenCL loader and its platforms.

use std::ffi::{CStr, c_char, c_void};
use std::fmt;

use anyhow::Result;
use harness::cl::{self, Info, sys};
use serde::{Deserialize, Serialize};

use crate::session;

pub const PLATFORM_NAME: &str = "zeglass";

/// With `ZEGLASS_VENDOR_NAME`, more words follow.
pub fn is_zeglass_platform(name: &str) -> bool {
    name.split(' ').next() == Some(PLATFORM_NAME)
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Loader {
    pub name: String,
    pub version: String,
    pub path: String,
}

impl Loader {
    const OCL_ICD: &str = "ocl-icd";

    pub fn reads_layer_files(&self) -> bool {
        let version = self
            .version
            .split('.')
            .map(|part| part.parse().unwrap_or(0));
        self.name != Self::OCL_ICD || version.ge([2, 3, 4])
    }
}

impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} ({})", self.name, self.version, self.path)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Platform {
    pub name: String,
    pub version: String,
    pub sharing: bool,
    pub devices: Vec<Device>,
}

impl Platform {
    pub fn is_zeglass(&self) -> bool {
        is_zeglass_platform(&self.name)
    }

    pub fn has_gpu(&self) -> bool {
        self.count(DeviceKind::Gpu) > 0
    }

    /// Whether `loader` may list this platform before `other`.
    ///
    /// ocl-icd sorts platforms by their numbers of devices and leaves equal ones as the directory
    /// lists them. The Khronos loader does not sort. No file name changes either order.
    pub fn may_precede(&self, other: &Self, loader: &Loader) -> bool {
        let rank = |one: &Self| {
            [
                one.count(DeviceKind::Gpu),
                one.count(DeviceKind::Cpu),
                one.devices.len(),
            ]
        };
        loader.name != Loader::OCL_ICD || rank(self) >= rank(other)
    }

    fn count(&self, kind: DeviceKind) -> usize {
        self.devices
            .iter()
            .filter(|device| device.kind == kind)
            .count()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub kind: DeviceKind,
    pub vendor_id: u32,
    pub driver_version: String,
    pub compiler: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeviceKind {
    Gpu,
    Cpu,
    Other,
}

pub fn loader() -> Loader {
    const VERSION: u32 = 2;
    const NAME: u32 = 3;
    const VENDOR: u32 = 4;
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let mut mapped = maps
        .lines()
        .filter_map(|line| Some(&line[line.find('/')?..]));
    Loader {
        // ocl-icd calls itself just "OpenCL ICD Loader".
        name: match loader_info(VENDOR) {
            Some(vendor) if vendor.starts_with("OCL Icd") => Loader::OCL_ICD.into(),
            _ => loader_info(NAME).unwrap_or("a loader of unknown make".into()),
        },
        version: loader_info(VERSION).unwrap_or_default(),
        path: mapped
            .find(|path| path.contains("/libOpenCL."))
            .unwrap_or_default()
            .into(),
    }
}

/// `cl_loader_info`, which both ocl-icd and the Khronos loader have.
fn loader_info(name: u32) -> Option<String> {
    const CALL: &CStr = c"clGetICDLoaderInfoOCLICD";
    type Ask = unsafe extern "C" fn(u32, usize, *mut c_void, *mut usize) -> i32;
    // `cl-sys` declares this without its result.
    unsafe extern "C" {
        fn clGetExtensionFunctionAddress(name: *const c_char) -> Option<Ask>;
    }
    let mut text = [0u8; 256];
    // SAFETY: the address is null or a function of this type, and `text` has the room stated.
    unsafe {
        let ask = clGetExtensionFunctionAddress(CALL.as_ptr())?;
        let code = ask(
            name,
            text.len(),
            text.as_mut_ptr().cast(),
            std::ptr::null_mut(),
        );
        (code == sys::CL_SUCCESS).then_some(())?;
    }
    Some(
        CStr::from_bytes_until_nul(&text)
            .ok()?
            .to_string_lossy()
            .into_owned(),
    )
}

pub fn platforms() -> Result<Vec<Platform>> {
    cl::Platform::all()?
        .into_iter()
        .map(describe_platform)
        .collect()
}

fn describe_platform(platform: cl::Platform) -> Result<Platform> {
    let devices = platform.devices().unwrap_or_default();
    Ok(Platform {
        name: platform.name()?,
        version: platform.info_text(sys::CL_PLATFORM_VERSION)?,
        sharing: session::has_sharing(platform),
        devices: devices
            .into_iter()
            .map(describe_device)
            .collect::<Result<_>>()?,
    })
}

fn describe_device(device: cl::Device) -> Result<Device> {
    Ok(Device {
        name: device.name()?,
        kind: match device.info::<sys::cl_device_type>(sys::CL_DEVICE_TYPE)? {
            kind if kind & sys::CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            kind if kind & sys::CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        },
        vendor_id: device.info(sys::CL_DEVICE_VENDOR_ID)?,
        driver_version: device.info_text(sys::CL_DRIVER_VERSION)?,
        compiler: device.info::<sys::cl_bool>(sys::CL_DEVICE_COMPILER_AVAILABLE)? != 0,
    })
}
