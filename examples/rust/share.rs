//! Inverts a GL texture with an OpenCL kernel, through this workspace's `harness` crate.
//!
//!     cargo build -p zeglass-harness --example share
//!     zeglass run target/debug/examples/share

use harness::cl::sys::{CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
use harness::{cl, gl};

const SOURCE: &str = "
kernel void invert(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 1 - read_imagef(from, at));
}";

fn main() -> harness::Result<()> {
    let gl_context = gl::Context::new(gl::Platform::Surfaceless, gl::Api::Core)?;
    let photo = gl::Texture::rgba8(2, 1, &[[0u8, 10, 20, 30], [255, 200, 100, 0]]);
    let negative = gl::Texture::rgba8(2, 1, &[[0u8; 4]; 2]);

    let context = cl::Context::sharing(cl::Device::first()?, &gl_context)?;
    let queue = context.queue()?;
    let invert = context.build(SOURCE, "")?.kernel("invert")?;
    let from = context.share_texture(CL_MEM_READ_ONLY, photo.target, 0, photo.name)?;
    let to = context.share_texture(CL_MEM_WRITE_ONLY, negative.target, 0, negative.name)?;

    queue.acquire(&[&from, &to], &[])?;
    queue.run(&invert, &[&from, &to], &[2, 1])?;
    queue.release(&[&from, &to], &[])?;

    println!("{:?}", negative.read::<[u8; 4]>(0, gl::Transfer::RGBA8));
    Ok(())
}
