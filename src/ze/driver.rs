//! Finds the drivers and their GPUs.

use super::loader::{self, Owned, call, create, list, text};
use super::sys::*;
use super::{Device, Result};

/// Lives as long as the process.
pub struct Driver {
    /// One for all OpenCL contexts: the kernel driver gives a process one handle for a DMA-BUF,
    /// so imports must be counted across them anyway.
    context: Owned,
    pub version: u32,
    /// Major in the high half, minor in the low.
    pub api_version: u32,
    extensions: Vec<String>,
}

/// Every GPU of every driver, or why there is none. Called once.
pub fn devices() -> Result<Vec<Device>, String> {
    loader::open()?;
    // SAFETY: the pointers come from `list`.
    let drivers = unsafe {
        call!(zeInit(ZE_INIT_FLAG_GPU_ONLY))
            .and_then(|()| list(Handle::NULL, |count, all| call!(zeDriverGet(count, all))))
    };
    crate::exit::watch();
    let mut reason = "Level Zero has no GPU".to_owned();
    let mut leave_out = |what, error| {
        reason = format!("a Level Zero {what} is unusable: {error}");
        log::warn!("{reason}");
    };
    let mut found = Vec::new();
    for driver in drivers.map_err(|error| error.to_string())? {
        match devices_of(driver) {
            Ok(devices) => {
                for device in devices {
                    match device {
                        Ok(device) => found.push(device),
                        Err(error) => leave_out("device", error),
                    }
                }
            }
            Err(error) => leave_out("driver", error),
        }
    }
    if found.is_empty() {
        Err(reason)
    } else {
        Ok(found)
    }
}

/// Each GPU of a driver, or the query of it that failed.
fn devices_of(raw: Handle) -> Result<Vec<Result<Device>>> {
    let driver = &*Box::leak(Box::new(Driver::open(raw)?));
    // SAFETY: the pointers come from `list`.
    let devices = list(Handle::NULL, |count, all| unsafe {
        call!(zeDeviceGet(raw, count, all))
    })?;
    let opened = devices
        .into_iter()
        .map(|device| Device::open(driver, device));
    Ok(opened.filter_map(Result::transpose).collect())
}

impl Driver {
    fn open(raw: Handle) -> Result<Self> {
        let mut properties = ze_driver_properties_t::new();
        let mut api_version = 0;
        let blank = ze_driver_extension_properties_t {
            name: [0; 256],
            version: 0,
        };
        // SAFETY: `raw` came from the loader, and each pointer is to a value of the type asked for.
        unsafe {
            call!(zeDriverGetProperties(raw, &mut properties))?;
            call!(zeDriverGetApiVersion(raw, &mut api_version))?;
            let extensions = list(blank, |count, all| {
                call!(zeDriverGetExtensionProperties(raw, count, all))
            })?;
            Ok(Self {
                context: create!(
                    zeContextCreate(raw, &ze_context_desc_t::new()),
                    zeContextDestroy
                )?,
                version: properties.driverVersion,
                api_version,
                extensions: extensions.iter().map(|entry| text(&entry.name)).collect(),
            })
        }
    }

    /// As Level Zero's tools show it. Intel's last number is the runtime's build.
    pub fn version_text(&self) -> String {
        let [major, minor, ..] = self.version.to_be_bytes();
        format!("{major}.{minor}.{}", self.version & 0xffff)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|known| known == name)
    }

    pub(super) fn context(&self) -> Handle {
        self.context.raw()
    }
}
