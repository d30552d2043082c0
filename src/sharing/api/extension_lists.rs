//! Platform and device queries, with the extension lists as if the driver shared by itself.

use std::ffi::c_void;

use crate::cl::sys::*;
use crate::cl::{Info, Result, name_version};
use crate::sharing::driver::Query;
use crate::sharing::{Driver, SharingState, extensions};

pub unsafe fn get_platform_info(
    sharing: &SharingState,
    platform: cl_platform_id,
    name: cl_platform_info,
    out: Info,
) -> Result<()> {
    let list = List {
        driver: sharing.driver,
        query: Driver::get_platform_info,
        handle: platform,
        name,
        offered: extensions::offered_by_all,
    };
    match name {
        CL_PLATFORM_EXTENSIONS => list.in_text(out),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => list.with_versions(out),
        // SAFETY: the same contract.
        _ => unsafe { sharing.driver.get_platform_info(platform, name, out) },
    }
}

pub unsafe fn get_device_info(
    sharing: &SharingState,
    device: cl_device_id,
    name: cl_device_info,
    out: Info,
) -> Result<()> {
    let list = List {
        driver: sharing.driver,
        query: Driver::get_device_info,
        handle: device,
        name,
        offered: extensions::offered,
    };
    match name {
        CL_DEVICE_EXTENSIONS => list.in_text(out),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => list.with_versions(out),
        // SAFETY: the same contract.
        _ => unsafe { sharing.driver.get_device_info(device, name, out) },
    }
}

struct List {
    driver: Driver,
    query: Query,
    handle: *mut c_void,
    name: cl_uint,
    offered: fn(Driver, *mut c_void) -> Vec<&'static str>,
}

impl List {
    #[cold]
    fn in_text(self, out: Info) -> Result<()> {
        let own = self.driver.text(self.query, self.handle, self.name)?;
        let mut names: Vec<_> = own
            .split_whitespace()
            .filter(|name| extensions::keeps(name))
            .collect();
        let mut added = (self.offered)(self.driver, self.handle);
        added.retain(|name| !names.contains(name));
        names.extend(added);
        out.text(names.join(" "))
    }

    #[cold]
    fn with_versions(self, out: Info) -> Result<()> {
        let name_of = |entry: &cl_name_version| -> String {
            entry
                .name
                .iter()
                .take_while(|c| **c != 0)
                .map(|c| char::from(c.to_ne_bytes()[0]))
                .collect()
        };
        let mut entries: Vec<cl_name_version> =
            self.driver.values(self.query, self.handle, self.name)?;
        entries.retain(|entry| extensions::keeps(&name_of(entry)));
        for name in (self.offered)(self.driver, self.handle) {
            if !entries.iter().any(|entry| name_of(entry) == name) {
                entries.push(name_version(name, make_version(1, 0, 0)));
            }
        }
        out.slice(&entries)
    }
}
