//! Several queues that hold one memory object, and several memory objects of one storage.

use std::thread;

use harness::matrix::Runner;

use crate::fixture::*;

const HALF: usize = 32;

/// Adds to one half of each buffer. A launch counts as writing to the whole of both.
fn adding_kernel(stack: &Stack) -> cl::Kernel {
    let source = "kernel void add(global uint *a, uint to_a, global uint *b, uint to_b) {
        size_t at = get_global_id(0);
        if (to_a) a[at] += to_a;
        if (to_b) b[get_global_size(0) + at] += to_b;
    }";
    stack.cl.build(source, "").unwrap().kernel("add").unwrap()
}

fn added(before: &[u32], amounts: [u32; 2]) -> Vec<u32> {
    let add = |(at, word): (usize, &u32)| word.wrapping_add(amounts[at / HALF]);
    before.iter().enumerate().map(add).collect()
}

/// Two queues each acquire a memory object, add to their own half, and release it.
fn work_on_halves(stack: &Stack, buffer: &Buffer, objects: [&Mem; 2]) {
    let (kernel, other) = (adding_kernel(stack), stack.cl.queue().unwrap());
    let ([first, second], queue) = (objects, &stack.queue);
    for (is_gl_current, releases_early) in
        [(true, true), (true, false), (false, true), (false, false)]
    {
        let before = words(2 * HALF, stack.seed());
        buffer.write(0, &before);
        stack.with_gl_current(is_gl_current, || {
            let release_first = || drop(queue.release(&[first], &[]).unwrap());
            queue.acquire(&[first], &[]).unwrap();
            other.acquire(&[second], &[]).unwrap();
            queue
                .run(&kernel, &[first, &1u32, first, &0u32], &[HALF])
                .unwrap();
            releases_early.then(release_first);
            other
                .run(&kernel, &[second, &0u32, second, &2u32], &[HALF])
                .unwrap();
            (!releases_early).then(release_first);
            other.release(&[second], &[]).unwrap();
            queue.finish().unwrap();
            other.finish().unwrap();
        });
        assert_same(&buffer.read(), &added(&before, [1, 2]));
    }
}

/// A buffer and two memory objects of it. Left to itself, the library stages the second.
fn shared_twice(stack: &Stack) -> (Buffer, [Mem; 2]) {
    let (buffer, first) = stack.buffer(2 * HALF);
    let second = stack.with_gl_current(false, || stack.cl.share_buffer(0, buffer.name).unwrap());
    assert_route(&first, ZERO_COPY);
    assert_route(&second, STAGED);
    (buffer, [first, second])
}

#[test]
fn two_queues_that_hold_one_object_keep_each_others_writes() {
    each_route(|stack| {
        let (buffer, shared) = stack.buffer(2 * HALF);
        work_on_halves(stack, &buffer, [&shared, &shared]);
    });
}

#[test]
fn out_of_order_a_release_returns_while_another_frame_waits_for_a_user_event() {
    each_route(|stack| {
        let ((_, held), (buffer, shared)) = (stack.buffer(HALF), stack.buffer(HALF));
        let (queue, gate) = (stack.out_of_order_queue(), stack.cl.user_event().unwrap());
        queue.acquire(&[&held, &shared], &[]).unwrap();
        let filled = queue.fill(&shared, 7u32, 0, HALF * 4).unwrap();
        queue.release(&[&held], &[&gate]).unwrap();
        let released = queue.release(&[&shared], &[&filled]).unwrap();
        gate.set_status(CL_COMPLETE).unwrap();
        released.wait().unwrap();
        assert_same(&buffer.read(), &[7u32; HALF]);
        queue.finish().unwrap();
    });
}

