//! Copies to and from GL objects, made by the hidden context.

mod buffer;
mod depth_stencil;
mod egl_layer;
mod image;
pub mod memory_object;
pub mod pixels;
