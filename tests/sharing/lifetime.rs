//! What outlives what, and what is left afterwards.

use std::sync::Mutex;

use support::Usage;

use crate::fixture::*;

#[test]
fn descriptors_and_threads_stay_flat_over_thousands_of_frames() {
    each_copying_route(|stack| {
        let ((_, shared), (_, image)) = (stack.buffer(25), stack.texture());
        let frames = |count| {
            (0..count).for_each(|_| stack.queue.holding(&[&shared, &image], || Ok(())).unwrap())
        };
        frames(20);
        let before = Usage::now();
        frames(2000);
        let after = Usage::now();
        assert_eq!(
            (after.descriptors, after.threads),
            (before.descriptors, before.threads)
        );
        assert!(
            after.mappings <= before.mappings + 8,
            "{before:?} {after:?}"
        );
    });
}

#[test]
fn sharing_and_releasing_leaves_no_descriptor_and_no_gl_object() {
    each_route(|stack| {
        let (buffer, subject) = (Buffer::new(&words(25, 0)), Stack::unshared_texture());
        let rounds = |count| {
            for _ in 0..count {
                let (shared, image) = (
                    stack.cl.share_buffer(0, buffer.name).unwrap(),
                    stack.share(&subject),
                );
                stack.queue.holding(&[&shared, &image], || Ok(())).unwrap();
            }
            let objects = (1..2000)
                .filter(|name| unsafe { raw::IsBuffer(*name) | raw::IsTexture(*name) } != 0);
            (Usage::now().descriptors, objects.count())
        };
        // The last round's objects may still be on their way out.
        let (before, after) = (rounds(5), rounds(100));
        assert!(
            after.0 <= before.0 + 6 && after.1 <= before.1 + 4,
            "{before:?} {after:?}"
        );
    });
}

#[test]
fn extra_references_to_the_context_tear_nothing_down() {
    each_route(|stack| {
        let buffer = Buffer::with_storage(&words(25, 0), raw::DYNAMIC_STORAGE_BIT);
        unsafe { raw::BindBufferBase(raw::UNIFORM_BUFFER, 0, buffer.name) };
        drop(stack.cl.clone());
        let shared = stack.cl.clone().share_buffer(0, buffer.name).unwrap();
        drop((stack.cl.clone(), stack.queue.clone(), shared.clone()));
        stack.buffer_round_trip(&buffer, &shared);
    });
}

#[test]
fn a_queue_and_an_object_keep_sharing_after_their_context_is_released() {
    each_route(|stack| {
        let context = cl::Context::sharing(stack.device, &stack.gl).unwrap();
        let (queue, buffer) = (context.queue().unwrap(), Buffer::new(&words(25, 0)));
        let shared = context.share_buffer(0, buffer.name).unwrap();
        drop(context);
        queue
            .holding(&[&shared], || queue.fill(&shared, 1u32, 0, 100))
            .unwrap();
        assert_same(&buffer.read(), &[1u32; 25]);
    });
}

#[test]
fn an_object_released_with_its_frame_still_queued_reaches_gl() {
    each_route(|stack| {
        let ((buffer, shared), gate) = (stack.buffer(25), stack.cl.user_event().unwrap());
        stack.queue.acquire(&[&shared], &[&gate]).unwrap();
        stack.queue.fill(&shared, 1u32, 0, 100).unwrap();
        stack.queue.release(&[&shared], &[]).unwrap();
        drop(shared);
        gate.set_status(CL_COMPLETE).unwrap();
        stack.queue.finish().unwrap();
        assert_same(&buffer.read(), &[1u32; 25]);
    });
}

#[test]
fn sharing_goes_on_when_only_the_named_context_is_destroyed() {
    for platform in [Platform::Surfaceless, Platform::Glx] {
        Process::new().label(platform.to_string()).run(|| {
            let mut stack = Stack::new(platform, Api::Core);
            let (subject, image) = stack.texture();
            stack.gl = stack.gl.shared().unwrap();
            stack.gl.make_current().unwrap();
            stack.round_trip(&subject, &image);
            stack.assert_shares();
        });
    }
}

#[test]
fn an_exit_handler_releases_everything_after_gl_and_its_display_are_gone() {
    static KEPT: Mutex<Option<(Mem, Mem, cl::Queue, cl::Context)>> = Mutex::new(None);
    extern "C" fn release() {
        drop(KEPT.lock().unwrap().take());
    }
    for platform in [Platform::Surfaceless, Platform::Glx] {
        for route in ["auto", fallback_routes()[0]] {
            Process::new()
                .env("ZEGLASS_ROUTE", route)
                .label(platform.to_string())
                .run(|| {
                    let stack = Stack::new(platform.clone(), Api::Core);
                    let ((buffer, shared), (subject, image)) = (stack.buffer(25), stack.texture());
                    stack.buffer_round_trip(&buffer, &shared);
                    stack.round_trip(&subject, &image);
                    *KEPT.lock().unwrap() =
                        Some((shared, image, stack.queue.clone(), stack.cl.clone()));
                    let display = stack.gl.display().clone();
                    drop(stack);
                    display.close();
                    assert_eq!(unsafe { libc::atexit(release) }, 0);
                });
        }
    }
}
