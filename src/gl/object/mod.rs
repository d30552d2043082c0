//! What a GL object is, and objects of our own.

mod channel_order;
pub mod describe;
mod egl_image;
pub mod format;
pub mod names;
mod private;
mod render;
pub mod target;
