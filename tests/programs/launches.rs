//! Arguments reach kernels as they were when the launch was enqueued.

use std::ptr;

use crate::common::*;

const SOURCE: &str = r#"
    typedef struct { char tag; long wide; short three[3]; } record;
    kernel void kinds(global long *out, constant int *table, global int *nothing, char c, int3 v,
                      record r, local int *scratch, read_only image2d_t image, sampler_t sampler) {
        scratch[get_local_id(0)] = get_local_id(0) + 5;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) {
            uint texel = read_imageui(image, sampler, (int2)(3, 0)).y;
            vstore8((long8)(table[1], !nothing, c, v.z, r.wide, r.three[2], scratch[1], texel),
                    0, out);
        }
    }
    kernel void put(global int *out, int at, int value) { out[at] = value; }
    kernel void follow(global ulong *link, int value) { *(global int *)*link = value; }"#;

fn put(gpu: &Gpu) -> Kernel {
    gpu.build(SOURCE, "").kernel("put").unwrap()
}

#[test]
fn every_kind_of_argument_arrives() {
    isolated(|| {
        let gpu = Gpu::new();
        let kernel = gpu.build(SOURCE, "").kernel("kinds").unwrap();
        let format = Format::new(CL_RGBA, CL_UNSIGNED_INT8);
        let image = gpu
            .context
            .image(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, format, [2, 1, 1])
            .unwrap();
        gpu.queue
            .write_image(&image, &[1u8, 2, 3, 4, 5, 66, 7, 8])
            .unwrap();
        let sampler = gpu
            .context
            .sampler(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST)
            .unwrap();
        let (out, table) = (
            gpu.zeros::<i64>(8),
            gpu.context.buffer_from(&[0, 11]).unwrap(),
        );
        let record = [0i64, 1 << 40, 55 << 32];
        kernel
            .set_all(&[
                &out,
                &table,
                &0u64,
                &-3i8,
                &[1, 2, 33, 0],
                &record,
                &Local(8),
                &image,
                &sampler,
            ])
            .unwrap();
        gpu.launch_at(&kernel, &[], &[2], &[2]).unwrap();
        assert_eq!(gpu.read::<i64>(&out), [11, 1, -3, 33, 1 << 40, 55, 6, 66]);
    });
}

#[test]
fn a_held_launch_keeps_its_arguments_and_outlives_its_objects() {
    isolated(|| {
        let gpu = Gpu::new();
        let (kernel, out) = (put(&gpu), gpu.zeros::<i32>(64));
        let gate = gpu.context.user_event().unwrap();
        let part = out.sub_buffer(0, 128, 16).unwrap();
        for (buffer, at, value) in [(&out, 0, 10), (&out, 1, 11), (&part, 1, 12)] {
            kernel.set_all(&[buffer, &at, &value]).unwrap();
            gpu.queue.launch(&kernel, &[1], None, &[&gate]).unwrap();
        }
        // Overtakes them, with the same kernel.
        let other = gpu.context.queue().unwrap();
        other
            .run(&kernel, &[&out, &2, &13], &[1])
            .unwrap()
            .wait()
            .unwrap();
        drop((kernel, part));
        gate.set_status(CL_COMPLETE as cl_int).unwrap();
        let found = gpu.read::<i32>(&out);
        assert_eq!([found[0], found[1], found[33], found[2]], [10, 11, 12, 13]);
    });
}

#[test]
fn only_what_has_changed_is_sent_to_the_driver_again() {
    isolated(|| {
        let gpu = Gpu::new();
        let (kernel, out) = (put(&gpu), gpu.zeros::<i32>(10));
        let calls = || ["zeKernelSetArgumentValue", "zeKernelSetGroupSize"].map(device_count);
        let before = calls();
        for at in 0..10 {
            gpu.queue.run(&kernel, &[&out, &at, &7], &[1]).unwrap();
        }
        assert_eq!(gpu.read::<i32>(&out), [7; 10]);
        assert_eq!(calls(), [before[0] + 3 + 9, before[1] + 1]);
    });
}

#[test]
fn a_new_buffer_is_not_mistaken_for_the_one_it_replaces() {
    isolated(|| {
        let gpu = Gpu::new();
        let kernel = put(&gpu);
        for _ in 0..20 {
            let out = gpu.zeros::<i32>(1);
            gpu.queue.run(&kernel, &[&out, &0, &7], &[1]).unwrap();
            assert_eq!(gpu.read::<i32>(&out), [7]);
        }
    });
}

fn clone_of(kernel: &Kernel) -> Kernel {
    // SAFETY: the kernel is live, and the clone is ours.
    unsafe {
        Kernel::from_raw(
            created("clCloneKernel", |code| clCloneKernel(kernel.raw(), code)).unwrap(),
        )
    }
}

