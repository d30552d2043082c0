//! Mip levels and the base level.

use harness::matrix::TARGETS;

use crate::fixture::*;

fn chain(level: i32, immutable: bool) -> Subject {
    let shape = Shape {
        size: [33, 17, 1],
        levels: 6,
        level,
        immutable,
    };
    Subject::new(Case::of(raw::TEXTURE_2D, raw::RGBA8), shape)
}

fn share_level(stack: &Stack, texture: Texture, level: i32) -> cl::Result<Mem> {
    stack
        .cl
        .share_texture(CL_MEM_READ_WRITE, texture.target, level, texture.name)
}

fn every_level_of_every_target(stack: &Stack) {
    let targets = TARGETS
        .iter()
        .filter(|target| target.has_levels() && (target.on_es || !gl::is_es()));
    for target in targets {
        for (level, immutable) in [(0, false), (0, true), (1, true), (2, false), (3, true)] {
            let shape = Shape {
                size: target.size,
                levels: 4,
                level,
                immutable,
            };
            let route = stack.check(&Subject::new(Case::of(target.gl, raw::RGBA8), shape));
            if level > 0 || rig() != Rig::Layer {
                let fastest = if level == 0 { ZERO_COPY } else { STAGED };
                assert_eq!(
                    route,
                    Some(expected_route(fastest)),
                    "level {level} of {}",
                    target.name
                );
            }
        }
    }
}

#[test]
fn any_level_of_any_target_is_shared_and_the_others_stay_intact() {
    each_copying_route(every_level_of_every_target);
    on(Platform::Surfaceless, Api::Es).run(every_level_of_every_target);
}

#[test]
fn level_0_of_a_large_two_level_float_texture_holds_what_gl_stored() {
    once(|stack| {
        let texture = Texture::with_storage(raw::TEXTURE_2D, raw::RGBA32F, [1024, 1024, 1], 2);
        for (level, value) in [(0, 1.0), (1, 2.0)] {
            Framebuffer::of_layer(&texture, level, 0).clear([value; 4]);
        }
        let image = share_level(stack, texture, 0).unwrap();
        let frame = || {
            assert!(stack.queue.read_image::<f32>(&image)? == vec![1.0; 4 << 20]);
            stack
                .queue
                .fill_image(&image, [3.0f32; 4], [0; 3], [1024, 1024, 1])
        };
        stack.queue.holding(&[&image], frame).unwrap();
        let transfer = Transfer::new(raw::RGBA, raw::FLOAT, 16);
        assert!(texture.read::<f32>(0, transfer) == vec![3.0; 4 << 20]);
        assert!(texture.read::<f32>(1, transfer) == vec![2.0; 1 << 20]);
    });
}

#[test]
fn all_levels_of_a_texture_are_shared_at_once() {
    each_copying_route(|stack| {
        let whole = chain(0, false);
        let level = |level| {
            Subject::of_texture(whole.case, whole.name(), level, whole.texture().size(level))
        };
        let levels: Vec<_> = (0..6).map(level).collect();
        let images: Vec<_> = levels.iter().map(|level| stack.share(level)).collect();
        let written: Vec<_> = levels
            .iter()
            .zip(&images)
            .map(|(level, image)| stack.kernel_writes(level, image))
            .collect();
        for (level, texels) in levels.iter().zip(written) {
            assert_same(&level.read(), &texels);
        }
    });
}

#[test]
fn generated_mipmaps_are_shared() {
    each_copying_route(|stack| {
        let base = Stack::unshared_texture();
        unsafe { raw::GenerateMipmap(raw::TEXTURE_2D) };
        let second = Subject::of_texture(base.case, base.name(), 1, [16, 8, 1]);
        let generated = second.read();
        stack.check(&base);
        stack.kernel_reads(&second, &stack.share(&second), &generated);
    });
}

#[test]
fn a_raised_base_level_is_shared_and_levels_below_it_are_not() {
    each_copying_route(|stack| {
        for immutable in [false, true] {
            for level in [2, 3] {
                let subject = chain(level, immutable);
                subject.texture().set(raw::TEXTURE_BASE_LEVEL, 2);
                stack.check(&subject);
                assert_code(
                    share_level(stack, subject.texture(), 1),
                    CL_INVALID_MIP_LEVEL,
                );
            }
        }
    });
}

/// Mesa's export reads level 0 without looking whether there is one.
#[test]
fn a_texture_without_level_0_is_shared() {
    each_copying_route(|stack| {
        let texture = Texture::empty(raw::TEXTURE_2D);
        let subject = Subject::of_texture(
            Case::of(raw::TEXTURE_2D, raw::RGBA8),
            texture.name,
            2,
            [9, 5, 1],
        );
        texture.define(
            2,
            raw::RGBA8,
            subject.size,
            Transfer::RGBA8,
            &subject.pattern(0),
        );
        texture.set(raw::TEXTURE_BASE_LEVEL, 2);
        stack.check(&subject);
    });
}

#[test]
fn the_format_is_the_shared_levels_and_not_level_0s() {
    each_copying_route(|stack| {
        let texture = Texture::rgba8(4, 4, &[0u32; 16]);
        let case = Case::of(raw::TEXTURE_2D, raw::RGBA32F);
        let subject = Subject::of_texture(case, texture.name, 1, [9, 5, 1]);
        texture.define(
            1,
            raw::RGBA32F,
            subject.size,
            case.format.transfer,
            &subject.pattern(0),
        );
        texture.set(raw::TEXTURE_BASE_LEVEL, 1);
        stack.check(&subject);
    });
}

