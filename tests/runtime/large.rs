//! Sizes and offsets beyond 32 bits.

use harness::cl::sys::*;
use harness::cl::{Format, Info, Mem, Result};
use support::{assert_code, assert_same};

use crate::fixture::{Fixture, build, create, enqueue, offsets, on_build, pattern, test, test_in};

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

/// Writes four rows of 8 bytes, `pitch` apart, and reads each back.
fn check_rows_at_pitch(on: &Fixture, buffer: &Mem, pitch: usize) -> Result<()> {
    let (values, size) = (pattern(32, 0), [8, 4, 1]);
    let (size, from) = (size.as_ptr(), values.as_ptr().cast());
    enqueue!(
        on.queue,
        &[],
        clEnqueueWriteBufferRect(
            buffer.raw(),
            CL_TRUE,
            ORIGIN,
            ORIGIN,
            size,
            pitch,
            0,
            0,
            0,
            from
        )
    )?;
    for (row, expected) in values.chunks(8).enumerate() {
        assert_eq!(on.queue.read_at::<u8>(buffer, row * pitch, 8)?, expected);
    }
    Ok(())
}

#[test]
fn a_rectangle_may_have_pitches_of_gibibytes() {
    test(|on| check_rows_at_pitch(on, &on.context.buffer(0, 3 * GIB + 8)?, GIB));
}

/// The bytes that each transfer spans.
const SPAN: usize = 64 * 64 * 4;
/// Untouched on either side of them.
const MARGIN: usize = 128;
const ORIGIN: *const usize = [0; 3].as_ptr();

/// Runs `check` on a driver that clips plain copies, on one that misplaces fills, and on today's.
fn on_each_build(check: fn(&Fixture) -> Result<()>) {
    for build in [build::V24_09, build::V24_35, build::V26_27] {
        test_in(on_build(build), check);
    }
}

fn allocation_limit(on: &Fixture) -> Result<usize> {
    let limit = on.context.device()?.info(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
    assert!(limit > 8 * GIB);
    Ok(limit)
}

/// Low, across 4 GiB, above it, and at the very end.
fn starts(limit: usize) -> [usize; 4] {
    [
        MARGIN,
        4 * GIB - 5120,
        4 * GIB + MARGIN,
        limit - SPAN - MARGIN,
    ]
}

/// A part of a large buffer, and what it should hold.
struct Window<'a> {
    on: &'a Fixture,
    buffer: &'a Mem,
    start: usize,
    /// With both margins.
    model: Vec<u8>,
}

impl<'a> Window<'a> {
    fn new(on: &'a Fixture, buffer: &'a Mem, start: usize) -> Result<Self> {
        let model = pattern(SPAN + 2 * MARGIN, 9);
        on.queue.write(buffer, start - MARGIN, &model)?;
        Ok(Self {
            on,
            buffer,
            start,
            model,
        })
    }

    fn bytes(&mut self) -> &mut [u8] {
        &mut self.model[MARGIN..][..SPAN]
    }

    #[track_caller]
    fn check(&self) -> Result<()> {
        let found =
            (self.on.queue).read_at::<u8>(self.buffer, self.start - MARGIN, self.model.len());
        assert_same(&found?, &self.model);
        Ok(())
    }
}

fn check_copies_and_fills(window: &mut Window) -> Result<()> {
    let Window {
        on, buffer, start, ..
    } = *window;
    let small = on.context.buffer_from(&pattern(SPAN, 1))?;
    on.queue.copy((&small, 0), (buffer, start), SPAN)?;
    window.bytes().copy_from_slice(&pattern(SPAN, 1));
    window.check()?;

    on.queue.fill(buffer, 7u8, start + 1, SPAN - 3)?;
    window.bytes()[1..SPAN - 2].fill(7);
    window.check()?;
    on.queue.fill(buffer, [1u8, 2, 3, 4], start + 4, 10_000)?;
    window.bytes()[4..10_004].copy_from_slice(&[1, 2, 3, 4].repeat(2500));
    window.check()?;

    on.queue
        .map(buffer, CL_MAP_READ | CL_MAP_WRITE, start, SPAN, |bytes| {
            assert_same(bytes, window.bytes());
            bytes.copy_from_slice(&pattern(SPAN, 2));
        })?;
    window.bytes().copy_from_slice(&pattern(SPAN, 2));
    on.queue.copy((buffer, start), (&small, 0), SPAN)?;
    assert_same(&on.queue.read::<u8>(&small)?, window.bytes());
    window.check()
}

