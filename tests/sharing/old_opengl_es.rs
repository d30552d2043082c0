//! Drivers whose OpenGL ES ends before 3.1.

use crate::fixture::*;

#[test]
fn opengl_es_3_0_shares_buffers_and_textures() {
    for platform in [Platform::Surfaceless, Platform::Glx] {
        let variant = on(platform, Api::Es).with("MESA_GLES_VERSION_OVERRIDE", "3.0");
        variant.run(|stack| {
            assert!(gl::string(raw::VERSION).starts_with("OpenGL ES 3.0"));
            let (buffer, shared) = stack.buffer(25);
            stack.buffer_round_trip(&buffer, &shared);

            // The harness would ask for the texture's size, which this version cannot tell.
            let size = [9, 5, 1];
            let texture = Texture::rgba8(9, 5, &words(45, 1));
            let case = Case::of(raw::TEXTURE_2D, raw::RGBA8);
            let subject = Subject::of_texture(case, texture.name, 0, size);
            let image = stack.share(&subject);
            stack.kernel_reads(&subject, &image, bytemuck::cast_slice(&words(45, 1)));
            let written = stack.kernel_writes(&subject, &image);
            let read = Framebuffer::of_layer(&texture, 0, 0).read([9, 5], Transfer::RGBA8);
            assert_same(&read, &written);
        });
    }
}

#[test]
fn opengl_es_2_0_is_refused_with_its_version_and_the_one_needed() {
    let process = Process::new().env("MESA_GLES_VERSION_OVERRIDE", "2.0");
    process.run(|| {
        const OPENGL_ES_API: u32 = 0x30A0;
        const CLIENT_VERSION_2: [i32; 3] = [0x3098, 2, 0x3038];
        let display = gl::Display::open(Platform::Surfaceless).unwrap();
        gl::egl_api().unwrap().bind_api(OPENGL_ES_API).unwrap();
        let create: extern "C" fn(isize, isize, isize, &[i32; 3]) -> isize =
            unsafe { libraries::function_of("libEGL.so.1", "eglCreateContext") };
        let display = display.raw() as isize;
        let context = create(display, 0, 0, &CLIENT_VERSION_2);
        assert_ne!(context, 0);
        let properties = [CL_GL_CONTEXT_KHR, context, CL_EGL_DISPLAY_KHR, display, 0];
        let device = cl::Device::first().unwrap().raw();
        let made = cl::created("clCreateContext", |code| unsafe {
            let user_data = std::ptr::null_mut();
            clCreateContext(properties.as_ptr(), 1, &device, None, user_data, code)
        });
        assert_code(made, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
        assert!(log().has(&["OpenGL ES 3.0", "has OpenGL ES 2.0"]));
    });
}
