//! Buffers, and the commands that move their bytes.

use std::ptr::null_mut;

use harness::cl::sys::*;
use harness::cl::{Info, Mem};
use support::assert_same;

use crate::fixture::{create, enqueue, offsets, pattern, start_read, start_write, test};

#[test]
fn bytes_come_back_at_any_size_blocking_or_not() {
    test(|on| {
        for size in [1, 100, 4097, (5 << 20) + 3] {
            let (first, second) = (pattern(size, 1), pattern(size, 2));
            let buffer = on.context.buffer_from(&first)?;
            let mut found = vec![0; size];
            start_read(&on.queue, &buffer, &raw mut found[..], &[])?;
            start_write(&on.queue, &buffer, &raw const second[..], &[])?;
            assert_same(&on.queue.read::<u8>(&buffer)?, &second);
            assert_same(&found, &first);
        }
        Ok(())
    });
}

#[test]
fn a_fill_writes_its_range_and_nothing_else() {
    test(|on| {
        let mut model = pattern(4096, 0);
        let buffer = on.context.buffer_from(&model)?;
        for length in (0..8).map(|shift| 1 << shift) {
            for (first, count) in [(0, 1), (1, 1), (3, 7), (2, 16)] {
                let (unit, start) = (pattern(length, (length + first) as u32), first * length);
                enqueue!(
                    on.queue,
                    &[],
                    clEnqueueFillBuffer(
                        buffer.raw(),
                        unit.as_ptr().cast(),
                        length,
                        start,
                        count * length
                    )
                )?;
                model[start..start + count * length].copy_from_slice(&unit.repeat(count));
                assert_same(&on.queue.read::<u8>(&buffer)?, &model);
            }
        }
        Ok(())
    });
}

#[test]
fn sub_buffers_alias_their_parent() {
    test(|on| {
        let mut model = pattern(1024, 0);
        let parent = on.context.buffer_from(&model)?;
        let (low, high) = (
            parent.sub_buffer(0, 128, 256)?,
            parent.sub_buffer(0, 512, 512)?,
        );
        on.queue.copy((&low, 5), (&high, 7), 200)?;
        model.copy_within(133..333, 519);
        assert_same(&on.queue.read::<u8>(&parent)?, &model);
        drop(parent);
        assert_same(&on.queue.read::<u8>(&high)?, &model[512..]);
        assert_eq!(high.info::<usize>(CL_MEM_OFFSET)?, 512);
        Ok(())
    });
}

#[test]
fn rectangles_move_between_any_pitches_up_to_the_last_byte() {
    test(|on| {
        let (size, origin, pitches) = ([5, 3, 4], [2, 1, 1], [9, 45]);
        let (other_origin, other_pitches) = ([1, 0, 2], [16, 64]);
        let ours = || offsets(origin, size, pitches);
        let others = || offsets(other_origin, size, other_pitches);
        let (source, blank) = (
            pattern(ours().max().unwrap() + 1, 0),
            vec![0u8; others().max().unwrap() + 1],
        );
        let mut expected = blank.clone();
        ours()
            .zip(others())
            .for_each(|(from, to)| expected[to] = source[from]);
        let ([row, slice], [other_row, other_slice]) = (pitches, other_pitches);
        let (at, other_at, size) = (origin.as_ptr(), other_origin.as_ptr(), size.as_ptr());

        let (from, to) = (
            on.context.buffer_from(&source)?,
            on.context.buffer_from(&blank)?,
        );
        enqueue!(
            on.queue,
            &[],
            clEnqueueCopyBufferRect(
                from.raw(),
                to.raw(),
                at,
                other_at,
                size,
                row,
                slice,
                other_row,
                other_slice
            )
        )?;
        assert_same(&on.queue.read::<u8>(&to)?, &expected);

        let (mut found, to) = (blank.clone(), on.context.buffer_from(&blank)?);
        let (read_to, write_from) = (found.as_mut_ptr().cast(), source.as_ptr().cast());
        enqueue!(
            on.queue,
            &[],
            clEnqueueReadBufferRect(
                from.raw(),
                CL_FALSE,
                at,
                other_at,
                size,
                row,
                slice,
                other_row,
                other_slice,
                read_to
            )
        )?;
        enqueue!(
            on.queue,
            &[],
            clEnqueueWriteBufferRect(
                to.raw(),
                CL_FALSE,
                other_at,
                at,
                size,
                other_row,
                other_slice,
                row,
                slice,
                write_from
            )
        )?;
        assert_same(&on.queue.read::<u8>(&to)?, &expected);
        assert_same(&found, &expected);
        Ok(())
    });
}

#[test]
fn a_mapping_shows_the_contents_and_takes_changes_wherever_the_buffer_lies() {
    test(|on| {
        for flags in [
            CL_MEM_COPY_HOST_PTR,
            CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
            CL_MEM_USE_HOST_PTR,
        ] {
            let (mut model, mut host) = (pattern(1000, 0), pattern(1000, 0));
            let start = host.as_mut_ptr();
            let buffer = create!(
                Mem,
                clCreateBuffer(on.context.raw(), flags, 1000, start.cast())
            )?;
            on.queue.fill(&buffer, 7u8, 150, 10)?;
            model[150..160].fill(7);
            on.queue
                .map(&buffer, CL_MAP_READ | CL_MAP_WRITE, 100, 300, |bytes| {
                    assert_same(bytes, &model[100..400]);
                    assert_eq!(
                        bytes.as_ptr() == start.wrapping_add(100),
                        flags == CL_MEM_USE_HOST_PTR
                    );
                    assert_eq!(buffer.info::<u32>(CL_MEM_MAP_COUNT).unwrap(), 1);
                    bytes[9] = 1;
                })?;
            on.queue
                .map(&buffer, CL_MAP_WRITE_INVALIDATE_REGION, 900, 100, |bytes| {
                    bytes.fill(2)
                })?;
            model[109] = 1;
            model[900..].fill(2);
            assert_same(&on.queue.read::<u8>(&buffer)?, &model);
        }
        Ok(())
    });
}

#[test]
fn migration_keeps_the_contents() {
    test(|on| {
        let buffer = on.context.buffer_from(&pattern(64, 0))?;
        let event = enqueue!(
            on.queue,
            &[],
            clEnqueueMigrateMemObjects(1, &buffer.raw(), CL_MIGRATE_MEM_OBJECT_HOST)
        )?;
        assert_eq!(event.command_type()?, CL_COMMAND_MIGRATE_MEM_OBJECTS);
        assert_same(&on.queue.read::<u8>(&buffer)?, &pattern(64, 0));
        let unused = create!(Mem, clCreateBuffer(on.context.raw(), 0, 1, null_mut()))?;
        assert_eq!(
            unused.info::<cl_mem_flags>(CL_MEM_FLAGS)?,
            CL_MEM_READ_WRITE
        );
        Ok(())
    });
}
