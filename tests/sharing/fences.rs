//! Events made from GL and EGL fences.

use std::ptr::null_mut;
use std::sync::mpsc;
use std::time::Duration;

use crate::fixture::*;

fn gl_event(stack: &Stack) -> cl::Event {
    let fence = gl::Fence::insert();
    gl::flush();
    let event = stack.cl.event_from_gl_fence(&fence).unwrap();
    // The event must keep the fence alive by itself.
    fence.delete();
    event
}

fn egl_event(stack: &Stack) -> cl::Event {
    let fence = gl::EglFence::new(stack.gl.display()).unwrap();
    gl::flush();
    stack.cl.event_from_egl_fence(&fence).unwrap()
}

fn assert_is_fence_event(stack: &Stack, make: fn(&Stack) -> cl::Event, command: cl_command_type) {
    SlowDrawing::new().start(1);
    let event = make(stack);
    assert_eq!(event.command_type().unwrap(), command);
    assert_eq!(event.info::<usize>(CL_EVENT_COMMAND_QUEUE).unwrap(), 0);
    assert_eq!(
        event.info::<usize>(CL_EVENT_CONTEXT).unwrap(),
        stack.cl.raw() as usize
    );
    assert!([CL_SUBMITTED, CL_COMPLETE].contains(&event.status().unwrap()));
    assert_code(event.set_status(CL_COMPLETE), CL_INVALID_EVENT);
    let (sender, receiver) = mpsc::channel();
    event
        .on(CL_COMPLETE, move |status| sender.send(status).unwrap())
        .unwrap();
    event.wait().unwrap();
    assert_eq!(event.status().unwrap(), CL_COMPLETE);
    assert_eq!(
        receiver.recv_timeout(Duration::from_secs(60)),
        Ok(CL_COMPLETE)
    );
}

#[test]
fn an_event_from_a_gl_fence_describes_itself_and_completes() {
    each_kind_of_context(|stack| {
        assert_is_fence_event(stack, gl_event, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR)
    });
}

#[test]
fn an_event_from_an_egl_fence_describes_itself_and_completes() {
    once(|stack| assert_is_fence_event(stack, egl_event, CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR));
}

#[test]
fn an_event_completes_no_sooner_than_its_fence() {
    once(|stack| {
        let drawing = SlowDrawing::new();
        for make in [gl_event, egl_event] {
            drawing.start(1);
            let (earlier, mut status) = (gl::Fence::insert(), 0);
            make(stack).wait().unwrap();
            unsafe {
                raw::GetSynciv(
                    earlier.raw(),
                    raw::SYNC_STATUS,
                    1,
                    null_mut(),
                    &raw mut status,
                )
            };
            assert_eq!(status as u32, raw::SIGNALED);
        }
    });
}

/// The acquiring thread has no GL context, so only the event orders it behind the drawing.
fn assert_orders_another_thread(stack: &Stack, make: fn(&Stack) -> cl::Event) {
    let drawing = SlowDrawing::new();
    let (image, queue) = (drawing.share(stack), &stack.queue);
    for seed in 0..3 {
        drawing.start(seed);
        let drawn = make(stack);
        let frame = || {
            queue.acquire(&[&image], &[&drawn]).unwrap();
            assert_same(
                &queue.read_image(&image).unwrap(),
                &SlowDrawing::texels(seed),
            );
            queue.release(&[&image], &[]).unwrap().wait().unwrap();
        };
        std::thread::scope(|scope| scope.spawn(frame).join().unwrap());
    }
}

#[test]
fn a_gl_fence_orders_an_acquire_on_another_thread() {
    each_route(|stack| assert_orders_another_thread(stack, gl_event));
}

#[test]
fn an_egl_fence_orders_an_acquire_on_another_thread() {
    each_copying_route_on(Platform::Surfaceless, Api::Es, |stack| {
        assert_orders_another_thread(stack, egl_event)
    });
}

