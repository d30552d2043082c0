//! Level Zero calls that fail, and devices that are lost.

use std::sync::mpsc::channel;

use harness::cl::sys::*;
use harness::cl::{Format, Result};
use support::{
    PATIENCE, assert_code, assert_same, device_count, device_switch, eventually, isolated, log,
};

use crate::fixture::{Fixture, pattern, start_write, test};

fn cycle() -> Result<()> {
    let on = Fixture::new()?;
    let (queue, mut model) = (on.queue_with(CL_QUEUE_PROFILING_ENABLE)?, pattern(64, 0));
    let buffer = on.context.buffer_from(&model)?;
    let image = on.context.image(
        CL_MEM_READ_ONLY,
        CL_MEM_OBJECT_IMAGE2D,
        Format::RGBA8,
        [4, 4, 1],
    )?;
    let copied = queue.copy_buffer_to_image(&buffer, &image)?;
    on.queue.barrier(&[&copied])?;
    on.queue
        .fill_image(&image, [1.0f32; 4], [0; 3], [4, 1, 1])?;
    on.queue.copy_image_to_buffer(&image, &buffer)?;
    on.queue
        .map(&buffer, CL_MAP_WRITE, 60, 4, |bytes| bytes.fill(3))?;
    model[..16].fill(255);
    model[60..].fill(3);
    assert_same(&on.queue.read::<u8>(&buffer)?, &model);
    Ok(())
}

/// Fails each call of a cycle in turn. With `"+"`, every later call fails too.
fn sweep(and_later: &str) {
    const ALLOWED: [cl_int; 4] = [
        CL_OUT_OF_RESOURCES,
        CL_OUT_OF_HOST_MEMORY,
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        CL_MAP_FAILURE,
    ];
    isolated(|| {
        cycle().unwrap();
        let (live, mut errors) = (device_count("live"), 0);
        for nth in 1.. {
            let failed = device_count("failed");
            device_switch("FAIL", format!("{nth}{and_later}"));
            let outcome = cycle();
            device_switch("FAIL", "");
            eventually("every Level Zero object freed", || {
                device_count("live") == live
            });
            if let Err(error) = outcome {
                assert!(ALLOWED.contains(&error.code), "call {nth}: {error}");
                errors += 1;
            }
            if device_count("failed") == failed {
                break;
            }
        }
        assert!(errors > 10, "{errors}");
        cycle().unwrap();
    });
}

#[test]
fn any_one_failed_call_gives_right_values_or_an_error_and_leaks_nothing() {
    sweep("");
}

#[test]
fn a_driver_that_keeps_failing_gives_errors_and_leaks_nothing() {
    sweep("+");
}

#[test]
fn a_wait_that_fails_once_is_repeated() {
    test(|on| {
        let buffer = on.context.buffer_from(&[4u8])?;
        device_switch("FAIL", "zeEventHostSynchronize:1");
        assert_eq!(
            (on.queue.read::<u8>(&buffer)?, device_count("failed")),
            (vec![4], 1)
        );
        Ok(())
    });
}

#[test]
fn a_lost_device_fails_the_events_and_wakes_every_waiter() {
    test(|on| {
        let (gate, buffer, other) = (
            on.context.user_event()?,
            on.context.buffer(0, 4)?,
            on.queue_with(0)?,
        );
        on.queue.barrier(&[&gate])?;
        let fatal = on.queue.fill(&buffer, 1u32, 0, 4)?;
        let (later, elsewhere) = (
            on.queue.fill(&buffer, 2u32, 0, 4)?,
            other.marker(&[&fatal])?,
        );
        let (send, heard) = channel();
        later.on(CL_COMPLETE, move |status| send.send(status).unwrap())?;
        device_switch("LOSE", 1);
        std::thread::scope(|scope| {
            for event in [&fatal, &later, &elsewhere] {
                scope.spawn(|| {
                    assert_code(event.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
                });
            }
            gate.set_status(CL_COMPLETE).unwrap();
        });
        assert_eq!(
            (fatal.status()?, heard.recv_timeout(PATIENCE)),
            (CL_OUT_OF_RESOURCES, Ok(CL_OUT_OF_RESOURCES))
        );
        assert_code(on.queue.finish(), CL_OUT_OF_RESOURCES);
        assert_code(other.read::<u8>(&buffer), CL_OUT_OF_RESOURCES);
        log().assert_has(&["the device was lost"]);
        Ok(())
    });
}

#[test]
fn a_lost_device_fails_the_commands_that_wait_for_a_user_event() {
    test(|on| {
        let (never, buffer) = (on.context.user_event()?, on.context.buffer(0, 4)?);
        let other = on.queue_with(0)?;
        let held = [other.barrier(&[&never])?, other.fill(&buffer, 1u32, 0, 4)?];
        std::thread::scope(|scope| {
            scope.spawn(|| assert!(other.finish().is_err()));
            scope.spawn(|| assert!(held[1].wait().is_err()));
            device_switch("LOSE", 1);
            assert_code(on.queue.read::<u8>(&buffer), CL_OUT_OF_RESOURCES);
        });
        assert_eq!(held.map(|e| e.status().unwrap()), [CL_OUT_OF_RESOURCES; 2]);
        assert_code(other.marker(&[&never]), CL_OUT_OF_RESOURCES);
        Ok(())
    });
}

#[test]
fn a_refusal_lets_go_of_the_transfers_that_were_held_for_memory() {
    test(|on| {
        let queue = on.queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)?;
        let (gate, source) = (on.context.user_event()?, pattern(4 << 20, 0));
        let buffer = on.context.buffer(0, source.len())?;
        let kernel = on.context.build("kernel void k() {}", "")?.kernel("k")?;
        for _ in 0..70 {
            start_write(&queue, &buffer, &raw const source[..], &[&gate])?;
        }
        let refused = queue.launch(&kernel, &[1], None, &[&gate])?;
        device_switch("FAIL", "zeCommandListAppendLaunchKernel:1");
        gate.set_status(CL_COMPLETE)?;
        assert_code(queue.finish(), CL_OUT_OF_HOST_MEMORY);
        assert_eq!(refused.status()?, CL_OUT_OF_HOST_MEMORY);
        assert_same(&queue.read::<u8>(&buffer)?, &source);
        Ok(())
    });
}
