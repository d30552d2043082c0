//! Atomic operations on a device that has none in host memory, as some discrete GPUs do not.

use crate::common::*;

const SOURCE: &str = "
    __attribute__((noinline)) void bump(global int *count) { atomic_inc(count); }
    kernel void count(global int *keys, global int *counts) {
        local int seen;
        atomic_inc(&seen);
        for (global int *at = counts + keys[get_global_id(0)]; at < counts + 2; at++) bump(at);
    }
    kernel void follow(global ulong *link) { atomic_inc((global int *)*link); }
    kernel void plain(global int *out) { *out = 5; }";

fn discrete() -> Process {
    Process::new().env("SOFTZE_NO_HOST_ATOMICS", "1")
}

fn zeroed_svm(gpu: &Gpu) -> *mut c_void {
    // SAFETY: the context is live, and coarse-grained SVM is the host's until a kernel has it.
    unsafe {
        let svm = clSVMAlloc(gpu.context.raw(), CL_MEM_READ_WRITE as _, 64, 0);
        svm.write_bytes(0, 64);
        svm
    }
}

fn set_svm(kernel: &Kernel, index: cl_uint, svm: *mut c_void) {
    // SAFETY: the kernel is live.
    let code = unsafe { clSetKernelArgSVMPointer(kernel.raw(), index, svm) };
    assert_eq!(code, CL_SUCCESS);
}

#[test]
fn a_buffer_stays_on_the_device_though_host_memory_is_asked_for() {
    for (process, on_device) in [(Process::new(), 0), (discrete(), 1)] {
        process.run(|| {
            let gpu = Gpu::new();
            let kernel = gpu.build(SOURCE, "").kernel("count").unwrap();
            let keys = gpu.context.buffer_from(&[0, 1, 1]).unwrap();
            let before = device_count("zeMemAllocDevice");
            let counts = gpu.context.buffer(CL_MEM_ALLOC_HOST_PTR, 8).unwrap();
            assert_eq!(device_count("zeMemAllocDevice") - before, on_device);
            gpu.queue.fill(&counts, 0, 0, 8).unwrap();
            gpu.queue.run(&kernel, &[&keys, &counts], &[3]).unwrap();
            assert_eq!(gpu.read::<i32>(&counts), [1, 3]);
        });
    }
}

#[test]
fn svm_is_refused_only_where_an_atomic_operation_may_reach_it() {
    discrete().run(|| {
        let gpu = Gpu::new();
        let (program, svm) = (gpu.build(SOURCE, ""), zeroed_svm(&gpu));
        let [count, follow, plain] =
            ["count", "follow", "plain"].map(|n| program.kernel(n).unwrap());
        let launch = |kernel| gpu.launch_at(kernel, &[], &[4], &[]);
        let buffer = gpu.zeros::<i32>(4);

        set_svm(&count, 0, svm);
        count.set(1, &buffer).unwrap();
        launch(&count).unwrap();
        assert_eq!(gpu.read::<i32>(&buffer), [4, 4, 0, 0]);

        set_svm(&count, 1, svm);
        assert_code(launch(&count), CL_INVALID_OPERATION);
        log().assert_has(&[
            "(int* counts) of count",
            "no atomic operations on host memory",
        ]);
        set_svm(&follow, 0, svm);
        assert_code(launch(&follow), CL_INVALID_OPERATION);

        set_svm(&plain, 0, svm);
        launch(&plain).unwrap();
        gpu.queue.finish().unwrap();
        // SAFETY: no kernel has the memory now.
        assert_eq!(unsafe { *svm.cast::<[i32; 2]>() }, [5, 0]);
    });
}

#[test]
fn an_atomic_operation_in_another_object_counts() {
    discrete().run(|| {
        let gpu = Gpu::new();
        let [outer, inner] = [
            "void bump(global int *); kernel void outer(global int *p) { bump(p); }",
            "void bump(global int *p) { atomic_inc(p); }",
        ]
        .map(|source| gpu.compile(source, "", &[]).unwrap());
        let program = gpu.link(&[&outer, &inner], "").unwrap();
        let kernel = program.kernel("outer").unwrap();
        set_svm(&kernel, 0, zeroed_svm(&gpu));
        assert_code(gpu.launch_at(&kernel, &[], &[1], &[]), CL_INVALID_OPERATION);
    });
}

#[test]
fn a_buffer_of_several_devices_is_refused_with_the_remedy() {
    discrete().env("SOFTZE_DEVICES", "2").run(|| {
        let devices = Platform::first().unwrap().devices().unwrap();
        let context = Context::with_properties(&devices, &[]).unwrap();
        let queue = context.queue_with(devices[1], 0).unwrap();
        let kernel = context.build(SOURCE, "").unwrap().kernel("count").unwrap();
        let buffer = context.buffer_from(&[0, 0]).unwrap();
        assert_code(
            queue.run(&kernel, &[&buffer, &buffer], &[1]),
            CL_INVALID_OPERATION,
        );
        log().assert_has(&["several devices", "a context with one device"]);
    });
}