#[test]
fn two_memory_objects_of_one_storage_keep_each_others_writes() {
    each_route(|stack| {
        let (buffer, [first, second]) = shared_twice(stack);
        work_on_halves(stack, &buffer, [&first, &second]);
        work_on_halves(stack, &buffer, [&second, &first]);

        let (queue, kernel, before) = (&stack.queue, adding_kernel(stack), buffer.read());
        let both = || queue.run(&kernel, &[&first, &3u32, &second, &4u32], &[HALF]);
        queue.holding(&[&first, &second], both).unwrap();
        assert_same(&buffer.read(), &added(&before, [3, 4]));
    });
}

/// One thread's command is often being enqueued just as the other's is refreshed.
#[test]
fn threads_with_a_memory_object_each_keep_each_others_writes() {
    const FRAMES: u32 = 300;
    each_route(|stack| {
        let (buffer, objects) = shared_twice(stack);
        let work = |shared: &Mem, [low, high]: [u32; 2]| {
            let (queue, kernel) = (stack.cl.queue().unwrap(), adding_kernel(stack));
            let shared = shared.clone();
            move || {
                for _ in 0..FRAMES {
                    let add = || queue.run(&kernel, &[&shared, &low, &shared, &high], &[HALF]);
                    queue.holding(&[&shared], add).unwrap();
                    queue.finish().unwrap();
                }
            }
        };
        let (first, second) = (work(&objects[0], [1, 0]), work(&objects[1], [0, 2]));
        stack.with_gl_current(false, || {
            thread::scope(|scope| {
                scope.spawn(first);
                scope.spawn(second);
            });
        });
        let expected = added(&words(2 * HALF, 0), [FRAMES, 2 * FRAMES]);
        assert_same(&buffer.read(), &expected);
    });
}

/// The host counts in a word of one memory object, and a kernel in both ends of the other.
#[test]
fn a_write_back_leaves_alone_what_is_being_written_between_its_changes() {
    const FRAMES: u32 = 100;
    const LAST: usize = 1 << 14;
    each_route(|stack| {
        let (buffer, first) = stack.buffer(LAST + 1);
        let second = stack.with_gl_current(false, || stack.cl.share_buffer(0, buffer.name));
        let (second, other) = (second.unwrap(), stack.cl.queue().unwrap());
        let source = format!("kernel void count(global uint *a) {{ a[0]++; a[{LAST}]++; }}");
        let program = stack.cl.build(&source, "").unwrap();
        let kernel = program.kernel("count").unwrap();
        let mut expected = words(LAST + 1, 0);
        let count_in_ends = || {
            for _ in 0..FRAMES {
                let count = || other.run(&kernel, &[&second], &[1]);
                other.holding(&[&second], count).unwrap();
                other.finish().unwrap();
            }
        };
        let count_in_word = |bytes: &mut [u8]| {
            thread::scope(|scope| {
                let frames = scope.spawn(count_in_ends);
                while !frames.is_finished() {
                    let word = u32::from_ne_bytes(bytes.try_into().unwrap());
                    bytes.copy_from_slice(&word.wrapping_add(1).to_ne_bytes());
                    expected[1] = expected[1].wrapping_add(1);
                }
            });
        };
        stack.with_gl_current(false, || {
            let (queue, flags) = (&stack.queue, CL_MAP_READ | CL_MAP_WRITE);
            let mapped = || queue.map(&first, flags, 4, 4, count_in_word);
            queue.holding(&[&first], mapped).unwrap();
            queue.finish().unwrap();
        });
        for end in [0, LAST] {
            expected[end] = expected[end].wrapping_add(FRAMES);
        }
        assert_same(&buffer.read(), &expected);
    });
}

#[test]
fn a_command_sees_what_was_written_through_another_memory_object() {
    each_route(|stack| {
        let ((buffer, [first, second]), queue) = (shared_twice(stack), &stack.queue);
        let mut expected = words(2 * HALF, 0);
        queue.acquire(&[&first, &second], &[]).unwrap();
        for (key, shared) in (1..).zip([&first, &second, &second, &first]) {
            stack.runner().scramble(shared, key << 8).unwrap();
            expected = Runner::scrambled(&expected, key << 8);
        }
        assert_same(&queue.read(&second).unwrap(), &expected);
        queue.release(&[&first, &second], &[]).unwrap();
        assert_same(&buffer.read(), &expected);
    });
}

