//! Two small images that kernels read and write in turn.

use std::ptr;

use super::runner::compare;
use super::{Failure, Outcome, Runner, noise};
use crate::cl::{self, Kernel, Mem, sys};
use crate::gl::{Texture, Transfer, raw as gl};

/// Small enough for both images to stay in the sampler's cache.
const SIDE: usize = 16;
const SOURCE: &str = "kernel void add_one(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    uint4 bytes = convert_uint4_rte(read_imagef(from, at) * 255.0f);
    write_imagef(to, at, convert_float4((bytes + 1) & 255) / 255.0f);
}";

impl Runner {
    /// Each launch adds one to what the one before wrote, with no wait and no event in between. A
    /// sampler's cache that is not emptied shows as a count that stops early.
    pub fn check_ping_pong(&self, rounds: usize) -> Outcome {
        let start = Vec::from_iter((0..4 * SIDE * SIDE).map(|index| noise(index, 0) as u8));
        let textures = [(); 2].map(|()| Texture::rgba8(SIDE, SIDE, &start));
        self.settle_gl();
        let share = |texture: &Texture| {
            let context = &self.kernels.context;
            context.share_texture(sys::CL_MEM_READ_WRITE, gl::TEXTURE_2D, 0, texture.name)
        };
        let outcome = match (share(&textures[0]), share(&textures[1])) {
            (Ok(ping), Ok(pong)) => {
                let played = self.play(&ping, &pong, rounds);
                self.note_routing(&ping);
                let checked = played.and_then(|()| {
                    let count = |byte: &u8| byte.wrapping_add((2 * rounds) as u8);
                    let expected = Vec::from_iter(start.iter().map(count));
                    let found = textures[0].read(0, Transfer::RGBA8);
                    compare("GL read", &found, &expected, u8::eq)
                });
                checked.into()
            }
            (Err(error), _) | (_, Err(error)) => Outcome::Refused(error),
        };
        textures.into_iter().for_each(Texture::delete);
        outcome
    }

    fn play(&self, ping: &Mem, pong: &Mem, rounds: usize) -> Result<(), Failure> {
        let step = self.kernels.context.build(SOURCE, "")?.kernel("add_one")?;
        self.holding(&[ping, pong], || {
            for _ in 0..rounds {
                self.launch_without_event(&step, ping, pong)?;
                self.launch_without_event(&step, pong, ping)?;
            }
            Ok(())
        })
    }

    /// Signalling an event may empty caches by the way.
    fn launch_without_event(&self, step: &Kernel, from: &Mem, to: &Mem) -> cl::Result<()> {
        step.set_all(&[from, to])?;
        let (queue, size) = (self.queue().raw(), [SIDE; 2]);
        // SAFETY: every handle is live, and the size has two entries.
        let code = unsafe {
            sys::clEnqueueNDRangeKernel(
                queue,
                step.raw(),
                2,
                ptr::null(),
                size.as_ptr(),
                ptr::null(),
                0,
                ptr::null(),
                ptr::null_mut(),
            )
        };
        cl::check("clEnqueueNDRangeKernel", code)
    }
}
