//! Which kernel driver a GPU is bound to. Level Zero does not tell, so sysfs is asked.

use std::fs;
use std::path::PathBuf;

use crate::dmabuf::PciAddress;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelDriver {
    I915,
    /// Intel's out-of-tree i915, which binds memory ahead of submissions as xe does.
    I915Prelim,
    Xe,
}

impl KernelDriver {
    /// `None` for any other driver, and where sysfs is hidden.
    pub fn of(address: PciAddress) -> Option<Self> {
        let device = PathBuf::from(format!("/sys/bus/pci/devices/{address}"));
        let has_prelim_interface = || {
            let mut nodes = fs::read_dir(device.join("drm")).into_iter().flatten();
            nodes
                .any(|node| node.is_ok_and(|node| node.path().join("prelim_uapi_version").exists()))
        };
        let driver = fs::read_link(device.join("driver")).ok()?;
        match driver.file_name()?.to_str()? {
            "i915" if has_prelim_interface() => Some(Self::I915Prelim),
            "i915" => Some(Self::I915),
            "xe" => Some(Self::Xe),
            _ => None,
        }
    }
}