#[test]
fn on_opengl_es_a_level_below_the_base_level_is_shared() {
    each_copying_route_on(Platform::Surfaceless, Api::Es, |stack| {
        let subject = chain(0, true);
        subject.texture().set(raw::TEXTURE_BASE_LEVEL, 2);
        stack.check(&subject);
    });
}

#[test]
fn a_level_out_of_range_is_refused() {
    each_binding(|stack| {
        let texture = chain(0, false).texture();
        for level in [i32::MIN, -1, 6, 40, i32::MAX] {
            assert_code(share_level(stack, texture, level), CL_INVALID_MIP_LEVEL);
        }
        texture.set(raw::TEXTURE_MAX_LEVEL, 2);
        share_level(stack, texture, 2).unwrap();
        assert_code(share_level(stack, texture, 3), CL_INVALID_MIP_LEVEL);

        let immutable = Texture::with_storage(raw::TEXTURE_2D, raw::RGBA8, [64, 64, 1], 2);
        assert_code(share_level(stack, immutable, 2), CL_INVALID_MIP_LEVEL);
        for target in [raw::TEXTURE_BUFFER, raw::TEXTURE_RECTANGLE] {
            let case = Case::of(target, raw::RGBA8);
            let subject = Subject::new(case, Shape::of(case.target.size));
            assert_code(
                share_level(stack, subject.texture(), 1),
                CL_INVALID_MIP_LEVEL,
            );
        }
    });
}

#[test]
fn a_level_in_range_that_was_never_defined_is_refused() {
    each_binding(|stack| {
        let texture = Stack::unshared_texture().texture();
        assert_code(share_level(stack, texture, 1), CL_INVALID_GL_OBJECT);
    });
}

/// A texture of which only one image is defined, with GL's default filters.
fn lone_image(target: u32, internal_format: u32, level: i32) -> Subject {
    let (case, texture) = (Case::of(target, internal_format), Texture::empty(target));
    texture.set(raw::TEXTURE_MIN_FILTER, raw::NEAREST_MIPMAP_LINEAR as i32);
    texture.set(raw::TEXTURE_MAG_FILTER, raw::LINEAR as i32);
    let subject = Subject::of_texture(case, texture.name, level, case.target.size);
    let (transfer, texels) = (case.format.transfer, subject.pattern(0));
    texture.define(level, internal_format, subject.size, transfer, &texels);
    subject
}

#[test]
fn a_texture_needs_only_the_image_that_is_shared_whatever_its_filter() {
    each_copying_route(|stack| {
        for target in TARGETS.iter().filter(|target| target.has_levels()) {
            for (format, level) in [(raw::RGBA8, 0), (raw::RGBA16UI, 0), (raw::RGBA8, 2)] {
                let subject = lone_image(target.gl, format, level);
                let route = stack.check(&subject);
                if target.gl == raw::TEXTURE_2D && level == 0 {
                    assert_eq!(route, Some(expected_route(ZERO_COPY)));
                }
            }
        }
    });
}

/// Here `glCopyImageSubData` would refuse, so the harness reads only once the filter is set.
#[test]
fn opengl_es_shares_level_0_with_the_default_filter() {
    each_es_route(|stack| {
        for format in [raw::RGBA8, raw::RGBA32I] {
            let subject = lone_image(raw::TEXTURE_2D, format, 0);
            let image = stack.share(&subject);
            stack.kernel_reads(&subject, &image, &subject.pattern(0));
            let written = stack.kernel_writes(&subject, &image);
            for filter in [raw::TEXTURE_MIN_FILTER, raw::TEXTURE_MAG_FILTER] {
                subject.texture().set(filter, raw::NEAREST as i32);
            }
            assert_same(&subject.read(), &written);
        }
    });
}

#[test]
fn a_texture_that_gets_its_mipmaps_after_it_was_shared_goes_on_working() {
    each_copying_route(|stack| {
        let subject = lone_image(raw::TEXTURE_2D, raw::RGBA8, 0);
        let image = stack.share(&subject);
        let written = stack.kernel_writes(&subject, &image);
        subject.texture().bind();
        unsafe { raw::GenerateMipmap(raw::TEXTURE_2D) };
        stack.kernel_reads(&subject, &image, &written);
        stack.round_trip(&subject, &image);
    });
}

/// Their changes are merged, for which GL reads a part of the face.
#[test]
fn two_images_of_a_lone_face_keep_each_others_writes() {
    each_copying_route(|stack| {
        let face = lone_image(raw::TEXTURE_CUBE_MAP_NEGATIVE_Y, raw::RGBA8, 0);
        let images = [(); 2].map(|()| stack.share(&face));
        let queues = [(); 2].map(|()| stack.cl.queue().unwrap());
        let (gate, mut expected) = (stack.cl.user_event().unwrap(), face.pattern(0));
        for (row, (queue, image)) in (3..).zip(queues.iter().zip(&images)) {
            queue.acquire(&[image], &[&gate]).unwrap();
            let white = [1.0f32; 4];
            queue.fill_image(image, white, [0, row, 0], [1; 3]).unwrap();
            queue.release(&[image], &[]).unwrap();
            expected[4 * row * face.size[0]..][..4].fill(255);
        }
        gate.set_status(CL_COMPLETE).unwrap();
        queues.iter().for_each(|queue| queue.finish().unwrap());
        assert_same(&face.read(), &expected);
    });
}
