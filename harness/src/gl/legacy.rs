//! Formats of the compatibility profile, which [`raw`](super::raw) leaves out.

pub const LUMINANCE: u32 = 0x1909;
pub const LUMINANCE_ALPHA: u32 = 0x190A;
pub const ALPHA16: u32 = 0x803E;
pub const LUMINANCE16: u32 = 0x8042;
pub const LUMINANCE8_ALPHA8: u32 = 0x8045;
pub const INTENSITY8: u32 = 0x804B;
pub const LUMINANCE32F_ARB: u32 = 0x8818;
pub const INTENSITY16F_ARB: u32 = 0x881D;
