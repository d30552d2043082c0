//! Level Zero, asked directly: zeglass lists no platform when it is missing, and cannot say why.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use libloading::Library;
use serde::{Deserialize, Serialize};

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

type Handle = *mut c_void;

/// A property structure: the header that all of them have, then `SIZE` bytes of its own.
#[repr(C)]
struct Properties<const SIZE: usize> {
    kind: u32,
    next: *mut c_void,
    body: [u8; SIZE],
}

impl<const SIZE: usize> Properties<SIZE> {
    fn word(&self, offset: usize) -> u32 {
        u32::from_ne_bytes(std::array::from_fn(|i| self.body[offset + i]))
    }
}

struct Loader(Library);

impl Loader {
    fn start(&self) -> Result<bool> {
        const GPUS_ONLY: u32 = 1;
        // SAFETY: this is the function's signature in `ze_api.h`.
        Ok(unsafe { self.0.get::<unsafe extern "C" fn(u32) -> u32>(b"zeInit")?(GPUS_ONLY) } == 0)
    }

    fn drivers(&self) -> Result<Vec<Handle>> {
        type Get = unsafe extern "C" fn(*mut u32, *mut Handle) -> u32;
        // SAFETY: this is the function's signature, and `list` gives room for `count` handles.
        unsafe {
            let get = self.0.get::<Get>(b"zeDriverGet")?;
            list(|count, handles| get(count, handles))
        }
    }

    fn devices(&self, driver: Handle) -> Result<Vec<Handle>> {
        type Get = unsafe extern "C" fn(Handle, *mut u32, *mut Handle) -> u32;
        // SAFETY: as in `drivers`, from which `driver` comes.
        unsafe {
            let get = self.0.get::<Get>(b"zeDeviceGet")?;
            list(|count, handles| get(driver, count, handles))
        }
    }

    /// # Safety
    /// `function` takes `handle` and fills a structure of this `kind` and `SIZE`.
    unsafe fn properties<const SIZE: usize>(
        &self,
        function: &str,
        handle: Handle,
        kind: u32,
    ) -> Result<Properties<SIZE>> {
        type Get = unsafe extern "C" fn(Handle, *mut c_void) -> u32;
        let mut properties = Properties {
            kind,
            next: null_mut(),
            body: [0; SIZE],
        };
        // SAFETY: the caller's promise.
        let result = unsafe {
            self.0.get::<Get>(function.as_bytes())?(handle, (&raw mut properties).cast())
        };
        ensure!(result == 0, "{function} failed with {result:#x}");
        Ok(properties)
    }

    fn describe(&self, driver: Handle, device: Handle) -> Result<Device> {
        // SAFETY: these are `ze_driver_properties_t`, `ze_device_properties_t` and
        // `ze_pci_ext_properties_t`, and the handles are the loader's own.
        let (driver, general, pci) = unsafe {
            (
                self.properties::<24>("zeDriverGetProperties", driver, 0x1)?,
                self.properties::<352>("zeDeviceGetProperties", device, 0x3)?,
                self.properties::<32>("zeDevicePciGetPropertiesExt", device, 0x10008),
            )
        };
        let version = driver.word(16);
        Ok(Device {
            name: CStr::from_bytes_until_nul(&general.body[96..])?
                .to_string_lossy()
                .into_owned(),
            pci_id: format!("{:04x}:{:04x}", general.word(4), general.word(8)),
            pci_address: pci.ok().map(|pci| {
                let [domain, bus, device, function] = [0, 4, 8, 12].map(|at| pci.word(at));
                format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}")
            }),
            driver_version: format!(
                "{}.{}.{}",
                version >> 24,
                version >> 16 & 0xff,
                version & 0xffff
            ),
        })
    }
}

fn list(get: impl Fn(*mut u32, *mut Handle) -> u32) -> Result<Vec<Handle>> {
    let mut count = 0;
    ensure!(
        get(&raw mut count, null_mut()) == 0,
        "Level Zero would not count its devices"
    );
    let mut handles = vec![null_mut(); count as usize];
    ensure!(
        get(&raw mut count, handles.as_mut_ptr()) == 0,
        "Level Zero would not list its devices"
    );
    handles.truncate(count as usize);
    Ok(handles)
}

pub fn survey() -> Result<LevelZero> {
    let name = std::env::var_os("ZEGLASS_ZE_LOADER").filter(|name| !name.is_empty());
    let loader = match super::load(&name.unwrap_or("libze_loader.so.1".into())) {
        Ok(library) => std::mem::ManuallyDrop::new(Loader(library)),
        Err(error) => return Ok(LevelZero::NoLoader(format!("{error:#}"))),
    };
    let mut devices = Vec::new();
    if loader.start()? {
        for driver in loader.drivers()? {
            for device in loader.devices(driver)? {
                devices.push(loader.describe(driver, device)?);
            }
        }
    }
    Ok(LevelZero::Devices(devices))
}