#[test]
fn a_clone_starts_with_the_arguments_and_then_goes_its_own_way() {
    isolated(|| {
        let gpu = Gpu::new();
        let (kernel, out) = (put(&gpu), gpu.zeros::<i32>(2));
        kernel.set_all(&[&out, &0, &5]).unwrap();
        let clone = clone_of(&kernel);
        clone.set(1, &1).unwrap();
        kernel.set(2, &6).unwrap();
        for kernel in [kernel, clone] {
            gpu.launch_at(&kernel, &[], &[1], &[]).unwrap();
        }
        assert_eq!(gpu.read::<i32>(&out), [6, 5]);
    });
}

#[test]
fn threads_launch_one_kernel_and_its_clones_at_once() {
    isolated(|| {
        let gpu = Gpu::new();
        let (shared, out) = (put(&gpu), gpu.zeros::<i32>(801));
        shared.set_all(&[&out, &800, &800]).unwrap();
        let work = |first: i32| {
            let (queue, own) = (gpu.context.queue().unwrap(), clone_of(&shared));
            for at in first..first + 100 {
                queue.run(&own, &[&out, &at, &at], &[1]).unwrap();
                queue
                    .launch(&shared, &[1 + at as usize % 7], None, &[])
                    .unwrap();
            }
            queue.finish().unwrap();
        };
        std::thread::scope(|threads| {
            for thread in 0..8 {
                threads.spawn(move || work(thread * 100));
            }
        });
        assert_same(&gpu.read::<i32>(&out), &Vec::from_iter(0..=800));
    });
}

#[test]
fn shared_virtual_memory_is_reached_directly_and_through_pointers() {
    isolated(|| {
        let gpu = Gpu::new();
        let kernel = gpu.build(SOURCE, "").kernel("follow").unwrap();
        let (context, queue) = (gpu.context.raw(), gpu.queue.raw());
        let (no_events, no_event) = (ptr::null(), ptr::null_mut());
        // SAFETY: each allocation has 64 bytes, and the host touches it only while it is mapped.
        unsafe {
            let [links, target] =
                [(); 2].map(|()| clSVMAlloc(context, CL_MEM_READ_WRITE as _, 64, 0));
            let map = |memory| {
                clEnqueueSVMMap(
                    queue,
                    CL_TRUE,
                    CL_MAP_READ | CL_MAP_WRITE,
                    memory,
                    64,
                    0,
                    no_events,
                    no_event,
                )
            };
            assert_eq!(map(links), CL_SUCCESS);
            links.byte_add(16).cast::<*mut c_void>().write(target);
            assert_eq!(
                clEnqueueSVMUnmap(queue, links, 0, no_events, no_event),
                CL_SUCCESS
            );

            let set = |index, pointer| clSetKernelArgSVMPointer(kernel.raw(), index, pointer);
            assert_eq!(set(1, links), CL_INVALID_ARG_VALUE);
            assert_eq!(set(0, (&raw const gpu).cast()), CL_INVALID_ARG_VALUE);
            assert_eq!(set(0, links.byte_add(16)), CL_SUCCESS);
            let listed = (&raw const target).cast();
            assert_eq!(
                clSetKernelExecInfo(kernel.raw(), CL_KERNEL_EXEC_INFO_SVM_PTRS, 8, listed),
                CL_SUCCESS
            );
            kernel.set(1, &77).unwrap();
            gpu.launch_at(&kernel, &[], &[1], &[]).unwrap();
            assert_eq!(map(target), CL_SUCCESS);
            assert_eq!(*target.cast::<i32>(), 77);
        }
        assert_eq!(device_count("zeKernelSetIndirectAccess"), 1);
    });
}

#[test]
fn a_kernel_runs_on_each_device_that_its_program_is_built_for() {
    Process::new().env("SOFTZE_DEVICES", "2").run(|| {
        let devices = Platform::first().unwrap().devices().unwrap();
        let context = Context::with_properties(&devices, &[]).unwrap();
        let queues = [0, 1].map(|index| context.queue_with(devices[index], 0).unwrap());
        let (program, out) = (
            context.program(SOURCE).unwrap(),
            context.buffer_from(&[0, 0]).unwrap(),
        );
        // SAFETY: the list has one device.
        let code = unsafe {
            clBuildProgram(
                program.raw(),
                1,
                &devices[1].raw(),
                ptr::null(),
                None,
                ptr::null_mut(),
            )
        };
        assert_eq!(code, CL_SUCCESS);
        let sizes = program.info_list::<usize>(CL_PROGRAM_BINARY_SIZES).unwrap();
        assert!(sizes[0] == 0 && sizes[1] > 0, "{sizes:?}");
        let launch = queues[0].run(&program.kernel("put").unwrap(), &[&out, &0, &1], &[1]);
        assert_code(launch, CL_INVALID_PROGRAM_EXECUTABLE);

        program.build("").unwrap();
        let kernel = program.kernel("put").unwrap();
        for (at, queue) in (0..).zip(&queues) {
            queue
                .run(&kernel, &[&out, &at, &9], &[1])
                .unwrap()
                .wait()
                .unwrap();
        }
        assert_eq!(queues[0].read::<i32>(&out).unwrap(), [9, 9]);
    });
}