/// `target` is the buffer, or a sub-buffer of it in which the window starts at `start`.
fn check_rectangles(window: &mut Window, target: &Mem, start: usize) -> Result<()> {
    let (on, target, at) = (window.on, target.raw(), [start, 0, 0]);
    for (size, [row, slice]) in [([1384, 4, 1], [5000, 20_000]), ([301, 3, 2], [3000, 9000])] {
        let values = pattern(size.iter().product(), row as u32);
        let small = on.context.buffer_from(&values)?;
        for (offset, value) in offsets([0; 3], size, [row, slice]).zip(&values) {
            window.bytes()[offset] = *value;
        }
        let (at, size) = (at.as_ptr(), size.as_ptr());
        enqueue!(
            on.queue,
            &[],
            clEnqueueCopyBufferRect(small.raw(), target, ORIGIN, at, size, 0, 0, row, slice)
        )?;
        window.check()?;
        let mut found = vec![0u8; values.len()];
        let to = found.as_mut_ptr().cast();
        enqueue!(
            on.queue,
            &[],
            clEnqueueReadBufferRect(target, CL_TRUE, at, ORIGIN, size, row, slice, 0, 0, to)
        )?;
        assert_same(&found, &values);
    }
    Ok(())
}

fn check_image_copies(window: &mut Window) -> Result<()> {
    let Window {
        on, buffer, start, ..
    } = *window;
    let size = [64, 64, 1];
    let image = (on.context).image(0, CL_MEM_OBJECT_IMAGE2D, Format::RGBA8, size)?;
    let (buffer, size) = (buffer.raw(), size.as_ptr());
    enqueue!(
        on.queue,
        &[],
        clEnqueueCopyBufferToImage(buffer, image.raw(), start, ORIGIN, size)
    )?;
    assert_same(&on.queue.read_image::<u8>(&image)?, window.bytes());
    on.queue.write_image(&image, &pattern(SPAN, 3))?;
    enqueue!(
        on.queue,
        &[],
        clEnqueueCopyImageToBuffer(image.raw(), buffer, ORIGIN, size, start)
    )?;
    window.bytes().copy_from_slice(&pattern(SPAN, 3));
    window.check()
}

fn check_every_transfer(on: &Fixture, buffer: &Mem) -> Result<()> {
    for start in starts(buffer.size()?) {
        let mut window = Window::new(on, buffer, start)?;
        check_rectangles(&mut window, buffer, start)?;
        check_copies_and_fills(&mut window)?;
        check_rectangles(&mut window, &buffer.sub_buffer(0, start, SPAN)?, 0)?;
        check_image_copies(&mut window)?;
    }
    Ok(())
}

#[test]
fn every_transfer_is_right_in_every_part_of_the_largest_buffer() {
    on_each_build(|on| check_every_transfer(on, &on.context.buffer(0, allocation_limit(on)?)?));
}

#[test]
fn every_transfer_is_right_in_every_part_of_the_largest_svm_allocation() {
    on_each_build(|on| {
        let limit = allocation_limit(on)?;
        // SAFETY: the context is live.
        let svm = unsafe { clSVMAlloc(on.context.raw(), CL_MEM_READ_WRITE, limit, 0) };
        for start in starts(limit) {
            let (at, mut model) = (svm.wrapping_byte_add(start), pattern(SPAN, 0));
            let from = model.as_ptr().cast();
            enqueue!(on.queue, &[], clEnqueueSVMMemcpy(CL_TRUE, at, from, SPAN))?;
            enqueue!(
                on.queue,
                &[],
                clEnqueueSVMMemFill(at, [5u8].as_ptr().cast(), 1, 9999)
            )?;
            model[..9999].fill(5);
            let mut found = vec![0u8; SPAN];
            let to = found.as_mut_ptr().cast();
            enqueue!(on.queue, &[], clEnqueueSVMMemcpy(CL_TRUE, to, at, SPAN))?;
            assert_same(&found, &model);
            // SAFETY: SVM is host memory, and no command is running.
            assert_same(
                unsafe { std::slice::from_raw_parts(at.cast(), SPAN) },
                &model,
            );
        }
        let flags = CL_MEM_USE_HOST_PTR;
        check_every_transfer(
            on,
            &create!(Mem, clCreateBuffer(on.context.raw(), flags, limit, svm))?,
        )
    });
}

#[test]
fn a_rectangle_may_span_the_whole_of_the_largest_buffer() {
    on_each_build(|on| {
        let limit = allocation_limit(on)?;
        check_rows_at_pitch(on, &on.context.buffer(0, limit)?, (limit - 8) / 3)
    });
}

/// Such a transfer is given to the driver in pieces.
#[test]
fn a_fill_and_a_copy_of_more_than_a_gibibyte_have_no_seam() {
    const SIZE: usize = GIB + 4096;
    test(|on| {
        let buffer = on.context.buffer(0, 2 * SIZE + 8)?;
        on.queue.fill(&buffer, 0x0403_0201u32, 0, SIZE)?;
        on.queue.write(&buffer, GIB + 2, &[9u8])?;
        on.queue.copy((&buffer, 0), (&buffer, SIZE), SIZE)?;
        assert_eq!(
            on.queue.read_at::<u8>(&buffer, SIZE + GIB - 4, 8)?,
            [1, 2, 3, 4, 1, 2, 9, 4]
        );
        assert_eq!(
            on.queue.read_at::<u8>(&buffer, 2 * SIZE - 2, 4)?,
            [3, 4, 0, 0]
        );
        Ok(())
    });
}
