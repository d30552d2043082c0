//! Naming a GL context to `clCreateContext`, `clCreateContextFromType` and `clGetGLContextInfoKHR`.

use std::ptr::null_mut;

use crate::fixture::*;

const SHAREGROUP: cl_int = CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR;

/// Both ways to make a context must return `creation`, and the device query `query`.
#[track_caller]
fn assert_codes(stack: &Stack, properties: &[isize], creation: cl_int, query: cl_int) {
    let platform = stack.device.platform().unwrap();
    assert_code(
        cl::Context::with_properties(&[stack.device], properties),
        creation,
    );
    assert_code(
        cl::Context::from_type(platform, CL_DEVICE_TYPE_ALL, properties),
        creation,
    );
    assert_code(
        platform.gl_devices(properties, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR),
        query,
    );
}

fn with(stack: &Stack, more: [isize; 2]) -> Vec<isize> {
    [&stack.gl.properties()[..], &more].concat()
}

#[test]
fn the_device_query_names_the_device_whether_or_not_the_context_is_current() {
    each_binding(|stack| {
        for current in [true, false] {
            if !current {
                stack.gl.clear_current().unwrap();
            }
            for name in [
                CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR,
                CL_DEVICES_FOR_GL_CONTEXT_KHR,
            ] {
                let devices = stack
                    .device
                    .platform()
                    .unwrap()
                    .gl_devices(&stack.gl.properties(), name);
                assert_eq!(devices.unwrap(), [stack.device]);
            }
        }
        stack.gl.make_current().unwrap();
    });
}

#[test]
fn the_device_query_checks_its_name_and_its_room() {
    once(|stack| {
        let platform = stack.device.platform().unwrap();
        assert_code(
            platform.gl_devices(&stack.gl.properties(), 0x1234),
            CL_INVALID_VALUE,
        );
        let properties = [
            &with(
                stack,
                [CL_CONTEXT_PLATFORM as isize, platform.raw() as isize],
            )[..],
            &[0],
        ]
        .concat();
        let ask = |size, out| unsafe {
            clGetGLContextInfoKHR(
                properties.as_ptr(),
                CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR,
                size,
                out,
                null_mut(),
            )
        };
        let mut device = 0usize;
        assert_raw_code(ask(7, (&raw mut device).cast()), CL_INVALID_VALUE);
        assert_eq!(device, 0);
        assert_raw_code(ask(0, null_mut()), CL_SUCCESS);
        assert_raw_code(ask(8, (&raw mut device).cast()), CL_SUCCESS);
        assert_eq!(device, stack.device.raw() as usize);
    });
}

#[test]
fn a_context_without_its_display_or_a_display_alone_is_refused() {
    each_binding(|stack| {
        let [context_name, context, display_name, display] = stack.gl.properties();
        assert_codes(stack, &[context_name, context], SHAREGROUP, SHAREGROUP);
        log().assert_has(&["clCreateContext", "SHAREGROUP", "display"]);
        assert_codes(
            stack,
            &[context_name, context, display_name, 0],
            SHAREGROUP,
            SHAREGROUP,
        );
        assert_codes(stack, &[display_name, display], SHAREGROUP, SHAREGROUP);
        assert_codes(
            stack,
            &[context_name, 0, display_name, display],
            SHAREGROUP,
            SHAREGROUP,
        );
    });
}

#[test]
fn a_handle_that_is_cut_to_32_bits_or_destroyed_is_refused() {
    each_binding(|stack| {
        let [context_name, context, display_name, display] = stack.gl.properties();
        let destroyed = stack.gl.shared().unwrap().properties()[1];
        for handle in [context & 0xFFFF_FFFF, destroyed, display] {
            assert_codes(
                stack,
                &[context_name, handle, display_name, display],
                SHAREGROUP,
                SHAREGROUP,
            );
        }
        assert_codes(
            stack,
            &[context_name, context, display_name, display & 0xFFFF_FFFF],
            SHAREGROUP,
            SHAREGROUP,
        );
        stack.assert_shares();
    });
}

