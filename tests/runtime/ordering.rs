//! Which commands wait for which.

use harness::cl::sys::*;
use support::{Process, Usage, assert_code, assert_same, device_count, device_switch, eventually};

use crate::fixture::{build, enqueue, on_build, pattern, start_read, start_write, test, test_in};

#[test]
fn a_user_event_holds_an_in_order_queue_on_the_host() {
    test(|on| {
        let (gate, buffer) = (on.context.user_event()?, on.context.buffer_from(&[0u8; 4])?);
        let mut source = [1u8; 4];
        let calls = device_count("calls");
        start_write(&on.queue, &buffer, &raw const source[..], &[&gate])?;
        let later = on.queue.fill(&buffer, 9u8, 0, 1)?;
        on.queue.flush()?;
        assert_eq!((later.status()?, device_count("calls")), (CL_QUEUED, calls));
        // SAFETY: the write has not started. Volatile, since the compiler sees no reader.
        unsafe { (&raw mut source).write_volatile([2; 4]) };
        gate.set_status(CL_COMPLETE)?;
        assert_eq!(on.queue.read::<u8>(&buffer)?, [9, 2, 2, 2]);
        Ok(())
    });
}

#[test]
fn out_of_order_commands_pass_a_held_one_but_not_a_barrier() {
    test(|on| {
        let queue = on.queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
        let (gate, buffer) = (on.context.user_event()?, on.context.buffer_from(&[0u8; 2])?);
        let held = start_write(&queue, &buffer, &[1, 1], &[&gate])?;
        let marker = queue.marker(&[])?;
        queue.fill(&buffer, 5u8, 0, 2)?.wait()?;
        assert_eq!(queue.read::<u8>(&buffer)?, [5, 5]);
        queue.barrier(&[])?;
        let last = queue.fill(&buffer, 7u8, 1, 1)?;
        assert_eq!(
            [held.status()?, marker.status()?, last.status()?],
            [CL_QUEUED; 3]
        );
        gate.set_status(CL_COMPLETE)?;
        queue.finish()?;
        assert_eq!(
            (marker.status()?, queue.read::<u8>(&buffer)?),
            (CL_COMPLETE, vec![1, 7])
        );
        Ok(())
    });
}

