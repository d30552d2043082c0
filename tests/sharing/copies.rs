//! Where a copy is made, and who waits for it.

use std::fs;
use std::ptr::{null, null_mut};

use crate::fixture::*;

fn has_thread(name: &str) -> bool {
    let is_named = |task: std::io::Result<fs::DirEntry>| {
        let comm = fs::read_to_string(task.unwrap().path().join("comm"));
        comm.is_ok_and(|comm| comm.trim_end() == name)
    };
    fs::read_dir("/proc/self/task").unwrap().any(is_named)
}

#[test]
fn a_caller_that_waits_anyway_makes_the_copies_itself() {
    each_route(|stack| {
        let ((buffer, shared), (subject, image)) = (stack.buffer(25), stack.texture());
        for _ in 0..3 {
            stack.buffer_round_trip(&buffer, &shared);
            stack.round_trip(&subject, &image);
        }
        // The runtime starts the second for an event with a callback.
        assert!(!has_thread("zeglass-copy") && !has_thread("zeglass-queue"));

        let before = buffer.read();
        let expected = stack.with_gl_current(false, || stack.kernel_scrambles(&shared, &before));
        stack.queue.finish().unwrap();
        assert_same(&buffer.read(), &expected);
        assert!(has_thread("zeglass-copy") || routing(&shared).route == ZERO_COPY);
    });
}

#[test]
fn a_map_that_is_enqueued_before_the_copy_shows_its_result() {
    each_route(|stack| {
        let ((buffer, shared), (subject, image)) = (stack.buffer(25), stack.texture());
        let (queue, gate) = (&stack.queue, stack.cl.user_event().unwrap());
        queue.acquire(&[&shared, &image], &[&gate]).unwrap();
        let (origin, mut pitch) = ([0; 3], 0);
        let (raw, flags) = (queue.raw(), CL_MAP_READ | CL_MAP_WRITE);
        let mapped_words = cl::created("clEnqueueMapBuffer", |code| unsafe {
            clEnqueueMapBuffer(
                raw,
                shared.raw(),
                0,
                flags,
                0,
                100,
                0,
                null(),
                null_mut(),
                code,
            )
        });
        let mapped_texels = cl::created("clEnqueueMapImage", |code| unsafe {
            let (origin, size) = (origin.as_ptr(), subject.size.as_ptr());
            clEnqueueMapImage(
                raw,
                image.raw(),
                0,
                flags,
                origin,
                size,
                &mut pitch,
                null_mut(),
                0,
                null(),
                null_mut(),
                code,
            )
        });
        gate.set_status(CL_COMPLETE).unwrap();
        queue.finish().unwrap();

        let before = [
            bytemuck::cast_slice(&words(25, 0)).to_vec(),
            subject.pattern(0),
        ];
        let mapped = [(&shared, mapped_words), (&image, mapped_texels)];
        for ((object, start), before) in mapped.into_iter().zip(&before) {
            let start = start.unwrap();
            let bytes = unsafe { std::slice::from_raw_parts_mut(start.cast::<u8>(), 100) };
            assert_same(bytes, &before[..100]);
            bytes.fill(7);
            unsafe { queue.unmap(object, start) }.unwrap();
        }
        queue.release(&[&shared, &image], &[]).unwrap();
        assert_same(&buffer.read(), &[7u8; 100]);
        assert_same(&subject.read(), &[&[7; 100], &before[1][100..]].concat());
    });
}

#[test]
fn the_times_of_an_acquire_and_a_release_include_the_copy() {
    const DELAY_MS: u32 = 40;
    let body = |stack: &Stack| {
        let queue = stack.cl.queue_with(stack.device, CL_QUEUE_PROFILING_ENABLE);
        let ((subject, image), queue) = (stack.texture(), queue.unwrap());
        gl_stand_in::delay_copies(DELAY_MS);
        for (seed, is_gl_current) in [(1, true), (2, false)] {
            let texels = subject.pattern(seed);
            let [acquired, written, released] = stack.with_gl_current(is_gl_current, || {
                let events = [
                    queue.acquire(&[&image], &[]),
                    queue.write_image(&image, &texels),
                    queue.release(&[&image], &[]),
                ];
                queue.finish().unwrap();
                events.map(|event| times(&event.unwrap()))
            });
            assert_same(&subject.read(), &texels);
            for times @ [.., start, end] in [acquired, released] {
                assert!(times.is_sorted(), "{times:?}");
                // The device's clock need not run at quite the host's rate.
                assert!(end - start >= u64::from(DELAY_MS) * 900_000, "{times:?}");
            }
            let order = [acquired[3], written[2], written[3], released[2]];
            assert!(order.is_sorted(), "{order:?}");
        }
    };
    for route in fallback_routes() {
        for platform in [Platform::Surfaceless, Platform::Glx] {
            gl_stand_in::run(on(platform, Api::Core).forcing(route), body);
        }
    }
}

fn times(event: &cl::Event) -> [u64; 4] {
    let names = [
        CL_PROFILING_COMMAND_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT,
        CL_PROFILING_COMMAND_START,
        CL_PROFILING_COMMAND_END,
    ];
    names.map(|name| event.time(name).unwrap())
}

/// What the runtime promises, and other drivers do not.
mod software_device {
    use super::*;

    #[test]
    fn the_last_release_of_a_queue_waits_for_its_copies() {
        each_route(|stack| {
            let ((buffer, shared), (subject, image)) = (stack.buffer(25), stack.texture());
            let slow = SlowKernel::new(stack);
            let released = stack.with_gl_current(false, || {
                let queue = stack.cl.queue().unwrap();
                queue.acquire(&[&shared, &image], &[]).unwrap();
                slow.start(&queue, &shared, &image, 3);
                queue.release(&[&shared, &image], &[]).unwrap()
            });
            assert_eq!(released.status().unwrap(), CL_COMPLETE);
            SlowKernel::assert_seen_by_gl(&buffer, &subject, 3);
        });
    }

    #[test]
    fn a_release_behind_an_extensions_command_does_not_wait_for_its_user_event() {
        const CALL: &str = "clEnqueueAcquireExternalMemObjectsKHR";
        each_route(|stack| {
            let ((buffer, shared), queue) = (stack.buffer(25), &stack.queue);
            let (platform, gate) = (
                stack.device.platform().unwrap(),
                stack.cl.user_event().unwrap(),
            );
            let function: EnqueueObjects = unsafe { platform.function(CALL) }.unwrap();
            queue.acquire(&[&shared], &[]).unwrap();
            let command = |count, waits, event| unsafe {
                function(queue.raw(), 0, std::ptr::null(), count, waits, event)
            };
            queue.enqueue(CALL, &[&gate], command).unwrap();
            queue.fill(&shared, 7u32, 0, 100).unwrap();
            let released = queue.release(&[&shared], &[]).unwrap();
            assert!(released.status().unwrap() > CL_COMPLETE);
            gate.set_status(CL_COMPLETE).unwrap();
            released.wait().unwrap();
            assert_same(&buffer.read(), &[7u32; 25]);
        });
    }
}
