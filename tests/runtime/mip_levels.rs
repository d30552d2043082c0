//! Images for which a program asks for mip levels, which the device does not have.

use std::ptr::null_mut;

use harness::cl::sys::*;
use harness::cl::{Format, Mem, Result};
use support::{assert_code, assert_same, log};

use crate::fixture::{Fixture, create, enqueue, pattern, test};

fn image(on: &Fixture, kind: cl_mem_object_type, size: [usize; 3], levels: u32) -> Result<Mem> {
    let mut description = Format::description(kind, size);
    description.num_mip_levels = levels;
    let (context, format) = (on.context.raw(), Format::RGBA8.raw());
    create!(
        Mem,
        clCreateImage(context, 0, &format, &description, null_mut())
    )
}

#[test]
fn level_0_works_and_every_use_of_another_level_is_refused() {
    test(|on| {
        for (kind, size, level_1) in [
            (CL_MEM_OBJECT_IMAGE1D, [8, 1, 1], [0usize, 1, 0]),
            (CL_MEM_OBJECT_IMAGE1D_ARRAY, [8, 3, 1], [0, 0, 1]),
            (CL_MEM_OBJECT_IMAGE2D, [5, 8, 1], [0, 0, 1]),
        ] {
            let image = image(on, kind, size, 4)?;
            log().assert_has(&["warn", "level 0 only"]);
            let texels = pattern(4 * size[0] * size[1], 1);
            on.queue
                .copy_buffer_to_image(&on.context.buffer_from(&texels)?, &image)?;
            let (colour, one) = ([1f32; 4], [1usize; 3]);
            let (colour, origin) = (colour.as_ptr().cast(), level_1.as_ptr());
            let filled = enqueue!(
                on.queue,
                &[],
                clEnqueueFillImage(image.raw(), colour, origin, one.as_ptr())
            );
            assert_code(filled, CL_INVALID_VALUE);
            assert_same(&on.queue.read_image::<u8>(&image)?, &texels);
        }
        let source = "kernel void k(write_only image2d_t to) { write_imagef(to, (int2)0, LEVEL (float4)1); }";
        on.context.build(source, "-DLEVEL=")?;
        assert_code(
            on.context.build(source, "-DLEVEL=1,"),
            CL_BUILD_PROGRAM_FAILURE,
        );
        Ok(())
    });
}

#[test]
fn levels_are_refused_where_a_command_could_name_one_unseen_or_they_do_not_fit() {
    test(|on| {
        for kind in [CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D] {
            assert_eq!(image(on, kind, [8; 3], 1)?.region()?, [8; 3]);
            assert_code(image(on, kind, [8; 3], 2), CL_INVALID_IMAGE_DESCRIPTOR);
            log().assert_has(&["clCreateImage", "cl_khr_mipmap_image"]);
        }
        for levels in [5, u32::MAX] {
            let refused = image(on, CL_MEM_OBJECT_IMAGE2D, [8, 8, 1], levels);
            assert_code(refused, CL_INVALID_IMAGE_DESCRIPTOR);
        }
        Ok(())
    });
}
