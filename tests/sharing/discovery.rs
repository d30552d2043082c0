//! Finding GL and the sharing functions, in whatever order and scope they were loaded.

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use crate::fixture::*;

const EXTENSIONS: [&str; 4] = [
    "cl_khr_gl_sharing",
    "cl_khr_gl_event",
    "cl_khr_egl_image",
    "cl_khr_egl_event",
];

fn is_mapped(library: &str) -> bool {
    std::fs::read_to_string("/proc/self/maps")
        .unwrap()
        .contains(library)
}

fn is_global(symbol: &std::ffi::CStr) -> bool {
    !unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()) }.is_null()
}

fn assert_refused_but_usable(display_property: isize) {
    let (device, mut handle) = (cl::Device::first().unwrap(), [0usize; 1024]);
    let handle = handle.as_mut_ptr() as isize;
    let code = cl::code_of(cl::Context::with_properties(
        &[device],
        &[CL_GL_CONTEXT_KHR, handle, display_property, handle],
    ));
    assert!(
        [CL_INVALID_OPERATION, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR].contains(&code),
        "{}",
        cl::code_name(code)
    );
    log().assert_has(&["clCreateContext", cl::code_name(code)]);
    let plain = cl::Context::new(device).unwrap();
    assert_usable(&plain);
}

#[test]
fn sharing_is_advertised_before_any_gl_is_loaded_and_none_gets_loaded() {
    isolated(|| {
        let (platform, device) = (cl::Platform::first().unwrap(), cl::Device::first().unwrap());
        for extension in EXTENSIONS {
            assert!(
                platform.has_extension(extension) && device.has_extension(extension),
                "{extension}"
            );
        }
        assert_refused_but_usable(CL_EGL_DISPLAY_KHR);
        assert_refused_but_usable(CL_GLX_DISPLAY_KHR);
        assert!(!is_mapped("libEGL") && !is_mapped("libGL"));
    });
}

#[test]
fn a_process_with_only_the_other_binding_or_neither_is_refused() {
    let cases = [
        ("libEGL.so.1", CL_GLX_DISPLAY_KHR),
        ("libGL.so.1", CL_EGL_DISPLAY_KHR),
        ("libGLESv2.so.2", CL_EGL_DISPLAY_KHR),
    ];
    for (library, display_property) in cases {
        Process::new().label(library).run(|| {
            let _loaded = unsafe { Library::open(Some(library), RTLD_NOW | RTLD_GLOBAL) }.unwrap();
            assert_refused_but_usable(display_property);
        });
    }
}

#[test]
fn gl_is_found_when_a_toolkit_opened_it_privately() {
    each_binding(|stack| {
        assert!(!is_global(c"eglGetProcAddress") && !is_global(c"glXGetProcAddress"));
        stack.assert_shares();
    });
}

#[test]
fn gl_is_found_in_the_global_scope() {
    for (platform, library, symbol) in [
        (Platform::Surfaceless, "libEGL.so.1", c"eglGetProcAddress"),
        (Platform::Glx, "libGL.so.1", c"glXGetProcAddress"),
    ] {
        on(platform, Api::Core)
            .with(
                "LD_PRELOAD",
                &format!(
                    "{} {library}",
                    std::env::var("LD_PRELOAD").unwrap_or_default()
                ),
            )
            .run(|stack| {
                assert!(is_global(symbol));
                stack.assert_shares();
            });
    }
}

#[test]
fn gl_is_found_when_it_is_loaded_after_a_first_attempt_failed() {
    for (platform, display_property) in [
        (Platform::Surfaceless, CL_EGL_DISPLAY_KHR),
        (Platform::Glx, CL_GLX_DISPLAY_KHR),
    ] {
        isolated(|| {
            assert_refused_but_usable(display_property);
            Stack::new(platform, Api::Core).assert_shares();
        });
    }
}

#[test]
fn the_same_devices_are_listed_whether_gl_or_opencl_starts_first() {
    for gl_first in [true, false] {
        isolated(|| {
            let start_gl = || gl::Context::new(Platform::Glx, Api::Core).unwrap();
            let early = gl_first.then(start_gl);
            let devices = cl::Platform::first().unwrap().devices().unwrap();
            let stack = Stack::over(early.unwrap_or_else(start_gl));
            assert_eq!(devices, [stack.device]);
            stack.assert_shares();
        });
    }
}

#[test]
fn every_sharing_function_is_found_by_name() {
    isolated(|| {
        let names = [
            "clGetGLContextInfoKHR",
            "clCreateFromGLBuffer",
            "clCreateFromGLTexture",
            "clCreateFromGLTexture2D",
            "clCreateFromGLTexture3D",
            "clCreateFromGLRenderbuffer",
            "clGetGLObjectInfo",
            "clGetGLTextureInfo",
            "clEnqueueAcquireGLObjects",
            "clEnqueueReleaseGLObjects",
            "clCreateEventFromGLsyncKHR",
            "clCreateFromEGLImageKHR",
            "clEnqueueAcquireEGLObjectsKHR",
            "clEnqueueReleaseEGLObjectsKHR",
            "clCreateEventFromEGLSyncKHR",
        ];
        let platform = cl::Platform::first().unwrap();
        for name in names {
            unsafe { platform.function::<extern "system" fn()>(name) }.unwrap();
        }
    });
}
