//! What work costs, by counting and never by the clock: instructions, allocations and copies.

#[path = "../../bench/src/client/backlog.rs"]
mod backlog;
#[path = "../../bench/src/client/callgrind.rs"]
mod callgrind;
#[path = "../../bench/src/counts.rs"]
mod counts;
mod growth;
mod in_place;
mod queued;

use harness::cl::{self, Context, Device, Event, Mem, Queue, sys::*};

fn plain_context() -> Context {
    Context::new(Device::first().unwrap()).unwrap()
}

/// Starts a write of one word. The caller keeps `from` until that is complete.
fn start_write(queue: &Queue, buffer: &Mem, index: usize, from: *const u32) -> cl::Result<Event> {
    queue.enqueue("clEnqueueWriteBuffer", &[], |count, waits, event| {
        let (queue, buffer, from) = (queue.raw(), buffer.raw(), from.cast());
        // SAFETY: each test keeps the word.
        unsafe { clEnqueueWriteBuffer(queue, buffer, 0, 4 * index, 4, from, count, waits, event) }
    })
}

/// Starts a read of one word. The caller keeps `to` until that is complete.
fn start_read(queue: &Queue, buffer: &Mem, index: usize, to: *mut u32) -> cl::Result<Event> {
    queue.enqueue("clEnqueueReadBuffer", &[], |count, waits, event| {
        let (queue, buffer, to) = (queue.raw(), buffer.raw(), to.cast());
        // SAFETY: each test keeps the word.
        unsafe { clEnqueueReadBuffer(queue, buffer, 0, 4 * index, 4, to, count, waits, event) }
    })
}
