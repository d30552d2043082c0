//! `cl_khr_egl_image`.

use std::ptr::{null, null_mut};

use gl::EglImage;
use harness::matrix::{FORMATS, Runner};

use crate::fixture::*;

/// The extension has no implicit synchronisation, so both sides finish by themselves.
fn round_trip(runner: &Runner, subject: &Subject, image: &Mem) {
    let (queue, format) = (runner.queue(), subject.case.format);
    assert_eq!(image.region().unwrap(), subject.size);
    assert_eq!(image.format().unwrap(), format.cl, "{}", subject.case);
    for seed in [1, 3] {
        subject.write(&subject.pattern(seed));
        gl::finish();
        let acquired = queue.acquire_egl(&[image], &[]).unwrap();
        runner
            .kernel_reads(image, format, &subject.pattern(seed))
            .unwrap();
        runner
            .kernel_writes(image, format, &subject.pattern(seed + 1))
            .unwrap();
        let released = queue.release_egl(&[image], &[]).unwrap();
        released.wait().unwrap();
        assert_same(&subject.read(), &subject.pattern(seed + 1));
        assert_eq!(
            acquired.command_type().unwrap(),
            CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR
        );
        assert_eq!(
            released.command_type().unwrap(),
            CL_COMMAND_RELEASE_EGL_OBJECTS_KHR
        );
    }
}

fn share_and_round_trip(stack: &Stack, subject: &Subject, image: &EglImage) -> Mem {
    gl::finish();
    let shared = stack.cl.share_egl_image(CL_MEM_READ_WRITE, image).unwrap();
    round_trip(stack.runner(), subject, &shared);
    shared
}

fn image_of(stack: &Stack, subject: &Subject) -> EglImage {
    EglImage::of_texture(&stack.gl, subject.name(), subject.level).unwrap()
}

#[test]
fn images_of_textures_and_renderbuffers_round_trip() {
    for api in [Api::Core, Api::Es] {
        each_copying_route_on(Platform::Surfaceless, api, |stack| {
            let subject = Stack::unshared_texture();
            let shared = share_and_round_trip(stack, &subject, &image_of(stack, &subject));
            assert_route(&shared, STAGED);
            let subject = Subject::new(
                Case::of(raw::RENDERBUFFER, raw::RGBA8),
                Shape::of([31, 15, 1]),
            );
            share_and_round_trip(
                stack,
                &subject,
                &EglImage::of_renderbuffer(&stack.gl, subject.name()).unwrap(),
            );
        });
    }
}

#[test]
fn an_image_of_a_level_is_that_level() {
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        let shape = Shape {
            size: [33, 17, 1],
            levels: 6,
            level: 1,
            immutable: true,
        };
        let level = Subject::new(Case::of(raw::TEXTURE_2D, raw::RGBA8), shape);
        share_and_round_trip(stack, &level, &image_of(stack, &level));
        assert!(level.changed_neighbour().is_none());
    });
}

const EGL_CUBE_MAP_POSITIVE_X: u32 = 0x30B3;

fn image_of_face(stack: &Stack, face: u32, format: u32) -> (Subject, EglImage) {
    let case = Case::of(raw::TEXTURE_CUBE_MAP_POSITIVE_X + face, format);
    let subject = Subject::new(case, Shape::of([9, 9, 1]));
    let target = EGL_CUBE_MAP_POSITIVE_X + face;
    let image = EglImage::new(&stack.gl, target, subject.name(), &[]).unwrap();
    (subject, image)
}

#[test]
fn a_write_to_an_image_of_a_face_reaches_that_face_alone() {
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        let formats = [
            raw::RGBA8,
            raw::RGB8,
            raw::RGBA16F,
            raw::RGB10_A2,
            raw::R11F_G11F_B10F,
            raw::RGBA8,
        ];
        for (face, format) in (0..).zip(formats) {
            let (subject, image) = image_of_face(stack, face, format);
            share_and_round_trip(stack, &subject, &image);
            assert!(subject.changed_neighbour().is_none(), "face {face}");
        }
    });
}

