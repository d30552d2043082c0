//! The making and the end of zeglass's own GL contexts, where the driver or the application is in the way.

use std::ffi::c_int;

use crate::fixture::*;

fn count(name: &str) -> c_int {
    gl_stand_in::function::<extern "C" fn() -> c_int>(name)()
}

/// `wants` holds words of `picky_driver.c`.
fn with_picky_driver(platform: Platform, api: Api, wants: &str, body: impl FnOnce(&Stack)) {
    let variant = on(platform, api).with("PICKY_DRIVER", wants);
    gl_stand_in::run_with("picky_driver", variant, |stack| {
        body(stack);
        assert_ne!(count("picky_refusals"), 0);
    });
}

/// Uses a new OpenCL context, and waits until it has gone.
fn assert_shares_beside(gl: gl::Context) {
    let threads = || support::threads_named("zeglass-gl");
    let before = threads();
    gl.make_current().unwrap();
    let stack = Stack::over(gl);
    stack.assert_shares();
    drop(stack);
    support::eventually("the hidden context go", || threads() == before);
}

#[test]
fn a_driver_that_wants_a_surface_gets_a_pbuffer_for_as_long_as_the_context_lasts() {
    for (platform, api) in [
        (Platform::Surfaceless, Api::Core),
        (Platform::Surfaceless, Api::Es),
        (Platform::Glx, Api::Core),
    ] {
        with_picky_driver(platform, api, "surface", |stack| {
            assert_shares_beside(stack.gl.shared().unwrap());
            assert_eq!(count("picky_live_pbuffers"), 1);
            stack.gl.make_current().unwrap();
        });
    }
}

#[test]
fn a_driver_that_wants_other_attributes_gets_them() {
    for platform in [Platform::Surfaceless, Platform::Glx] {
        with_picky_driver(
            platform.clone(),
            Api::Compatibility,
            "config plain surface",
            Stack::assert_shares,
        );
        with_picky_driver(platform, Api::Core, "core robust", |stack| {
            assert_shares_beside(stack.gl.display().robust_context(Api::Core).unwrap());
            stack.gl.make_current().unwrap();
        });
    }
}

#[test]
fn a_context_is_made_used_and_released_while_the_display_is_locked() {
    for (glthread, has_context_at_fence) in [("true", true), ("false", false)] {
        let variant = on(Platform::Glx, Api::Compatibility).with("mesa_glthread", glthread);
        gl_stand_in::run(variant, |stack| {
            let display = stack.gl.display().raw() as usize;
            let second = stack.gl.shared().unwrap();
            let before = support::threads_named("zeglass-gl");
            libraries::call_xlib("XLockDisplay", display);
            second.make_current().unwrap();
            let locked = Stack::over(second);
            locked.assert_shares();

            let fence = gl::Fence::insert();
            gl_stand_in::hold(&fence, 0);
            let follow = || locked.cl.event_from_gl_fence(&fence).unwrap();
            let event = locked.with_gl_current(has_context_at_fence, follow);
            gl_stand_in::open(0);
            event.wait().unwrap();

            stack.gl.make_current().unwrap();
            drop((event, locked));
            // Otherwise another thread may be the one to end the context, and waits for the lock.
            if rig() == Rig::Soft && has_context_at_fence {
                support::eventually("the hidden context go", || {
                    support::threads_named("zeglass-gl") == before
                });
            }
            stack.assert_shares();
            libraries::call_xlib("XUnlockDisplay", display);
            support::eventually("the hidden context go", || {
                support::threads_named("zeglass-gl") == before
            });
        });
    }
}

#[test]
fn an_old_desktop_gl_is_refused_with_its_version_and_the_one_needed() {
    for version in ["2.1", "3.1"] {
        Process::new()
            .env("MESA_GL_VERSION_OVERRIDE", version)
            .run(|| {
                const OPENGL_API: u32 = 0x30A2;
                let display = gl::Display::open(Platform::Surfaceless).unwrap();
                gl::egl_api().unwrap().bind_api(OPENGL_API).unwrap();
                let create: extern "C" fn(isize, isize, isize, isize) -> isize =
                    unsafe { libraries::function_of("libEGL.so.1", "eglCreateContext") };
                let display = display.raw() as isize;
                let properties = [
                    CL_GL_CONTEXT_KHR,
                    create(display, 0, 0, 0),
                    CL_EGL_DISPLAY_KHR,
                    display,
                ];
                let made =
                    cl::Context::with_properties(&[cl::Device::first().unwrap()], &properties);
                assert_code(made, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
                log().assert_has(&["needs OpenGL 3.2", &format!("has {version}")]);
            });
    }
}