#[test]
fn a_context_named_with_the_other_binding_or_another_display_is_refused() {
    once(|stack| {
        let glx = gl::Display::open(Platform::Glx)
            .unwrap()
            .context(Api::Core)
            .unwrap();
        let other_egl = gl::Display::open(Platform::Device(0))
            .unwrap()
            .context(Api::Core)
            .unwrap();
        for (context, display) in [
            (&stack.gl, &glx),
            (&glx, &stack.gl),
            (&stack.gl, &other_egl),
        ] {
            let mixed = [&context.properties()[..2], &display.properties()[2..]].concat();
            assert_codes(stack, &mixed, SHAREGROUP, SHAREGROUP);
        }
    });
}

#[test]
fn the_bindings_of_other_systems_and_two_bindings_at_once_are_refused() {
    once(|stack| {
        let context = stack.gl.raw() as isize;
        let lists = [
            vec![CL_GL_CONTEXT_KHR, context, CL_WGL_HDC_KHR, 1],
            vec![CL_CGL_SHAREGROUP_KHR, 1],
            vec![CL_GL_CONTEXT_KHR, context, CL_CGL_SHAREGROUP_KHR, 1],
            with(stack, [CL_GLX_DISPLAY_KHR, 1]),
            with(stack, [CL_WGL_HDC_KHR, 1]),
        ];
        for properties in lists {
            assert_codes(
                stack,
                &properties,
                CL_INVALID_OPERATION,
                CL_INVALID_OPERATION,
            );
        }
    });
}

#[test]
fn a_property_that_is_zero_counts_as_unset() {
    once(|stack| {
        for name in [CL_GLX_DISPLAY_KHR, CL_WGL_HDC_KHR, CL_CGL_SHAREGROUP_KHR] {
            assert_codes(stack, &with(stack, [name, 0]), CL_SUCCESS, CL_SUCCESS);
        }
        let plain = cl::Context::with_properties(
            &[stack.device],
            &[CL_GL_CONTEXT_KHR, 0, CL_EGL_DISPLAY_KHR, 0],
        );
        assert_code(plain.unwrap().share_buffer(0, 1), CL_INVALID_CONTEXT);
    });
}

#[test]
fn user_synchronisation_is_true_or_false_and_given_once() {
    once(|stack| {
        let name = CL_CONTEXT_INTEROP_USER_SYNC as isize;
        let twice = [&with(stack, [name, 1])[..], &[name, 1]].concat();
        for properties in [with(stack, [name, 2]), twice] {
            assert_code(
                cl::Context::with_properties(&[stack.device], &properties),
                CL_INVALID_PROPERTY,
            );
        }
    });
}

#[test]
fn an_unknown_or_repeated_property_is_refused() {
    const VA_API_DISPLAY_INTEL: isize = 0x4097;
    once(|stack| {
        assert_codes(
            stack,
            &with(stack, [VA_API_DISPLAY_INTEL, 1]),
            CL_INVALID_PROPERTY,
            CL_INVALID_VALUE,
        );
        let twice = with(stack, [CL_GL_CONTEXT_KHR, stack.gl.raw() as isize]);
        assert_code(
            cl::Context::with_properties(&[stack.device], &twice),
            CL_INVALID_PROPERTY,
        );
    });
}

#[test]
fn a_refused_context_leaves_nothing_behind() {
    each_binding(|stack| {
        let refuse = || {
            let absent = cl::Context::from_type(
                stack.device.platform().unwrap(),
                CL_DEVICE_TYPE_ACCELERATOR,
                &stack.gl.properties(),
            );
            assert_code(absent, CL_DEVICE_NOT_FOUND);
        };
        refuse();
        let before = support::Usage::now();
        (0..10).for_each(|_| refuse());
        let after = support::Usage::now();
        assert_eq!(
            (after.descriptors, after.threads),
            (before.descriptors, before.threads)
        );
    });
}
