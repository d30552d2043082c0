//! What one OpenCL driver does differently from the others.

use super::Driver;
use crate::cl::Result;
use crate::cl::handle::{Device, Handle, Platform};
use crate::cl::sys::*;

/// 12.55, as Intel's runtime packs the version of a GPU.
const DG2_VERSION: cl_version = 12 << 22 | 55 << 14;

/// What is known of a driver's own GL sharing, if it has any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NativeKind {
    /// Nothing, so it keeps whatever it accepts. NVIDIA's and ROCm's.
    #[default]
    Opaque,
    /// It imports what Mesa exports, and its acquire is only Mesa's flush. That flush is made on
    /// the context that the driver was given, from whichever thread calls, and crashes or hangs on
    /// any thread but that context's. Intel's runtime and rusticl.
    MesaInterop,
    /// It is zeglass's own, to which the layer has nothing to add.
    Complete,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DriverQuirks {
    /// The process aborts or hangs when a user event fails. PoCL 3.1.
    pub cannot_fail_events: bool,
    /// Out of order, a marker with a wait list follows all earlier commands too. PoCL 3.1.
    pub markers_follow_all: bool,
    /// A 1D buffer image is destroyed without its destructor callbacks. PoCL 3.1.
    pub skips_buffer_image_callbacks: bool,
    /// A CPU device that works on one buffer's host memory in place does so for every aligned buffer
    /// and packed image. PoCL. Others go by an image's format and pitch.
    pub treats_host_memory_alike: bool,
    /// Nothing says when a context is destroyed. Every driver before OpenCL 3.0.
    pub lacks_context_callback: bool,
    pub native: NativeKind,
    /// It makes a context of any GL context, and names its first device for any of Intel's, or
    /// crashes if none is current. Intel's runtime 26.
    pub ignores_gpu_of_gl: bool,
    /// Its sharing is only right for `GL_TEXTURE_2D`. It prints to standard output as it refuses
    /// other textures, and gives a buffer the wrong size, offset or storage. Intel's runtime 26.
    pub shares_only_2d_textures: bool,
    /// Its release waits on every thread, so programs that were written for it may not. Intel's
    /// runtime 26.
    pub release_always_waits: bool,
    /// Kernels read a texel as it was in an earlier frame, until a command writes to any image or
    /// the driver's own release has run. Intel's runtime under direct submission, from DG2 on.
    pub keeps_sampler_cache: bool,
    /// Its acquire and release of external memory are markers, which refuse to wait for an event that
    /// has failed. Intel's runtime 26, whose variant on Level Zero refuses them altogether.
    pub imports_need_no_hand_over: bool,
    /// Kernels find an image over an imported buffer in that buffer. Intel's runtime is known to.
    /// Another might copy from it as from a buffer, and pass the canary whatever its kernels read.
    pub lays_images_over_imports: bool,
}

impl DriverQuirks {
    fn of(name: &str, vendor: &str, version: &str) -> Self {
        let is_pocl = name == "Portable Computing Language";
        let is_zeglass = name.contains("zeglass");
        let is_intel = vendor.starts_with("Intel") && !is_zeglass;
        let native = if is_zeglass {
            NativeKind::Complete
        } else if is_intel || name == "rusticl" {
            NativeKind::MesaInterop
        } else {
            NativeKind::Opaque
        };
        Self {
            cannot_fail_events: is_pocl,
            markers_follow_all: is_pocl,
            skips_buffer_image_callbacks: is_pocl,
            treats_host_memory_alike: is_pocl,
            lacks_context_callback: ["OpenCL 1.", "OpenCL 2."]
                .iter()
                .any(|old| version.starts_with(old)),
            native,
            ignores_gpu_of_gl: is_intel,
            release_always_waits: is_intel,
            keeps_sampler_cache: is_intel,
            shares_only_2d_textures: is_intel,
            imports_need_no_hand_over: is_intel,
            lays_images_over_imports: is_intel,
        }
    }
}

impl Driver {
    pub fn quirks(&self, device: Handle<Device>) -> Result<DriverQuirks> {
        let mut quirks = self.platform_quirks(self.platform_of(device)?)?;
        let is_before_dg2 = || {
            let version = self.value(device, CL_DEVICE_IP_VERSION_INTEL);
            version.is_ok_and(|version: cl_version| version < DG2_VERSION)
        };
        quirks.keeps_sampler_cache =
            quirks.keeps_sampler_cache && !self.is_cpu(device) && !is_before_dg2();
        Ok(quirks)
    }

    pub fn platform_quirks(&self, platform: Handle<Platform>) -> Result<DriverQuirks> {
        let mut quirks = DriverQuirks::of(
            &self.text(platform, CL_PLATFORM_NAME)?,
            &self.text(platform, CL_PLATFORM_VENDOR)?,
            &self.text(platform, CL_PLATFORM_VERSION)?,
        );
        quirks.lacks_context_callback |= self.table.0.clSetContextDestructorCallback.is_none();
        Ok(quirks)
    }
}
