//! Texture views, and texture buffers over part of a buffer.

use crate::fixture::*;

fn original(target: u32, size: [usize; 3], levels: i32) -> Subject {
    Subject::new(
        Case::of(target, raw::RGBA8),
        Shape {
            size,
            levels,
            level: 0,
            immutable: true,
        },
    )
}

/// One level of `of`, from `layers.start` on.
fn view(of: &Subject, case: Case, level: u32, layers: std::ops::Range<u32>) -> Subject {
    let mut texture = Texture {
        name: 0,
        target: case.target.gl,
    };
    unsafe {
        raw::GenTextures(1, &raw mut texture.name);
        raw::TextureView(
            texture.name,
            texture.binding(),
            of.name(),
            case.format.internal,
            level,
            1,
            layers.start,
            layers.len() as u32,
        );
    }
    texture.set(raw::TEXTURE_MIN_FILTER, raw::NEAREST as i32);
    texture.set(raw::TEXTURE_MAG_FILTER, raw::NEAREST as i32);
    Subject::of_texture(case, texture.name, 0, texture.size(0))
}

/// A kernel must see `part` of `whole` through the view, and change that part alone.
fn assert_is_window_on(stack: &Stack, view: &Subject, whole: &Subject, start: usize) {
    let mut expected = whole.read();
    let part = start..start + view.pattern(0).len();
    let image = stack.share(view);
    stack.kernel_reads(view, &image, &expected[part.clone()]);
    expected[part].copy_from_slice(&stack.kernel_writes(view, &image));
    assert_same(&whole.read(), &expected);
}

#[test]
fn a_view_of_some_layers_shares_those_layers() {
    each_copying_route(|stack| {
        let whole = original(raw::TEXTURE_2D_ARRAY, [19, 7, 5], 1);
        for (target, layers) in [
            (raw::TEXTURE_2D, 0..1),
            (raw::TEXTURE_2D, 3..4),
            (raw::TEXTURE_2D_ARRAY, 1..4),
        ] {
            let start = layers.start as usize * 19 * 7 * 4;
            assert_is_window_on(
                stack,
                &view(&whole, Case::of(target, raw::RGBA8), 0, layers),
                &whole,
                start,
            );
        }
        let rows = original(raw::TEXTURE_1D_ARRAY, [37, 5, 1], 1);
        for (target, layers) in [(raw::TEXTURE_1D, 2..3), (raw::TEXTURE_1D_ARRAY, 2..5)] {
            assert_is_window_on(
                stack,
                &view(&rows, Case::of(target, raw::RGBA8), 0, layers),
                &rows,
                2 * 37 * 4,
            );
        }
    });
}

#[test]
fn a_view_of_a_level_shares_that_level() {
    each_copying_route(|stack| {
        let whole = original(raw::TEXTURE_2D, [33, 17, 1], 3);
        let second = Subject::of_texture(whole.case, whole.name(), 1, [16, 8, 1]);
        assert_is_window_on(stack, &view(&whole, whole.case, 1, 0..1), &second, 0);
        assert_same(&whole.read(), &whole.pattern(0));
    });
}

#[test]
fn a_face_of_a_cube_view_shares_the_layer_behind_it() {
    each_copying_route(|stack| {
        let whole = original(raw::TEXTURE_2D_ARRAY, [9, 9, 8], 1);
        let third_face = Case::of(raw::TEXTURE_CUBE_MAP_POSITIVE_Y, raw::RGBA8);
        assert_is_window_on(
            stack,
            &view(&whole, third_face, 0, 1..7),
            &whole,
            3 * 9 * 9 * 4,
        );
    });
}

#[test]
fn a_view_in_another_format_is_shared_in_that_format() {
    each_copying_route(|stack| {
        let whole = original(raw::TEXTURE_2D, [33, 17, 1], 1);
        for format in [raw::RGBA8UI, raw::RGBA8I] {
            assert_is_window_on(
                stack,
                &view(&whole, Case::of(raw::TEXTURE_2D, format), 0, 0..1),
                &whole,
                0,
            );
        }
    });
}

#[test]
fn a_texture_buffer_over_a_range_shares_that_range() {
    each_route(|stack| {
        let offset = 3 * gl::integer(raw::TEXTURE_BUFFER_OFFSET_ALIGNMENT) as usize;
        let buffer = Buffer::new(&words(500, 0));
        let texture = Texture::empty(raw::TEXTURE_BUFFER);
        unsafe {
            raw::TexBufferRange(
                raw::TEXTURE_BUFFER,
                raw::RGBA8,
                buffer.name,
                offset as isize,
                37 * 4,
            )
        };
        let subject = Subject::of_texture(
            Case::of(raw::TEXTURE_BUFFER, raw::RGBA8),
            texture.name,
            0,
            [37, 1, 1],
        );
        let (image, mut expected) = (stack.share(&subject), buffer.read::<u8>());
        assert_eq!(image.region().unwrap(), [37, 1, 1]);
        let part = offset..offset + 37 * 4;
        stack.kernel_reads(&subject, &image, &expected[part.clone()]);
        expected[part].copy_from_slice(&stack.kernel_writes(&subject, &image));
        assert_same(&buffer.read(), &expected);
    });
}

#[test]
fn a_texture_buffer_ends_at_its_last_whole_texel() {
    each_route(|stack| {
        let buffer = Buffer::new(&words(11, 0));
        let texture = Texture::over_buffer(&buffer, raw::RGBA32UI);
        let subject = Subject::of_texture(
            Case::of(raw::TEXTURE_BUFFER, raw::RGBA32UI),
            texture.name,
            0,
            [2, 1, 1],
        );
        let (image, mut expected) = (stack.share(&subject), buffer.read::<u8>());
        assert_eq!(image.region().unwrap(), [2, 1, 1]);
        expected[..32].copy_from_slice(&stack.kernel_writes(&subject, &image));
        assert_same(&buffer.read(), &expected);
    });
}
