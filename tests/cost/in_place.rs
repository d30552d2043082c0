//! On an integrated GPU the host and the device use the same memory, so nothing is copied.

use std::alloc::{Layout, alloc_zeroed};

use harness::cl::{self, Context, Kernel, Mem, Queue, Result, sys::*};
use support::{assert_same, device_count};

use crate::{plain_context, start_read, start_write};

const SIZE: usize = 1 << 20;
const ADD: &str = "kernel void add(global uint *words) { words[get_global_id(0)] += 1; }";

struct Scene {
    add: Kernel,
    queue: Queue,
    context: Context,
}

fn test(body: impl FnOnce(&Scene) -> Result<()>) {
    support::isolated(|| {
        let context = plain_context();
        let scene = Scene {
            add: context.build(ADD, "").unwrap().kernel("add").unwrap(),
            queue: context.queue().unwrap(),
            context,
        };
        body(&scene).unwrap();
    });
}

fn copies_during(work: impl FnOnce() -> Result<()>) -> Result<i64> {
    let before = device_count("zeCommandListAppendMemoryCopy");
    work()?;
    Ok(device_count("zeCommandListAppendMemoryCopy") - before)
}

/// Whole pages of zeros, which are never freed.
fn pages(size: usize) -> *mut u32 {
    // SAFETY: the size is not zero.
    unsafe { alloc_zeroed(Layout::from_size_align(size, 4096).unwrap()).cast() }
}

impl Scene {
    fn buffer_on(&self, start: *mut u32, size: usize) -> Result<Mem> {
        let context = self.context.raw();
        // SAFETY: each test's memory outlives its buffers, and the reference is new.
        unsafe {
            let create =
                |code| clCreateBuffer(context, CL_MEM_USE_HOST_PTR, size, start.cast(), code);
            Ok(Mem::from_raw(cl::created("clCreateBuffer", create)?))
        }
    }

    /// Fills the buffer through one mapping, adds to it, and checks it through another.
    fn round_trip(&self, buffer: &Mem) -> Result<()> {
        let size = buffer.size()?;
        (self.queue).map(buffer, CL_MAP_WRITE, 0, size, |bytes| bytes.fill(7))?;
        self.queue.run(&self.add, &[buffer], &[size / 4])?;
        self.queue.map(buffer, CL_MAP_READ, 0, size, |bytes| {
            assert_same(bytes, &[8, 7, 7, 7].repeat(size / 4));
        })?;
        self.queue.finish()
    }
}

#[test]
fn a_buffer_is_mapped_without_a_copy() {
    test(|on| {
        let buffer = on.context.buffer(0, SIZE)?;
        assert_eq!(copies_during(|| on.round_trip(&buffer))?, 0);
        Ok(())
    });
}

#[test]
fn host_memory_is_used_in_place_if_it_is_whole_cache_lines() {
    test(|on| {
        let memory = pages(2 * SIZE);
        for (offset, size, is_in_place) in [
            (0, SIZE, true),
            (64, SIZE + 128, true),
            (16, SIZE, false),
            (0, SIZE + 4, false),
        ] {
            let start = memory.wrapping_byte_add(offset);
            let copies = copies_during(|| on.round_trip(&on.buffer_on(start, size)?))?;
            assert_eq!(copies == 0, is_in_place, "{size} bytes at {offset}");
        }
        Ok(())
    });
}

#[test]
fn buffers_that_share_a_page_and_transfers_that_cross_it_are_right() {
    test(|on| {
        let (memory, size) = (pages(3 * SIZE), SIZE + 64);
        let first = on.buffer_on(memory, size)?;
        let second = on.buffer_on(memory.wrapping_byte_add(size), size)?;
        for buffer in [&first, &second, &first] {
            on.round_trip(buffer)?;
        }
        drop(second);
        // SAFETY: no buffer lies there any more.
        let beyond = unsafe { std::slice::from_raw_parts(memory.byte_add(size), size / 4) };
        let other = on.context.buffer(0, size)?;
        on.queue.write(&other, 0, beyond)?.wait()?;
        assert_same(&on.queue.read::<u32>(&other)?, &vec![0x0707_0708; size / 4]);
        Ok(())
    });
}

#[test]
fn reading_or_writing_a_buffer_at_its_own_host_memory_undoes_no_kernel() {
    test(|on| {
        let (memory, gate) = (pages(SIZE), on.context.user_event()?);
        let buffer = on.buffer_on(memory, SIZE)?;
        support::device_switch("DELAY_MS", 5);
        on.queue.barrier(&[&gate])?;
        for _ in 0..3 {
            on.queue.run(&on.add, &[&buffer], &[1])?;
            start_read(&on.queue, &buffer, 0, memory)?;
            start_write(&on.queue, &buffer, 0, memory)?;
        }
        on.queue.run(&on.add, &[&buffer], &[1])?;
        gate.set_status(CL_COMPLETE)?;
        assert_eq!(on.queue.read_at::<u32>(&buffer, 0, 1)?, [4]);
        Ok(())
    });
}

#[test]
fn memory_that_cannot_be_pinned_for_writing_is_copied() {
    static CONSTANT: [[u128; 4]; 2048] = [[5; 4]; 2048];
    test(|on| {
        let start = CONSTANT.as_ptr().cast::<u32>().cast_mut();
        let start = start.wrapping_byte_add(start.cast::<u8>().align_offset(64));
        let buffer = on.buffer_on(start, 64 << 10)?;
        on.queue.run(&on.add, &[&buffer], &[1])?;
        assert_eq!(on.queue.read_at::<u32>(&buffer, 0, 2)?, [6, 0]);
        Ok(())
    });
}
