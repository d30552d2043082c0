//! Formats at the edge of the table: unsized ones, and those with no mapping.

use harness::matrix::FORMATS;

use crate::fixture::*;

/// OpenCV copies bytes without asking for the format.
#[test]
fn an_unsized_texture_has_red_first_on_every_route_however_it_is_stored() {
    each_copying_route(|stack| {
        for format in FORMATS.iter().filter(|format| format.internal == raw::RGBA) {
            let case = Case {
                format,
                ..Case::of(raw::TEXTURE_2D, raw::RGBA)
            };
            let subject = Subject::new(case, Shape::of([33, 17, 1]));
            let (image, queue) = (stack.share(&subject), &stack.queue);
            let has_blue_first = format.first_upload.is_some();
            assert_route(&image, if has_blue_first { STAGED } else { ZERO_COPY });
            assert_eq!(image.format().unwrap(), cl::Format::RGBA8);
            let exchange = || {
                assert_same(&queue.read_image(&image)?, &subject.pattern(0));
                queue.write_image(&image, &subject.pattern(1))
            };
            queue.holding(&[&image], exchange).unwrap();
            assert_same(&subject.read(), &subject.pattern(1));
        }
    });
}

/// Nothing in such a texture tells red from blue.
#[test]
fn the_order_of_an_unsized_texture_is_right_when_it_starts_grey() {
    each_copying_route(|stack| {
        for (format, grey) in [(raw::RGBA, 0u32), (raw::BGRA, 0), (raw::BGRA, 0x8080_8080)] {
            let texture = Texture::empty(raw::TEXTURE_2D);
            let upload = Transfer::new(format, raw::UNSIGNED_INT_8_8_8_8_REV, 4);
            texture.define(0, raw::RGBA, [9, 5, 1], upload, &[grey; 45]);
            let subject = Subject::of_texture(
                Case::of(raw::TEXTURE_2D, raw::RGBA),
                texture.name,
                0,
                [9, 5, 1],
            );
            let image = stack.share(&subject);
            assert_same(&texture.read(0, Transfer::RGBA8), &[grey; 45]);
            stack.round_trip(&subject, &image);
        }
    });
}

#[test]
fn an_unsized_texture_respecified_in_the_other_order_is_right_or_refused() {
    each_route(|stack| {
        let subject = Subject::new(Case::of(raw::TEXTURE_2D, raw::RGBA), Shape::of([9, 5, 1]));
        let image = stack.share(&subject);
        let upload = Transfer::new(raw::BGRA, raw::UNSIGNED_INT_8_8_8_8_REV, 4);
        subject
            .texture()
            .define(0, raw::RGBA, subject.size, upload, &subject.pattern(1));
        match stack.queue.holding(&[&image], || Ok(())) {
            Ok(()) => stack.round_trip(&subject, &image),
            refused => assert_code(refused, CL_INVALID_GL_OBJECT),
        }
    });
}

#[test]
fn an_unsized_float_texture_of_opengl_es_is_shared_as_floats() {
    each_es_route(|stack| {
        let (case, texture) = (
            Case::of(raw::TEXTURE_2D, raw::RGBA32F),
            Texture::empty(raw::TEXTURE_2D),
        );
        let subject = Subject::of_texture(case, texture.name, 0, [9, 5, 1]);
        texture.define(
            0,
            raw::RGBA,
            subject.size,
            case.format.transfer,
            &subject.pattern(0),
        );
        let image = stack.share(&subject);
        assert_eq!(image.format().unwrap(), case.format.cl);
        stack.kernel_reads(&subject, &image, &subject.pattern(0));
        // GL cannot read this texture back, but a second image of it can.
        let written = stack.kernel_writes(&subject, &image);
        stack.kernel_reads(&subject, &stack.share(&subject), &written);
    });
}

#[test]
fn a_bgra_texture_of_opengl_es_keeps_its_channels() {
    each_es_route(|stack| {
        let texture = Texture::empty(raw::TEXTURE_2D);
        let subject = Subject::of_texture(
            Case::of(raw::TEXTURE_2D, raw::RGBA),
            texture.name,
            0,
            [9, 5, 1],
        );
        texture.define(
            0,
            raw::BGRA,
            subject.size,
            Transfer::new(raw::BGRA, raw::UNSIGNED_BYTE, 4),
            &subject.pattern(0),
        );
        let image = stack.share(&subject);
        assert_eq!(image.format().unwrap().order, CL_BGRA);
        stack.kernel_reads(&subject, &image, &subject.read());
        let written = stack.kernel_writes(&subject, &image);
        assert_same(&subject.read(), &written);
    });
}

/// Mesa may keep these in 4 or 16 bits a channel, though the internal format is the same.
#[test]
fn an_unsized_texture_of_another_depth_is_shared() {
    each_copying_route(|stack| {
        for (kind, bytes) in [
            (raw::UNSIGNED_SHORT_4_4_4_4, 2),
            (raw::UNSIGNED_INT_2_10_10_10_REV, 4),
            (raw::UNSIGNED_INT_8_8_8_8, 4),
            (raw::FLOAT, 16),
        ] {
            let (texture, size) = (Texture::empty(raw::TEXTURE_2D), [9, 5, 1]);
            let upload = Transfer::new(raw::RGBA, kind, bytes);
            texture.define(0, raw::RGBA, size, upload, &vec![0u8; 45 * bytes]);
            let case = Case::of(raw::TEXTURE_2D, raw::RGBA);
            let subject = Subject::of_texture(case, texture.name, 0, size);
            // Black and white in each channel survive any depth.
            let texels = |seed| Vec::from_iter(subject.pattern(seed).iter().map(|n| (n & 1) * 255));
            let (image, runner) = (stack.share(&subject), stack.runner());
            subject.write(&texels(1));
            stack.kernel_reads(&subject, &image, &texels(1));
            let write = || runner.kernel_writes(&image, case.format, &texels(2));
            runner.holding(&[&image], write).unwrap();
            assert_same(&subject.read(), &texels(2));
        }
    });
}

