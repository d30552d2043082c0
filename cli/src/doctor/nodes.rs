//! The kernel's render nodes, and whether this user may open them.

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

pub fn list(root: &Path) -> Vec<RenderNode> {
    let paths = registry::list(&root.join("dev/dri")).into_iter();
    paths.filter_map(|path| describe(root, path)).collect()
}

fn describe(root: &Path, path: PathBuf) -> Option<RenderNode> {
    let name = path
        .file_name()?
        .to_str()
        .filter(|name| name.starts_with("renderD"))?;
    let status = fs::metadata(&path).ok()?;
    let facts = root.join("sys/class/drm").join(name).join("device/uevent");
    let facts = fs::read_to_string(facts).unwrap_or_default();
    let fact = |key| {
        Some(
            facts
                .lines()
                .find_map(|line| line.strip_prefix(key))?
                .to_owned(),
        )
    };
    Some(RenderNode {
        kernel_driver: fact("DRIVER="),
        pci_address: fact("PCI_SLOT_NAME="),
        group: group_name(root, status.gid()),
        mode: format!("{:03o}", status.mode() & 0o777),
        accessible: may_open(&path),
        path,
    })
}

/// The kernel is asked, because a desktop grants access with an ACL and not with the mode.
fn may_open(path: &Path) -> bool {
    CString::new(path.as_os_str().as_encoded_bytes()).is_ok_and(|path| {
        // SAFETY: the path ends in a NUL.
        unsafe { libc::access(path.as_ptr(), libc::R_OK | libc::W_OK) == 0 }
    })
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
