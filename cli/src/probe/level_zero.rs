//! Level Zero, asked directly: zeglass lists no platform when it is missing, and cannot say why.

use std::ffi::CStr;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use libloading::Library;
use serde::{Deserialize, Serialize};

use crate::ze_sys::*;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LevelZero {
    /// With the dynamic linker's message.
    NoLoader(String),
    Devices(Vec<Device>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub pci_id: String,
    pub pci_address: Option<String>,
    pub driver_version: String,
}

impl Device {
    /// The number by which Intel's runtimes are told apart.
    pub fn build(&self) -> Option<u32> {
        self.driver_version.rsplit('.').next()?.parse().ok()
    }
}

/// Calls a function of the loader's, and fails unless it succeeds. It is as unsafe as the function.
macro_rules! call {
    ($loader:expr, $name:ident($($argument:expr),*)) => {
        check(stringify!($name), $loader.$name.map(|function| function($($argument),*)))
    };
}

fn check(name: &str, result: Option<u32>) -> Result<()> {
    let result = result.with_context(|| format!("the Level Zero loader has no {name}"))?;
    ensure!(
        result == ZE_RESULT_SUCCESS,
        "{name} failed with {result:#x}"
    );
    Ok(())
}

/// Runs the two calls of a query that first counts and then fills.
fn list(get: impl Fn(*mut u32, *mut Handle) -> Result<()>) -> Result<Vec<Handle>> {
    let mut count = 0;
    get(&raw mut count, null_mut())?;
    let mut handles = vec![Handle::NULL; count as usize];
    get(&raw mut count, handles.as_mut_ptr())?;
    handles.truncate(count as usize);
    Ok(handles)
}

/// # Safety
/// The handles are the loader's own.
unsafe fn describe(loader: &Functions, driver: Handle, device: Handle) -> Result<Device> {
    let mut of_driver = ze_driver_properties_t::new();
    let mut of_device = ze_device_properties_t::new();
    let mut pci = ze_pci_ext_properties_t::new();
    // SAFETY: the caller's promise, and each structure has its tag.
    let has_address = unsafe {
        call!(loader, zeDriverGetProperties(driver, &mut of_driver))?;
        call!(loader, zeDeviceGetProperties(device, &mut of_device))?;
        call!(loader, zeDevicePciGetPropertiesExt(device, &mut pci)).is_ok()
    };
    let name = of_device.name.map(|character| character as u8);
    let ze_pci_address_ext_t {
        domain,
        bus,
        device,
        function,
    } = pci.address;
    let version = of_driver.driverVersion;
    Ok(Device {
        name: CStr::from_bytes_until_nul(&name)?
            .to_string_lossy()
            .into_owned(),
        pci_id: format!("{:04x}:{:04x}", of_device.vendorId, of_device.deviceId),
        pci_address: has_address
            .then(|| format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}")),
        driver_version: format!(
            "{}.{}.{}",
            version >> 24,
            version >> 16 & 0xff,
            version & 0xffff
        ),
    })
}

fn devices(loader: &Functions) -> Result<Vec<Device>> {
    let init = loader
        .zeInit
        .context("the Level Zero loader has no zeInit")?;
    let mut found = Vec::new();
    // SAFETY: `list` has room for `count` handles, and each handle comes from the loader.
    unsafe {
        // With no GPU, it fails.
        if init(ZE_INIT_FLAG_GPU_ONLY) != ZE_RESULT_SUCCESS {
            return Ok(found);
        }
        for driver in list(|count, all| call!(loader, zeDriverGet(count, all)))? {
            for device in list(|count, all| call!(loader, zeDeviceGet(driver, count, all)))? {
                found.push(describe(loader, driver, device)?);
            }
        }
    }
    Ok(found)
}

pub fn survey() -> Result<LevelZero> {
    let name = std::env::var_os("ZEGLASS_ZE_LOADER").filter(|name| !name.is_empty());
    // SAFETY: whatever its initialisers do, they do to this worker alone.
    let library = match unsafe { Library::new(name.unwrap_or("libze_loader.so.1".into())) } {
        Ok(library) => std::mem::ManuallyDrop::new(library),
        Err(error) => {
            return Ok(LevelZero::NoLoader(format!(
                "{:#}",
                anyhow::Error::from(error)
            )));
        }
    };
    // SAFETY: the library is never closed.
    let loader = unsafe { Functions::resolve(&library) };
    devices(&loader).map(LevelZero::Devices)
}
