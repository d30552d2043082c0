//! GL drivers, and the routes that their objects take.

use std::fmt;

use anyhow::Result;
use harness::cl::sys::CL_MEM_READ_WRITE;
use harness::gl::{self, raw};
use serde::{Deserialize, Serialize};

use crate::routing::Routing;
use crate::session::{Session, WindowSystem};
use crate::worker;

#[derive(Debug, Serialize, Deserialize)]
pub struct GlDriver {
    pub vendor: String,
    pub renderer: String,
    pub version: String,
    /// Whether it has Mesa's interface for exporting objects.
    pub interop: bool,
}

impl GlDriver {
    pub fn mesa_version(&self) -> Option<&str> {
        mesa_version(&self.version)
    }

    pub fn is_mesa_before(&self, wanted: [u32; 2]) -> bool {
        self.mesa_version().is_some_and(|version| {
            let parts = version.split('.').map(|part| part.parse().unwrap_or(0));
            parts.lt(wanted)
        })
    }

    pub fn is_llvmpipe(&self) -> bool {
        self.renderer.starts_with("llvmpipe")
    }

    pub fn is_intel(&self) -> bool {
        self.renderer.starts_with("Mesa Intel")
    }
}

impl fmt::Display for GlDriver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let interop = if self.interop {
            "interop"
        } else {
            "no interop"
        };
        write!(f, "{}, {}: {interop}", self.renderer, self.version)
    }
}

/// From a `GL_VERSION` string.
pub fn mesa_version(version: &str) -> Option<&str> {
    version.split_once("Mesa ")?.1.split([' ', '-']).next()
}

pub fn driver(system: WindowSystem) -> Result<GlDriver> {
    let context = system.context()?;
    Ok(GlDriver {
        vendor: gl::string(raw::VENDOR),
        renderer: gl::string(raw::RENDERER),
        version: gl::string(raw::VERSION),
        interop: context
            .display()
            .has_extension(&format!("{system}_MESA_gl_interop")),
    })
}

/// Routes depend on size, so the texture is as large as a typical frame.
pub fn share(system: WindowSystem, platform: &str) -> Result<()> {
    let session = Session::open(Some(system), Some(platform))?;
    let buffer = gl::Buffer::new(&vec![0u8; 1 << 20]);
    let shared = session.cl.share_buffer(CL_MEM_READ_WRITE, buffer.name)?;
    worker::report(&Routing::of(&shared));
    let texture = gl::Texture::rgba8(1920, 1080, &vec![0u32; 1920 * 1080]);
    let shared = session
        .cl
        .share_texture(CL_MEM_READ_WRITE, texture.target, 0, texture.name)?;
    worker::report(&Routing::of(&shared));
    Ok(())
}
