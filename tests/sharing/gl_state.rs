//! GL stays the application's: its state neither changes nor gets in the way.

use std::sync::atomic::{AtomicUsize, Ordering};

use harness::matrix::TARGETS;

use crate::fixture::*;

const PIXEL_STORE: [(u32, i32); 8] = [
    (raw::PACK_ALIGNMENT, 8),
    (raw::PACK_ROW_LENGTH, 77),
    (raw::PACK_SKIP_PIXELS, 3),
    (raw::PACK_SKIP_ROWS, 2),
    (raw::UNPACK_ALIGNMENT, 8),
    (raw::UNPACK_ROW_LENGTH, 55),
    (raw::UNPACK_SKIP_PIXELS, 5),
    (raw::UNPACK_IMAGE_HEIGHT, 41),
];

/// Each target with the query for what is bound to it.
const BUFFER_TARGETS: [(u32, u32); 6] = [
    (raw::ARRAY_BUFFER, raw::ARRAY_BUFFER_BINDING),
    (raw::COPY_READ_BUFFER, raw::COPY_READ_BUFFER),
    (raw::COPY_WRITE_BUFFER, raw::COPY_WRITE_BUFFER),
    (raw::PIXEL_PACK_BUFFER, raw::PIXEL_PACK_BUFFER_BINDING),
    (raw::PIXEL_UNPACK_BUFFER, raw::PIXEL_UNPACK_BUFFER_BINDING),
    (raw::TEXTURE_BUFFER, raw::TEXTURE_BUFFER),
];

const SWITCHES: [u32; 3] = [raw::SCISSOR_TEST, raw::RASTERIZER_DISCARD, raw::BLEND];

const OTHER_STATE: [u32; 11] = [
    raw::ACTIVE_TEXTURE,
    raw::TEXTURE_BINDING_2D,
    raw::TEXTURE_BINDING_2D_ARRAY,
    raw::TEXTURE_BINDING_3D,
    raw::TEXTURE_BINDING_CUBE_MAP,
    raw::TEXTURE_BINDING_BUFFER,
    raw::RENDERBUFFER_BINDING,
    raw::READ_FRAMEBUFFER_BINDING,
    raw::DRAW_FRAMEBUFFER_BINDING,
    raw::CURRENT_PROGRAM,
    raw::COLOR_WRITEMASK,
];

fn snapshot() -> Vec<(u32, i32)> {
    let names = [
        &PIXEL_STORE.map(|row| row.0)[..],
        &BUFFER_TARGETS.map(|row| row.1),
        &SWITCHES,
        &OTHER_STATE,
    ];
    names
        .concat()
        .into_iter()
        .map(|name| (name, gl::integer(name)))
        .collect()
}

/// Sets, or clears again, state that would spoil any transfer made under it.
fn set_awkward_state(on: bool) {
    let other = Buffer::new(&[0u8; 16]);
    unsafe {
        raw::ActiveTexture(raw::TEXTURE0 + if on { 3 } else { 0 });
        for (name, value) in PIXEL_STORE {
            raw::PixelStorei(name, if on { value } else { i32::from(value == 8) });
        }
        for (target, _) in BUFFER_TARGETS {
            raw::BindBuffer(target, if on { other.name } else { 0 });
        }
        SWITCHES.into_iter().for_each(|name| {
            if on {
                raw::Enable(name)
            } else {
                raw::Disable(name)
            }
        });
        raw::Scissor(0, 0, 1, 1);
        let mask = u8::from(!on);
        raw::ColorMask(mask, mask, mask, mask);
        if !gl::is_es() {
            raw::PixelStorei(raw::PACK_SWAP_BYTES, on.into());
            raw::PixelStorei(raw::UNPACK_SWAP_BYTES, on.into());
        }
    }
}

/// Shares objects of every target and runs a frame on each, between `enter` and `leave`.
fn share_everything_between<T>(stack: &Stack, enter: impl FnOnce() -> T, leave: impl FnOnce(T)) {
    let targets = TARGETS.iter().filter(|target| target.on_es || !gl::is_es());
    let mut subjects: Vec<_> = targets
        .map(|target| Subject::new(Case::of(target.gl, raw::RGBA16), Shape::of(target.size)))
        .collect();
    subjects.push(Subject::new(
        Case::of(raw::TEXTURE_2D, raw::RGBA),
        Shape::of([9, 5, 1]),
    ));
    let buffer = Buffer::new(&words(25, 0));

    let entered = enter();
    let again = cl::Context::sharing(stack.device, &stack.gl).unwrap();
    assert_code(
        again.share_texture(0, raw::TEXTURE_2D, 0, 9999),
        CL_INVALID_GL_OBJECT,
    );
    drop(again);
    let shared = stack.cl.share_buffer(0, buffer.name).unwrap();
    let scrambled = stack.kernel_scrambles(&shared, &words(25, 0));
    let frame = |subject| {
        let image = stack.share(subject);
        stack.kernel_reads(subject, &image, &subject.pattern(0));
        stack.kernel_writes(subject, &image)
    };
    let written: Vec<_> = subjects.iter().map(frame).collect();
    drop(shared);
    assert!(stack.gl.is_current());
    leave(entered);

    assert_same(&buffer.read(), &scrambled);
    for (subject, texels) in subjects.iter().zip(written) {
        assert_same(&subject.read(), &texels);
    }
}

