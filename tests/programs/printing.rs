//! `printf`.

use std::ptr;
use std::sync::mpsc::channel;

use support::device_switch;

use crate::common::*;

const SOURCE: &str = r#"
    kernel void say(int n) { printf("%d %s %v2d\n", n, "apples", (int2)(1, 2)); }
    kernel void quiet(int n) {}"#;

/// Prints `line` after whatever C's streams still hold.
fn mark(line: &str) {
    // SAFETY: null stands for every stream.
    unsafe { libc::fflush(ptr::null_mut()) };
    println!("{line}");
}

#[test]
fn printf_has_printed_when_its_launch_is_complete() {
    let child = Process::new().output(|| {
        let gpu = Gpu::new();
        let kernel = gpu.build(SOURCE, "").kernel("say").unwrap();
        gpu.queue.run(&kernel, &[&3], &[1]).unwrap().wait().unwrap();
        mark("complete");
    });
    let errors = &child.stderr.text;
    assert_eq!(child.stdout, "3 apples 1,2\ncomplete\n", "{errors}");
}

#[test]
fn a_queue_that_is_released_unfinished_prints_everything_in_order() {
    let child = Process::new().output(|| {
        let gpu = Gpu::new();
        let kernel = gpu.build(SOURCE, "").kernel("say").unwrap();
        device_switch("DELAY_MS", 2);
        for n in 0..50 {
            gpu.queue.run(&kernel, &[&n], &[1]).unwrap();
        }
        drop(gpu);
        mark("released");
    });
    let lines = String::from_iter((0..50).map(|n| format!("{n} apples 1,2\n")));
    assert_eq!(child.stdout, lines + "released\n", "{}", child.stderr.text);
}

#[test]
fn only_a_kernel_that_prints_keeps_the_next_command_on_the_host() {
    isolated(|| {
        let gpu = Gpu::new();
        let program = gpu.build(SOURCE, "");
        let [quiet, say] = ["quiet", "say"].map(|name| program.kernel(name).unwrap());
        // The device takes far longer over the first launch than the test over the rest.
        device_switch("DELAY_MS", 2000);
        let events = [&quiet, &quiet, &say, &quiet].map(|k| gpu.queue.run(k, &[&0], &[1]).unwrap());
        assert_eq!(device_count("zeCommandListAppendLaunchKernel"), 3);
        device_switch("DELAY_MS", 0);
        events[3].wait().unwrap();
        assert_eq!(device_count("zeCommandListAppendLaunchKernel"), 4);
    });
}

#[test]
fn releasing_a_queue_waits_for_what_follows_a_printing_kernel_of_another() {
    isolated(|| {
        let gpu = Gpu::new();
        let (program, other) = (gpu.build(SOURCE, ""), gpu.context.queue().unwrap());
        let say = program.kernel("say").unwrap();
        device_switch("DELAY_MS", 100);
        gpu.queue.run(&say, &[&1], &[1]).unwrap();
        let second = gpu.queue.run(&say, &[&2], &[1]).unwrap();
        let last = other.launch(&say, &[1], None, &[&second]).unwrap();
        drop(other);
        assert_eq!(last.status().unwrap(), CL_COMPLETE);
    });
}

#[test]
fn a_wait_behind_a_printing_kernel_needs_no_other_thread() {
    isolated(|| {
        let gpu = Gpu::new();
        let say = gpu.build(SOURCE, "").kernel("say").unwrap();
        let ((enter, entered), (leave, left)) = (channel(), channel::<()>());
        device_switch("DELAY_MS", 100);
        let first = gpu.queue.run(&say, &[&1], &[1]).unwrap();
        let test = std::thread::current().id();
        // Occupies the queue's own thread.
        let occupy = move |_| {
            enter.send(()).unwrap();
            if std::thread::current().id() != test {
                let _ = left.recv();
            }
        };
        first.on(CL_COMPLETE, occupy).unwrap();
        entered.recv().unwrap();
        let events = [2, 3].map(|n| gpu.queue.run(&say, &[&n], &[1]).unwrap());
        gpu.queue.finish().unwrap();
        assert_eq!(events[1].status().unwrap(), CL_COMPLETE);
        drop(leave);
    });
}

#[test]
fn an_allocation_that_fails_waits_for_buffers_behind_a_printing_kernel() {
    isolated(|| {
        let gpu = Gpu::new();
        let say = gpu.build(SOURCE, "").kernel("say").unwrap();
        let released = gpu.context.buffer(0, 64).unwrap();
        device_switch("DELAY_MS", 100);
        gpu.queue.run(&say, &[&1], &[1]).unwrap();
        let filled = gpu.queue.fill(&released, 0u8, 0, 64).unwrap();
        device_switch("FAIL", "zeMemAllocHost:1");
        gpu.context.buffer(0, 64).unwrap();
        assert_eq!(filled.status().unwrap(), CL_COMPLETE);
    });
}
