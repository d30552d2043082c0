//! What working programs do when they make contexts and objects, though the specification forbids it.

use std::ptr::null_mut;

use crate::fixture::*;

const USER_SYNC: isize = CL_CONTEXT_INTEROP_USER_SYNC as isize;

#[track_caller]
fn assert_shares_through(context: &cl::Context) {
    let (buffer, queue) = (Buffer::new(&words(25, 1)), context.queue().unwrap());
    let shared = context.share_buffer(0, buffer.name).unwrap();
    queue.acquire(&[&shared], &[]).unwrap();
    assert_same(&queue.read(&shared).unwrap(), &words(25, 1));
    queue.fill(&shared, 7u32, 0, 100).unwrap();
    queue.release(&[&shared], &[]).unwrap().wait().unwrap();
    assert_same(&buffer.read(), &[7u32; 25]);
}

#[test]
fn a_null_glx_handle_means_the_current_egl_context() {
    once(|stack| {
        let platform = stack.device.platform().unwrap();
        let x_display = gl::Display::open(Platform::Glx).unwrap();
        // SDL gives the EGL context, whatever display the program then asks for.
        let [x_display, current] = [x_display.raw(), stack.gl.raw()].map(|handle| handle as isize);
        for (context, display) in [(0, 0), (0, x_display), (current, 0)] {
            let nulls = [CL_GL_CONTEXT_KHR, context, CL_GLX_DISPLAY_KHR, display];
            let devices = platform.gl_devices(&nulls, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR);
            assert_eq!(devices.unwrap(), [stack.device]);
            let context = cl::Context::with_properties(&[stack.device], &nulls).unwrap();
            assert_shares_through(&context);
            let reported = context.info_list::<isize>(CL_CONTEXT_PROPERTIES).unwrap();
            assert_eq!(reported[2..6], nulls);
            assert_shares_through(
                &cl::Context::from_type(platform, CL_DEVICE_TYPE_ALL, &nulls).unwrap(),
            );
        }

        let nulls = [CL_GL_CONTEXT_KHR, 0, CL_GLX_DISPLAY_KHR, 0];
        let plain = stack.with_gl_current(false, || {
            cl::Context::with_properties(&[stack.device], &nulls)
        });
        assert_code(plain.unwrap().share_buffer(0, 1), CL_INVALID_CONTEXT);
    });
}

#[test]
fn user_synchronisation_takes_the_wait_out_of_a_release_in_that_context_alone() {
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        let platform = stack.device.platform().unwrap();
        for value in [CL_TRUE, CL_FALSE] {
            let properties = [&stack.gl.properties()[..], &[USER_SYNC, value as isize]].concat();
            let devices = platform.gl_devices(&properties, CL_DEVICES_FOR_GL_CONTEXT_KHR);
            assert_eq!(devices.unwrap(), [stack.device]);
            let context = cl::Context::with_properties(&[stack.device], &properties).unwrap();
            assert_shares_through(&context);

            let (buffer, queue) = (Buffer::new(&[0u32]), context.queue().unwrap());
            let (shared, gate) = (
                context.share_buffer(0, buffer.name).unwrap(),
                context.user_event().unwrap(),
            );
            queue.acquire(&[&shared], &[]).unwrap();
            queue.release(&[&shared], &[&gate]).unwrap();
            assert_eq!(log().has(&["so it cannot wait"]), value == CL_FALSE);
            gate.set_status(CL_COMPLETE).unwrap();
            queue.finish().unwrap();
        }
    });
}

#[test]
fn the_platform_may_be_left_out_wherever_the_loader_passes_the_call_on() {
    once(|stack| {
        let properties = [&stack.gl.properties()[..], &[0]].concat();
        let (list, device) = (properties.as_ptr(), stack.device.raw());
        let assert_works = |made: cl::Result<cl_context>| {
            let context = unsafe { cl::Context::from_raw(made.unwrap()) };
            assert_shares_through(&context);
            let reported = context.info_list::<isize>(CL_CONTEXT_PROPERTIES).unwrap();
            assert_eq!(reported, properties);
        };
        assert_works(cl::created("clCreateContext", |code| unsafe {
            clCreateContext(list, 1, &device, None, null_mut(), code)
        }));
        // The loader refuses the other two calls before an ICD sees them, but after a layer does.
        if rig() == Rig::Soft {
            return;
        }
        assert_works(cl::created("clCreateContextFromType", |code| unsafe {
            clCreateContextFromType(list, CL_DEVICE_TYPE_ALL, None, null_mut(), code)
        }));

        let platform = stack.device.platform().unwrap();
        let ask: GetGlContextInfo = unsafe { platform.function("clGetGLContextInfoKHR") }.unwrap();
        let (mut found, name) = (0usize, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR);
        let code = unsafe {
            ask(
                list,
                name,
                size_of_val(&found),
                (&raw mut found).cast(),
                null_mut(),
            )
        };
        assert_raw_code(code, CL_SUCCESS);
        assert_eq!(found, device as usize);
    });
}

#[test]
fn harmless_flags_are_taken_and_limits_on_the_host_are_kept() {
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        let (buffer, subject) = (Buffer::new(&words(25, 0)), Stack::unshared_texture());
        let queue = &stack.queue;
        for (extra, may_read, may_write) in [
            (CL_MEM_ALLOC_HOST_PTR, true, true),
            (CL_MEM_KERNEL_READ_AND_WRITE, true, true),
            (CL_MEM_HOST_READ_ONLY, true, false),
            (CL_MEM_HOST_WRITE_ONLY, false, true),
            (CL_MEM_HOST_NO_ACCESS | CL_MEM_ALLOC_HOST_PTR, false, false),
        ] {
            let flags = CL_MEM_READ_WRITE | extra;
            let shared = stack.cl.share_buffer(flags, buffer.name).unwrap();
            let image = subject.share(&stack.cl, flags).unwrap();
            for object in [&shared, &image] {
                assert_eq!(object.info::<u64>(CL_MEM_FLAGS).unwrap(), flags);
            }
            stack.buffer_round_trip(&buffer, &shared);
            stack.round_trip(&subject, &image);

            let code = |is_allowed| {
                if is_allowed {
                    CL_SUCCESS
                } else {
                    CL_INVALID_OPERATION
                }
            };
            queue.acquire(&[&shared, &image], &[]).unwrap();
            for object in [&shared, &shared.sub_buffer(0, 0, 8).unwrap()] {
                assert_code(queue.read::<u32>(object), code(may_read));
                assert_code(queue.map(object, CL_MAP_READ, 0, 4, |_| ()), code(may_read));
                assert_code(queue.write(object, 0, &[1u32]), code(may_write));
                assert_code(
                    queue.map(object, CL_MAP_WRITE, 0, 4, |_| ()),
                    code(may_write),
                );
            }
            assert_code(queue.read_image::<u8>(&image), code(may_read));
            assert_code(
                queue.write_image(&image, &subject.pattern(1)),
                code(may_write),
            );
            queue.release(&[&shared, &image], &[]).unwrap();
        }
    });
}
