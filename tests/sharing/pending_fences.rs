//! GL fences that stay pending, as a GPU's do.

use crate::fixture::*;

/// The event of a fence that is pending until `gate` is opened, and that is deleted at once.
fn event_behind(stack: &Stack, gate: i32) -> cl::Event {
    let fence = gl::Fence::insert();
    gl_stand_in::hold(&fence, gate);
    let event = stack.cl.event_from_gl_fence(&fence).unwrap();
    fence.delete();
    event
}

#[track_caller]
fn assert_pending(event: &cl::Event) {
    assert_eq!(event.status().unwrap(), CL_SUBMITTED);
}

#[track_caller]
fn complete(event: &cl::Event, gate: i32) {
    assert_pending(event);
    gl_stand_in::open(gate);
    event.wait().unwrap();
}

fn on_each_binding(body: impl Fn(&Stack)) {
    gl_stand_in::run(on(Platform::Surfaceless, Api::Es), &body);
    gl_stand_in::run(on(Platform::Glx, Api::Compatibility), &body);
}

#[test]
fn a_pending_fence_holds_up_no_copy() {
    for route in fallback_routes() {
        let variant = on(Platform::Surfaceless, Api::Core).forcing(route);
        gl_stand_in::run(variant, |stack| {
            let event = event_behind(stack, 1);
            stack.assert_shares();
            complete(&event, 1);
        });
    }
}

#[test]
fn a_kernel_and_a_release_wait_for_a_pending_fence() {
    on_each_binding(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(25), &stack.queue);
        let source = "kernel void set(global uint *words) { words[get_global_id(0)] = 7; }";
        let kernel = stack.cl.build(source, "").unwrap().kernel("set").unwrap();
        kernel.set(0, &shared).unwrap();
        let (first, second) = (event_behind(stack, 1), event_behind(stack, 2));
        queue.acquire(&[&shared], &[]).unwrap();
        let launch = queue.launch(&kernel, &[25], None, &[&first]).unwrap();
        queue.flush().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_millis(100));
                let status = launch.status().unwrap();
                gl_stand_in::open(1);
                gl_stand_in::open(2);
                assert!(status > CL_RUNNING);
            });
            queue.release(&[&shared], &[&second]).unwrap();
            assert_same(&buffer.read(), &[7u32; 25]);
        });
    });
}

#[test]
fn the_wait_of_opencl_1_1_holds_a_queue_until_the_fence() {
    gl_stand_in::run(on(Platform::Surfaceless, Api::Core), |stack| {
        let wait: extern "C" fn(cl_command_queue, cl_uint, *const cl_event) -> cl_int =
            unsafe { libraries::function_of("libOpenCL.so.1", "clEnqueueWaitForEvents") };
        let (queue, event) = (&stack.queue, event_behind(stack, 1));
        assert_raw_code(wait(queue.raw(), 0, std::ptr::null()), CL_INVALID_VALUE);
        assert_raw_code(
            wait(queue.raw(), 1, &std::ptr::null_mut()),
            CL_INVALID_EVENT,
        );
        assert_raw_code(wait(queue.raw(), 1, &event.raw()), CL_SUCCESS);
        let buffer = stack.cl.buffer(0, 4).unwrap();
        let filled = queue.fill(&buffer, 7u32, 0, 4).unwrap();
        queue.flush().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(50));
        assert!(filled.status().unwrap() > CL_RUNNING);
        complete(&event, 1);
        assert_eq!(queue.read::<u32>(&buffer).unwrap(), [7]);
    });
}

#[test]
fn fences_complete_in_any_order() {
    gl_stand_in::run(on(Platform::Surfaceless, Api::Es), |stack| {
        let events = [0, 1, 2].map(|gate| event_behind(stack, gate));
        for gate in [2, 0, 1] {
            complete(&events[gate], gate as i32);
        }
    });
}

#[test]
fn many_pending_fences_take_few_threads_and_all_complete() {
    on_each_binding(|stack| {
        let events: Vec<_> = (0..40).map(|gate| event_behind(stack, gate)).collect();
        assert!((1..=8).contains(&support::threads_named("zeglass-fence")));
        for (gate, event) in (0..).zip(&events) {
            complete(event, gate);
        }
        stack.assert_shares();
    });
}

#[test]
fn a_fence_is_followed_while_the_display_is_locked() {
    gl_stand_in::run(on(Platform::Glx, Api::Compatibility), |stack| {
        let (buffer, shared) = stack.buffer(25);
        let display = stack.gl.display().raw() as usize;
        for gate in 0..3 {
            libraries::call_xlib("XLockDisplay", display);
            complete(&event_behind(stack, gate), gate);
            stack.buffer_round_trip(&buffer, &shared);
            libraries::call_xlib("XUnlockDisplay", display);
        }
    });
}

#[test]
fn an_event_ends_when_the_display_goes_before_its_fence() {
    on_each_binding(|stack| {
        stack.gl.clear_current().unwrap();
        let platform = match stack.gl.display().platform() {
            Platform::Glx => Platform::Glx,
            _ => Platform::Device(0),
        };
        let doomed = Stack::new(platform, Api::Core);
        let event = event_behind(&doomed, 0);
        assert_pending(&event);
        let display = doomed.gl.display().clone();
        drop(doomed.gl);
        display.close();
        support::eventually("the event end", || event.status().unwrap() <= CL_COMPLETE);
        stack.gl.make_current().unwrap();
    });
}
