//! Images of every type, through commands and through kernels.

use std::ptr::null_mut;

use harness::cl::sys::*;
use harness::cl::{Format, Mem, Result, Sampler};
use support::{assert_code, assert_same};

use crate::fixture::{Fixture, create, enqueue, offsets, pattern, test};

const WORDS: Format = Format::new(CL_R, CL_UNSIGNED_INT32);

const SHAPES: [(cl_mem_object_type, [usize; 3]); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, [33, 1, 1]),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, [33, 1, 1]),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, [33, 5, 1]),
    (CL_MEM_OBJECT_IMAGE2D, [33, 17, 1]),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, [9, 7, 5]),
    (CL_MEM_OBJECT_IMAGE3D, [9, 7, 5]),
];

const KERNELS: &str = "
    #define AT (int)get_global_id(0)
    #define AT2 (int2)(AT, get_global_id(1))
    #define AT3 (int4)(AT2, get_global_id(2), 0)
    #define STEP(n, type, at) kernel void step##n(read_only type from, write_only type to) \
        { write_imageui(to, at, read_imageui(from, at) + 1); }
    STEP(0, image1d_t, AT) STEP(1, image1d_buffer_t, AT) STEP(2, image1d_array_t, AT2)
    STEP(3, image2d_t, AT2) STEP(4, image2d_array_t, AT3) STEP(5, image3d_t, AT3)
    kernel void sample(read_only image2d_t image, sampler_t sampler, float x, global float4 *out)
        { *out = read_imagef(image, sampler, (float2)(x, 0.5f)); }";

fn image(on: &Fixture, kind: cl_mem_object_type, format: Format, size: [usize; 3]) -> Result<Mem> {
    match kind {
        CL_MEM_OBJECT_IMAGE1D_BUFFER => {
            on.context
                .buffer_image(&on.context.buffer(0, 16 * size[0])?, format, size[0])
        }
        _ => on.context.image(0, kind, format, size),
    }
}

fn words(count: usize, seed: u32) -> Vec<u32> {
    pattern(4 * count, seed)
        .chunks(4)
        .map(bytemuck::pod_read_unaligned)
        .collect()
}

/// A box that touches no face of the image, on the axes that it has.
fn inside(size: [usize; 3]) -> ([usize; 3], [usize; 3]) {
    (
        size.map(|length| usize::from(length > 1)),
        size.map(|length| length.saturating_sub(2).max(1)),
    )
}

#[test]
fn every_type_is_filled_copied_and_read_in_part() {
    test(|on| {
        for (kind, size) in SHAPES {
            let (count, pitches) = (size.iter().product(), [size[0], size[0] * size[1]]);
            let (source, target) = (image(on, kind, WORDS, size)?, image(on, kind, WORDS, size)?);
            let (values, mut model) = (words(count, 1), words(count, 2));
            on.queue.write_image(&source, &values)?;
            on.queue
                .copy_buffer_to_image(&on.context.buffer_from(&model)?, &target)?;
            let (origin, part) = inside(size);

            on.queue.fill_image(&target, [77u32; 4], origin, part)?;
            offsets(origin, part, pitches).for_each(|index| model[index] = 77);
            assert_same(&on.queue.read_image::<u32>(&target)?, &model);

            on.queue
                .copy_image((&source, origin), (&target, [0; 3]), part)?;
            let pairs = offsets(origin, part, pitches).zip(offsets([0; 3], part, pitches));
            pairs.for_each(|(from, to)| model[to] = values[from]);
            let buffer = on.context.buffer(0, 4 * count)?;
            on.queue.copy_image_to_buffer(&target, &buffer)?;
            assert_same(&on.queue.read::<u32>(&buffer)?, &model);
        }
        Ok(())
    });
}