#[test]
fn a_gl_fence_that_was_never_flushed_does_not_hang_its_own_thread() {
    each_binding(|stack| {
        let drawing = SlowDrawing::new();
        let image = drawing.share(stack);
        drawing.start(1);
        let event = stack.cl.event_from_gl_fence(&gl::Fence::insert()).unwrap();
        stack.queue.acquire(&[&image], &[&event]).unwrap();
        assert_same(
            &stack.queue.read_image(&image).unwrap(),
            &SlowDrawing::texels(1),
        );
        stack.queue.release(&[&image], &[]).unwrap();
    });
}

#[test]
fn release_waits_though_the_acquire_was_behind_a_fence() {
    each_route(|stack| {
        let ((buffer, shared), (subject, image), slow) =
            (stack.buffer(25), stack.texture(), SlowKernel::new(stack));
        SlowDrawing::new().start(1);
        stack
            .queue
            .acquire(&[&shared, &image], &[&gl_event(stack)])
            .unwrap();
        slow.start(&stack.queue, &shared, &image, 1);
        stack.queue.release(&[&shared, &image], &[]).unwrap();
        SlowKernel::assert_seen_by_gl(&buffer, &subject, 1);
    });
}

#[test]
fn any_command_may_wait_for_a_fence_of_either_kind() {
    once(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(25), &stack.queue);
        for (value, event) in (1u32..).zip([gl_event(stack), egl_event(stack)]) {
            queue.marker(&[&event]).unwrap();
            queue.barrier(&[&event]).unwrap();
            queue.acquire(&[&shared], &[&event]).unwrap();
            queue.fill(&shared, value, 0, 100).unwrap();
            queue.release(&[&shared], &[&event]).unwrap();
            assert_same(&buffer.read(), &[value; 25]);
        }
    });
}

#[test]
fn a_fence_needs_a_context_from_gl() {
    once(|stack| {
        let plain = cl::Context::new(stack.device).unwrap();
        assert_code(
            plain.event_from_gl_fence(&gl::Fence::insert()),
            CL_INVALID_CONTEXT,
        );
        assert_code(
            plain.event_from_egl_fence(&gl::EglFence::new(stack.gl.display()).unwrap()),
            CL_INVALID_CONTEXT,
        );
    });
}

#[test]
fn what_is_no_fence_of_the_share_group_is_refused() {
    each_binding(|stack| {
        let unrelated = stack.gl.display().context(Api::Core).unwrap();
        unrelated.make_current().unwrap();
        let foreign = gl::Fence::insert();
        assert_code(stack.cl.event_from_gl_fence(&foreign), CL_INVALID_GL_OBJECT);
        stack.gl.make_current().unwrap();

        let fence = gl::Fence::insert();
        let deleted = fence.raw().cast();
        fence.delete();
        let platform = stack.device.platform().unwrap();
        let create: clCreateEventFromGLsyncKHR =
            unsafe { platform.function("clCreateEventFromGLsyncKHR") }.unwrap();
        for sync in [
            std::ptr::null(),
            deleted,
            foreign.raw().cast(),
            stack.gl.raw().cast_const(),
        ] {
            let made = cl::created("clCreateEventFromGLsyncKHR", |code| unsafe {
                create(stack.cl.raw(), sync, code)
            });
            assert_code(made, CL_INVALID_GL_OBJECT);
        }
    });
}

#[test]
fn what_is_no_fence_of_the_display_is_refused() {
    once(|stack| {
        let platform = stack.device.platform().unwrap();
        let create: clCreateEventFromEGLSyncKHR =
            unsafe { platform.function("clCreateEventFromEGLSyncKHR") }.unwrap();
        let (display, other) = (
            stack.gl.display(),
            gl::Display::open(Platform::Device(0)).unwrap(),
        );
        let live = gl::EglFence::new(display).unwrap();
        let destroyed = gl::EglFence::new(display).unwrap().raw();
        for (sync, display) in [
            (null_mut(), display),
            (destroyed, display),
            (live.raw(), &other),
        ] {
            let made = cl::created("clCreateEventFromEGLSyncKHR", |code| unsafe {
                create(stack.cl.raw(), sync, display.raw(), code)
            });
            assert_code(made, CL_INVALID_EGL_OBJECT_KHR);
        }
    });
}
