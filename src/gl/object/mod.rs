//! What a GL object is, and objects of our own.

pub mod describe;
mod egl_image;
pub mod format;
mod private;
pub mod target;
