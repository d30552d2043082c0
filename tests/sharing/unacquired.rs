//! Commands on objects that have not been acquired, with only `glFinish` and a wait round them.

use crate::fixture::*;

const COUNT: usize = 32;

fn warnings() -> Vec<String> {
    let log = log();
    let warnings = log.lines().filter(|line| line.starts_with("warn"));
    warnings.map(String::from).collect()
}

fn adding_kernel(stack: &Stack, shared: &Mem) -> cl::Kernel {
    let source = "kernel void add(global uint *words) { words[get_global_id(0)] += 1; }";
    let kernel = stack.cl.build(source, "").unwrap().kernel("add").unwrap();
    kernel.set(0, shared).unwrap();
    kernel
}

fn plus(amount: u32, words: &[u32]) -> Vec<u32> {
    words.iter().map(|word| word.wrapping_add(amount)).collect()
}

/// Gives the buffer new contents, and returns them.
fn write_in_gl(stack: &Stack, buffer: &Buffer) -> Vec<u32> {
    let written = words(COUNT, stack.seed());
    buffer.write(0, &written);
    gl::finish();
    written
}

#[test]
fn each_kind_of_command_sees_what_gl_wrote_and_is_seen_with_one_warning() {
    each_route(|stack| {
        let ((buffer, shared), (subject, image)) = (stack.buffer(COUNT), stack.texture());
        let (queue, kernel) = (&stack.queue, adding_kernel(stack, &shared));
        for _ in 0..2 {
            let before = write_in_gl(stack, &buffer);
            assert_same(&queue.read(&shared).unwrap(), &before);

            let before = write_in_gl(stack, &buffer);
            for _ in 0..3 {
                queue.launch(&kernel, &[COUNT], None, &[]).unwrap();
            }
            queue.finish().unwrap();
            assert_same(&buffer.read(), &plus(3, &before));

            let mut expected = write_in_gl(stack, &buffer);
            expected[..3].copy_from_slice(&[u32::MAX, 5, 6]);
            queue.write(&shared, 4, &[5u32]).unwrap();
            assert_eq!(buffer.read::<u32>()[1], 5);
            let write = |bytes: &mut [u8]| {
                assert_eq!(bytes[4..], 5u32.to_ne_bytes());
                queue.fill(&shared, 6u32, 8, 4).unwrap().wait().unwrap();
                bytes[..4].fill(0xFF);
            };
            queue
                .map(&shared, CL_MAP_READ | CL_MAP_WRITE, 0, 8, write)
                .unwrap();
            queue.finish().unwrap();
            assert_same(&buffer.read(), &expected);

            let (drawn, computed) = (subject.pattern(stack.seed()), subject.pattern(stack.seed()));
            subject.write(&drawn);
            gl::finish();
            let (runner, format) = (stack.runner(), subject.case.format);
            runner.kernel_reads(&image, format, &drawn).unwrap();
            runner.kernel_writes(&image, format, &computed).unwrap();
            queue.finish().unwrap();
            assert_same(&subject.read(), &computed);

            stack.buffer_round_trip(&buffer, &shared);
        }
        let warnings = warnings();
        assert!(
            matches!(&warnings[..], [only] if only.contains("not acquired")),
            "{warnings:?}"
        );
    });
}

#[test]
fn the_event_of_a_held_command_is_its_own_and_ends_once_gl_has_the_result() {
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        let (buffer, shared) = stack.buffer(COUNT);
        let kernel = adding_kernel(stack, &shared);
        for order in [0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE] {
            let queue = stack
                .cl
                .queue_with(stack.device, order | CL_QUEUE_PROFILING_ENABLE)
                .unwrap();
            let gate = stack.cl.user_event().unwrap();
            let launch = queue.launch(&kernel, &[COUNT], None, &[&gate]).unwrap();
            if order != 0 {
                queue.fill(&shared, 9u32, 0, 4).unwrap().wait().unwrap();
                assert_eq!(buffer.read::<u32>()[0], 9);
            }
            let before = write_in_gl(stack, &buffer);
            gate.set_status(CL_COMPLETE).unwrap();
            launch.wait().unwrap();
            assert_same(&buffer.read(), &plus(1, &before));
            assert_eq!(launch.command_type().unwrap(), CL_COMMAND_NDRANGE_KERNEL);
            let [start, end] = [CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END]
                .map(|name| launch.time(name).unwrap());
            assert!(0 < start && start <= end);
        }
    });
}

