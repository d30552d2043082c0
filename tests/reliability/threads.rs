//! Eight threads at once. Each checks every value of every frame.

use std::sync::Barrier;

use crate::scene::*;

const THREADS: usize = 8;

/// Runs `body` on each thread, with the GL context that `make` gave it current.
fn at_once(make: impl Fn() -> gl::Context, body: impl Fn(&gl::Context) + Sync) {
    let (contexts, start): (Vec<_>, _) = (
        (0..THREADS).map(|_| make()).collect(),
        Barrier::new(THREADS),
    );
    std::thread::scope(|threads| {
        for gl in &contexts {
            threads.spawn(|| {
                gl.make_current().unwrap();
                start.wait();
                body(gl);
                gl.clear_current().unwrap();
            });
        }
    });
}

fn rounds(make: impl Fn(&Canvas) -> Scene) {
    for _ in 0..2 {
        let canvas = Canvas::new();
        let scene = make(&canvas);
        (0..10).for_each(|_| scene.frame(&canvas).unwrap());
        drop(scene);
        canvas.delete();
    }
}

#[test]
fn threads_share_one_context_and_some_one_queue() {
    each_route(|gl| {
        let context = sharing(gl).unwrap();
        let (common, program) = (context.queue().unwrap(), context.build(KERNEL, "").unwrap());
        at_once(
            || gl.shared().unwrap(),
            |_| {
                let own = |canvas: &Canvas| {
                    Scene::within(&context, canvas)
                        .unwrap()
                        .launching(&program)
                        .unwrap()
                };
                rounds(own);
                rounds(|canvas| Scene {
                    queue: common.clone(),
                    ..own(canvas)
                });
            },
        );
        drop((common, program, context));
        at_rest();
    });
}

#[test]
fn threads_start_the_library_and_make_contexts_of_their_own_at_once() {
    each_route_and_binding(|gl| {
        // PoCL 3.1 tells all but one of several first callers that it has no device.
        if !is_icd() {
            cl::Device::first().unwrap();
        }
        let make = || gl.display().context(Api::Core).unwrap();
        at_once(make, |gl| rounds(|canvas| Scene::new(gl, canvas).unwrap()));
        at_rest();
    });
}
