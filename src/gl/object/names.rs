//! Names for our own objects.
//!
//! They share their name space with the application's. Outside the core profile a program may pick
//! names itself, and it picks small ones, which are also what `glGen*` gives.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::gl::context::capabilities::Version;
use crate::gl::sys::*;

/// Mesa keeps a bit for each name up to the largest in its block of 2^22, and a table for each 1024
/// that were ever used. So these start a block, and are used over and over.
const HIGH_NAMES: std::ops::Range<u32> = 0x5A00_0000..0x5A01_0000;

/// Above the names that programs pick, and low enough for one that keeps generated names in 16 bits.
const FIRST_RAISED_NAME: u32 = 0x4000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Naming {
    /// Only generated names can be bound.
    #[default]
    Generated,
    /// We pick names far above any others.
    High,
    /// The driver counts on from the largest name so far, so a high name of ours would change all
    /// the application's. Only objects that outlast their job are kept from the small names.
    Raised,
}

#[derive(Clone, Copy)]
pub enum NameSpace {
    Buffers,
    Textures,
    Renderbuffers,
    Framebuffers,
}

impl NameSpace {
    fn generate(self, gl: Gl) -> u32 {
        let mut name = 0;
        match self {
            Self::Buffers => gl.glGenBuffers(1, &mut name),
            Self::Textures => gl.glGenTextures(1, &mut name),
            Self::Renderbuffers => gl.glGenRenderbuffers(1, &mut name),
            Self::Framebuffers => gl.glGenFramebuffers(1, &mut name),
        }
        name
    }

    fn has(self, gl: Gl, name: u32) -> bool {
        0 != match self {
            Self::Buffers => gl.glIsBuffer(name),
            Self::Textures => gl.glIsTexture(name),
            Self::Renderbuffers => gl.glIsRenderbuffer(name),
            Self::Framebuffers => gl.glIsFramebuffer(name),
        }
    }

    pub fn delete(self, gl: Gl, name: u32) {
        match self {
            Self::Buffers => gl.glDeleteBuffers(1, &name),
            Self::Textures => gl.glDeleteTextures(1, &name),
            Self::Renderbuffers => gl.glDeleteRenderbuffers(1, &name),
            Self::Framebuffers => gl.glDeleteFramebuffers(1, &name),
        }
    }
}

impl Naming {
    pub fn of(gl: Gl, version: Version) -> Self {
        let is_core = !version.es
            && gl.integer(GL_CONTEXT_PROFILE_MASK) as u32 & GL_CONTEXT_CORE_PROFILE_BIT != 0;
        if is_core {
            return Self::Generated;
        }
        let [first, second] = std::array::from_fn(|_| {
            let name = NameSpace::Renderbuffers.generate(gl);
            NameSpace::Renderbuffers.delete(gl, name);
            name
        });
        if first == second {
            Self::High
        } else {
            Self::Raised
        }
    }

    /// A name that is ours once it has been bound.
    pub fn name(self, gl: Gl, space: NameSpace) -> u32 {
        // One count for the process, since several hidden contexts may be in one share group.
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let next = |_| HIGH_NAMES.start + COUNT.fetch_add(1, Relaxed) % HIGH_NAMES.len() as u32;
        let high = match self {
            Self::High => HIGH_NAMES.map(next).find(|name| !space.has(gl, *name)),
            Self::Generated | Self::Raised => None,
        };
        high.unwrap_or_else(|| space.generate(gl))
    }

    /// The same for a buffer that lives on while the application runs.
    pub fn lasting_buffer_name(self, gl: Gl) -> u32 {
        let name = self.name(gl, NameSpace::Buffers);
        if self != Self::Raised || name >= FIRST_RAISED_NAME {
            return name;
        }
        // Binding a name raises the driver's count. Only generated names are then taken, so two
        // hidden contexts never take the same.
        gl.glBindBuffer(GL_COPY_WRITE_BUFFER, FIRST_RAISED_NAME);
        gl.glBindBuffer(GL_COPY_WRITE_BUFFER, 0);
        NameSpace::Buffers.delete(gl, name);
        NameSpace::Buffers.delete(gl, FIRST_RAISED_NAME);
        NameSpace::Buffers.generate(gl)
    }
}
