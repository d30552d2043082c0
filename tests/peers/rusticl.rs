//! Over rusticl, where kernels run and values can be checked.

use harness::cl::sys::*;
use harness::gl::{self, Texture, Transfer};

use crate::every_way;

const KERNELS: &str = "
    kernel void triple(global uint *words) { words[get_global_id(0)] *= 3; }
    kernel void invert(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(to, at, 1 - read_imagef(from, at));
    }";

#[test]
fn a_buffer_goes_both_ways_on_every_frame() {
    every_way(|context, _| {
        let kernel = context
            .build(KERNELS, "")
            .unwrap()
            .kernel("triple")
            .unwrap();
        let queue = context.queue().unwrap();
        let mut expected: Vec<u32> = (0..1000).collect();
        let buffer = gl::Buffer::new(&expected);
        gl::finish();
        let shared = context
            .share_buffer(CL_MEM_READ_WRITE, buffer.name)
            .unwrap();
        for frame in 0..3 {
            buffer.write(4, &[frame]);
            expected[1] = frame;
            gl::finish();
            queue
                .holding(&[&shared], || queue.run(&kernel, &[&shared], &[1000]))
                .unwrap();
            expected.iter_mut().for_each(|word| *word *= 3);
            support::assert_same(&buffer.read::<u32>(), &expected);
        }
        shared
    });
}

#[test]
fn a_kernel_reads_one_texture_and_writes_another() {
    every_way(|context, _| {
        let kernel = context
            .build(KERNELS, "")
            .unwrap()
            .kernel("invert")
            .unwrap();
        let queue = context.queue().unwrap();
        let size = [256, 128];
        let texels = (0..size[0] * size[1]).map(|at| (at as u32).wrapping_mul(0x9e37_79b9));
        let texels: Vec<u32> = texels.collect();
        let textures = [(); 2].map(|()| Texture::rgba8(size[0], size[1], &texels));
        gl::finish();
        let [from, to] = textures.map(|texture| {
            let shared = context.share_texture(CL_MEM_READ_WRITE, texture.target, 0, texture.name);
            shared.unwrap()
        });
        queue
            .holding(&[&from, &to], || queue.run(&kernel, &[&from, &to], &size))
            .unwrap();
        let inverted: Vec<u32> = texels.iter().map(|texel| !texel).collect();
        support::assert_same(&textures[1].read::<u32>(0, Transfer::RGBA8), &inverted);
        to
    });
}