#[test]
fn host_memory_with_padded_rows_and_slices_is_used_and_mapped_in_place() {
    test(|on| {
        let (size, pitches) = ([9, 7, 5], [12, 120]);
        let mut host = words(600, 0);
        let mut model: Vec<_> = offsets([0; 3], size, pitches)
            .map(|index| host[index])
            .collect();
        let mut desc = Format::description(CL_MEM_OBJECT_IMAGE3D, size);
        (desc.image_row_pitch, desc.image_slice_pitch) = (48, 480);
        let start = host.as_mut_ptr();
        let image = create!(
            Mem,
            clCreateImage(
                on.context.raw(),
                CL_MEM_USE_HOST_PTR,
                &WORDS.raw(),
                &desc,
                start.cast()
            )
        )?;
        assert_same(&on.queue.read_image::<u32>(&image)?, &model);

        let (origin, part) = inside(size);
        on.queue.fill_image(&image, [5u32; 4], origin, part)?;
        let (mut row, mut slice, mut code) = (0, 0, 0);
        // SAFETY: the region is within the image, and the mapping within `host`.
        unsafe {
            let (queue, access) = (on.queue.raw(), CL_MAP_READ | CL_MAP_WRITE);
            let mapped = clEnqueueMapImage(
                queue,
                image.raw(),
                CL_TRUE,
                access,
                origin.as_ptr(),
                part.as_ptr(),
                &mut row,
                &mut slice,
                0,
                null_mut(),
                null_mut(),
                &mut code,
            );
            assert_eq!(
                (code, mapped.cast(), row, slice),
                (0, start.add(133), 48, 480)
            );
            for index in offsets(origin, part, pitches) {
                *start.add(index) += 1;
            }
            on.queue.unmap(&image, mapped)?;
        }
        offsets(origin, part, [9, 63]).for_each(|index| model[index] = 6);
        let mut found = vec![0u32; 600];
        let to = found.as_mut_ptr().cast();
        enqueue!(
            on.queue,
            &[],
            clEnqueueReadImage(
                image.raw(),
                CL_TRUE,
                [0; 3].as_ptr(),
                size.as_ptr(),
                48,
                480,
                to
            )
        )?;
        assert_same(
            &offsets([0; 3], size, pitches)
                .map(|index| found[index])
                .collect::<Vec<_>>(),
            &model,
        );
        Ok(())
    });
}

#[test]
fn kernels_read_and_write_every_type() {
    test(|on| {
        let program = on.context.build(KERNELS, "")?;
        for (index, (kind, size)) in SHAPES.into_iter().enumerate() {
            let (first, second) = (image(on, kind, WORDS, size)?, image(on, kind, WORDS, size)?);
            let values = words(size.iter().product(), 3);
            on.queue.write_image(&first, &values)?;
            let kernel = program.kernel(&format!("step{index}"))?;
            on.queue.run(&kernel, &[&first, &second], &size)?;
            on.queue.run(&kernel, &[&second, &first], &size)?;
            let expected: Vec<_> = values.iter().map(|value| value.wrapping_add(2)).collect();
            assert_same(&on.queue.read_image::<u32>(&first)?, &expected);
        }
        Ok(())
    });
}

#[test]
fn a_2d_image_on_a_buffer_shares_its_rows_where_the_extension_is_offered() {
    test(|on| {
        let mut model = words(8 * 3, 0);
        let buffer = on.context.buffer_from(&model)?;
        let mut desc = Format::description(CL_MEM_OBJECT_IMAGE2D, [5, 3, 1]);
        (desc.image_row_pitch, desc.buffer) = (32, buffer.raw());
        let view = create!(
            Mem,
            clCreateImage(on.context.raw(), 0, &WORDS.raw(), &desc, null_mut())
        );
        if !on
            .context
            .device()?
            .has_extension("cl_khr_image2d_from_buffer")
        {
            assert_code(view, CL_INVALID_OPERATION);
            return Ok(());
        }
        let (view, other) = (view?, image(on, CL_MEM_OBJECT_IMAGE2D, WORDS, [5, 3, 1])?);
        on.queue
            .copy_image((&view, [0; 3]), (&other, [0; 3]), [5, 3, 1])?;
        on.queue.run(
            &on.context.build(KERNELS, "")?.kernel("step3")?,
            &[&other, &view],
            &[5, 3],
        )?;
        offsets([0; 3], [5, 3, 1], [8, 0]).for_each(|index| model[index] += 1);
        assert_same(&on.queue.read::<u32>(&buffer)?, &model);
        Ok(())
    });
}

