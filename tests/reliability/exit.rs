//! What the library's threads do, and what still works, once the process exits.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::channel;
use std::time::Duration;

use crate::scene::*;

type Handler = Box<dyn FnOnce() + Send>;

static HANDLER: Mutex<Option<Handler>> = Mutex::new(None);

/// Registers an exit handler before the library does, as a global object of the host's would. It
/// runs after the library's, and calls what the result is given. A panic there aborts.
fn early_exit_handler() -> impl FnOnce(Handler) {
    extern "C" fn run() {
        HANDLER.lock().unwrap().take().unwrap()();
    }
    unsafe { libc::atexit(run) };
    |handler| *HANDLER.lock().unwrap() = Some(handler)
}

/// What a loader calls from its destructor. No loader of Debian's has it, so the test does.
fn deinit_layer() {
    unsafe {
        let layer = libloading::Library::new(support::library()).unwrap();
        let deinit = layer.get::<extern "C" fn() -> cl_int>(b"clDeinitLayer");
        assert_eq!(deinit.unwrap()(), CL_SUCCESS);
    }
}

#[test]
fn a_loader_may_end_the_layer_at_exit_with_frames_under_way() {
    routes().for_each(|process| {
        process.run(|| {
            let at_exit = early_exit_handler();
            abandon_frames(gl_context());
            at_exit(Box::new(deinit_layer));
        })
    });
}

#[test]
fn the_layer_leaves_gl_alone_once_the_loader_has_ended_it() {
    Process::new().env("ZEGLASS_ROUTE", "copy").run(|| {
        let (gl, canvas) = (gl_context(), Canvas::new());
        let scene = Scene::new(&gl, &canvas).unwrap();
        let (gate, mut contents) = (scene.context.user_event().unwrap(), canvas.draw());
        scene.enqueue(&mut contents, &[&gate]).unwrap();
        deinit_layer();
        gate.set_status(CL_COMPLETE).unwrap();
        // There is no event for work that is not done, so the frame is given time to go wrong.
        std::thread::sleep(Duration::from_millis(300));
        assert_same(&canvas.buffer.read(), &[0u32; TEXELS]);
        std::mem::forget((scene, gate, gl));
    });
}

/// libglvnd frees the data of every thread at exit, and a thread that ends frees its own.
#[test]
fn a_context_can_be_released_during_exit_and_its_thread_does_not_end() {
    Process::new().run(|| {
        let at_exit = early_exit_handler();
        let gl = gl_context();
        let context = sharing(&gl).unwrap();
        std::mem::forget(gl);
        at_exit(Box::new(move || {
            drop(context);
            std::thread::sleep(Duration::from_millis(200));
            assert_eq!(support::threads_named("zeglass-gl"), 1);
        }));
    });
}

mod icd {
    use super::*;

    fn plain_context() -> cl::Context {
        cl::Context::with_properties(&[cl::Device::first().unwrap()], &[]).unwrap()
    }

    #[test]
    fn exit_waits_for_the_callback_that_has_begun_and_begins_no_other() {
        static CALLS_ENDED: AtomicUsize = AtomicUsize::new(0);
        Process::new().run(|| {
            let at_exit = early_exit_handler();
            let (event, (started, start)) = (plain_context().user_event().unwrap(), channel());
            let first = move |_| {
                started.send(()).unwrap();
                std::thread::sleep(Duration::from_millis(500));
                CALLS_ENDED.fetch_add(1, SeqCst);
            };
            event.on(CL_COMPLETE, first).unwrap();
            let second = |_| _ = CALLS_ENDED.fetch_add(10, SeqCst);
            event.on(CL_COMPLETE, second).unwrap();
            event.set_status(CL_COMPLETE).unwrap();
            start.recv().unwrap();
            at_exit(Box::new(|| {
                assert_eq!(CALLS_ENDED.load(SeqCst), 1);
                std::thread::sleep(Duration::from_millis(100));
                assert_eq!(CALLS_ENDED.load(SeqCst), 1);
            }));
        });
    }

