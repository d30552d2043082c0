//! GL replaces, resizes or deletes the storage behind a shared object.

use crate::fixture::*;

fn acquire(stack: &Stack, object: &Mem) -> cl::Result<()> {
    stack.queue.holding(&[object], || Ok(()))
}

/// Gives the texture new storage of the old size and format.
fn replace(subject: &Subject, texels: &[u8]) {
    subject
        .texture()
        .define(0, raw::RGBA8, [1; 3], Transfer::RGBA8, &[0u32]);
    subject
        .texture()
        .define(0, raw::RGBA8, subject.size, Transfer::RGBA8, texels);
}

#[test]
fn a_buffer_that_is_respecified_in_every_frame_is_followed() {
    each_route(|stack| {
        let (buffer, shared) = stack.buffer(25);
        for seed in 1..5 {
            buffer.respecify(&[0u8; 7]);
            buffer.respecify(&words(25, seed));
            let expected = stack.kernel_scrambles(&shared, &words(25, seed));
            assert_same(&buffer.read(), &expected);
        }
    });
}

#[test]
fn a_texture_that_is_respecified_in_every_frame_is_followed() {
    each_route(|stack| {
        let (subject, image) = stack.texture();
        for seed in 1..5 {
            match seed % 2 {
                0 => replace(&subject, &subject.pattern(seed)),
                _ => subject.texture().define(
                    0,
                    raw::RGBA8,
                    subject.size,
                    Transfer::RGBA8,
                    &subject.pattern(seed),
                ),
            }
            stack.kernel_reads(&subject, &image, &subject.pattern(seed));
            let written = stack.kernel_writes(&subject, &image);
            assert_same(&subject.read(), &written);
        }
    });
}

#[test]
fn a_respecified_renderbuffer_and_texture_buffer_are_followed() {
    each_route(|stack| {
        let subject = Subject::new(
            Case::of(raw::RENDERBUFFER, raw::RGBA8),
            Shape::of([9, 5, 1]),
        );
        let image = stack.share(&subject);
        for (width, height) in [(2, 2), (9, 5)] {
            unsafe { raw::RenderbufferStorage(raw::RENDERBUFFER, raw::RGBA8, width, height) };
        }
        stack.round_trip(&subject, &image);

        let mut subject = Subject::new(
            Case::of(raw::TEXTURE_BUFFER, raw::RGBA8),
            Shape::of([25, 1, 1]),
        );
        let (image, texture, other) = (
            stack.share(&subject),
            subject.texture(),
            Buffer::new(&words(25, 1)),
        );
        unsafe { raw::TexBuffer(raw::TEXTURE_BUFFER, raw::RGBA8, other.name) };
        subject.object = harness::matrix::Object::Buffered(texture, other);
        stack.round_trip(&subject, &image);
    });
}

#[test]
fn a_texture_is_followed_when_it_gains_mipmaps() {
    each_route(|stack| {
        let (subject, image) = stack.texture();
        let written = stack.kernel_writes(&subject, &image);
        subject.texture().bind();
        unsafe { raw::GenerateMipmap(raw::TEXTURE_2D) };
        stack.kernel_reads(&subject, &image, &written);
        stack.round_trip(&subject, &image);
    });
}

#[test]
fn arguments_sub_buffers_and_buffer_images_made_earlier_follow_too() {
    each_route(|stack| {
        let (buffer, shared) = stack.buffer(1024);
        let part = shared.sub_buffer(0, 2048, 2048).unwrap();
        let image = stack
            .cl
            .buffer_image(&shared, cl::Format::new(CL_RGBA, CL_UNSIGNED_INT32), 128)
            .unwrap();
        let source = "kernel void add(global uint4 *part, read_only image1d_buffer_t image) {
            part[get_global_id(0)] += read_imageui(image, (int)get_global_id(0));
        }";
        let kernel = stack.cl.build(source, "").unwrap().kernel("add").unwrap();
        kernel.set_all(&[&part, &image]).unwrap();
        for seed in 0..3 {
            let mut expected = words(1024, seed);
            if seed > 0 {
                buffer.respecify(&[0u8; 7]);
                buffer.respecify(&expected);
            }
            stack
                .queue
                .holding(&[&shared], || {
                    stack.queue.launch(&kernel, &[128], None, &[])
                })
                .unwrap();
            (0..512)
                .for_each(|at| expected[512 + at] = expected[512 + at].wrapping_add(expected[at]));
            assert_same(&buffer.read(), &expected);
        }
    });
}

