//! The formats that can be shared, and those among them that OpenCL has too.

use Channel::*;

use super::widened::{self, Widened};
use crate::cl::{Format, sys};
use crate::gl::{Transfer, raw as gl};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Unorm,
    Snorm,
    Signed,
    Unsigned,
    Float,
    /// Eight bits, encoded but for alpha.
    Srgb,
}

#[derive(Debug, PartialEq, Eq)]
pub struct TexelFormat {
    pub name: &'static str,
    pub internal: u32,
    /// Moves texels to and from GL with no conversion.
    pub transfer: Transfer,
    /// What an unsized texture is defined with, if not `transfer`: it decides how Mesa stores it.
    pub first_upload: Option<Transfer>,
    pub cl: Format,
    /// How many a kernel sees.
    pub channels: usize,
    pub channel: Channel,
    /// Set if OpenCL lacks the format, and shows a wider one.
    pub widened: Option<Widened>,
}

pub(super) const fn colour(
    name: &'static str,
    internal: u32,
    channels: usize,
    channel: Channel,
    bytes: usize,
) -> TexelFormat {
    let (kind, channel_type) = match (channel, bytes) {
        (Unorm | Srgb, 1) => (gl::UNSIGNED_BYTE, sys::CL_UNORM_INT8),
        (Unorm | Srgb, _) => (gl::UNSIGNED_SHORT, sys::CL_UNORM_INT16),
        (Snorm, 1) => (gl::BYTE, sys::CL_SNORM_INT8),
        (Snorm, _) => (gl::SHORT, sys::CL_SNORM_INT16),
        (Signed, 1) => (gl::BYTE, sys::CL_SIGNED_INT8),
        (Signed, 2) => (gl::SHORT, sys::CL_SIGNED_INT16),
        (Signed, _) => (gl::INT, sys::CL_SIGNED_INT32),
        (Unsigned, 1) => (gl::UNSIGNED_BYTE, sys::CL_UNSIGNED_INT8),
        (Unsigned, 2) => (gl::UNSIGNED_SHORT, sys::CL_UNSIGNED_INT16),
        (Unsigned, _) => (gl::UNSIGNED_INT, sys::CL_UNSIGNED_INT32),
        (Float, 2) => (gl::HALF_FLOAT, sys::CL_HALF_FLOAT),
        (Float, _) => (gl::FLOAT, sys::CL_FLOAT),
    };
    let (plain, integer, order) = match (channels, channel) {
        (1, _) => (gl::RED, gl::RED_INTEGER, sys::CL_R),
        (2, _) => (gl::RG, gl::RG_INTEGER, sys::CL_RG),
        (_, Srgb) => (gl::RGBA, gl::RGBA_INTEGER, sys::CL_SRGBA),
        _ => (gl::RGBA, gl::RGBA_INTEGER, sys::CL_RGBA),
    };
    let format = if matches!(channel, Signed | Unsigned) {
        integer
    } else {
        plain
    };
    TexelFormat {
        name,
        internal,
        transfer: Transfer::new(format, kind, channels * bytes),
        first_upload: None,
        cl: Format::new(order, channel_type),
        channels,
        channel,
        widened: None,
    }
}

pub(super) const fn depth(
    name: &'static str,
    internal: u32,
    channel: Channel,
    bytes: usize,
) -> TexelFormat {
    let mut row = colour(name, internal, 1, channel, bytes);
    row.transfer.format = gl::DEPTH_COMPONENT;
    row.cl.order = sys::CL_DEPTH;
    row
}

const fn depth_stencil(name: &'static str, internal: u32, channel: Channel) -> TexelFormat {
    let (kind, bytes, channel_type) = match channel {
        Float => (gl::FLOAT_32_UNSIGNED_INT_24_8_REV, 8, sys::CL_FLOAT),
        _ => (gl::UNSIGNED_INT_24_8, 4, sys::CL_UNORM_INT24),
    };
    TexelFormat {
        transfer: Transfer::new(gl::DEPTH_STENCIL, kind, bytes),
        cl: Format::new(sys::CL_DEPTH_STENCIL, channel_type),
        ..colour(name, internal, 1, channel, 4)
    }
}

/// Every format, always in the same order.
pub fn formats() -> impl Iterator<Item = &'static TexelFormat> {
    FORMATS.iter().chain(widened::FORMATS)
}