    #[test]
    fn exit_waits_for_the_destructors_of_a_thread_that_is_ending() {
        static STEPS: AtomicUsize = AtomicUsize::new(0);
        extern "C" fn slow_destructor(_: *mut c_void) {
            STEPS.fetch_add(1, SeqCst);
            std::thread::sleep(Duration::from_millis(500));
            STEPS.fetch_add(1, SeqCst);
        }
        Process::new().run(|| {
            let at_exit = early_exit_handler();
            let event = plain_context().user_event().unwrap();
            let leave_data = |_| unsafe {
                let mut key = 0;
                libc::pthread_key_create(&mut key, Some(slow_destructor));
                libc::pthread_setspecific(key, std::ptr::dangling());
            };
            event.on(CL_COMPLETE, leave_data).unwrap();
            event.set_status(CL_COMPLETE).unwrap();
            support::eventually("the callbacks' thread ending", || STEPS.load(SeqCst) > 0);
            at_exit(Box::new(|| assert_eq!(STEPS.load(SeqCst), 2)));
        });
    }

    #[test]
    fn no_thread_of_ours_calls_level_zero_after_our_exit_handler() {
        Process::new().env("SOFTZE_DELAY_MS", "20").run(|| {
            let at_exit = early_exit_handler();
            let context = plain_context();
            let (queue, buffer) = (context.queue().unwrap(), context.buffer(0, 4).unwrap());
            for value in 0..50u32 {
                let filled = queue.fill(&buffer, value, 0, 4).unwrap();
                filled.on(CL_COMPLETE, |_| ()).unwrap();
            }
            std::mem::forget((queue, buffer, context));
            at_exit(Box::new(|| {
                let before = support::device_count("calls");
                std::thread::sleep(Duration::from_millis(200));
                assert_eq!(support::device_count("calls"), before);
            }));
        });
    }

    /// The write has to wait on the host for the other queue's read, which a watcher would retire.
    #[test]
    fn an_exit_handler_can_wait_for_held_commands() {
        Process::new().run(|| {
            let at_exit = early_exit_handler();
            let context = plain_context();
            let [first, second] = [(); 2].map(|()| context.queue().unwrap());
            let source = context.buffer_from(&[7u32; 16]).unwrap();
            let (target, gate) = (
                context.buffer(0, 64).unwrap(),
                context.user_event().unwrap(),
            );
            let host = Box::leak(Box::new([0u32; 16])).as_mut_ptr().cast();
            let read = first.enqueue("read", &[&gate], |count, waits, event| unsafe {
                let (queue, buffer) = (first.raw(), source.raw());
                clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 64, host, count, waits, event)
            });
            let write = second.enqueue("write", &[&read.unwrap()], |count, waits, event| unsafe {
                let (queue, buffer) = (second.raw(), target.raw());
                clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 64, host, count, waits, event)
            });
            write.unwrap();
            std::mem::forget((first, source, context));
            at_exit(Box::new(move || {
                gate.set_status(CL_COMPLETE).unwrap();
                assert_eq!(second.read::<u32>(&target).unwrap(), [7; 16]);
                std::mem::forget((second, target));
            }));
        });
    }

    #[test]
    fn an_exit_handler_that_makes_calls_gets_its_callbacks() {
        static FREED: AtomicUsize = AtomicUsize::new(0);
        extern "C" fn free(
            _: cl_command_queue,
            _: cl_uint,
            _: *const *const c_void,
            _: *mut c_void,
        ) {
            FREED.fetch_add(1, SeqCst);
        }
        Process::new().run(|| {
            let at_exit = early_exit_handler();
            let queue = plain_context().queue().unwrap();
            at_exit(Box::new(move || {
                let mut list = [std::ptr::null_mut::<c_void>()];
                let freed = queue.enqueue("free", &[], |count, waits, event| unsafe {
                    let (list, data) = (list.as_mut_ptr().cast(), std::ptr::null_mut());
                    clEnqueueSVMFree(queue.raw(), 1, list, Some(free), data, count, waits, event)
                });
                freed.unwrap();
                queue.finish().unwrap();
                assert_eq!(FREED.load(SeqCst), 1);
            }));
        });
    }
}