#[test]
fn a_write_to_an_image_of_a_slice_reaches_that_slice_alone() {
    const EGL_TEXTURE_3D: u32 = 0x30B2;
    const EGL_TEXTURE_ZOFFSET: u32 = 0x30BD;
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        let volume = Subject::new(Case::of(raw::TEXTURE_3D, raw::RGBA8), Shape::of([9, 5, 3]));
        let plane = Subject::new(Case::of(raw::TEXTURE_2D, raw::RGBA8), Shape::of([9, 5, 1]));
        let mut expected = volume.pattern(0);
        for slice in 0..3 {
            let attributes = [EGL_TEXTURE_ZOFFSET as _, slice as _];
            let image = EglImage::new(&stack.gl, EGL_TEXTURE_3D, volume.name(), &attributes);
            let image = image.unwrap();
            gl::finish();
            let shared = stack.cl.share_egl_image(CL_MEM_READ_WRITE, &image).unwrap();
            let (runner, format, new) = (stack.runner(), plane.case.format, plane.pattern(7));
            let part = &mut expected[slice * new.len()..][..new.len()];
            stack.queue.acquire_egl(&[&shared], &[]).unwrap();
            runner.kernel_reads(&shared, format, part).unwrap();
            runner.kernel_writes(&shared, format, &new).unwrap();
            let released = stack.queue.release_egl(&[&shared], &[]).unwrap();
            released.wait().unwrap();
            part.copy_from_slice(&new);
            assert_same(&volume.read(), &expected);
        }
    });
}

fn assert_reads(stack: &Stack, shared: &Mem, texels: &[u8]) {
    let queue = &stack.queue;
    queue.acquire_egl(&[shared], &[]).unwrap();
    assert_same(&queue.read_image(shared).unwrap(), texels);
    queue.release_egl(&[shared], &[]).unwrap().wait().unwrap();
}

/// Mesa would send a write to the first face.
#[test]
fn an_image_of_an_srgb_face_is_shared_for_reading_only() {
    once(|stack| {
        let (face, image) = image_of_face(stack, 3, raw::SRGB8_ALPHA8);
        gl::finish();
        assert_code(
            stack.cl.share_egl_image(CL_MEM_READ_WRITE, &image),
            CL_INVALID_OPERATION,
        );
        if stack.runner().device_has(&face.case) {
            let shared = stack.cl.share_egl_image(CL_MEM_READ_ONLY, &image).unwrap();
            assert_reads(stack, &shared, &face.pattern(0));
        }
        assert_same(&face.read(), &face.pattern(0));
        assert!(face.changed_neighbour().is_none());
    });
}

/// Mesa 25.0 reads the right face, and 26.1 the first.
#[test]
fn an_image_of_an_integer_face_is_read_rightly_or_refused_at_once() {
    once(|stack| {
        let (face, image) = image_of_face(stack, 3, raw::RGBA8UI);
        gl::finish();
        let share = |flags| stack.cl.share_egl_image(flags, &image);
        assert_code(share(CL_MEM_READ_WRITE), CL_INVALID_OPERATION);
        let version = gl::string(raw::VERSION);
        match share(CL_MEM_READ_ONLY) {
            Ok(shared) => assert_reads(stack, &shared, &face.pattern(0)),
            refused => {
                assert!(!version.contains("Mesa 22.") && !version.contains("Mesa 25.0."));
                assert_code(refused, CL_INVALID_OPERATION);
            }
        }
    });
}

#[test]
fn an_image_in_any_four_channel_format_is_right_or_refused() {
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        for format in FORMATS.iter().filter(|format| format.channels == 4) {
            let case = Case {
                format,
                ..Case::of(raw::TEXTURE_2D, raw::RGBA8)
            };
            let subject = Subject::new(case, Shape::of([9, 5, 1]));
            let image = image_of(stack, &subject);
            gl::finish();
            match stack.cl.share_egl_image(CL_MEM_READ_WRITE, &image) {
                Ok(shared) => round_trip(stack.runner(), &subject, &shared),
                refused => {
                    assert!(format.cl != cl::Format::RGBA8, "{case} is refused");
                    assert_code(refused, CL_IMAGE_FORMAT_NOT_SUPPORTED);
                }
            }
        }
    });
}

