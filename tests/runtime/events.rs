//! Callbacks and profiling.

use std::sync::mpsc::channel;

use harness::cl::sys::*;
use support::{PATIENCE, Process, assert_code, device_count};

use crate::fixture::{test, test_in};

#[test]
fn callbacks_come_with_nobody_waiting() {
    test(|on| {
        let (gate, buffer) = (on.context.user_event()?, on.context.buffer(0, 4)?);
        on.queue.barrier(&[&gate])?;
        let event = on.queue.fill(&buffer, 1u32, 0, 4)?;
        let (send, heard) = channel();
        for status in [CL_COMPLETE, CL_SUBMITTED, CL_RUNNING] {
            let send = send.clone();
            event.on(status, move |status| send.send(status).unwrap())?;
        }
        drop(event);
        assert!(heard.try_recv().is_err());
        gate.set_status(CL_COMPLETE)?;
        let mut statuses = [(); 3].map(|()| heard.recv_timeout(PATIENCE).unwrap());
        statuses.sort();
        assert_eq!(statuses, [CL_COMPLETE, CL_RUNNING, CL_SUBMITTED]);
        Ok(())
    });
}

#[test]
fn a_callback_hears_the_error_that_ended_its_event() {
    test(|on| {
        let (gate, (send, heard)) = (on.context.user_event()?, channel());
        gate.on(CL_COMPLETE, move |status| send.send(status).unwrap())?;
        gate.set_status(-77)?;
        assert_eq!(
            (heard.recv_timeout(PATIENCE), gate.status()?),
            (Ok(-77), -77)
        );
        assert_code(gate.set_status(CL_COMPLETE), CL_INVALID_OPERATION);
        Ok(())
    });
}

#[test]
fn profiled_times_are_ordered_and_span_the_work() {
    test_in(Process::new().env("SOFTZE_DELAY_MS", "30"), |on| {
        let (queue, buffer) = (
            on.queue_with(CL_QUEUE_PROFILING_ENABLE)?,
            on.context.buffer(0, 64)?,
        );
        let events = [
            queue.fill(&buffer, 1u8, 0, 64)?,
            queue.copy((&buffer, 0), (&buffer, 32), 32)?,
        ];
        queue.finish()?;
        let mut earlier_end = 0;
        for event in events {
            let names = CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_END;
            let times: Vec<_> = names.map(|name| event.time(name).unwrap()).collect();
            assert!(times.is_sorted() && times[2] >= earlier_end, "{times:?}");
            assert!(times[3] - times[2] >= 29_000_000, "{times:?}");
            earlier_end = times[3];
        }
        let plain = on.queue.marker(&[])?;
        plain.wait()?;
        assert_code(
            plain.time(CL_PROFILING_COMMAND_END),
            CL_PROFILING_INFO_NOT_AVAILABLE,
        );
        Ok(())
    });
}

#[test]
fn level_zero_events_are_reused_and_only_made_when_somebody_asks() {
    test(|on| {
        let buffer = on.context.buffer(0, 4)?;
        for round in 0..50u32 {
            for _ in 0..4 {
                let (queue, value, none) = (
                    on.queue.raw(),
                    (&raw const round).cast(),
                    std::ptr::null_mut(),
                );
                // SAFETY: the pattern is copied by the call.
                let code = unsafe {
                    clEnqueueFillBuffer(queue, buffer.raw(), value, 4, 0, 4, 0, none, none)
                };
                assert_eq!(code, CL_SUCCESS);
            }
            assert_eq!(on.queue.read::<u32>(&buffer)?, [round]);
        }
        assert_eq!(device_count("zeEventCreate"), 1);
        Ok(())
    });
}