#[test]
fn a_failed_user_event_fails_what_depends_on_it_across_queues() {
    test(|on| {
        let (gate, buffer) = (on.context.user_event()?, on.context.buffer_from(&[3u8])?);
        let queues = [on.queue_with(0)?, on.queue_with(0)?];
        let mut last = start_write(&on.queue, &buffer, &[1], &[&gate])?;
        for queue in queues.iter().cycle().take(20_000) {
            last = queue.marker(&[&last])?;
        }
        gate.set_status(-5)?;
        assert_code(last.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        let mut byte = 0u8;
        let read = enqueue!(
            on.queue,
            &[&gate],
            clEnqueueReadBuffer(buffer.raw(), CL_TRUE, 0, 1, (&raw mut byte).cast())
        );
        assert_code(read, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_eq!((byte, on.queue.read::<u8>(&buffer)?), (0, vec![3]));
        Ok(())
    });
}

#[test]
fn a_write_sees_what_an_earlier_read_put_in_its_source() {
    test_in(Process::new().env("SOFTZE_DELAY_MS", "20"), |on| {
        let other = on.queue_with(0)?;
        for (size, writer) in [(100, &on.queue), (100, &other), (5 << 20, &on.queue)] {
            let (from, to) = (
                on.context.buffer_from(&pattern(size, 1))?,
                on.context.buffer(0, 100)?,
            );
            let mut through = vec![0u8; size];
            let read = start_read(&on.queue, &from, &raw mut through[..], &[])?;
            start_write(writer, &to, &raw const through[..100], &[&read])?;
            assert_same(&writer.read::<u8>(&to)?, &pattern(100, 1));
        }
        Ok(())
    });
}

#[test]
fn one_queue_waits_for_another_on_the_device_with_no_thread() {
    test_in(Process::new().env("SOFTZE_DELAY_MS", "100"), |on| {
        let other = on.queue_with(0)?;
        let buffer = on.context.buffer_from(&[0u32; 4])?;
        assert_eq!(other.read::<u32>(&buffer)?, [0; 4]);
        on.queue.fill(&buffer, 1u32, 0, 16)?.wait()?;
        let threads = Usage::now().threads;
        let filled = on.queue.fill(&buffer, 2u32, 0, 16)?;
        other.barrier(&[&filled])?;
        assert_eq!(other.read::<u32>(&buffer)?, [2; 4]);
        assert_eq!(Usage::now().threads, threads);
        Ok(())
    });
}

#[test]
fn commands_that_do_not_block_never_wait_for_the_device() {
    test(|on| {
        let buffer = on.context.buffer_from(&[0u8; 64])?;
        let waits =
            || device_count("zeEventHostSynchronize") + device_count("zeCommandQueueSynchronize");
        let (before, source, mut found) = (waits(), pattern(64, 0), [0u8; 64]);
        device_switch("DELAY_MS", 20);
        start_write(&on.queue, &buffer, &raw const source[..], &[])?;
        on.queue.copy((&buffer, 0), (&buffer, 32), 32)?;
        let read = start_read(&on.queue, &buffer, &raw mut found[..], &[])?;
        on.queue.flush()?;
        assert_eq!(waits(), before);
        eventually("the read complete", || {
            read.status().unwrap() == CL_COMPLETE
        });
        assert_same(&found, &source[..32].repeat(2));
        Ok(())
    });
}

#[test]
fn eight_threads_share_a_queue_and_have_their_own() {
    test(|on| {
        std::thread::scope(|scope| {
            for thread in 0..8u32 {
                scope.spawn(move || {
                    let (own, buffer) =
                        (on.queue_with(0).unwrap(), on.context.buffer(0, 8).unwrap());
                    for round in 0..60 {
                        let (gate, value) =
                            (on.context.user_event().unwrap(), 1000 * thread + round);
                        own.barrier(&[&gate]).unwrap();
                        let filled = own.fill(&buffer, value, 0, 4).unwrap();
                        on.queue.barrier(&[&filled]).unwrap();
                        on.queue.copy((&buffer, 0), (&buffer, 4), 4).unwrap();
                        gate.set_status(CL_COMPLETE).unwrap();
                        assert_eq!(on.queue.read::<u32>(&buffer).unwrap(), [value; 2]);
                    }
                });
            }
        });
        Ok(())
    });
}

/// Runtime 25.18 reports an API older than the flag. The validation layer of Debian 12's loader
/// refuses the flag, and barriers must then keep the order.
#[test]
fn an_in_order_list_saves_the_barriers_unless_the_loader_refuses_it() {
    for validates in ["0", "1"] {
        let process = on_build(build::V25_18).env("SOFTZE_REORDER", "1");
        let process = process.env("ZE_ENABLE_PARAMETER_VALIDATION", validates);
        test_in(process, |on| {
            let buffer = on.context.buffer(0, 64)?;
            let before = support::device_count("zeCommandListAppendBarrier");
            for value in 1..=50u8 {
                let (queue, value) = (on.queue.raw(), (&raw const value).cast());
                // SAFETY: the pattern is copied during the call.
                let code = unsafe {
                    clEnqueueFillBuffer(
                        queue,
                        buffer.raw(),
                        value,
                        1,
                        0,
                        64,
                        0,
                        std::ptr::null(),
                        std::ptr::null_mut(),
                    )
                };
                support::assert_raw_code(code, CL_SUCCESS);
            }
            let barriers = support::device_count("zeCommandListAppendBarrier") - before;
            assert!(barriers == 0 || validates == "1", "{barriers}");
            assert_eq!(on.queue.read::<u8>(&buffer)?, [50; 64]);
            Ok(())
        });
    }
}