#[test]
fn an_image_without_alpha_or_with_packed_texels_is_widened() {
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        for format in [raw::RGB8, raw::RGB565, raw::RGB10_A2, raw::R11F_G11F_B10F] {
            for target in [raw::TEXTURE_2D, raw::RENDERBUFFER] {
                let subject = Subject::new(Case::of(target, format), Shape::of([9, 5, 1]));
                let image = match target {
                    raw::TEXTURE_2D => image_of(stack, &subject),
                    _ => EglImage::of_renderbuffer(&stack.gl, subject.name()).unwrap(),
                };
                share_and_round_trip(stack, &subject, &image);
            }
        }
    });
}

/// Mesa stores this as XRGB, with blue first, as a compositor's or a decoder's image is.
#[test]
fn an_xrgb_image_has_red_first_and_is_opaque() {
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        let (texture, size) = (Texture::empty(raw::TEXTURE_2D), [9, 5, 1]);
        let upload = Transfer::new(raw::BGRA, raw::UNSIGNED_BYTE, 4);
        texture.define(0, raw::RGB, size, upload, &[0u32; 45]);
        let case = Case::of(raw::TEXTURE_2D, raw::RGB);
        let subject = Subject::of_texture(case, texture.name, 0, size);
        share_and_round_trip(stack, &subject, &image_of(stack, &subject));
    });
}

#[test]
fn a_context_that_is_not_from_gl_shares_an_image() {
    each_copying_route_on(Platform::Surfaceless, Api::Es, |stack| {
        let (plain, subject) = (
            cl::Context::new(stack.device).unwrap(),
            Stack::unshared_texture(),
        );
        let image = image_of(stack, &subject);
        gl::finish();
        let shared = plain.share_egl_image(CL_MEM_READ_WRITE, &image).unwrap();
        round_trip(&Runner::new(&plain).unwrap(), &subject, &shared);
        assert!(stack.gl.is_current());
        assert_code(shared.gl_object(), CL_INVALID_GL_OBJECT);
    });
}

#[test]
fn host_access_flags_are_kept() {
    once(|stack| {
        let subject = Stack::unshared_texture();
        let (image, flags) = (
            image_of(stack, &subject),
            CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
        );
        gl::finish();
        let shared = stack.cl.share_egl_image(flags, &image).unwrap();
        assert_eq!(shared.info::<u64>(CL_MEM_FLAGS).unwrap(), flags);
        stack.queue.acquire_egl(&[&shared], &[]).unwrap();
        stack
            .runner()
            .kernel_reads(&shared, subject.case.format, &subject.pattern(0))
            .unwrap();
        assert_code(stack.queue.read_image::<u8>(&shared), CL_INVALID_OPERATION);
        stack
            .queue
            .release_egl(&[&shared], &[])
            .unwrap()
            .wait()
            .unwrap();
    });
}

#[test]
fn bad_arguments_get_their_codes() {
    once(|stack| {
        let platform = stack.device.platform().unwrap();
        let create: clCreateFromEGLImageKHR =
            unsafe { platform.function("clCreateFromEGLImageKHR") }.unwrap();
        let live = image_of(stack, &Stack::unshared_texture());
        let shared_exponent = Texture::with_storage(raw::TEXTURE_2D, raw::RGB9_E5, [4, 4, 1], 1);
        let unmapped = EglImage::of_texture(&stack.gl, shared_exponent.name, 0).unwrap();
        let destroyed = image_of(stack, &Stack::unshared_texture()).raw();
        let (context, display, image) = (stack.cl.raw(), stack.gl.display().raw(), live.raw());
        let code = |context, display, image, flags, properties| {
            let made = cl::created("clCreateFromEGLImageKHR", |code| unsafe {
                create(context, display, image, flags, properties, code)
            });
            made.map(|made| unsafe { Mem::from_raw(made) })
        };
        assert_code(code(context, display, image, 0, &0), CL_SUCCESS);
        assert_code(
            code(null_mut(), display, image, 0, null()),
            CL_INVALID_CONTEXT,
        );
        assert_code(
            code(context, display, image, 0, [1, 1, 0].as_ptr()),
            CL_INVALID_VALUE,
        );
        for display in [null_mut(), image] {
            assert_code(code(context, display, image, 0, null()), CL_INVALID_VALUE);
        }
        for flags in [
            CL_MEM_USE_HOST_PTR,
            CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
            CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
            1 << 40,
        ] {
            assert_code(
                code(context, display, image, flags, null()),
                CL_INVALID_VALUE,
            );
        }
        // The llvmpipe of Mesa 22 follows any handle but null, and EGL offers no way to check one.
        let checked = if rig() == Rig::Stock { 1 } else { 3 };
        for image in [null_mut(), destroyed, display].into_iter().take(checked) {
            assert_code(
                code(context, display, image, 0, null()),
                CL_INVALID_EGL_OBJECT_KHR,
            );
        }
        assert_code(
            code(context, display, unmapped.raw(), 0, null()),
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
        );
    });
}