#[test]
fn samplers_address_filter_and_order_channels_as_asked() {
    test(|on| {
        let kernel = on.context.build(KERNELS, "")?.kernel("sample")?;
        let image = image(
            on,
            CL_MEM_OBJECT_IMAGE2D,
            Format::new(CL_BGRA, CL_UNORM_INT8),
            [2, 1, 1],
        )?;
        on.queue
            .write_image(&image, &[[0u8, 0, 255, 255], [255, 0, 0, 255]])?;
        let out = on.context.buffer(0, 16)?;
        for (addressing, filter, x, expected) in [
            (
                CL_ADDRESS_CLAMP_TO_EDGE,
                CL_FILTER_NEAREST,
                1.25f32,
                [0.0, 0.0, 1.0, 1.0],
            ),
            (CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 1.25, [0.0; 4]),
            (
                CL_ADDRESS_REPEAT,
                CL_FILTER_NEAREST,
                1.25,
                [1.0, 0.0, 0.0, 1.0],
            ),
            (
                CL_ADDRESS_MIRRORED_REPEAT,
                CL_FILTER_NEAREST,
                1.75,
                [1.0, 0.0, 0.0, 1.0],
            ),
            (
                CL_ADDRESS_CLAMP_TO_EDGE,
                CL_FILTER_LINEAR,
                0.5,
                [0.5, 0.0, 0.5, 1.0],
            ),
        ] {
            let sampler = create!(
                Sampler,
                clCreateSampler(on.context.raw(), CL_TRUE, addressing, filter)
            )?;
            on.queue.run(&kernel, &[&image, &sampler, &x, &out], &[1])?;
            assert_eq!(
                on.queue.read::<f32>(&out)?,
                expected,
                "{addressing:#x} {filter:#x}"
            );
        }
        Ok(())
    });
}

#[test]
fn every_listed_format_can_be_made_and_filled() {
    test(|on| {
        let formats = on
            .context
            .image_formats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D)?;
        assert!(formats.len() >= 39);
        for format in formats {
            let image =
                on.context
                    .image(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, format, [3, 2, 1])?;
            let element: usize = image.image_info(CL_IMAGE_ELEMENT_SIZE)?;
            let mut model = pattern(6 * element, 0);
            on.queue.write_image(&image, &model)?;
            on.queue
                .fill_image(&image, [0u32; 4], [1, 1, 0], [2, 1, 1])?;
            model[4 * element..].fill(0);
            assert_eq!(on.queue.read_image::<u8>(&image)?, model, "{format:?}");
        }
        Ok(())
    });
}

