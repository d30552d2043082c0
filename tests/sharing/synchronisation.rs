//! Implicit synchronisation: a program that drops `glFinish` and `clFinish` stays right.

use crate::fixture::*;

fn acquired_texels(stack: &Stack, image: &Mem) -> Vec<u32> {
    stack
        .queue
        .holding(&[image], || stack.queue.read_image(image))
        .unwrap()
}

#[test]
fn acquire_waits_for_heavy_drawing_that_was_at_most_flushed() {
    each_route(|stack| {
        let drawing = SlowDrawing::new();
        let image = drawing.share(stack);
        for seed in 0..4 {
            drawing.start(seed);
            if seed % 2 == 0 {
                gl::flush();
            }
            assert_same(&acquired_texels(stack, &image), &SlowDrawing::texels(seed));
        }
    });
}

#[test]
fn a_texture_shared_while_gl_still_draws_to_it_holds_the_drawing() {
    each_route(|stack| {
        for seed in 0..2 {
            let drawing = SlowDrawing::new();
            drawing.start(seed);
            if seed == 0 {
                gl::flush();
            }
            assert_same(
                &acquired_texels(stack, &drawing.share(stack)),
                &SlowDrawing::texels(seed),
            );
        }
    });
}

#[test]
fn acquire_waits_for_whichever_context_of_the_share_group_is_current() {
    each_copying_route(|stack| {
        let other = stack.gl.shared().unwrap();
        other.make_current().unwrap();
        let drawing = SlowDrawing::new();
        drawing.start(7);
        let image = drawing.share(stack);
        assert_same(&acquired_texels(stack, &image), &SlowDrawing::texels(7));
        drawing.start(9);
        assert_same(&acquired_texels(stack, &image), &SlowDrawing::texels(9));
        stack.gl.make_current().unwrap();
    });
}

#[test]
fn gl_sees_a_slow_kernels_result_straight_after_release() {
    each_route(|stack| {
        let ((buffer, shared), (subject, image), slow) =
            (stack.buffer(25), stack.texture(), SlowKernel::new(stack));
        let other = stack.gl.shared().unwrap();
        for (seed, context) in [(1, &stack.gl), (2, &other), (3, &stack.gl)] {
            context.make_current().unwrap();
            stack.queue.acquire(&[&shared, &image], &[]).unwrap();
            slow.start(&stack.queue, &shared, &image, seed);
            stack.queue.release(&[&shared, &image], &[]).unwrap();
            SlowKernel::assert_seen_by_gl(&buffer, &subject, seed);
        }
    });
}

#[test]
fn a_user_event_that_the_same_thread_sets_later_does_not_deadlock() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(25), &stack.queue);
        for gated in 0..3 {
            let gate = stack.cl.user_event().unwrap();
            let after = |step| {
                if step == gated {
                    vec![&gate]
                } else {
                    Vec::new()
                }
            };
            buffer.write(0, &words(25, gated));
            queue.acquire(&[&shared], &after(0)).unwrap();
            queue.barrier(&after(1)).unwrap();
            queue.fill(&shared, gated, 0, 40).unwrap();
            let released = queue.release(&[&shared], &after(2)).unwrap();
            log().assert_has(&["warn", "user event"]);
            assert!(released.status().unwrap() > CL_COMPLETE);
            gate.set_status(CL_COMPLETE).unwrap();
            released.wait().unwrap();
            assert_same(
                &buffer.read(),
                &[&[gated; 10], &words(25, gated)[10..]].concat(),
            );
        }
    });
}

#[test]
fn a_user_event_reached_through_another_queue_does_not_deadlock() {
    each_route(|stack| {
        let ((subject, image), gate) = (stack.texture(), stack.cl.user_event().unwrap());
        let elsewhere = stack.cl.queue().unwrap();
        let relay = elsewhere.marker(&[&gate]).unwrap();
        elsewhere.flush().unwrap();
        stack.queue.acquire(&[&image], &[&relay]).unwrap();
        stack
            .queue
            .fill_image(&image, [1f32; 4], [0; 3], subject.size)
            .unwrap();
        stack.queue.release(&[&image], &[]).unwrap();
        gate.set_status(CL_COMPLETE).unwrap();
        stack.queue.finish().unwrap();
        assert_same(&subject.read(), &[255; 33 * 17 * 4]);
    });
}

#[test]
fn release_still_waits_while_an_unrelated_user_event_is_unset() {
    each_route(|stack| {
        let ((buffer, shared), (subject, image), slow) =
            (stack.buffer(25), stack.texture(), SlowKernel::new(stack));
        let unrelated = stack.cl.user_event().unwrap();
        stack.queue.acquire(&[&shared, &image], &[]).unwrap();
        slow.start(&stack.queue, &shared, &image, 1);
        stack.queue.release(&[&shared, &image], &[]).unwrap();
        SlowKernel::assert_seen_by_gl(&buffer, &subject, 1);
        unrelated.set_status(CL_COMPLETE).unwrap();
    });
}

#[test]
fn frames_queued_behind_a_user_event_each_see_the_one_before() {
    each_route(|stack| {
        let ((buffer, shared), gate) = (stack.buffer(25), stack.cl.user_event().unwrap());
        let (runner, mut expected) = (stack.runner(), words(25, 0));
        stack.queue.barrier(&[&gate]).unwrap();
        for key in 1..4 {
            stack.queue.acquire(&[&shared], &[]).unwrap();
            runner.scramble(&shared, key << 8).unwrap();
            stack.queue.release(&[&shared], &[]).unwrap();
            expected = harness::matrix::Runner::scrambled(&expected, key << 8);
        }
        gate.set_status(CL_COMPLETE).unwrap();
        stack.queue.finish().unwrap();
        assert_same(&buffer.read(), &expected);
    });
}

#[test]
fn an_acquire_behind_a_user_event_takes_what_gl_finished_before_it_was_set() {
    each_route(|stack| {
        let ((buffer, shared), gate) = (stack.buffer(25), stack.cl.user_event().unwrap());
        stack.queue.acquire(&[&shared], &[&gate]).unwrap();
        stack.queue.flush().unwrap();
        buffer.write(0, &words(25, 1));
        gl::finish();
        gate.set_status(CL_COMPLETE).unwrap();
        assert_same(&stack.queue.read(&shared).unwrap(), &words(25, 1));
        stack.queue.release(&[&shared], &[]).unwrap();
    });
}

#[test]
fn without_implicit_synchronisation_the_extension_goes_and_finish_is_enough() {
    for route in ["auto", COPY] {
        on(Platform::Surfaceless, Api::Core)
            .forcing(route)
            .with("ZEGLASS_IMPLICIT_SYNC", "off")
            .run(|stack| {
                assert!(!stack.device.has_extension("cl_khr_gl_event"));
                assert!(stack.device.has_extension("cl_khr_gl_sharing"));
                stack.assert_shares();
            });
    }
}