fn hidden_contexts() -> usize {
    support::threads_named("zeglass-gl")
}

/// Makes an image of a new texture, which must come through.
fn use_a_new_image(stack: &Stack, owner: &gl::Context) {
    let texels = words(64, stack.seed());
    let texture = Texture::rgba8(8, 8, &texels);
    let image = gl::EglImage::of_texture(owner, texture.name, 0).unwrap();
    gl::finish();
    let shared = stack.cl.share_egl_image(CL_MEM_READ_ONLY, &image).unwrap();
    stack.queue.acquire_egl(&[&shared], &[]).unwrap();
    assert_same(&stack.queue.read_image(&shared).unwrap(), &texels);
    stack.queue.release_egl(&[&shared], &[]).unwrap();
    stack.queue.finish().unwrap();
    texture.delete();
}

fn use_a_new_fence(stack: &Stack, owner: &gl::Context) {
    let fence = gl::EglFence::new(owner.display()).unwrap();
    gl::flush();
    stack
        .cl
        .event_from_egl_fence(&fence)
        .unwrap()
        .wait()
        .unwrap();
}

#[test]
fn the_hidden_context_of_a_display_outlasts_one_frame_but_not_a_pause() {
    once(|stack| {
        for frame in [use_a_new_fence, use_a_new_image] {
            // Under load, any one frame may be followed by a pause.
            support::eventually("the hidden context kept", || {
                frame(stack, &stack.gl);
                std::thread::sleep(std::time::Duration::from_millis(100));
                hidden_contexts() == 2
            });
            frame(stack, &stack.gl);
            support::eventually("the hidden context go", || hidden_contexts() == 1);
        }
    });
}

#[test]
fn a_display_that_is_terminated_and_initialised_again_gets_a_new_hidden_context() {
    once(|stack| {
        for frame in [
            use_a_new_image,
            use_a_new_image,
            use_a_new_fence,
            use_a_new_image,
        ] {
            let owner = gl::Context::new(Platform::Device(0), Api::Core).unwrap();
            frame(stack, &owner);
            let display = owner.display().clone();
            drop(owner);
            display.close();
        }
        stack.gl.make_current().unwrap();
    });
}

/// An export says nothing of where in its memory the level lies, and both levels have one pitch.
#[test]
fn a_texture_on_an_image_of_a_later_level_is_never_taken_for_the_first() {
    once(|stack| {
        let shape = Shape {
            levels: 2,
            level: 1,
            immutable: true,
            ..Shape::of([16, 256, 1])
        };
        let case = Case::of(raw::TEXTURE_2D, raw::RGBA8);
        let source = Subject::new(case, shape);
        let image = gl::EglImage::of_texture(&stack.gl, source.name(), 1).unwrap();
        let sibling = Texture::empty(raw::TEXTURE_2D);
        let target = (gl::egl_api().unwrap()).get_proc_address("glEGLImageTargetTexture2DOES");
        let target: extern "system" fn(u32, *mut std::ffi::c_void) =
            unsafe { std::mem::transmute(target.unwrap()) };
        target(raw::TEXTURE_2D, image.raw());
        let shared = stack.share(&Subject::of_texture(case, sibling.name, 0, sibling.size(0)));
        let routing = routing(&shared);
        assert_ne!(routing.route, ZERO_COPY, "{}", routing.reason);
    });
}
