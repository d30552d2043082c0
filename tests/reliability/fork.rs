//! The child of a `fork` gets errors, and can exit and exec. The parent notices nothing.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::scene::*;

/// Runs `body` in a child, which must end by itself with this status.
fn forked(status: i32, body: impl FnOnce()) {
    let child = unsafe { libc::fork() };
    if child == 0 {
        unsafe { libc::alarm(60) };
        let _ = catch_unwind(AssertUnwindSafe(body));
        unsafe { libc::_exit(1) };
    }
    let mut found = 0;
    assert_eq!(unsafe { libc::waitpid(child, &mut found, 0) }, child);
    assert_eq!(found, status << 8, "the child's wait status");
}

#[test]
fn a_child_is_refused_and_can_release_everything_and_exit() {
    each_route_and_binding(|gl| {
        let canvas = Canvas::new();
        let scene = Scene::new(&gl, &canvas).unwrap();
        let (gate, mut contents) = (scene.context.user_event().unwrap(), canvas.draw());
        let released = scene.enqueue(&mut contents, &[&gate]).unwrap();
        let mut scene = Some(scene);
        forked(7, || {
            let scene = scene.take().unwrap();
            assert!(
                cl::Device::first()
                    .unwrap()
                    .has_extension("cl_khr_gl_sharing")
            );
            assert_code(
                scene.queue.acquire(&[&scene.image], &[]),
                CL_OUT_OF_RESOURCES,
            );
            assert_code(scene.queue.read::<u8>(&scene.buffer), CL_OUT_OF_RESOURCES);
            assert_code(gate.set_status(CL_COMPLETE), CL_OUT_OF_RESOURCES);
            assert_code(scene.queue.finish(), CL_OUT_OF_RESOURCES);
            assert_code(released.wait(), CL_OUT_OF_RESOURCES);
            assert_code(sharing(&gl), CL_OUT_OF_RESOURCES);
            log().assert_has(&["clEnqueueAcquireGLObjects", "child of a fork"]);
            drop(scene);
            unsafe { libc::exit(7) };
        });
        gate.set_status(CL_COMPLETE).unwrap();
        released.wait().unwrap();
        canvas.assert_holds(&contents);
        scene.unwrap().frame(&canvas).unwrap();
    });
}

#[test]
fn children_forked_in_the_middle_of_frames_can_exec() {
    each_route(|gl| {
        let (context, done) = (sharing(gl).unwrap(), AtomicBool::new(false));
        let (other, queue) = (gl.shared().unwrap(), context.queue().unwrap());
        std::thread::scope(|threads| {
            threads.spawn(|| {
                other.make_current().unwrap();
                let canvas = Canvas::new();
                let scene = Scene::within(&context, &canvas).unwrap();
                while !done.load(Ordering::Relaxed) {
                    scene.frame(&canvas).unwrap();
                }
                other.clear_current().unwrap();
            });
            let forks = catch_unwind(AssertUnwindSafe(|| {
                for _ in 0..10 {
                    forked(0, || {
                        assert_code(queue.acquire(&[], &[]), CL_OUT_OF_RESOURCES);
                        let arguments = [c"true".as_ptr(), std::ptr::null()];
                        unsafe { libc::execvp(arguments[0], arguments.as_ptr()) };
                    });
                }
            }));
            done.store(true, Ordering::Relaxed);
            forks.unwrap();
        });
    });
}

mod icd {
    use super::*;

    #[test]
    fn a_child_is_refused_without_gl_too() {
        Process::new().run(|| {
            let context = cl::Context::new(cl::Device::first().unwrap()).unwrap();
            let (queue, buffer) = (
                context.queue().unwrap(),
                context.buffer_from(&[3u8]).unwrap(),
            );
            forked(7, || {
                assert_code(queue.read::<u8>(&buffer), CL_OUT_OF_RESOURCES);
                unsafe { libc::exit(7) };
            });
            assert_eq!(queue.read::<u8>(&buffer).unwrap(), [3]);
        });
    }
}
