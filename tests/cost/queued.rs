//! Work that is queued far ahead pins a bounded amount of memory.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use harness::cl::{self, Context, Device, Mem, Queue, Result, sys::*};
use harness::gl;
use support::{Process, assert_same, device_count};

use crate::{plain_context, start_read, start_write};

fn pinned_allocations(work: impl FnOnce() -> Result<()>) -> i64 {
    let before = device_count("zeMemAllocHost");
    work().unwrap();
    device_count("zeMemAllocHost") - before
}

#[test]
fn seventy_thousand_small_transfers_share_their_pinned_blocks() {
    const COUNT: usize = 70_000;
    support::isolated(|| {
        let context = plain_context();
        let (queue, gate) = (context.queue().unwrap(), context.user_event().unwrap());
        let buffer = context.buffer(0, 4 * COUNT).unwrap();
        let (words, mut back) = (Vec::from_iter(1..=COUNT as u32), vec![0; COUNT / 10]);
        let allocations = pinned_allocations(|| {
            queue.barrier(&[&gate])?;
            for (index, word) in words.iter().enumerate() {
                start_write(&queue, &buffer, index, word)?;
            }
            for (index, word) in back.iter_mut().enumerate() {
                start_read(&queue, &buffer, index, word)?;
            }
            gate.set_status(CL_COMPLETE)?;
            queue.finish()
        });
        assert_same(&queue.read(&buffer).unwrap(), &words);
        assert_same(&back, &words[..back.len()]);
        // 128 bytes for each, in blocks of 256 KiB, if none had run before the last was sent.
        assert!(allocations <= 38, "{allocations}");
    });
}

#[test]
fn a_hundred_copied_frames_use_the_pinned_memory_of_one() {
    const ADD: &str = "kernel void add(global uint *words) { words[get_global_id(0)] += 1; }";
    const WORDS: usize = 1 << 18;
    Process::new().env("ZEGLASS_ROUTE", "copy").run(|| {
        let gl = gl::Context::new(gl::Platform::Surfaceless, gl::Api::Core).unwrap();
        let context = Context::sharing(Device::first().unwrap(), &gl).unwrap();
        let (queue, gate) = (context.queue().unwrap(), context.user_event().unwrap());
        let kernel = context.build(ADD, "").unwrap().kernel("add").unwrap();
        let buffer = gl::Buffer::new(&vec![0_u32; WORDS]);
        let shared = context.share_buffer(0, buffer.name).unwrap();
        gl::finish();
        gl.clear_current().unwrap();
        let allocations = pinned_allocations(|| {
            queue.barrier(&[&gate])?;
            for _ in 0..100 {
                queue.acquire(&[&shared], &[])?;
                queue.run(&kernel, &[&shared], &[64])?;
                queue.release(&[&shared], &[])?;
            }
            gate.set_status(CL_COMPLETE)?;
            queue.finish()
        });
        gl.make_current().unwrap();
        assert_eq!(buffer.read::<u32>()[62..66], [100, 100, 0, 0]);
        assert!(allocations <= 2, "{allocations}");
    });
}

#[test]
fn maps_that_are_queued_ahead_share_their_pinned_memory() {
    const SIZE: usize = 1 << 20;
    // There a buffer lies in the device's own memory.
    Process::new().env("SOFTZE_NO_HOST_ATOMICS", "1").run(|| {
        let context = plain_context();
        let (queue, gate) = (context.queue().unwrap(), context.user_event().unwrap());
        let buffer = context.buffer_from(&vec![0_u32; SIZE / 4]).unwrap();
        let (words, mut seen) = (Vec::from_iter(1..=100), vec![0_u32; 100]);
        let results = context.buffer(0, 4 * words.len()).unwrap();
        let allocations = pinned_allocations(|| {
            queue.barrier(&[&gate])?;
            for (frame, word) in words.iter().enumerate() {
                start_write(&queue, &buffer, 0, word)?;
                // The whole buffer, and a part that is another in each frame.
                for size in [SIZE, 4 * (frame + 1)] {
                    let mapped = start_map(&queue, &buffer, size)?;
                    start_write(&queue, &results, frame, mapped.cast())?;
                    // SAFETY: only the command above uses the mapping.
                    unsafe { queue.unmap(&buffer, mapped) }?;
                }
            }
            gate.set_status(CL_COMPLETE)?;
            seen = queue.read(&results)?;
            Ok(())
        });
        assert_same(&seen, &words);
        assert!(allocations <= 4, "{allocations}");
    });
}

fn start_map(queue: &Queue, buffer: &Mem, size: usize) -> Result<*mut c_void> {
    let (queue, buffer, flags) = (queue.raw(), buffer.raw(), CL_MAP_READ | CL_MAP_WRITE);
    // SAFETY: the handles are live.
    cl::created("clEnqueueMapBuffer", |code| unsafe {
        clEnqueueMapBuffer(
            queue,
            buffer,
            CL_FALSE,
            flags,
            0,
            size,
            0,
            null(),
            null_mut(),
            code,
        )
    })
}
