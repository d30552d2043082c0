//! The order of an unsized image's channels, and an EGL image's layer, are learnt without a write.

use gl::EglImage;

use crate::fixture::*;

const SIZE: [usize; 3] = [9, 9, 1];
const TEXELS: usize = 81;
const OPAQUE_BLACK: [u8; 4] = [0, 0, 0, 255];

/// With these Mesa stores `GL_RGBA` as RGBA, BGRA, ABGR and ARGB.
const DEFINITIONS: [(u32, u32); 4] = [
    (raw::RGBA, raw::UNSIGNED_BYTE),
    (raw::BGRA, raw::UNSIGNED_BYTE),
    (raw::RGBA, raw::UNSIGNED_INT_8_8_8_8),
    (raw::BGRA, raw::UNSIGNED_INT_8_8_8_8),
];

fn flat_texture(target: u32, size: [usize; 3], definition: (u32, u32), texel: [u8; 4]) -> Subject {
    let texels = vec![texel; size.iter().product()];
    let texture = Texture::empty(target);
    let transfer = Transfer::new(definition.0, definition.1, 4);
    texture.define(0, raw::RGBA, size, transfer, &texels);
    texture.write(0, Transfer::RGBA8, &texels);
    Subject::of_texture(Case::of(target, raw::RGBA), texture.name, 0, size)
}

#[test]
fn a_flat_texture_is_right_in_every_order_and_zero_copy_where_red_is_known_to_be_first() {
    each_binding(|stack| {
        let is_egl = *stack.gl.display().platform() != Platform::Glx;
        for (order, definition) in DEFINITIONS.into_iter().enumerate() {
            for texel in [OPAQUE_BLACK, [0; 4], [1, 2, 2, 1]] {
                let subject = flat_texture(raw::TEXTURE_2D, SIZE, definition, texel);
                let image = stack.share(&subject);
                let is_known = order == 0 && (is_egl || texel == OPAQUE_BLACK);
                assert_route(&image, if is_known { ZERO_COPY } else { STAGED });
                stack.kernel_reads(&subject, &image, &texel.repeat(TEXELS));
                stack.round_trip(&subject, &image);
            }
        }
    });
}

#[test]
fn every_target_is_right_in_every_order() {
    each_binding(|stack| {
        for (target, size) in [
            (raw::TEXTURE_1D, [9, 1, 1]),
            (raw::TEXTURE_1D_ARRAY, [9, 3, 1]),
            (raw::TEXTURE_RECTANGLE, [9, 5, 1]),
            (raw::TEXTURE_2D_ARRAY, [9, 5, 3]),
            (raw::TEXTURE_3D, [9, 5, 3]),
        ] {
            for definition in DEFINITIONS {
                let subject = flat_texture(target, size, definition, OPAQUE_BLACK);
                stack.round_trip(&subject, &stack.share(&subject));
            }
        }
    });
}

#[test]
fn sharing_a_texture_writes_nothing() {
    gl_stand_in::run(on(Platform::Surfaceless, Api::Core), |stack| {
        for definition in DEFINITIONS {
            let subject = flat_texture(raw::TEXTURE_2D, SIZE, definition, [0; 4]);
            // The first of its layout has a canary, which is written.
            drop(stack.share(&subject));
            let before = gl_stand_in::writes();
            let image = stack.share(&subject);
            assert_eq!(gl_stand_in::writes(), before);
            stack.round_trip(&subject, &image);
        }
    });
}

#[test]
fn sharing_a_blank_egl_image_writes_nothing() {
    const CUBE_MAP_NEGATIVE_Y: u32 = 0x30B6;
    let variant = on(Platform::Surfaceless, Api::Core).forcing(COPY);
    gl_stand_in::run(variant, |stack| {
        let blank = |target| {
            let texture = Texture::with_storage(target, raw::RGBA8, SIZE, 1);
            texture.write(0, Transfer::RGBA8, &[0u32; TEXELS]);
            texture.name
        };
        let flat = EglImage::of_texture(&stack.gl, blank(raw::TEXTURE_2D), 0).unwrap();
        let cube = blank(raw::TEXTURE_CUBE_MAP_NEGATIVE_Y);
        let face = EglImage::new(&stack.gl, CUBE_MAP_NEGATIVE_Y, cube, &[]).unwrap();
        gl::finish();
        let share = |image| stack.cl.share_egl_image(CL_MEM_READ_WRITE, image);
        assert_code(share(&flat), CL_SUCCESS);
        assert_eq!(gl_stand_in::writes(), 0);
        // A private cube map is written, to see whether GL keeps to a face.
        let contents = Texture {
            name: cube,
            target: raw::TEXTURE_CUBE_MAP_NEGATIVE_Y,
        };
        assert_code(share(&face), CL_SUCCESS);
        assert_same(&contents.read(0, Transfer::RGBA8), &[0u32; TEXELS]);
    });
}

#[test]
fn an_srgb_texture_is_zero_copy_on_both_bindings() {
    each_binding(|stack| {
        let case = Case::of(raw::TEXTURE_2D, raw::SRGB8_ALPHA8);
        let route = stack.check(&Subject::new(case, Shape::of(SIZE)));
        let expected = stack
            .runner()
            .device_has(&case)
            .then(|| expected_route(ZERO_COPY));
        assert_eq!(route, expected);
    });
}
