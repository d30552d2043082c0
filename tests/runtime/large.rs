//! Sizes and offsets beyond 32 bits.

use harness::cl::Info;
use harness::cl::sys::*;
use support::{assert_code, assert_same};

use crate::fixture::{enqueue, pattern, test};

const GIB: usize = 1 << 30;

#[test]
fn four_queues_work_at_once_on_far_slices_of_the_largest_buffer() {
    test(|on| {
        let limit = on
            .context
            .device()?
            .info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)? as usize;
        assert_code(on.context.buffer(0, limit + 1), CL_INVALID_BUFFER_SIZE);
        let buffer = on.context.buffer(0, limit)?;
        let source = "kernel void flip(global uchar *all, ulong start) {
            all[start + get_global_id(0)] ^= 255;
        }";
        let program = on.context.build(source, "")?;
        // Two slices straddle a boundary. A driver that stops at 4 GiB has its third one lower.
        let third = if limit > 5 * GIB { 4 * GIB } else { 3 * GIB };
        std::thread::scope(|scope| {
            for (seed, start) in [0, 2 * GIB - 512, third - 512, limit - 1024]
                .into_iter()
                .enumerate()
            {
                let (buffer, kernel) = (&buffer, program.kernel("flip").unwrap());
                scope.spawn(move || {
                    let (queue, mut model) =
                        (on.queue_with(0).unwrap(), pattern(1024, seed as u32));
                    queue.write(buffer, start, &model).unwrap();
                    queue
                        .run(&kernel, &[buffer, &(start as u64)], &[1024])
                        .unwrap();
                    queue.fill(buffer, 9u8, start + 500, 24).unwrap();
                    model.iter_mut().for_each(|byte| *byte ^= 255);
                    model[500..524].fill(9);
                    assert_same(&queue.read_at::<u8>(buffer, start, 1024).unwrap(), &model);
                    assert_same(
                        &queue
                            .read::<u8>(&buffer.sub_buffer(0, start, 1024).unwrap())
                            .unwrap(),
                        &model,
                    );
                });
            }
        });
        Ok(())
    });
}

#[test]
fn a_rectangle_may_have_pitches_of_gibibytes() {
    test(|on| {
        let buffer = on.context.buffer(0, 3 * GIB + 8)?;
        let (values, origin, size) = (pattern(32, 0), [0; 3], [8, 4, 1]);
        let (at, from) = (origin.as_ptr(), values.as_ptr().cast());
        enqueue!(
            on.queue,
            &[],
            clEnqueueWriteBufferRect(
                buffer.raw(),
                CL_TRUE,
                at,
                at,
                size.as_ptr(),
                GIB,
                0,
                0,
                0,
                from
            )
        )?;
        for (row, expected) in values.chunks(8).enumerate() {
            assert_eq!(on.queue.read_at::<u8>(&buffer, row * GIB, 8)?, expected);
        }
        Ok(())
    });
}