#[test]
fn a_kernel_reads_every_listed_format_of_every_type() {
    const READERS: &str = "
        #define READ(n, type, at) kernel void read##n(read_only type from, int sort, global float *out) \
            { *out = sort == 0 ? read_imagef(from, at).x : sort == 3 ? read_imagef(from, at).w \
                   : sort == 1 ? (float)read_imagei(from, at).x : read_imageui(from, at).x; }
        READ(0, image1d_t, 1) READ(1, image1d_buffer_t, 1) READ(2, image1d_array_t, (int2)1)
        READ(3, image2d_t, (int2)1) READ(4, image2d_array_t, (int4)1) READ(5, image3d_t, (int4)1)
        kernel void depth3(read_only image2d_depth_t from, int sort, global float *out)
            { *out = read_imagef(from, (int2)1); }
        kernel void depth4(read_only image2d_array_depth_t from, int sort, global float *out)
            { *out = read_imagef(from, (int4)1); }";
    test(|on| {
        let (context, flags) = (&on.context, CL_MEM_READ_ONLY);
        let (program, out) = (
            context.build(READERS, "-cl-std=CL3.0")?,
            context.buffer(0, 4)?,
        );
        for (index, (kind, size)) in SHAPES.into_iter().enumerate() {
            let formats = context.image_formats(flags, kind)?;
            assert!(formats.len() >= 37);
            for format in formats {
                let image = match kind {
                    CL_MEM_OBJECT_IMAGE1D_BUFFER => {
                        let buffer = context.buffer(flags, 16 * size[0])?;
                        context.buffer_image(&buffer, format, size[0])?
                    }
                    _ => context.image(flags, kind, format, size)?,
                };
                let (sort, value, expected) = match format.channel_type {
                    CL_SIGNED_INT8..=CL_SIGNED_INT32 => (1, -7i32 as u32, -7.0),
                    CL_UNSIGNED_INT8..=CL_UNSIGNED_INT32 => (2, 7, 7.0),
                    _ if format.order == CL_A => (3, 0.25f32.to_bits(), 0.25),
                    _ => (0, 0.25f32.to_bits(), 0.25),
                };
                let colour = if sort == 3 {
                    [0, 0, 0, value]
                } else {
                    [value, 0, 0, 0]
                };
                on.queue.fill_image(&image, colour, [0; 3], size)?;
                let name = if format.order == CL_DEPTH {
                    "depth"
                } else {
                    "read"
                };
                let kernel = program.kernel(&format!("{name}{index}"))?;
                on.queue.run(&kernel, &[&image, &sort, &out], &[1])?;
                let found = on.queue.read::<f32>(&out)?[0];
                assert!(
                    (found - expected).abs() < 0.005,
                    "{kind:#x} {format:?}: {found}"
                );
            }
        }
        Ok(())
    });
}

#[test]
fn alpha_luminance_and_intensity_spread_their_one_channel() {
    const SOURCE: &str = "
        constant sampler_t BORDER = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        kernel void look(read_only image2d_t image, global float4 *out) {
            out[0] = read_imagef(image, (int2)(1, 0));
            out[1] = read_imagef(image, BORDER, (int2)(-1, 0));
            out[2] = get_image_channel_order(image);
        }";
    test(|on| {
        let kernel = on.context.build(SOURCE, "")?.kernel("look")?;
        let out = on.context.buffer(0, 48)?;
        let listed = |flags| on.context.image_formats(flags, CL_MEM_OBJECT_IMAGE2D);
        for (order, texel, border_alpha) in [
            (CL_A, [0.0, 0.0, 0.0, 1.0], 0.0),
            (CL_LUMINANCE, [1.0, 1.0, 1.0, 1.0], 1.0),
            (CL_INTENSITY, [1.0; 4], 0.0),
        ] {
            assert!(
                listed(CL_MEM_READ_WRITE)?
                    .iter()
                    .all(|format| format.order != order)
            );
            for (data_type, value) in [
                (CL_UNORM_INT8, 0.2),
                (CL_UNORM_INT16, 0.2),
                (CL_SNORM_INT8, -1.0),
                (CL_SNORM_INT16, -1.0),
                (CL_HALF_FLOAT, 2.5),
                (CL_FLOAT, 2.5f32),
            ] {
                let format = Format::new(order, data_type);
                assert!(listed(CL_MEM_READ_ONLY)?.contains(&format));
                let kind = CL_MEM_OBJECT_IMAGE2D;
                let image = on
                    .context
                    .image(CL_MEM_READ_ONLY, kind, format, [2, 1, 1])?;
                let mut colour = [0.75; 4];
                colour[if order == CL_A { 3 } else { 0 }] = value;
                on.queue.fill_image(&image, colour, [0; 3], [2, 1, 1])?;
                on.queue.run(&kernel, &[&image, &out], &[1])?;
                let mut wanted = texel.map(|share| share * value);
                if order == CL_LUMINANCE {
                    wanted[3] = 1.0;
                }
                let wanted = [wanted, [0.0, 0.0, 0.0, border_alpha], [order as f32; 4]].concat();
                let found = on.queue.read::<f32>(&out)?;
                let is_near = |(found, wanted): (&f32, &f32)| (found - wanted).abs() < 1e-6;
                assert!(
                    found.iter().zip(&wanted).all(is_near),
                    "{format:?}: {found:?}"
                );
            }
        }
        Ok(())
    });
}
