//! The errors of `clCreateFromGL*`.

use std::ptr::{null, null_mut};

use crate::fixture::*;

fn share(stack: &Stack, texture: Texture) -> cl::Result<Mem> {
    stack
        .cl
        .share_texture(CL_MEM_READ_WRITE, texture.target, 0, texture.name)
}

/// The codes of the buffer, texture and renderbuffer calls, each given a good object.
fn codes(context: cl_context, flags: cl_mem_flags) -> [cl_int; 3] {
    let (buffer, texture) = (Buffer::new(&[0u32]), Stack::unshared_texture());
    let renderbuffer = gl::Renderbuffer::new(raw::RGBA8, 4, 4);
    let mut codes = [1; 3];
    let made = unsafe {
        [
            clCreateFromGLBuffer(context, flags, buffer.name, &raw mut codes[0]),
            clCreateFromGLTexture(
                context,
                flags,
                raw::TEXTURE_2D,
                0,
                texture.name(),
                &raw mut codes[1],
            ),
            clCreateFromGLRenderbuffer(context, flags, renderbuffer.name, &raw mut codes[2]),
        ]
    };
    assert_eq!(made, [null_mut(); 3]);
    codes
}

#[test]
fn a_context_that_is_not_from_gl_is_refused() {
    once(|stack| {
        let plain = cl::Context::new(stack.device).unwrap();
        for context in [plain.raw(), null_mut(), stack.queue.raw()] {
            assert_eq!(codes(context, CL_MEM_READ_WRITE), [CL_INVALID_CONTEXT; 3]);
        }
    });
}

#[test]
fn flags_that_disagree_or_need_a_host_pointer_are_refused() {
    once(|stack| {
        let both = CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
        for flags in [
            both,
            CL_MEM_USE_HOST_PTR,
            CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
            CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
            1 << 40,
        ] {
            assert_eq!(
                codes(stack.cl.raw(), flags),
                [CL_INVALID_VALUE; 3],
                "flags {flags:#x}"
            );
        }
    });
}

#[test]
fn a_name_that_is_no_such_object_is_refused_and_not_brought_into_being() {
    each_kind_of_context(|stack| {
        let mut reserved = [0; 3];
        unsafe {
            raw::GenBuffers(1, &raw mut reserved[0]);
            raw::GenTextures(1, &raw mut reserved[1]);
            raw::GenRenderbuffers(1, &raw mut reserved[2]);
        }
        Texture {
            name: 0,
            target: raw::TEXTURE_2D,
        }
        .define(0, raw::RGBA8, [1; 3], Transfer::RGBA8, &[0u32]);
        for [buffer, texture, renderbuffer] in [[0; 3], [9999; 3], [u32::MAX; 3], reserved] {
            assert_code(stack.cl.share_buffer(0, buffer), CL_INVALID_GL_OBJECT);
            assert_code(
                stack.cl.share_texture(0, raw::TEXTURE_2D, 0, texture),
                CL_INVALID_GL_OBJECT,
            );
            assert_code(
                stack.cl.share_renderbuffer(0, renderbuffer),
                CL_INVALID_GL_OBJECT,
            );
            let exist = unsafe {
                [
                    raw::IsBuffer(buffer),
                    raw::IsTexture(texture),
                    raw::IsRenderbuffer(renderbuffer),
                ]
            };
            assert_eq!(exist, [raw::FALSE; 3]);
        }
        log().assert_has(&["clCreateFromGLBuffer", "CL_INVALID_GL_OBJECT", "9999"]);
    });
}

#[test]
fn an_object_without_storage_is_refused() {
    each_binding(|stack| {
        for buffer in [Buffer::empty(), Buffer::new::<u8>(&[])] {
            assert_code(stack.cl.share_buffer(0, buffer.name), CL_INVALID_GL_OBJECT);
            assert_code(
                share(stack, Texture::over_buffer(&buffer, raw::RGBA8)),
                CL_INVALID_GL_OBJECT,
            );
        }
        let too_short = Texture::over_buffer(&Buffer::new(&[0u8; 3]), raw::RGBA8);
        let no_width = Texture::rgba8::<u32>(0, 4, &[]);
        for texture in [
            Texture::empty(raw::TEXTURE_2D),
            Texture::empty(raw::TEXTURE_BUFFER),
            too_short,
            no_width,
        ] {
            assert_code(share(stack, texture), CL_INVALID_GL_OBJECT);
        }
        let renderbuffer = gl::Renderbuffer::new(raw::RGBA8, 0, 4);
        assert_code(
            stack.cl.share_renderbuffer(0, renderbuffer.name),
            CL_INVALID_GL_OBJECT,
        );
        stack.assert_shares();
    });
}

