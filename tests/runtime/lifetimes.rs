//! Objects live as long as something needs them, and no longer.

use std::ffi::c_void;
use std::sync::Mutex;

use harness::cl::sys::*;
use harness::cl::{Format, Result};
use support::{Process, Usage, assert_same, device_count, device_switch, eventually, isolated};

use crate::fixture::{Fixture, pattern, start_write, test, test_in};

static DESTROYED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

extern "C" fn destroyed(_: *mut c_void, label: *mut c_void) {
    DESTROYED.lock().unwrap().push(label as usize);
}

#[test]
fn destructors_run_last_first_once_the_commands_are_over() {
    test_in(Process::new().env("SOFTZE_DELAY_MS", "20"), |on| {
        let (gate, parent) = (on.context.user_event()?, on.context.buffer(0, 256)?);
        let child = parent.sub_buffer(0, 128, 128)?;
        on.queue.barrier(&[&gate])?;
        on.queue.fill(&child, 1u8, 0, 128)?;
        for (mem, label) in [(&parent, 3usize), (&child, 2), (&child, 1)] {
            // SAFETY: the callback takes any label.
            unsafe { clSetMemObjectDestructorCallback(mem.raw(), Some(destroyed), label as _) };
        }
        drop((parent, child));
        assert!(DESTROYED.lock().unwrap().is_empty());
        gate.set_status(CL_COMPLETE)?;
        eventually("the destructors", || {
            *DESTROYED.lock().unwrap() == [1, 2, 3]
        });
        Ok(())
    });
}

#[test]
fn a_callback_may_release_everything() {
    Process::new().env("SOFTZE_DELAY_MS", "20").run(|| {
        let on = Fixture::new().unwrap();
        // SAFETY: the callback takes any label.
        unsafe { clSetContextDestructorCallback(on.context.raw(), Some(destroyed), 9 as _) };
        let buffer = on.context.buffer(0, 4).unwrap();
        let event = on.queue.fill(&buffer, 1u32, 0, 4).unwrap();
        event.on(CL_COMPLETE, move |_| drop((buffer, on))).unwrap();
        drop(event);
        eventually("the context's destructor", || {
            *DESTROYED.lock().unwrap() == [9]
        });
    });
}

#[test]
fn a_queue_that_nobody_waits_for_lets_go_of_released_buffers() {
    test(|on| {
        let (other, before) = (on.queue_with(0)?, device_count("allocation"));
        for _ in 0..40 {
            let buffer = on.context.buffer(0, 16 << 20)?;
            let filled = on.queue.fill(&buffer, 1u8, 0, 1)?;
            // The device has run the command, but its own queue has not been asked.
            other.marker(&[&filled])?.wait()?;
            assert!(device_count("allocation") - before <= 2);
        }
        Ok(())
    });
}

#[test]
fn writes_behind_a_slow_command_pin_a_bounded_amount() {
    const SIZE: usize = 4 << 20;
    test(|on| {
        let (buffer, source) = (on.context.buffer(0, SIZE)?, pattern(SIZE, 0));
        let before = device_count("allocation");
        device_switch("DELAY_MS", 300);
        for _ in 0..200 {
            start_write(&on.queue, &buffer, &raw const source[..], &[])?;
            assert!((device_count("allocation") - before) as usize * SIZE < 300 << 20);
        }
        device_switch("DELAY_MS", 0);
        assert_same(&on.queue.read::<u8>(&buffer)?, &source);
        Ok(())
    });
}

fn round() -> Result<()> {
    let on = Fixture::new()?;
    let (gate, buffer) = (
        on.context.user_event()?,
        on.context.buffer_from(&[7u8; 64])?,
    );
    let image = on
        .context
        .image(0, CL_MEM_OBJECT_IMAGE2D, Format::RGBA8, [4, 4, 1])?;
    on.queue.barrier(&[&gate])?;
    on.queue
        .copy_buffer_to_image(&buffer, &image)?
        .on(CL_COMPLETE, |_| ())?;
    gate.set_status(CL_COMPLETE)?;
    on.queue.map_image(&image, CL_MAP_READ, |bytes, _| {
        assert_eq!(bytes[..16], [7; 16])
    })
}

#[test]
fn rounds_of_making_and_releasing_leave_nothing_behind() {
    isolated(|| {
        drop(Fixture::new().unwrap());
        let (live, before) = (device_count("live"), Usage::now());
        (0..100).try_for_each(|_| round()).unwrap();
        eventually("every Level Zero object freed", || {
            device_count("live") == live
        });
        eventually("our threads gone", || !thread_names().contains("zeglass"));
        assert_eq!(Usage::now().descriptors, before.descriptors);
    });
}

fn thread_names() -> String {
    let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    tasks
        .filter_map(|task| std::fs::read_to_string(task.path().join("comm")).ok())
        .collect()
}
