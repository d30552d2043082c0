//! What passes between the layer and the driver: commands of its extensions, and callbacks.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each is a plain OpenCL call on the test's own locals"
)]

use std::ffi::c_long;
use std::ptr::{null, null_mut};

use harness::cl::sys::*;
use harness::{cl, gl};
use support::{Process, assert_same, gl_context, library};

use crate::{sharing_context, small_round_trips};

const ROUTES: [&str; 3] = ["zero-copy", "staged", "copy"];

struct Scene {
    queue: cl::Queue,
    shared: cl::Mem,
    context: cl::Context,
    buffer: gl::Buffer,
    gl: gl::Context,
}

impl Scene {
    fn new() -> Self {
        let gl = gl_context();
        let (context, buffer) = (sharing_context(&gl), gl::Buffer::new(&[1u32; 4]));
        Self {
            queue: context.queue().unwrap(),
            shared: context.share_buffer(0, buffer.name).unwrap(),
            context,
            buffer,
            gl,
        }
    }

    /// `command` must write 7 to the first word. It runs at once, and then behind a user event.
    fn assert_ordered_and_seen(
        &self,
        command: impl Fn(cl_uint, *const cl_event, *mut cl_event) -> cl_int,
    ) {
        let Self {
            queue,
            shared,
            buffer,
            ..
        } = self;
        for (word, is_held) in [(2u32, false), (3, true)] {
            buffer.write(0, &[word; 4]);
            let gate = is_held.then(|| self.context.user_event().unwrap());
            queue.acquire(&[shared], &[]).unwrap();
            queue
                .enqueue("the command", &Vec::from_iter(&gate), &command)
                .unwrap();
            let released = queue.release(&[shared], &[]).unwrap();
            if let Some(gate) = gate {
                assert!(released.status().unwrap() > CL_COMPLETE);
                gate.set_status(CL_COMPLETE).unwrap();
                released.wait().unwrap();
            }
            assert_same(&buffer.read(), &[7, word, word, word]);
            queue.finish().unwrap();
        }
    }
}

fn function<F: Copy>(name: &'static str) -> F {
    unsafe { cl::Platform::first().unwrap().function(name) }.unwrap()
}

/// On each route, with `extended.c` between the layer and PoCL.
fn over_extended_driver(body: impl Fn(Scene)) {
    let extension = support::compile("tests/layer/extended.c", &[]);
    for route in ROUTES {
        Process::new()
            .env(
                "OPENCL_LAYERS",
                format!("{}:{}", extension.display(), library()),
            )
            .env("ZEGLASS_ROUTE", route)
            .run(|| body(Scene::new()));
    }
}

#[test]
fn a_command_buffer_is_ordered_with_the_release_and_its_writes_reach_gl() {
    type Recorded = *mut c_void;
    type Create =
        extern "C" fn(cl_uint, *const cl_command_queue, *const u64, *mut cl_int) -> Recorded;
    type Fill = extern "C" fn(
        Recorded,
        cl_command_queue,
        cl_mem,
        *const u32,
        usize,
        usize,
        usize,
        cl_uint,
        *const u32,
        *mut u32,
        *mut c_void,
    ) -> cl_int;
    type Finish = extern "C" fn(Recorded) -> cl_int;
    type Enqueue = extern "C" fn(
        cl_uint,
        *mut cl_command_queue,
        Recorded,
        cl_uint,
        *const cl_event,
        *mut cl_event,
    ) -> cl_int;
    let body = || {
        let scene = Scene::new();
        let create: Create = function("clCreateCommandBufferKHR");
        let fill: Fill = function("clCommandFillBufferKHR");
        let finalize: Finish = function("clFinalizeCommandBufferKHR");
        let enqueue: Enqueue = function("clEnqueueCommandBufferKHR");
        let (queue, shared) = (scene.queue.raw(), scene.shared.raw());
        scene.assert_ordered_and_seen(|count, waits, event| {
            let recorded = cl::created("create", |code| create(1, &queue, null(), code)).unwrap();
            let code = fill(
                recorded,
                null_mut(),
                shared,
                &7,
                4,
                0,
                4,
                0,
                null(),
                null_mut(),
                null_mut(),
            );
            assert_eq!([code, finalize(recorded)], [CL_SUCCESS; 2]);
            enqueue(0, null_mut(), recorded, count, waits, event)
        });
    };
    for route in ROUTES {
        Process::new().env("ZEGLASS_ROUTE", route).run(body);
    }
}

#[test]
fn an_unknown_command_is_ordered_with_the_release_and_its_writes_reach_gl() {
    type Fill = extern "C" fn(
        cl_command_queue,
        cl_mem,
        u32,
        cl_uint,
        *const cl_event,
        *mut cl_event,
    ) -> cl_int;
    over_extended_driver(|scene| {
        let fill: Fill = function("clEnqueueFillWordTEST");
        let (queue, shared) = (scene.queue.raw(), scene.shared.raw());
        scene.assert_ordered_and_seen(|count, waits, event| {
            fill(queue, shared, 7, count, waits, event)
        });
    });
}

#[test]
fn a_copy_in_line_takes_no_callback_and_no_user_event_of_the_driver() {
    over_extended_driver(|scene| {
        let asked: extern "C" fn() -> c_long = function("clCountAskedTEST");
        small_round_trips(&scene.context);
        assert_eq!(asked(), 0);

        scene.gl.clear_current().unwrap();
        let Scene { queue, shared, .. } = &scene;
        let read = queue.holding(&[shared], || queue.read(shared));
        assert_same(&read.unwrap(), &[1u32; 4]);
        assert!(asked() > 0);
    });
}