#[test]
fn a_memory_object_that_was_not_written_undoes_nothing() {
    each_route(|stack| {
        let (subject, written) = stack.texture();
        let (idle, queue) = (stack.share(&subject), &stack.queue);
        queue.acquire(&[&idle], &[]).unwrap();
        let texels = stack.kernel_writes(&subject, &written);
        queue.release(&[&idle], &[]).unwrap();
        assert_same(&subject.read(), &texels);
    });
}

/// Adds to the first half of `shared`, once the events have ended.
fn add_after(
    queue: &cl::Queue,
    kernel: &cl::Kernel,
    (shared, amount): (&Mem, u32),
    after: &[&cl::Event],
) -> cl::Event {
    kernel.set_all(&[shared, &amount, shared, &0u32]).unwrap();
    queue.launch(kernel, &[HALF], None, after).unwrap()
}

#[test]
fn out_of_order_a_held_command_holds_up_none_on_another_memory_object() {
    each_route(|stack| {
        let ((buffer, [first, second]), kernel) = (shared_twice(stack), adding_kernel(stack));
        let (queue, gate) = (stack.out_of_order_queue(), stack.cl.user_event().unwrap());
        queue.acquire(&[&first, &second], &[]).unwrap();
        queue.finish().unwrap();
        add_after(&queue, &kernel, (&first, 1), &[&gate]);
        let free = queue.run(&kernel, &[&second, &0u32, &second, &2u32], &[HALF]);
        free.unwrap().wait().unwrap();
        gate.set_status(CL_COMPLETE).unwrap();
        queue.release(&[&first, &second], &[]).unwrap();
        assert_same(&buffer.read(), &added(&words(2 * HALF, 0), [1, 2]));
    });
}

#[test]
fn a_write_that_overtakes_a_held_command_on_its_memory_object_reaches_gl() {
    each_route(|stack| {
        let ((buffer, [first, second]), kernel) = (shared_twice(stack), adding_kernel(stack));
        let (queue, other) = (&stack.queue, stack.cl.queue().unwrap());
        let gate = stack.cl.user_event().unwrap();
        other.acquire(&[&second], &[]).unwrap();
        other.finish().unwrap();
        // While its sibling is held, the command is given a refresh.
        let held = || Ok(add_after(&other, &kernel, (&second, 1), &[&gate]));
        queue.holding(&[&first], held).unwrap();
        queue.fill(&second, 7u32, HALF * 4, HALF * 4).unwrap();
        queue.release(&[&second], &[]).unwrap();
        assert_same(&buffer.read()[HALF..], &[7; HALF]);
        gate.set_status(CL_COMPLETE).unwrap();
        other.finish().unwrap();
    });
}

#[test]
fn a_write_from_another_queue_reaches_gl_though_the_next_frame_is_enqueued() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(HALF), &stack.queue);
        let (other, gate) = (stack.cl.queue().unwrap(), stack.cl.user_event().unwrap());
        queue.acquire(&[&shared], &[]).unwrap();
        queue.finish().unwrap();
        queue.release(&[&shared], &[&gate]).unwrap();
        queue.acquire(&[&shared], &[]).unwrap();
        other.fill(&shared, 7u32, 0, HALF * 4).unwrap();
        other.finish().unwrap();
        gate.set_status(CL_COMPLETE).unwrap();
        queue.release(&[&shared], &[]).unwrap();
        assert_same(&buffer.read(), &[7u32; HALF]);
    });
}

