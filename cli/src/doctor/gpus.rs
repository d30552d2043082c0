//! The GPUs as the kernel shows them: render nodes, and PCI devices that no driver has taken.

use std::ffi::CString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::registry;

#[derive(Debug, Serialize)]
pub struct RenderNode {
    pub path: PathBuf,
    pub kernel_driver: Option<String>,
    pub pci_address: Option<String>,
    /// Vendor and device, as in `8086:9a49`.
    pub pci_id: Option<String>,
    pub group: String,
    /// In octal.
    pub mode: String,
    pub accessible: bool,
}

impl RenderNode {
    pub fn is_intel(&self) -> bool {
        matches!(self.kernel_driver.as_deref(), Some("i915" | "xe"))
    }
}

/// Which of Intel's compute runtimes drives a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntelRuntime {
    Current,
    /// Gen9 and Gen11, which end with 24.35.
    Legacy,
    /// Gen8 and the Atoms of Gen9 and Gen11, for which 24.35 has no Level Zero.
    LegacyOpenClOnly,
}

impl IntelRuntime {
    /// Intel gives each family of GPUs the high byte of its device ids.
    pub fn of(pci_id: &str) -> Self {
        match pci_id
            .strip_prefix("8086:")
            .and_then(|device| device.get(..2))
        {
            // Skylake, Kaby Lake, Amber Lake, Coffee Lake, Comet Lake, Ice Lake
            Some("19" | "59" | "87" | "3e" | "9b" | "8a") => Self::Legacy,
            // Broadwell, Broxton, Apollo Lake, Gemini Lake, Elkhart Lake, Jasper Lake
            Some("16" | "1a" | "5a" | "31" | "45" | "4e") => Self::LegacyOpenClOnly,
            _ => Self::Current,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct UnboundGpu {
    pub pci_address: String,
    pub pci_id: String,
}

pub fn render_nodes(root: &Path) -> Vec<RenderNode> {
    let paths = registry::list(&root.join("dev/dri")).into_iter();
    paths.filter_map(|path| describe(root, path)).collect()
}

/// Intel's GPUs without a kernel driver, which is how one that is newer than the kernel looks.
pub fn unbound(root: &Path) -> Vec<UnboundGpu> {
    let describe = |device: PathBuf| {
        let is_display = hex_attribute(&device, "class")?.starts_with("03");
        let is_virtual = device.join("physfn").exists();
        let is_unbound = is_display && !is_virtual && uevent(&device, "DRIVER").is_none();
        Some(UnboundGpu {
            pci_id: pci_id(&device).filter(|id| is_unbound && id.starts_with("8086:"))?,
            pci_address: device.file_name()?.to_string_lossy().into_owned(),
        })
    };
    let devices = registry::list(&root.join("sys/bus/pci/devices"));
    devices.into_iter().filter_map(describe).collect()
}

/// The kernel is asked, because a desktop grants access with an ACL and not with the mode.
pub fn may_open(path: &Path) -> bool {
    CString::new(path.as_os_str().as_encoded_bytes()).is_ok_and(|path| {
        // SAFETY: the path ends in a NUL.
        unsafe { libc::access(path.as_ptr(), libc::R_OK | libc::W_OK) == 0 }
    })
}

fn describe(root: &Path, path: PathBuf) -> Option<RenderNode> {
    let name = path
        .file_name()?
        .to_str()
        .filter(|name| name.starts_with("renderD"))?;
    let status = fs::metadata(&path).ok()?;
    let device = root.join("sys/class/drm").join(name).join("device");
    Some(RenderNode {
        kernel_driver: uevent(&device, "DRIVER"),
        pci_address: uevent(&device, "PCI_SLOT_NAME"),
        pci_id: pci_id(&device),
        group: group_name(root, status.gid()),
        mode: format!("{:03o}", status.mode() & 0o777),
        accessible: may_open(&path),
        path,
    })
}

fn uevent(device: &Path, key: &str) -> Option<String> {
    let facts = fs::read_to_string(device.join("uevent")).ok()?;
    let value = facts
        .lines()
        .find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?;
    Some(value.to_owned())
}

/// Its digits.
fn hex_attribute(device: &Path, name: &str) -> Option<String> {
    let text = fs::read_to_string(device.join(name)).ok()?;
    Some(text.trim().strip_prefix("0x")?.to_owned())
}

fn pci_id(device: &Path) -> Option<String> {
    let id = uevent(device, "PCI_ID").or_else(|| {
        let [vendor, model] = ["vendor", "device"].map(|name| hex_attribute(device, name));
        Some(format!("{}:{}", vendor?, model?))
    })?;
    Some(id.to_ascii_lowercase())
}

fn group_name(root: &Path, id: u32) -> String {
    let groups = fs::read_to_string(root.join("etc/group")).unwrap_or_default();
    let id = id.to_string();
    let line = groups
        .lines()
        .find(|line| line.split(':').nth(2) == Some(&id));
    line.and_then(|line| line.split(':').next())
        .unwrap_or(&id)
        .to_owned()
}
