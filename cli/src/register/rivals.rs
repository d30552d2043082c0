//! The drivers that stand between zeglass and being platform 0.
//!
//! ocl-icd sorts platforms by their numbers of devices and leaves equal ones as the directory
//! lists them. The Khronos loader does not sort. No file name changes either order, so the one
//! sure way to be first is for the rivals not to be listed.

use std::path::Path;

use anyhow::{Result, bail};

use crate::library;
use crate::probe::{self, DeviceKind, Platform};
use crate::registry::{Entry, Registry};

pub fn find(registry: &Registry, library: &Path) -> Result<Vec<Entry>> {
    let ours = probe::driver(library, probe::TIME_LIMIT).unwrap_or_default();
    let Some(ours) = ours.first() else {
        bail!(
            "zeglass finds no Level Zero device, so it cannot be preferred: `zeglass doctor` \
             says why. Nothing was changed"
        );
    };
    let sorted = probe::loader(probe::TIME_LIMIT)?.sorts_platforms();
    let mut drivers = registry.drivers();
    drivers.retain(|driver| {
        let theirs = || probe::driver(&driver.library, probe::TIME_LIMIT).unwrap_or_default();
        !library::is_zeglass(&driver.library)
            && theirs()
                .iter()
                .any(|theirs| !sorted || rank(theirs) >= rank(ours))
    });
    Ok(drivers)
}

/// ocl-icd lists the greatest first.
fn rank(platform: &Platform) -> [usize; 3] {
    let count = |kind| {
        platform
            .devices
            .iter()
            .filter(|device| device.kind == kind)
            .count()
    };
    [
        count(DeviceKind::Gpu),
        count(DeviceKind::Cpu),
        platform.devices.len(),
    ]
}