#[test]
fn memory_objects_that_are_released_before_their_frame_runs_reach_gl() {
    each_route(|stack| {
        let ((buffer, [first, second]), kernel) = (shared_twice(stack), adding_kernel(stack));
        let (queue, gate) = (&stack.queue, stack.cl.user_event().unwrap());
        queue.acquire(&[&first, &second], &[&gate]).unwrap();
        add_after(queue, &kernel, (&first, 1), &[]);
        add_after(queue, &kernel, (&second, 2), &[]);
        queue.release(&[&first, &second], &[]).unwrap();
        drop((first, second, kernel));
        gate.set_status(CL_COMPLETE).unwrap();
        queue.finish().unwrap();
        assert_same(&buffer.read(), &added(&words(2 * HALF, 0), [3, 0]));
    });
}

#[test]
fn a_command_that_was_enqueued_a_frame_early_works_on_the_frame_that_it_runs_in() {
    each_route(|stack| {
        let ((buffer, shared), kernel) = (stack.buffer(2 * HALF), adding_kernel(stack));
        let (queue, other) = (&stack.queue, stack.cl.queue().unwrap());
        let gate = stack.cl.user_event().unwrap();
        queue.acquire(&[&shared], &[]).unwrap();
        add_after(queue, &kernel, (&shared, 1), &[]);
        let early = add_after(&other, &kernel, (&shared, 5), &[&gate]);
        queue.release(&[&shared], &[]).unwrap();

        let next = words(2 * HALF, 9);
        buffer.write(0, &next);
        queue.acquire(&[&shared], &[]).unwrap();
        queue.finish().unwrap();
        gate.set_status(CL_COMPLETE).unwrap();
        queue.release(&[&shared], &[&early]).unwrap();
        assert_same(&buffer.read(), &added(&next, [5, 0]));
    });
}

#[test]
fn the_write_that_runs_last_stays_though_it_was_enqueued_first() {
    each_route(|stack| {
        let ((buffer, objects), kernel) = (shared_twice(stack), adding_kernel(stack));
        let (queue, other) = (&stack.queue, stack.cl.queue().unwrap());
        for [late, early] in [[&objects[0], &objects[1]], [&objects[1], &objects[0]]] {
            let gate = stack.cl.user_event().unwrap();
            queue.acquire(&[late, early], &[]).unwrap();
            queue.finish().unwrap();
            add_after(&other, &kernel, (late, 1), &[&gate]);
            queue.fill(early, 9u32, 0, 2 * HALF * 4).unwrap();
            queue.finish().unwrap();
            gate.set_status(CL_COMPLETE).unwrap();
            other.finish().unwrap();
            queue.release(&[late, early], &[]).unwrap();
            assert_same(&buffer.read(), &added(&[9; 2 * HALF], [1, 0]));
        }
    });
}

#[test]
fn what_the_host_writes_to_a_mapping_outlasts_other_holders() {
    each_route(|stack| {
        let ((buffer, [first, second]), kernel) = (shared_twice(stack), adding_kernel(stack));
        let (queue, other) = (&stack.queue, stack.cl.queue().unwrap());
        for (byte, mapped, sibling) in [(7, &first, &second), (8, &second, &first)] {
            let mut expected = added(&buffer.read(), [0, 2]);
            expected[..HALF].fill(u32::from_ne_bytes([byte; 4]));
            queue.acquire(&[mapped, sibling], &[]).unwrap();
            let write = |bytes: &mut [u8]| {
                let arguments: [&dyn cl::Argument; 4] = [sibling, &0u32, sibling, &2u32];
                queue.run(&kernel, &arguments, &[HALF]).unwrap();
                queue.finish().unwrap();
                bytes.fill(byte);
                other.holding(&[mapped], || Ok(())).unwrap();
            };
            queue.map(mapped, CL_MAP_WRITE, 0, HALF * 4, write).unwrap();
            queue.release(&[mapped, sibling], &[]).unwrap();
            assert_same(&buffer.read(), &expected);
        }
    });
}