#[test]
fn a_resized_object_is_refused_until_it_has_its_old_size_again() {
    each_route(|stack| {
        let ((buffer, shared), (subject, image)) = (stack.buffer(25), stack.texture());
        for (count, [width, height]) in [(24, [17, 33]), (5000, [33, 18]), (0, [0, 0])] {
            buffer.respecify(&words(count, 1));
            subject.texture().define(
                0,
                raw::RGBA8,
                [width, height, 1],
                Transfer::RGBA8,
                &words(width * height, 1),
            );
            for object in [&shared, &image] {
                assert_code(acquire(stack, object), CL_INVALID_GL_OBJECT);
                log().assert_has(&["clEnqueueAcquireGLObjects", "CL_INVALID_GL_OBJECT"]);
            }
        }
        buffer.respecify(&words(25, 1));
        replace(&subject, &subject.pattern(1));
        stack.buffer_round_trip(&buffer, &shared);
        stack.round_trip(&subject, &image);
    });
}

#[test]
fn a_texture_given_another_format_of_the_same_size_is_refused() {
    each_route(|stack| {
        let (subject, image) = stack.texture();
        let other = Case::of(raw::TEXTURE_2D, raw::R32F).format;
        subject.texture().define(
            0,
            other.internal,
            subject.size,
            other.transfer,
            &[0f32; 33 * 17],
        );
        assert_code(acquire(stack, &image), CL_INVALID_GL_OBJECT);
    });
}

#[test]
fn a_deleted_object_is_refused_and_the_rest_of_the_list_is_unharmed() {
    each_route(|stack| {
        let ((buffer, shared), (subject, image), (kept, kept_image)) =
            (stack.buffer(25), stack.texture(), stack.texture());
        buffer.delete();
        subject.delete();
        for gone in [&shared, &image] {
            assert_code(
                stack.queue.acquire(&[&kept_image, gone], &[]),
                CL_INVALID_GL_OBJECT,
            );
        }
        stack.round_trip(&kept, &kept_image);
    });
}

#[test]
fn deleting_or_shrinking_an_acquired_object_gives_an_error_at_worst() {
    each_route(|stack| {
        for delete in [true, false] {
            let ((buffer, shared), (subject, image)) = (stack.buffer(5000), stack.texture());
            let (format, texels) = (subject.case.format, subject.pattern(1));
            stack.queue.acquire(&[&shared, &image], &[]).unwrap();
            buffer.respecify(&[0u8; 4]);
            subject
                .texture()
                .define(0, raw::RGBA8, [1; 3], Transfer::RGBA8, &[0u32]);
            if delete {
                buffer.delete();
                subject.delete();
            }
            gl::finish();
            stack.runner().scramble(&shared, 1).unwrap();
            stack
                .runner()
                .kernel_writes(&image, format, &texels)
                .unwrap();
            let code = cl::code_of(stack.queue.release(&[&shared, &image], &[]));
            assert!(
                [CL_SUCCESS, CL_INVALID_GL_OBJECT].contains(&code),
                "{}",
                cl::code_name(code)
            );
            stack.queue.finish().unwrap();
            stack.assert_shares();
        }
    });
}

/// Mesa's export reads level 0 without looking whether there is one.
#[test]
fn a_name_reused_for_a_texture_without_level_0_is_refused() {
    let reuse = |stack: &Stack| {
        let (subject, image) = stack.texture();
        let texture = subject.texture();
        subject.delete();
        texture.define(1, raw::RGBA8, [4, 4, 1], Transfer::RGBA8, &[0u32; 16]);
        texture.set(raw::TEXTURE_MIN_FILTER, raw::NEAREST as i32);
        texture.set(raw::TEXTURE_BASE_LEVEL, 1);
        assert_code(acquire(stack, &image), CL_INVALID_GL_OBJECT);
    };
    each_copying_route_on(Platform::Glx, Api::Compatibility, reuse);
}
