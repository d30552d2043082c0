//! A command that is skipped for a failed event harms no other.

use std::ffi::c_void;

use harness::cl::sys::*;
use harness::cl::{Event, Mem, Result};
use support::{assert_code, assert_same, device_switch};

use crate::fixture::{Fixture, create, enqueue, pattern, start_write, test};

const SIZE: usize = 5 << 20;

fn failed(on: &Fixture) -> Result<Event> {
    let event = on.context.user_event()?;
    event.set_status(-5)?;
    Ok(event)
}

fn start_map(on: &Fixture, buffer: &Mem, after: &[&Event]) -> Result<(*mut c_void, Event)> {
    let (mut start, access) = (std::ptr::null_mut(), CL_MAP_READ | CL_MAP_WRITE);
    let (queue, buffer) = (on.queue.raw(), buffer.raw());
    let event = on.queue.enqueue("map", after, |count, waits, event| {
        let mut code = 0;
        // SAFETY: every buffer here has `SIZE` bytes.
        start = unsafe {
            clEnqueueMapBuffer(
                queue, buffer, CL_FALSE, access, 0, SIZE, count, waits, event, &mut code,
            )
        };
        code
    })?;
    Ok((start, event))
}

#[test]
fn unmapping_a_skipped_map_leaves_the_contents() {
    test(|on| {
        for flags in [CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR] {
            let mut host = pattern(SIZE, 0);
            let start = host.as_mut_ptr().cast();
            let buffer = create!(Mem, clCreateBuffer(on.context.raw(), flags, SIZE, start))?;
            on.queue.fill(&buffer, 7u8, 0, SIZE)?;
            let (start, mapped) = start_map(on, &buffer, &[&failed(on)?])?;
            assert_code(mapped.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
            enqueue!(on.queue, &[], clEnqueueUnmapMemObject(buffer.raw(), start))?;
            assert_same(&on.queue.read::<u8>(&buffer)?, &vec![7; SIZE]);
        }
        Ok(())
    });
}

#[test]
fn a_skipped_unmap_keeps_its_memory_for_the_commands_before_it() {
    test(|on| {
        let (other, model) = (on.queue_with(0)?, pattern(SIZE, 1));
        for writer in [&on.queue, &other] {
            let [from, stranger] = [1, 2].map(|seed| on.context.buffer_from(&pattern(SIZE, seed)));
            let (from, stranger, to) = (from?, stranger?, on.context.buffer(0, SIZE)?);
            let (start, mapped) = start_map(on, &from, &[])?;
            mapped.wait()?;

            let gate = on.context.user_event()?;
            let is_own = writer.raw() == on.queue.raw();
            device_switch("DELAY_MS", if is_own { 200 } else { 0 });
            let bytes = std::ptr::slice_from_raw_parts(start.cast::<u8>(), SIZE);
            let written = start_write(writer, &to, bytes, &[&gate][..usize::from(!is_own)])?;
            let skipped = on.queue.marker(&[&failed(on)?, &written])?;
            enqueue!(
                on.queue,
                &[&skipped],
                clEnqueueUnmapMemObject(from.raw(), start)
            )?;

            let (next, _) = start_map(on, &stranger, &[])?;
            assert_ne!(next, start);
            device_switch("DELAY_MS", 0);
            enqueue!(on.queue, &[], clEnqueueUnmapMemObject(stranger.raw(), next))?;
            gate.set_status(CL_COMPLETE)?;
            assert_same(&writer.read::<u8>(&to)?, &model);
            on.queue.finish()?;
        }
        Ok(())
    });
}
