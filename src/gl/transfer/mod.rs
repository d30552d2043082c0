//! Copies to and from GL objects, made by the hidden context.

mod buffer;
pub mod egl_layer;
mod image;
pub mod memory_object;
mod multisample;
mod packing;
pub mod pixels;
pub mod shaders;
mod widened;
pub mod widened_buffer;