/// Those that the sharing extensions require.
pub static FORMATS: &[TexelFormat] = &[
    colour("GL_R8", gl::R8, 1, Unorm, 1),
    colour("GL_R16", gl::R16, 1, Unorm, 2),
    colour("GL_R8_SNORM", gl::R8_SNORM, 1, Snorm, 1),
    colour("GL_R16_SNORM", gl::R16_SNORM, 1, Snorm, 2),
    colour("GL_R8I", gl::R8I, 1, Signed, 1),
    colour("GL_R16I", gl::R16I, 1, Signed, 2),
    colour("GL_R32I", gl::R32I, 1, Signed, 4),
    colour("GL_R8UI", gl::R8UI, 1, Unsigned, 1),
    colour("GL_R16UI", gl::R16UI, 1, Unsigned, 2),
    colour("GL_R32UI", gl::R32UI, 1, Unsigned, 4),
    colour("GL_R16F", gl::R16F, 1, Float, 2),
    colour("GL_R32F", gl::R32F, 1, Float, 4),
    colour("GL_RG8", gl::RG8, 2, Unorm, 1),
    colour("GL_RG16", gl::RG16, 2, Unorm, 2),
    colour("GL_RG8_SNORM", gl::RG8_SNORM, 2, Snorm, 1),
    colour("GL_RG16_SNORM", gl::RG16_SNORM, 2, Snorm, 2),
    colour("GL_RG8I", gl::RG8I, 2, Signed, 1),
    colour("GL_RG16I", gl::RG16I, 2, Signed, 2),
    colour("GL_RG32I", gl::RG32I, 2, Signed, 4),
    colour("GL_RG8UI", gl::RG8UI, 2, Unsigned, 1),
    colour("GL_RG16UI", gl::RG16UI, 2, Unsigned, 2),
    colour("GL_RG32UI", gl::RG32UI, 2, Unsigned, 4),
    colour("GL_RG16F", gl::RG16F, 2, Float, 2),
    colour("GL_RG32F", gl::RG32F, 2, Float, 4),
    colour("GL_RGBA8", gl::RGBA8, 4, Unorm, 1),
    colour("GL_RGBA16", gl::RGBA16, 4, Unorm, 2),
    colour("GL_RGBA8_SNORM", gl::RGBA8_SNORM, 4, Snorm, 1),
    colour("GL_RGBA16_SNORM", gl::RGBA16_SNORM, 4, Snorm, 2),
    colour("GL_RGBA8I", gl::RGBA8I, 4, Signed, 1),
    colour("GL_RGBA16I", gl::RGBA16I, 4, Signed, 2),
    colour("GL_RGBA32I", gl::RGBA32I, 4, Signed, 4),
    colour("GL_RGBA8UI", gl::RGBA8UI, 4, Unsigned, 1),
    colour("GL_RGBA16UI", gl::RGBA16UI, 4, Unsigned, 2),
    colour("GL_RGBA32UI", gl::RGBA32UI, 4, Unsigned, 4),
    colour("GL_RGBA16F", gl::RGBA16F, 4, Float, 2),
    colour("GL_RGBA32F", gl::RGBA32F, 4, Float, 4),
    colour("GL_SRGB8_ALPHA8", gl::SRGB8_ALPHA8, 4, Srgb, 1),
    colour("GL_RGBA", gl::RGBA, 4, Unorm, 1),
    TexelFormat {
        first_upload: Some(Transfer::new(gl::BGRA, gl::UNSIGNED_INT_8_8_8_8_REV, 4)),
        ..colour("GL_RGBA from GL_BGRA", gl::RGBA, 4, Unorm, 1)
    },
    depth("GL_DEPTH_COMPONENT16", gl::DEPTH_COMPONENT16, Unorm, 2),
    depth("GL_DEPTH_COMPONENT32F", gl::DEPTH_COMPONENT32F, Float, 4),
    depth_stencil("GL_DEPTH24_STENCIL8", gl::DEPTH24_STENCIL8, Unorm),
    depth_stencil("GL_DEPTH32F_STENCIL8", gl::DEPTH32F_STENCIL8, Float),
];

impl TexelFormat {
    pub fn is_sized(&self) -> bool {
        self.internal != self.transfer.format
    }

    pub fn has_stencil(&self) -> bool {
        self.transfer.format == gl::DEPTH_STENCIL
    }

    pub fn is_depth(&self) -> bool {
        self.has_stencil() || self.transfer.format == gl::DEPTH_COMPONENT
    }
}
