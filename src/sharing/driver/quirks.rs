//! What one OpenCL driver does differently from the others.

use super::Driver;
use crate::cl::Result;
use crate::cl::handle::{Device, Handle};
use crate::cl::sys::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DriverQuirks {
    /// The process aborts or hangs when a user event fails. PoCL 3.1.
    pub cannot_fail_events: bool,
    /// Out of order, a marker with a wait list follows all earlier commands too. PoCL 3.1.
    pub markers_follow_all: bool,
    /// Asked about a GL context while it cannot reach a current one, it crashes where others
    /// refuse. Intel's runtime 26.
    pub needs_current_gl: bool,
    /// Nothing says when a context is destroyed. Every driver before OpenCL 3.0.
    pub lacks_context_callback: bool,
}

impl DriverQuirks {
    fn of(name: &str, vendor: &str, version: &str) -> Self {
        let is_pocl = name == "Portable Computing Language";
        Self {
            cannot_fail_events: is_pocl,
            markers_follow_all: is_pocl,
            needs_current_gl: vendor.starts_with("Intel"),
            lacks_context_callback: ["OpenCL 1.", "OpenCL 2."]
                .iter()
                .any(|old| version.starts_with(old)),
        }
    }
}

impl Driver {
    pub fn quirks(&self, device: Handle<Device>) -> Result<DriverQuirks> {
        let platform = self.platform_of(device)?;
        let mut quirks = DriverQuirks::of(
            &self.text(platform, CL_PLATFORM_NAME)?,
            &self.text(platform, CL_PLATFORM_VENDOR)?,
            &self.text(platform, CL_PLATFORM_VERSION)?,
        );
        quirks.lacks_context_callback |= self.table.0.clSetContextDestructorCallback.is_none();
        Ok(quirks)
    }
}