fn under_awkward_state(stack: &Stack) {
    let enter = || {
        Framebuffer::of(&Stack::unshared_texture().texture());
        set_awkward_state(true);
        Texture::with_storage(raw::TEXTURE_2D, raw::R8, [2, 2, 1], 1);
        gl::Renderbuffer::new(raw::R8, 2, 2);
        snapshot()
    };
    share_everything_between(stack, enter, |before| {
        assert_eq!(snapshot(), before);
        set_awkward_state(false);
    });
}

#[test]
fn bindings_and_pixel_state_neither_change_nor_matter() {
    each_route(under_awkward_state);
    each_copying_route_on(Platform::Surfaceless, Api::Es, under_awkward_state);
}

#[test]
fn a_pending_gl_error_is_left_for_the_application() {
    each_route(|stack| {
        let provoke = || unsafe { raw::Enable(0x1234) };
        share_everything_between(stack, provoke, |()| {
            assert_eq!(gl::error(), raw::INVALID_ENUM)
        });
    });
}

#[test]
fn the_applications_debug_callback_hears_of_no_error() {
    static ERRORS: AtomicUsize = AtomicUsize::new(0);
    extern "system" fn hear(
        _: u32,
        kind: u32,
        _: u32,
        _: u32,
        _: i32,
        _: *const c_char,
        _: *mut c_void,
    ) {
        ERRORS.fetch_add(
            usize::from(kind == raw::DEBUG_TYPE_ERROR),
            Ordering::Relaxed,
        );
    }
    each_copying_route(|stack| {
        let listen = || unsafe {
            raw::Enable(raw::DEBUG_OUTPUT);
            raw::DebugMessageCallback(Some(hear), std::ptr::null());
        };
        share_everything_between(stack, listen, |()| {
            assert_eq!(ERRORS.load(Ordering::Relaxed), 0)
        });
    });
}

#[test]
fn a_running_query_counts_nothing_and_a_failed_condition_stops_nothing() {
    each_copying_route(|stack| {
        let mut queries = [0; 2];
        unsafe { raw::GenQueries(2, queries.as_mut_ptr()) };
        let [condition, running] = queries;
        let enter = || unsafe {
            raw::BeginQuery(raw::SAMPLES_PASSED, condition);
            raw::EndQuery(raw::SAMPLES_PASSED);
            raw::BeginConditionalRender(condition, raw::QUERY_WAIT);
            raw::BeginQuery(raw::SAMPLES_PASSED, running);
        };
        share_everything_between(stack, enter, |()| unsafe {
            let mut samples = 1;
            raw::EndQuery(raw::SAMPLES_PASSED);
            raw::EndConditionalRender();
            raw::GetQueryObjectuiv(running, raw::QUERY_RESULT, &raw mut samples);
            assert_eq!(samples, 0);
        });
    });
}

#[test]
fn the_pixel_transfer_state_of_old_gl_does_not_matter() {
    const RED_SCALE: u32 = 0x0D14;
    each_copying_route_on(Platform::Glx, Api::Compatibility, |stack| {
        let set: extern "system" fn(u32, f32) =
            unsafe { std::mem::transmute(stack.gl.display().function("glPixelTransferf")) };
        share_everything_between(stack, || set(RED_SCALE, 0.5), |()| set(RED_SCALE, 1.0));
    });
}

#[test]
fn a_shared_textures_own_parameters_are_left_alone() {
    each_copying_route(|stack| {
        let shape = Shape {
            size: [33, 17, 1],
            levels: 4,
            level: 2,
            immutable: false,
        };
        let subject = Subject::new(Case::of(raw::TEXTURE_2D, raw::RGBA8), shape);
        let parameters = [
            (raw::TEXTURE_BASE_LEVEL, 1),
            (raw::TEXTURE_MAX_LEVEL, 3),
            (raw::TEXTURE_MIN_FILTER, raw::LINEAR_MIPMAP_LINEAR as i32),
        ];
        parameters
            .into_iter()
            .for_each(|(name, value)| subject.texture().set(name, value));
        stack.check(&subject);
        for (name, expected) in parameters {
            let mut value = 0;
            unsafe { raw::GetTextureParameteriv(subject.name(), name, &raw mut value) };
            assert_eq!(value, expected);
        }
    });
}

#[test]
fn the_egl_api_that_the_thread_has_bound_is_left_alone() {
    const OPENGL_ES_API: u32 = 0x30A0;
    once(|stack| {
        let egl = gl::egl_api().unwrap();
        let enter = || egl.bind_api(OPENGL_ES_API).unwrap();
        share_everything_between(stack, enter, |()| {
            assert_eq!(egl.query_api(), OPENGL_ES_API)
        });
    });
}