#[test]
fn swizzles_and_sampling_state_do_not_change_the_texels() {
    each_route(|stack| {
        for format in [raw::RGBA8, raw::RGBA, raw::SRGB8_ALPHA8] {
            let subject = Subject::new(Case::of(raw::TEXTURE_2D, format), Shape::of([9, 5, 1]));
            subject
                .texture()
                .set(raw::TEXTURE_SWIZZLE_R, raw::BLUE as i32);
            subject
                .texture()
                .set(raw::TEXTURE_SWIZZLE_A, raw::ONE as i32);
            subject
                .texture()
                .set(raw::TEXTURE_MIN_FILTER, raw::LINEAR as i32);
            stack.check(&subject);
        }
    });
}

/// Linear magnification is GL's default, and applications that only use `texelFetch` or image
/// units leave it so. It makes `glCopyImageSubData` refuse an integer texture.
#[test]
fn an_integer_texture_with_linear_filters_is_right_or_refused() {
    let check = |stack: &Stack| {
        let subject = Subject::new(
            Case::of(raw::TEXTURE_2D, raw::RGBA8UI),
            Shape::of([9, 5, 1]),
        );
        subject
            .texture()
            .set(raw::TEXTURE_MAG_FILTER, raw::LINEAR as i32);
        match subject.share(&stack.cl, CL_MEM_READ_WRITE) {
            Ok(image) => {
                stack.kernel_reads(&subject, &image, &subject.pattern(0));
                let written = stack.kernel_writes(&subject, &image);
                subject
                    .texture()
                    .set(raw::TEXTURE_MAG_FILTER, raw::NEAREST as i32);
                assert_same(&subject.read(), &written);
            }
            refused => assert_code(refused, CL_INVALID_GL_OBJECT),
        }
    };
    each_copying_route(check);
    each_es_route(check);
}

#[test]
fn compressed_and_shared_exponent_formats_are_refused_by_name() {
    each_binding(|stack| {
        let refused = |shared, name| {
            assert_code(shared, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
            log().assert_has(&["CL_INVALID_IMAGE_FORMAT_DESCRIPTOR", name]);
        };
        for (format, name) in [
            (raw::RGB9_E5, "GL_RGB9_E5"),
            (raw::COMPRESSED_RG_RGTC2, "GL_COMPRESSED_RG_RGTC2"),
            (
                raw::COMPRESSED_RGBA_BPTC_UNORM,
                "GL_COMPRESSED_RGBA_BPTC_UNORM",
            ),
            (
                raw::COMPRESSED_RGBA8_ETC2_EAC,
                "GL_COMPRESSED_RGBA8_ETC2_EAC",
            ),
            (0x83F3, "GL_COMPRESSED_RGBA_S3TC_DXT5_EXT"),
            (0x93D7, "GL_COMPRESSED_SRGB8_ALPHA8_ASTC_8x8_KHR"),
        ] {
            let texture = Texture::with_storage(raw::TEXTURE_2D, format, [8, 8, 1], 1);
            refused(
                stack.cl.share_texture(0, texture.target, 0, texture.name),
                name,
            );
        }
        let stencil = gl::Renderbuffer::new(raw::STENCIL_INDEX8, 8, 8);
        refused(
            stack.cl.share_renderbuffer(0, stencil.name),
            "GL_STENCIL_INDEX8",
        );
    });
}

/// NaNs, subnormals and the second spelling of -1 are among these bits.
#[test]
fn a_frame_that_writes_nothing_changes_no_bit() {
    let idle_frame = |stack: &Stack| {
        let formats = [
            raw::RGBA8_SNORM,
            raw::RGBA16_SNORM,
            raw::RGBA16F,
            raw::RGBA32F,
            raw::RGBA32I,
        ];
        for target in [raw::TEXTURE_2D, raw::TEXTURE_3D, raw::RENDERBUFFER] {
            for format in formats {
                let case = Case::of(target, format);
                let subject = Subject::new(case, Shape::of(case.target.size));
                let mut bits = words(subject.pattern(0).len() / 4, 1);
                bits[..4].copy_from_slice(&[0x8000_8080, 0x7F80_0001, 0x7C01_0001, 1]);
                let (bytes, image) = (bytemuck::cast_slice(&bits), stack.share(&subject));
                subject.write(bytes);
                let seen = stack
                    .queue
                    .holding(&[&image], || stack.queue.read_image::<u8>(&image));
                assert!(seen.unwrap() == bytes, "OpenCL's bits of {case} differ");
                assert!(subject.read() == bytes, "GL's bits of {case} differ");
            }
        }
    };
    each_copying_route(idle_frame);
    each_route_without_desktop_gl(idle_frame);
}
