//! The drivers that stand between zeglass and being platform 0.
//! The one sure way to be first is for them not to be listed.

use std::path::Path;

use anyhow::{Result, bail};

use crate::library;
use crate::probe;
use crate::registry::{Entry, Registry};

pub fn find(registry: &Registry, library: &Path) -> Result<Vec<Entry>> {
    let ours = probe::driver(library, probe::TIME_LIMIT).unwrap_or_default();
    let Some(ours) = ours.first() else {
        bail!(
            "zeglass finds no Level Zero device, so it cannot be preferred: `zeglass doctor` \
             says why. Nothing was changed"
        );
    };
    let loader = probe::loader(probe::TIME_LIMIT)?;
    let mut drivers = registry.drivers();
    drivers.retain(|driver| {
        let theirs = || probe::driver(&driver.library, probe::TIME_LIMIT).unwrap_or_default();
        !library::is_zeglass(&driver.library)
            && theirs()
                .iter()
                .any(|theirs| theirs.may_precede(ours, &loader))
    });
    Ok(drivers)
}
