//! A current GL context and an OpenCL context that shares with it.

use std::fmt;

use anyhow::{Context, Result, anyhow};
use harness::cl::{self, sys};
use harness::gl;
use serde::{Deserialize, Serialize};

pub const SHARING: &str = "cl_khr_gl_sharing";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum WindowSystem {
    Egl,
    Glx,
}

impl WindowSystem {
    pub const ALL: [Self; 2] = [Self::Egl, Self::Glx];

    /// A new context, current on this thread.
    pub fn context(self) -> Result<gl::Context> {
        self.make_library_global();
        // Only the compatibility profile has luminance and the other legacy formats.
        let open = |platform: gl::Platform| {
            gl::Context::new(platform.clone(), gl::Api::Compatibility)
                .or_else(|_| gl::Context::new(platform, gl::Api::Core))
        };
        match self {
            // Not every vendor's EGL has the surfaceless platform.
            Self::Egl => open(gl::Platform::Surfaceless)
                .or_else(|first| open(gl::Platform::Device(0)).map_err(|_| first)),
            Self::Glx => open(gl::Platform::Glx),
        }
        .map_err(|error| anyhow!("{error}"))
    }

    /// Other vendors' sharing finds GL only where a program linked with it would have it.
    fn make_library_global(self) {
        let library = match self {
            Self::Egl => c"libEGL.so.1",
            Self::Glx => c"libGL.so.1",
        };
        // SAFETY: the name ends in a NUL. If it fails, making a context will say why.
        unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL) };
    }
}

impl fmt::Display for WindowSystem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Egl => "EGL",
            Self::Glx => "GLX",
        })
    }
}

/// Who is sharing with whom.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub platform: String,
    pub device: String,
    pub driver_version: String,
    pub system: WindowSystem,
    pub renderer: String,
    pub gl_version: String,
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "OpenCL: {}, {}", self.platform, self.device)?;
        write!(
            f,
            "OpenGL: {}, {}, {}",
            self.system, self.renderer, self.gl_version
        )
    }
}

/// The OpenCL context goes first, as the extension asks.
pub struct Session {
    pub cl: cl::Context,
    pub gl: gl::Context,
    pub description: Description,
}

impl Session {
    /// With no `system`, GLX where there is a display, as most programs would, and else EGL.
    pub fn open(system: Option<WindowSystem>, platform: Option<&str>) -> Result<Self> {
        let with = |system: WindowSystem| anyhow::Ok((system, system.context()?));
        let (system, gl) = match system {
            Some(system) => with(system),
            None => with(WindowSystem::Glx).or_else(|_| with(WindowSystem::Egl)),
        }
        .context("no OpenGL context")?;
        let platform = choose_platform(platform)?;
        let device = choose_device(platform, &gl)?;
        let description = Description {
            platform: platform.name()?,
            device: device.name()?,
            driver_version: cl::Info::info_text(&device, sys::CL_DRIVER_VERSION)?,
            system,
            renderer: gl::string(gl::raw::RENDERER),
            gl_version: gl::string(gl::raw::VERSION),
        };
        Ok(Self {
            cl: cl::Context::sharing(device, &gl)?,
            gl,
            description,
        })
    }
}

/// Some drivers name the extension only on their devices.
pub fn has_sharing(platform: cl::Platform) -> bool {
    let devices = platform.devices().unwrap_or_default();
    devices.iter().any(|device| device.has_extension(SHARING))
}

fn choose_platform(wanted: Option<&str>) -> Result<cl::Platform> {
    let all = cl::Platform::all()?;
    let name = |platform: &cl::Platform| platform.name().unwrap_or_default();
    let text = wanted.unwrap_or_default().to_lowercase();
    let fits = |one: &&cl::Platform| name(one).to_lowercase().contains(&text) && has_sharing(**one);
    all.iter().find(fits).copied().with_context(|| {
        let named = wanted
            .map(|text| format!(" named \"{text}\""))
            .unwrap_or_default();
        let names = Vec::from_iter(all.iter().map(name));
        format!("no OpenCL platform{named} has {SHARING}; the loader lists {names:?}")
    })
}

/// The one that drives the GL context, if any does.
fn choose_device(platform: cl::Platform, gl: &gl::Context) -> Result<cl::Device> {
    let driving = platform.gl_devices(&gl.properties(), sys::CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR);
    let mut candidates = driving
        .unwrap_or_default()
        .into_iter()
        .chain(platform.devices()?);
    candidates
        .find(|device| device.has_extension(SHARING))
        .context("no device has sharing")
}
