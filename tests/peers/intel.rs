//! Over Intel's OpenCL driver on the simulated GPU, where work completes but no kernel runs.

use harness::cl::{self, Mem, sys::*};
use harness::gl::{self, Texture, raw};

use crate::every_way;

const KERNELS: &str = "
    kernel void touch(global uint *words) { *words = 1; }
    kernel void paint(write_only image2d_t image) { write_imagef(image, (int2)0, (float4)1); }";

fn run_frames(context: &cl::Context, kernel: &str, shared: &Mem) {
    let kernel = context.build(KERNELS, "").unwrap().kernel(kernel).unwrap();
    let queue = context.queue().unwrap();
    for _ in 0..3 {
        let launch = queue.holding(&[shared], || queue.run(&kernel, &[shared], &[1]));
        assert_eq!(launch.unwrap().status().unwrap(), CL_COMPLETE);
    }
}

#[test]
fn frames_on_a_buffer_complete() {
    every_way(|context, _| {
        let buffer = gl::Buffer::new(&vec![0u8; 3 << 20]);
        let shared = context
            .share_buffer(CL_MEM_READ_WRITE, buffer.name)
            .unwrap();
        assert_eq!(
            shared.gl_object().unwrap(),
            (CL_GL_OBJECT_BUFFER, buffer.name)
        );
        run_frames(context, "touch", &shared);
        shared
    });
}

#[test]
fn frames_on_a_texture_complete() {
    every_way(|context, takes_over| {
        let size = [1920, 1080, 1];
        let texture = Texture::with_storage(raw::TEXTURE_2D, raw::RGBA8, size, 2);
        // Intel's own sharing has level 0 only.
        let level = i32::from(takes_over);
        let shared = context.share_texture(CL_MEM_READ_WRITE, texture.target, level, texture.name);
        let shared = shared.unwrap();
        assert_eq!(shared.region().unwrap(), texture.size(level));
        run_frames(context, "paint", &shared);
        shared
    });
}
