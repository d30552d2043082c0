//! What a GL object is, and objects of our own.

mod channel_order;
pub mod describe;
mod egl_image;
pub mod format;
pub mod names;
mod private;
mod refused_formats;
mod render;
pub mod stored_format;
pub mod target;
pub mod widening;