#[test]
fn a_refused_command_and_an_unmap_after_the_release_lose_nothing() {
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        let ((buffer, shared), queue) = (stack.buffer(COUNT), &stack.queue);
        let before = write_in_gl(stack, &buffer);
        assert_code(queue.fill(&shared, 1u32, 2, 4), CL_INVALID_VALUE);
        queue.finish().unwrap();
        assert_same(&buffer.read(), &before);

        queue.acquire(&[&shared], &[]).unwrap();
        let write = |bytes: &mut [u8]| {
            queue.release(&[&shared], &[]).unwrap();
            bytes.fill(0xFF);
        };
        queue
            .map(&shared, CL_MAP_WRITE, 0, COUNT * 4, write)
            .unwrap();
        queue.finish().unwrap();
        assert_same(&buffer.read(), &[u32::MAX; COUNT]);
        stack.buffer_round_trip(&buffer, &shared);
    });
}

#[test]
fn a_command_that_is_enqueued_before_its_acquire_and_runs_after_it_costs_no_copy() {
    gl_stand_in::run(
        on(Platform::Surfaceless, Api::Core).forcing(COPY),
        |stack| {
            let ((subject, image), queue) = (stack.texture(), &stack.queue);
            let (other, gate) = (stack.cl.queue().unwrap(), stack.cl.user_event().unwrap());
            let source = "kernel void white(write_only image2d_t image) {
            write_imagef(image, (int2)(get_global_id(0), get_global_id(1)), (float4)(1));
        }";
            let kernel = stack.cl.build(source, "").unwrap().kernel("white").unwrap();
            kernel.set(0, &image).unwrap();
            let early = other.launch(&kernel, &[33, 17], None, &[&gate]).unwrap();
            let before = gl_stand_in::writes();
            queue.acquire(&[&image], &[]).unwrap();
            gate.set_status(CL_COMPLETE).unwrap();
            early.wait().unwrap();
            assert_eq!(gl_stand_in::writes(), before);
            queue.release(&[&image], &[]).unwrap();
            assert_eq!(gl_stand_in::writes(), before + 1);
            assert_same(&subject.read(), &[0xFFu8; 33 * 17 * 4]);
            assert_eq!(warnings(), [""; 0]);
        },
    );
}

#[test]
fn images_that_are_never_zero_copy_work_too() {
    let cases = [
        (raw::TEXTURE_2D, raw::RGB8),
        (raw::TEXTURE_2D, raw::RGB565),
        (raw::TEXTURE_3D, raw::RGB10_A2),
        (raw::TEXTURE_2D_ARRAY, raw::R11F_G11F_B10F),
    ];
    each_copying_route_on(Platform::Surfaceless, Api::Core, |stack| {
        for (target, format) in cases {
            let case = Case::of(target, format);
            let subject = Subject::new(case, Shape::of(case.target.size));
            let (image, runner) = (stack.share(&subject), stack.runner());
            gl::finish();
            let (drawn, computed) = (subject.pattern(0), subject.pattern(1));
            runner.kernel_reads(&image, case.format, &drawn).unwrap();
            runner
                .kernel_writes(&image, case.format, &computed)
                .unwrap();
            stack.queue.finish().unwrap();
            assert_same(&subject.read(), &computed);
        }
    });
}

#[test]
fn a_copy_that_cannot_be_loaded_is_refused_and_the_queue_goes_on() {
    for route in fallback_routes() {
        on(Platform::Surfaceless, Api::Core)
            .forcing(route)
            .run(|stack| {
                let ((buffer, shared), queue) = (stack.buffer(COUNT), &stack.queue);
                buffer.respecify(&[0u32]);
                gl::finish();
                assert_code(queue.read::<u32>(&shared), CL_INVALID_GL_OBJECT);
                assert_code(queue.fill(&shared, 1u32, 0, 4), CL_INVALID_GL_OBJECT);
                queue.finish().unwrap();
                assert_same(&buffer.read(), &[0u32]);

                buffer.respecify(&words(COUNT, 1));
                gl::finish();
                assert_same(&queue.read(&shared).unwrap(), &words(COUNT, 1));
                stack.buffer_round_trip(&buffer, &shared);
            });
    }
}
