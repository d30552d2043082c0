//! Buffers, textures, renderbuffers, framebuffers and fences. Methods leave their object bound.

mod buffer;
mod fence;
mod framebuffer;
mod texture;
mod transfer;

pub use buffer::Buffer;
pub use fence::Fence;
pub use framebuffer::{Framebuffer, Renderbuffer};
pub use texture::Texture;
pub use transfer::Transfer;

fn generate(function: unsafe fn(i32, *mut u32)) -> u32 {
    let mut name = 0;
    // SAFETY: there is room for one name.
    unsafe { function(1, &raw mut name) };
    name
}
