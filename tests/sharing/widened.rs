//! Formats that OpenCL lacks, beyond the values that the matrix checks.

use harness::matrix::{cases, shown};

use crate::fixture::*;

const SIZE: [usize; 3] = [64, 33, 1];

/// Those that the device can show, as a 2D texture, a renderbuffer and a buffer texture.
fn widened_cases(stack: &Stack) -> Vec<Case> {
    let targets = [raw::TEXTURE_2D, raw::RENDERBUFFER, raw::TEXTURE_BUFFER];
    // PoCL 3.1 cannot copy a buffer image, and crashes on one that a kernel takes and leaves alone.
    let has_buffers = rig() == Rig::Soft && expected_route(COPY) == COPY;
    let mut cases = cases(stack.gl.api());
    cases.retain(|case| {
        case.format.widened.is_some()
            && targets.contains(&case.target.gl)
            && (has_buffers || case.target.gl != raw::TEXTURE_BUFFER)
            && stack.runner().device_has(case)
    });
    cases
}

#[track_caller]
fn assert_each(stack: &Stack, is_right: impl Fn(Case) -> bool) {
    let mut wrong = widened_cases(stack);
    wrong.retain(|case| !is_right(*case));
    assert!(
        wrong.is_empty(),
        "{:?}",
        Vec::from_iter(wrong.iter().map(Case::to_string))
    );
}

fn random_bytes(count: usize, seed: u32) -> Vec<u8> {
    words(count, seed).iter().map(|word| *word as u8).collect()
}

/// It writes nothing, but all of its argument counts as written. NaNs, subnormals and the second
/// spelling of -1 are among the bits.
#[test]
fn texels_that_a_kernel_does_not_write_keep_their_bits() {
    const SOURCE: &str = "kernel void flat(write_only image2d_t image) {}
        kernel void row(write_only image1d_buffer_t image) {}
        #ifdef cl_khr_depth_images
        kernel void depth(write_only image2d_depth_t image) {}
        #endif";
    each_copying_route_on(Platform::Surfaceless, Api::Compatibility, |stack| {
        let (program, queue) = (stack.cl.build(SOURCE, "").unwrap(), &stack.queue);
        assert_each(stack, |case| {
            let (name, size) = match case.target.gl {
                raw::TEXTURE_BUFFER => ("row", [2000, 1, 1]),
                _ if case.format.is_depth() => ("depth", SIZE),
                _ => ("flat", SIZE),
            };
            let subject = Subject::new(case, Shape::of(size));
            subject.write(&random_bytes(subject.pattern(0).len(), 1));
            let (before, image) = (subject.read(), stack.share(&subject));
            let kernel = program.kernel(name).unwrap();
            let frame = || queue.run(&kernel, &[&image], &[1]);
            queue.holding(&[&image], frame).unwrap();
            subject.read() == before
        });
    });
}

#[test]
fn a_write_to_a_part_changes_that_part_alone() {
    each_copying_route_on(Platform::Surfaceless, Api::Compatibility, |stack| {
        assert_each(stack, |case| {
            let subject = Subject::new(case, Shape::of(case.target.size));
            let (image, queue) = (stack.share(&subject), &stack.queue);
            let source = Subject::new(case, Shape::of(case.target.size));
            source.write(&source.pattern(1));
            let from = stack.share(&source);
            let [width, height, _] = subject.size;
            let (origin, rows) = ([3, height / 2, 0], height.min(2));
            let copy = || queue.copy_image((&from, origin), (&image, origin), [5, rows, 1]);
            queue.holding(&[&from, &image], copy).unwrap();

            let (mut expected, new, texel) = (
                subject.pattern(0),
                source.pattern(1),
                case.format.transfer.bytes,
            );
            for row in origin[1]..origin[1] + rows {
                let start = (row * width + origin[0]) * texel;
                expected[start..][..5 * texel].copy_from_slice(&new[start..][..5 * texel]);
            }
            subject.read() == expected
        });
    });
}

/// The bytes that OpenCL reads of random texels, and those that GL has after random bytes were
/// written. Most of those lie between two values of GL's format, or outside its range.
fn conversions(stack: &Stack, case: Case) -> [Vec<u8>; 2] {
    let subject = Subject::new(case, Shape::of(SIZE));
    subject.write(&random_bytes(subject.pattern(0).len(), 2));
    let (image, queue) = (stack.share(&subject), &stack.queue);
    let frame = || {
        let read = queue.read_image::<u8>(&image)?;
        let mut written = random_bytes(read.len(), 3);
        if case.format.is_depth() {
            let floats = written.chunks_mut(4).skip(100);
            floats.for_each(|float| float[3] = 0x3C + float[3] % 4);
        }
        queue.write_image(&image, &written)?;
        Ok(read)
    };
    [queue.holding(&[&image], frame).unwrap(), subject.read()]
}

#[test]
fn staged_and_copy_convert_to_the_same_bits() {
    if rig() == Rig::Stock {
        return;
    }
    let results = tempfile::tempdir().unwrap();
    for route in [STAGED, COPY] {
        let variant = on(Platform::Surfaceless, Api::Compatibility).forcing(route);
        variant
            .with("RESULTS", results.path().to_str().unwrap())
            .run(|stack| {
                let folder = std::path::PathBuf::from(std::env::var("RESULTS").unwrap());
                let mut cases = widened_cases(stack);
                cases.retain(|case| case.target.gl != raw::TEXTURE_BUFFER);
                for case in cases {
                    let (file, bytes) = (
                        folder.join(case.to_string()),
                        conversions(stack, case).concat(),
                    );
                    match route {
                        STAGED => std::fs::write(file, bytes).unwrap(),
                        _ => assert!(std::fs::read(file).unwrap() == bytes, "{case}"),
                    }
                }
            });
    }
}

