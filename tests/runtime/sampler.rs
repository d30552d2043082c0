//! Images read through a cache that only some of the driver's commands empty.

use harness::cl::Format;
use harness::cl::sys::*;
use support::assert_same;

use crate::fixture::{build, on_build, test_in};

const SOURCE: &str = "kernel void add_one(read_only image2d_t from, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(to, at, read_imageui(from, at) + 1);
}";

#[test]
fn a_kernel_reads_what_was_last_written_on_every_build() {
    for build in [build::V24_35, build::V25_18, build::V26_27] {
        test_in(on_build(build).env("SOFTZE_SAMPLER_CACHE", "1"), |on| {
            let format = Format::new(CL_RGBA, CL_UNSIGNED_INT32);
            let image = || (on.context).image(0, CL_MEM_OBJECT_IMAGE2D, format, [4, 4, 1]);
            let (ping, pong) = (image()?, image()?);
            let step = on.context.build(SOURCE, "")?.kernel("add_one")?;
            // The second start is written over texels that the first has left in the cache.
            for start in [0, 1000] {
                on.queue.write_image(&ping, &[start; 64])?;
                for _ in 0..5 {
                    on.queue.run(&step, &[&ping, &pong], &[4, 4])?;
                    on.queue.run(&step, &[&pong, &ping], &[4, 4])?;
                }
                assert_same(&on.queue.read_image::<u32>(&ping)?, &[start + 10; 64]);
            }
            Ok(())
        });
    }
}
