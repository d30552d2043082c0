//! Platform and device queries, with the extension lists as if the driver shared by itself.

use super::extensions::{keeps, offered, offered_by_all};
use crate::cl::handle::{Device, Handle, Platform};
use crate::cl::sys::*;
use crate::cl::{Info, Result};
use crate::sharing::registry::SharingState;

pub unsafe fn get_platform_info(
    sharing: &SharingState,
    platform: cl_platform_id,
    name: cl_platform_info,
    out: Info,
) -> Result<()> {
    // SAFETY: the driver checks it in the first query.
    let (driver, handle) = (&sharing.driver, unsafe {
        Handle::<Platform>::from_raw(platform)
    });
    let ours = || offered_by_all(sharing, handle);
    let keeps = |name: &str| keeps(sharing, handle, name);
    match name {
        CL_PLATFORM_EXTENSIONS => out.text(in_text(&keeps, &driver.text(handle, name)?, ours())),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
            out.slice(&with_versions(&keeps, driver.values(handle, name)?, ours()))
        }
        // SAFETY: the same contract.
        _ => unsafe { driver.table.get_platform_info(platform, name, out) },
    }
}

pub unsafe fn get_device_info(
    sharing: &SharingState,
    device: cl_device_id,
    name: cl_device_info,
    out: Info,
) -> Result<()> {
    // SAFETY: the driver checks it in the first query.
    let (driver, handle) = (&sharing.driver, unsafe {
        Handle::<Device>::from_raw(device)
    });
    let ours = || offered(sharing, handle);
    let keeps = |name: &str| (driver.platform_of(handle)).is_ok_and(|it| keeps(sharing, it, name));
    match name {
        CL_DEVICE_EXTENSIONS => out.text(in_text(&keeps, &driver.text(handle, name)?, ours())),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            out.slice(&with_versions(&keeps, driver.values(handle, name)?, ours()))
        }
        // SAFETY: the same contract.
        _ => unsafe { driver.table.get_device_info(device, name, out) },
    }
}

#[cold]
fn in_text(keeps: &dyn Fn(&str) -> bool, own: &str, mut ours: Vec<&str>) -> String {
    let mut names: Vec<_> = own.split_whitespace().filter(|name| keeps(name)).collect();
    ours.retain(|name| !names.contains(name));
    names.extend(ours);
    names.join(" ")
}

/// A `cl_name_version`, as plain data.
#[derive(Clone, Copy)]
#[repr(C)]
struct NameVersion {
    version: cl_version,
    name: [u8; CL_NAME_VERSION_MAX_NAME_SIZE],
}

// SAFETY: it has no padding, and any bits are a value of each field.
unsafe impl bytemuck::Zeroable for NameVersion {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for NameVersion {}

impl NameVersion {
    fn name(&self) -> &str {
        let name = std::ffi::CStr::from_bytes_until_nul(&self.name);
        name.ok()
            .and_then(|name| name.to_str().ok())
            .unwrap_or_default()
    }
}

#[cold]
fn with_versions(
    keeps: &dyn Fn(&str) -> bool,
    mut entries: Vec<NameVersion>,
    ours: Vec<&str>,
) -> Vec<NameVersion> {
    entries.retain(|entry| keeps(entry.name()));
    for name in ours {
        if !entries.iter().any(|entry| entry.name() == name) {
            let mut entry = NameVersion {
                version: make_version(1, 0, 0),
                name: [0; CL_NAME_VERSION_MAX_NAME_SIZE],
            };
            entry.name[..name.len()].copy_from_slice(name.as_bytes());
            entries.push(entry);
        }
    }
    entries
}
