//! Programs that the specification leaves open, and whose result depends on the route.

use crate::fixture::*;

const UNRELEASED: &[&str] = &["warn", "without a release"];
const NEW_STORAGE: &[&str] = &["warn", "new storage after its acquire"];

#[test]
fn writes_that_are_waited_for_and_never_released_are_warned_of_once_where_gl_misses_them() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(25), &stack.queue);
        let is_copied = routing(&shared).route != ZERO_COPY;
        queue.acquire(&[&shared], &[]).unwrap();
        for frame in 1..6u32 {
            queue.fill(&shared, frame, 0, 100).unwrap();
            queue.finish().unwrap();
            assert_eq!(log().has(UNRELEASED), is_copied && frame == 2);
        }
        queue.release(&[&shared], &[]).unwrap();
        assert_same(&buffer.read(), &[5u32; 25]);
    });
}

#[test]
fn storage_that_is_replaced_behind_an_enqueued_acquire_is_used_or_warned_of() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(25), &stack.queue);
        let (gate, is_zero_copy) = (
            stack.cl.user_event().unwrap(),
            routing(&shared).route == ZERO_COPY,
        );
        queue.acquire(&[&shared], &[&gate]).unwrap();
        buffer.respecify(&[0u32]);
        buffer.respecify(&words(25, 1));
        gl::finish();
        gate.set_status(CL_COMPLETE).unwrap();
        let read = queue.read(&shared).unwrap();
        queue.release(&[&shared], &[]).unwrap();
        assert_eq!(log().has(NEW_STORAGE), is_zero_copy);
        assert_same(&read, &words(25, if is_zero_copy { 0 } else { 1 }));
        assert_same(&buffer.read(), &words(25, 1));
        stack.buffer_round_trip(&buffer, &shared);
    });
}

#[test]
fn a_correct_program_gets_no_warning() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(25), &stack.queue);
        for frame in 1..5u32 {
            buffer.respecify(&[0u32]);
            buffer.respecify(&words(25, frame));
            let gate = stack.cl.user_event().unwrap();
            queue.acquire(&[&shared], &[&gate]).unwrap();
            gate.set_status(CL_COMPLETE).unwrap();
            assert_same(&queue.read(&shared).unwrap(), &words(25, frame));
            queue.finish().unwrap();
            // Each frame waits for its writes more often than the one before.
            for _ in 0..frame {
                queue.fill(&shared, frame, 0, 100).unwrap();
                queue.finish().unwrap();
            }
            queue.release(&[&shared], &[]).unwrap();
            queue.finish().unwrap();
            assert_same(&buffer.read(), &[frame; 25]);
        }
        let log = log();
        assert!(!log.has(&["warn"]), "{}", log.text);
    });
}