#[test]
fn a_channel_that_gl_lacks_forgets_what_was_written_to_it() {
    each_copying_route_on(Platform::Surfaceless, Api::Compatibility, |stack| {
        for (format, expected) in [
            (raw::RGB, [1, 2, 3, 255]),
            (raw::ALPHA, [0, 0, 0, 4]),
            (gl::legacy::LUMINANCE, [1, 1, 1, 255]),
            (gl::legacy::LUMINANCE_ALPHA, [1, 1, 1, 4]),
            (gl::legacy::INTENSITY8, [1; 4]),
        ] {
            let texture = Subject::new(Case::of(raw::TEXTURE_2D, format), Shape::of([1; 3]));
            let renderbuffer = gl::Renderbuffer::new(format, 1, 1);
            let other = stack.cl.share_renderbuffer(0, renderbuffer.name).unwrap();
            for image in [stack.share(&texture), other] {
                let queue = &stack.queue;
                let write = || queue.write_image(&image, &[1u8, 2, 3, 4]);
                queue.holding(&[&image], write).unwrap();
                let read = queue.holding(&[&image], || queue.read_image::<u8>(&image));
                assert_eq!(read.unwrap(), expected, "{}", texture.case);
            }
        }
    });
}

#[test]
fn every_depth_of_24_bits_comes_back_as_it_was() {
    const SIDE: usize = 2048;
    if rig() != Rig::Soft {
        return;
    }
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        let (size, queue) = ([SIDE, SIDE, 1], &stack.queue);
        let texture = Texture::with_storage(raw::TEXTURE_2D, raw::DEPTH_COMPONENT24, size, 1);
        let image = stack
            .cl
            .share_texture(0, texture.target, 0, texture.name)
            .unwrap();
        for first in (0..1 << 24).step_by(SIDE * SIDE) {
            let depths = (first..first + SIDE * SIDE).map(|depth| depth as f64 / 16_777_215.0);
            let depths = Vec::from_iter(depths.map(|depth| depth as f32));
            queue
                .holding(&[&image], || queue.write_image(&image, &depths))
                .unwrap();
            let read = queue.holding(&[&image], || queue.read_image::<f32>(&image));
            assert_same(&read.unwrap(), &depths);
        }
    });
}

#[test]
fn depth_of_32_bits_keeps_the_8_that_are_not_shown() {
    each_copying_route(|stack| {
        let texture = Texture::with_storage(raw::TEXTURE_2D, raw::DEPTH_COMPONENT32, [9, 5, 1], 1);
        let transfer = Transfer::new(raw::DEPTH_COMPONENT, raw::UNSIGNED_INT, 4);
        texture.write(0, transfer, &words(45, 1));
        let mut expected = texture.read::<u32>(0, transfer);
        let shared = stack.cl.share_texture(0, texture.target, 0, texture.name);
        if rig() != Rig::Soft {
            return assert_code(shared, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
        }
        let (image, queue) = (shared.unwrap(), &stack.queue);
        let frame = || {
            let mut depths = queue.read_image::<f32>(&image)?;
            assert!((f64::from(depths[0]) - f64::from(expected[0]) / 2f64.powi(32)).abs() < 2e-7);
            depths[7] = 1.0;
            queue.write_image(&image, &depths)
        };
        queue.holding(&[&image], frame).unwrap();
        expected[7] = u32::MAX;
        assert_same(&texture.read(0, transfer), &expected);
    });
}

#[test]
fn a_buffer_and_its_three_channel_texture_see_each_others_writes() {
    each_binding(|stack| {
        let (buffer, bytes) = stack.buffer(30);
        let texture = Texture::over_buffer(&buffer, raw::RGB32UI);
        let image = stack.cl.share_texture(0, texture.target, 0, texture.name);
        let (image, runner) = (image.unwrap(), stack.runner());
        let format = Case::of(texture.target, raw::RGB32UI).format;
        let scrambled = harness::matrix::Runner::scrambled(&words(30, 0), 1);
        let frame = || {
            runner.scramble(&bytes, 1)?;
            runner.kernel_reads(&image, format, bytemuck::cast_slice(&scrambled))?;
            runner.kernel_writes(&image, format, bytemuck::cast_slice(&words(30, 2)))
        };
        runner.holding(&[&bytes, &image], frame).unwrap();
        assert_same(&buffer.read(), &words(30, 2));
    });
}

#[test]
fn a_driver_with_only_opengl_es_widens_what_it_can_render_to() {
    each_route_without_desktop_gl(|stack| {
        for (target, internal) in [
            (raw::TEXTURE_2D, raw::RGB),
            (raw::TEXTURE_2D_ARRAY, raw::RGB8),
            (raw::TEXTURE_2D, raw::RGB565),
        ] {
            let case = Case::of(target, internal);
            let subject = Subject::new(case, Shape::of(case.target.size));
            let image = stack.share(&subject);
            stack.kernel_reads(&subject, &image, &subject.pattern(0));
            let expected = shown(case.format, &stack.kernel_writes(&subject, &image));
            let read = subject.texture().read::<u8>(0, Transfer::RGBA8);
            assert!(
                read.iter().zip(&expected).all(|(a, b)| a.abs_diff(*b) <= 1),
                "{case}"
            );
        }
        let grey = Case::of(raw::TEXTURE_2D, gl::legacy::LUMINANCE);
        let shared = Subject::new(grey, Shape::of([9, 5, 1])).share(&stack.cl, 0);
        assert_code(shared, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    });
}
