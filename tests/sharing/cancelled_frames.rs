//! A frame that fails affects no other. Only the software device can fail a user event.

use crate::fixture::*;

const FAILED: cl_int = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;

/// `words(32, seed)` with these words replaced.
fn filled(seed: u32, fills: &[(usize, u32)]) -> Vec<u32> {
    let mut expected = words(32, seed);
    fills.iter().for_each(|(at, word)| expected[*at] = *word);
    expected
}

#[test]
fn a_frame_that_was_enqueued_behind_a_cancelled_one_reaches_gl() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(32), &stack.queue);
        for is_released_first in [false, true] {
            let (gate, seed) = (stack.cl.user_event().unwrap(), stack.seed());
            buffer.write(0, &words(32, seed));
            let cancelled = queue.acquire(&[&shared], &[&gate]).unwrap();
            queue.release(&[&shared], &[&cancelled]).unwrap();
            let acquired = queue.acquire(&[&shared], &[]).unwrap();
            stack.runner().scramble(&shared, 9).unwrap();
            let release = || queue.release(&[&shared], &[]).unwrap();
            let early = is_released_first.then(release);
            gate.set_status(-1).unwrap();
            assert_code(cancelled.wait(), FAILED);
            acquired.wait().unwrap();
            early.unwrap_or_else(release).wait().unwrap();
            let expected = harness::matrix::Runner::scrambled(&words(32, seed), 9);
            assert_same(&buffer.read(), &expected);
        }
    });
}

#[test]
fn what_was_written_before_a_failed_release_reaches_gl_and_the_next_frame() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(32), &stack.queue);
        let gate = stack.cl.user_event().unwrap();
        queue.acquire(&[&shared], &[]).unwrap();
        queue.fill(&shared, 7u32, 0, 4).unwrap();
        let released = queue.release(&[&shared], &[&gate]).unwrap();
        gate.set_status(-1).unwrap();
        assert_code(released.wait(), FAILED);
        queue.finish().unwrap();
        assert_same(&buffer.read(), &filled(0, &[(0, 7)]));

        buffer.write(4, &[8u32]);
        let read = queue.holding(&[&shared], || queue.read(&shared));
        assert_same(&read.unwrap(), &filled(0, &[(0, 7), (1, 8)]));
    });
}

#[test]
fn a_gl_write_straight_after_a_cancelled_frame_is_kept() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(32), &stack.queue);
        let kernel = "kernel void clear(global uint *words) { words[get_global_id(0)] = 0; }";
        let kernel = stack.cl.build(kernel, "").unwrap().kernel("clear").unwrap();
        kernel.set(0, &shared).unwrap();
        for seed in 1..50 {
            let gate = stack.cl.user_event().unwrap();
            let acquired = queue.acquire(&[&shared], &[&gate]).unwrap();
            let cleared = queue.launch(&kernel, &[32], None, &[&acquired]).unwrap();
            queue.release(&[&shared], &[&cleared]).unwrap();
            gate.set_status(-1).unwrap();
            buffer.write(0, &words(32, seed));
            if seed % 2 == 0 {
                queue.finish().unwrap();
                assert_same(&buffer.read(), &words(32, seed));
            }
            let read = queue.holding(&[&shared], || queue.read(&shared));
            assert_same(&read.unwrap(), &words(32, seed));
            assert_same(&buffer.read(), &words(32, seed));
        }
    });
}

#[test]
fn a_frame_that_is_cancelled_on_one_queue_leaves_that_of_another_whole() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(32), &stack.queue);
        let (other, gate) = (stack.cl.queue().unwrap(), stack.cl.user_event().unwrap());
        queue.acquire(&[&shared], &[]).unwrap();
        queue.fill(&shared, 7u32, 0, 4).unwrap();
        let cancelled = other.acquire(&[&shared], &[&gate]).unwrap();
        let released = other.release(&[&shared], &[&cancelled]).unwrap();
        gate.set_status(-1).unwrap();
        assert_code(released.wait(), FAILED);
        queue.fill(&shared, 8u32, 4, 4).unwrap();
        queue.release(&[&shared], &[]).unwrap();
        assert_same(&buffer.read(), &filled(0, &[(0, 7), (1, 8)]));
    });
}