#[test]
fn a_target_that_cannot_be_shared_is_refused() {
    once(|stack| {
        let cube = Texture::with_storage(raw::TEXTURE_CUBE_MAP, raw::RGBA8, [4, 4, 1], 1);
        let cubes = Texture::with_storage(raw::TEXTURE_CUBE_MAP_ARRAY, raw::RGBA8, [4, 4, 6], 1);
        let flat = Stack::unshared_texture().texture();
        let misnamed = [
            0,
            raw::RENDERBUFFER,
            raw::ARRAY_BUFFER,
            raw::PROXY_TEXTURE_2D,
        ];
        for texture in misnamed
            .map(|target| Texture { target, ..flat })
            .into_iter()
            .chain([cube, cubes])
        {
            assert_code(share(stack, texture), CL_INVALID_VALUE);
        }
    });
}

#[test]
fn a_texture_of_another_target_is_refused_even_while_a_right_one_is_bound() {
    each_kind_of_context(|stack| {
        let volume = Texture::with_storage(raw::TEXTURE_3D, raw::RGBA8, [4, 4, 4], 1);
        let flat = Stack::unshared_texture().texture();
        assert_code(
            share(
                stack,
                Texture {
                    target: raw::TEXTURE_2D,
                    ..volume
                },
            ),
            CL_INVALID_GL_OBJECT,
        );
        for target in [
            raw::TEXTURE_3D,
            raw::TEXTURE_1D,
            raw::TEXTURE_RECTANGLE,
            raw::TEXTURE_CUBE_MAP_POSITIVE_X,
        ] {
            assert_code(
                share(stack, Texture { target, ..flat }),
                CL_INVALID_GL_OBJECT,
            );
        }
    });
}

/// Mesa strips a border at definition and reports none, so only the inside is left to share.
#[test]
fn a_texture_with_a_border_is_refused_if_gl_kept_the_border() {
    const TEXTURE_BORDER: u32 = 0x1005;
    on(Platform::Surfaceless, Api::Compatibility).run(|stack| {
        let (texture, mut border) = (Texture::empty(raw::TEXTURE_2D), 0);
        unsafe {
            raw::TexImage2D(
                texture.target,
                0,
                raw::RGBA8 as i32,
                6,
                6,
                1,
                raw::RGBA,
                raw::UNSIGNED_BYTE,
                null(),
            );
            raw::GetTexLevelParameteriv(texture.target, 0, TEXTURE_BORDER, &raw mut border);
        }
        match border {
            0 => assert_eq!(share(stack, texture).unwrap().region().unwrap(), [4, 4, 1]),
            _ => assert_code(share(stack, texture), CL_INVALID_OPERATION),
        }
    });
}

#[test]
fn a_multisampled_renderbuffer_is_refused() {
    each_binding(|stack| {
        let renderbuffer = gl::Renderbuffer::multisampled(raw::RGBA8, 8, 8, 4);
        assert_code(
            stack.cl.share_renderbuffer(0, renderbuffer.name),
            CL_INVALID_OPERATION,
        );
    });
}

#[test]
fn the_error_code_need_not_be_asked_for() {
    once(|stack| {
        let create = |name| unsafe { clCreateFromGLBuffer(stack.cl.raw(), 0, name, null_mut()) };
        assert!(create(9999).is_null());
        let shared = unsafe { Mem::from_raw(create(Buffer::new(&[0u32]).name)) };
        assert_eq!(shared.size().unwrap(), 4);
    });
}

#[test]
fn the_reason_for_a_refusal_reaches_the_contexts_callback() {
    static HEARD: std::sync::Mutex<String> = std::sync::Mutex::new(String::new());
    extern "C" fn notify(text: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        HEARD
            .lock()
            .unwrap()
            .push_str(&unsafe { std::ffi::CStr::from_ptr(text) }.to_string_lossy());
    }
    on(Platform::Surfaceless, Api::Core)
        .with("ZEGLASS_LOG", "off")
        .run(|stack| {
            let properties = [&stack.gl.properties()[..], &[0]].concat();
            let context = unsafe {
                let create = |code| {
                    clCreateContext(
                        properties.as_ptr(),
                        1,
                        &stack.device.raw(),
                        Some(notify),
                        null_mut(),
                        code,
                    )
                };
                cl::Context::from_raw(cl::created("clCreateContext", create).unwrap())
            };
            assert_code(context.share_buffer(0, 9999), CL_INVALID_GL_OBJECT);
            assert!(HEARD.lock().unwrap().contains("9999"));
            assert_eq!(log().lines().count(), 0);
        });
}
