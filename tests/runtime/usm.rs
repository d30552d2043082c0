//! `cl_intel_unified_shared_memory`.

use std::time::Duration;

use harness::cl::sys::*;
use harness::cl::usm::*;
use harness::cl::{Info, Mem};
use support::{Process, assert_code, assert_same, device_count, device_switch, eventually, log};

use crate::fixture::{build, create, on_build, pattern, test, test_in};

const SOURCE: &str = "
    kernel void triple(global int *to, constant int *from) {
        to[get_global_id(0)] = 3 * from[get_global_id(0)];
    }
    kernel void follow(global ulong *link) { *(global int *)*link += 5; }
    kernel void span(global long *out, global int *first, global int *end) { *out = end - first; }
    kernel void count(global int *total) { atomic_inc(total); }
    kernel void count_at(global ulong *link) { atomic_inc((global int *)*link); }";

#[test]
fn every_kind_is_filled_and_copied_to_every_other() {
    test(|on| {
        let usm = Usm::new(&on.context, &on.queue)?;
        for (seed, from) in (0..).zip(Kind::ALL) {
            for to in Kind::ALL {
                let mut model = pattern(1000, seed);
                let (source, target) = (usm.allocate_from(from, &model)?, usm.allocate(to, 1100)?);
                let filled = usm.fill(source + 16, [1u8, 2, 3, 4, 5, 6, 7, 8], 32, &[])?;
                model[16..48].copy_from_slice(&[1, 2, 3, 4, 5, 6, 7, 8].repeat(4));
                usm.set_bytes(source + 101, 0x1ab, 7)?;
                model[101..108].fill(0xab);
                let commands = [
                    filled,
                    // SAFETY: both are allocations.
                    unsafe { usm.copy(target + 100, source, 1000, &[]) }?,
                    usm.migrate(target, 1100, CL_MIGRATE_MEM_OBJECT_HOST)?,
                    usm.advise(target, 1100)?,
                ];
                assert_same(&usm.read::<u8>(target + 100, 1000)?, &model);
                assert_eq!(
                    commands.map(|event| event.command_type().unwrap()),
                    [
                        CL_COMMAND_MEMFILL_INTEL,
                        CL_COMMAND_MEMCPY_INTEL,
                        CL_COMMAND_MIGRATEMEM_INTEL,
                        CL_COMMAND_MEMADVISE_INTEL
                    ]
                );
                usm.free(source)?;
                usm.wait_and_free(target)?;
            }
        }
        Ok(())
    });
}

#[test]
fn each_kind_is_that_of_level_zero_and_is_described() {
    test_in(Process::new().env("SOFTZE_DEVICES", "1"), |on| {
        let (usm, device) = (Usm::new(&on.context, &on.queue)?, on.context.device()?);
        assert!(device.has_extension("cl_intel_unified_shared_memory"));
        let capabilities = (0..5).map(|at| device.info(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL + at));
        assert_eq!(
            capabilities.collect::<Result<Vec<u64>, _>>()?,
            [3, 3, 3, 3, 0]
        );
        let calls = ["zeMemAllocHost", "zeMemAllocDevice", "zeMemAllocShared"];
        for (kind, call) in Kind::ALL.into_iter().zip(calls) {
            let (before, live) = (device_count(call), device_count("allocation"));
            let write_combined = [CL_MEM_ALLOC_FLAGS_INTEL.into(), 1];
            let base = usm.allocate_with(kind, &write_combined, 300, 4096)?;
            assert_eq!((device_count(call), base % 4096), (before + 1, 0));
            let inside = base + 299;
            assert_eq!(
                usm.info::<u32>(inside, CL_MEM_ALLOC_TYPE_INTEL)?,
                kind as u32
            );
            assert_eq!(
                usm.info::<usize>(inside, CL_MEM_ALLOC_BASE_PTR_INTEL)?,
                base
            );
            assert_eq!(usm.info::<usize>(inside, CL_MEM_ALLOC_SIZE_INTEL)?, 300);
            assert_eq!(usm.info::<u64>(inside, CL_MEM_ALLOC_FLAGS_INTEL)?, 1);
            let owner = if kind == Kind::Host {
                0
            } else {
                device.raw() as usize
            };
            assert_eq!(usm.info::<usize>(inside, CL_MEM_ALLOC_DEVICE_INTEL)?, owner);
            usm.free(base)?;
            assert_eq!(device_count("allocation"), live);
            assert_eq!(
                usm.info::<u32>(base, CL_MEM_ALLOC_TYPE_INTEL)?,
                CL_MEM_TYPE_UNKNOWN_INTEL
            );
            assert_eq!(usm.info::<usize>(base, CL_MEM_ALLOC_SIZE_INTEL)?, 0);
        }
        Ok(())
    });
}

#[test]
fn kernels_take_pointers_into_every_kind_and_follow_stored_ones() {
    test(|on| {
        let (usm, program) = (
            Usm::new(&on.context, &on.queue)?,
            on.context.build(SOURCE, "")?,
        );
        let (triple, follow) = (program.kernel("triple")?, program.kernel("follow")?);
        for kind in Kind::ALL {
            let values = usm.allocate_from(kind, &[1, 2, 3, 0, 0, 0])?;
            usm.set_argument(&triple, 0, values + 12)?;
            usm.set_argument(&triple, 1, values)?;
            on.queue.launch(&triple, &[3], None, &[])?;
            assert_eq!(usm.read::<i32>(values, 6)?, [1, 2, 3, 3, 6, 9]);
        }
        for (kind, name) in [
            (Kind::Host, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL),
            (
                Kind::Shared,
                CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL,
            ),
        ] {
            let target = usm.allocate_from(kind, &[37])?;
            usm.set_argument(&follow, 0, usm.allocate_from(Kind::Device, &[target])?)?;
            follow.set_exec_info(name, &[CL_TRUE])?;
            on.queue.launch(&follow, &[1], None, &[])?.wait()?;
            // SAFETY: the host can address both kinds, and the kernel has ended.
            assert_eq!(unsafe { *(target as *const i32) }, 42);
        }
        Ok(())
    });
}

#[test]
fn a_pointer_outside_every_allocation_is_an_argument_where_the_driver_takes_one() {
    test_in(on_build(build::V26_27), |on| {
        let usm = Usm::new(&on.context, &on.queue)?;
        let span = on.context.build(SOURCE, "")?.kernel("span")?;
        let (first, out) = (usm.allocate(Kind::Host, 400)?, on.context.buffer(0, 8)?);
        usm.set_argument(&span, 1, first)?;
        usm.set_argument(&span, 2, first + 400)?;
        on.queue.run(&span, &[&out], &[1])?;
        assert_eq!(on.queue.read::<i64>(&out)?, [100]);
        Ok(())
    });
    test_in(Process::new().env("SOFTZE_BEHAVIOUR", "22.43"), |on| {
        let usm = Usm::new(&on.context, &on.queue)?;
        let count = on.context.build(SOURCE, "")?.kernel("count")?;
        let total = usm.allocate(Kind::Host, 4)?;
        assert_code(usm.set_argument(&count, 0, total + 4), CL_INVALID_ARG_VALUE);
        usm.set_argument(&count, 0, total)?;
        usm.free(total)?;
        assert_code(
            on.queue.launch(&count, &[1], None, &[]),
            CL_INVALID_KERNEL_ARGS,
        );
        Ok(())
    });
}

#[test]
fn a_buffer_lies_over_every_kind_and_reads_and_writes_take_them() {
    test(|on| {
        let usm = Usm::new(&on.context, &on.queue)?;
        for kind in Kind::ALL {
            let mut model = pattern(256, 1);
            let address = usm.allocate_from(kind, &model)?;
            let over = |flags| {
                create!(
                    Mem,
                    clCreateBuffer(on.context.raw(), flags, 256, address as _)
                )
            };
            let copy = over(CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)?;
            assert_same(&on.queue.read::<u8>(&copy)?, &model);
            let buffer = over(CL_MEM_USE_HOST_PTR)?;
            let part = buffer.sub_buffer(0, 128, 128)?;
            on.queue
                .map(&part, CL_MAP_READ | CL_MAP_WRITE, 4, 8, |bytes| {
                    assert_same(bytes, &model[132..140]);
                    bytes.fill(9);
                })?;
            model[132..140].fill(9);
            assert_same(&usm.read::<u8>(address, 256)?, &model);
            crate::fixture::start_read(
                &on.queue,
                &copy,
                std::ptr::slice_from_raw_parts_mut(address as _, 256),
                &[],
            )?;
            assert_same(&on.queue.read::<u8>(&buffer)?, &pattern(256, 1));
        }
        Ok(())
    });
}

#[test]
fn a_blocking_free_waits_for_the_commands_that_may_use_the_memory_and_no_others() {
    test(|on| {
        let usm = Usm::new(&on.context, &on.queue)?;
        let follow = on.context.build(SOURCE, "")?.kernel("follow")?;
        let target = usm.allocate_from(Kind::Shared, &[0])?;
        usm.set_argument(&follow, 0, usm.allocate_from(Kind::Host, &[target])?)?;
        follow.set_exec_info(CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, &[target])?;
        let gate = on.context.user_event()?;
        let launch = on.queue.launch(&follow, &[1], None, &[&gate])?;
        usm.wait_and_free(usm.allocate(Kind::Device, 4)?)?;
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(50));
                gate.set_status(CL_COMPLETE).unwrap();
            });
            usm.wait_and_free(target).unwrap();
            assert_eq!(launch.status().unwrap(), CL_COMPLETE);
        });
        Ok(())
    });
}

#[test]
fn held_launches_that_may_reach_anything_keep_what_is_freed_and_block_no_free() {
    test(|on| {
        let (usm, gate) = (Usm::new(&on.context, &on.queue)?, on.context.user_event()?);
        let follow = on.context.build(SOURCE, "")?.kernel("follow")?;
        follow.set_exec_info(CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, &[CL_TRUE])?;
        let links = usm.allocate(Kind::Host, 8 * 20)?;
        let before = device_count("zeMemFree");
        for index in 0..20 {
            let (link, target) = (links + 8 * index, usm.allocate(Kind::Host, 4)?);
            // SAFETY: the link lies in a host allocation that no kernel uses yet.
            unsafe { (link as *mut usize).write(target) };
            usm.set_argument(&follow, 0, link)?;
            on.queue.launch(&follow, &[1], None, &[&gate])?;
            [Usm::free, Usm::wait_and_free][index % 2](&usm, target)?;
        }
        assert_eq!(device_count("zeMemFree"), before);
        gate.set_status(CL_COMPLETE)?;
        on.queue.finish()?;
        eventually("the allocations freed", || {
            device_count("zeMemFree") == before + 20
        });
        Ok(())
    });
}

#[test]
fn the_driver_is_told_of_each_kind_that_a_kernel_may_reach() {
    test_in(Process::new().env("SOFTZE_DEVICES", "1"), |on| {
        let (usm, program) = (
            Usm::new(&on.context, &on.queue)?,
            on.context.build(SOURCE, "")?,
        );
        let total = usm.allocate(Kind::Device, 4)?;
        let flags_after = |name, value: &[u8]| {
            let kernel = program.kernel("count").unwrap();
            usm.set_argument(&kernel, 0, total).unwrap();
            kernel.set_exec_info(name, value).unwrap();
            on.queue
                .launch(&kernel, &[1], None, &[])
                .unwrap()
                .wait()
                .unwrap();
            device_count("indirect access")
        };
        for (index, kind) in (0..).zip(Kind::ALL) {
            let (flag, pointer) = (1 << index, usm.allocate(kind, 4)?.to_ne_bytes());
            assert_eq!(
                flags_after(CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, &pointer),
                flag
            );
            assert_eq!(
                flags_after(CL_KERNEL_EXEC_INFO_SVM_PTRS, &pointer),
                flag | 1
            );
            let name = CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL + index;
            assert_eq!(flags_after(name, &CL_TRUE.to_ne_bytes()), flag);
        }
        Ok(())
    });
}

#[test]
fn a_free_that_does_not_wait_leaves_the_memory_to_the_commands_that_name_it() {
    test(|on| {
        let (usm, gate) = (Usm::new(&on.context, &on.queue)?, on.context.user_event()?);
        let source = usm.allocate_from(Kind::Device, &[7, 8])?;
        let target = usm.allocate(Kind::Host, 8)?;
        // SAFETY: both are allocations.
        unsafe { usm.copy(target, source, 8, &[&gate]) }?;
        usm.free(source)?;
        gate.set_status(CL_COMPLETE)?;
        assert_eq!(usm.read::<i32>(target, 2)?, [7, 8]);
        Ok(())
    });
}

#[test]
fn atomic_operations_are_refused_only_on_the_host_memory_that_lacks_them() {
    let discrete = Process::new().env("SOFTZE_NO_HOST_ATOMICS", "1");
    test_in(discrete.env("SOFTZE_DEVICES", "1"), |on| {
        let usm = Usm::new(&on.context, &on.queue)?;
        let count = on.context.build(SOURCE, "")?.kernel("count")?;
        for kind in Kind::ALL {
            let total = usm.allocate_from(kind, &[0])?;
            usm.set_argument(&count, 0, total)?;
            let launch = on.queue.launch(&count, &[100], None, &[]);
            if kind == Kind::Host {
                assert_code(launch, CL_INVALID_OPERATION);
                log().assert_has(&["no atomic operations", "a host allocation"]);
            } else {
                assert_eq!(usm.read::<i32>(total, 1)?, [100]);
            }
        }
        // SYCL allows every kernel to reach every kind.
        let count_at = on.context.build(SOURCE, "")?.kernel("count_at")?;
        count_at.set_exec_info(CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, &[CL_TRUE])?;
        count_at.set_exec_info(CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, &[CL_TRUE])?;
        let total = usm.allocate_from(Kind::Shared, &[0])?;
        usm.set_argument(&count_at, 0, usm.allocate_from(Kind::Host, &[total])?)?;
        on.queue.launch(&count_at, &[100], None, &[])?;
        assert_eq!(usm.read::<i32>(total, 1)?, [100]);
        Ok(())
    });
}

#[test]
fn what_intels_driver_takes_beyond_the_extension_is_taken() {
    const UNRESTRICTED_SIZE: u64 = 1 << 23;
    test(|on| {
        let usm = Usm::new(&on.context, &on.queue)?;
        let properties = [
            CL_MEM_FLAGS.into(),
            CL_MEM_READ_WRITE,
            0x10001,
            UNRESTRICTED_SIZE,
        ];
        for kind in Kind::ALL {
            assert_eq!(
                usm.allocate_with(kind, &properties, 8, 1 << 16)? % (1 << 16),
                0
            );
        }
        assert_eq!(on.context.buffer(UNRESTRICTED_SIZE, 8)?.size()?, 8);
        Ok(())
    });
}

#[test]
fn bad_requests_get_the_specified_errors() {
    test(|on| {
        let usm = Usm::new(&on.context, &on.queue)?;
        let flags = u64::from(CL_MEM_ALLOC_FLAGS_INTEL);
        for kind in Kind::ALL {
            assert_code(usm.allocate(kind, 0), CL_INVALID_BUFFER_SIZE);
            assert_code(usm.allocate(kind, usize::MAX), CL_INVALID_BUFFER_SIZE);
            assert_code(usm.allocate_with(kind, &[], 8, 24), CL_INVALID_VALUE);
            for bad in [&[1, 1][..], &[flags, 8], &[flags, 6], &[flags, 0, flags, 0]] {
                assert_code(usm.allocate_with(kind, bad, 8, 0), CL_INVALID_PROPERTY);
            }
            let placed = usm.allocate_with(kind, &[flags, 2], 8, 0);
            assert_code(
                placed,
                if kind == Kind::Shared {
                    CL_SUCCESS
                } else {
                    CL_INVALID_PROPERTY
                },
            );
        }
        let address = usm.allocate(Kind::Device, 64)?;
        assert_code(usm.free(address + 1), CL_INVALID_VALUE);
        usm.free(0)?;
        assert_code(usm.info::<u32>(address, 1), CL_INVALID_VALUE);
        for (to, size) in [(0, 4), (address + 2, 4), (address, 6), (address + 60, 8)] {
            assert_code(usm.fill(to, 0u32, size, &[]), CL_INVALID_VALUE);
        }
        // SAFETY: no memory but the allocation is named.
        unsafe {
            assert_code(usm.copy(address + 4, address, 8, &[]), CL_MEM_COPY_OVERLAP);
            assert_code(usm.copy(address, 0, 8, &[]), CL_INVALID_VALUE);
        }
        assert_code(usm.read::<u8>(address, 65), CL_INVALID_VALUE);
        assert_code(usm.migrate(address, 64, 1 << 9), CL_INVALID_VALUE);
        device_switch("FAIL", "1+");
        assert_code(usm.allocate(Kind::Host, 8), CL_OUT_OF_HOST_MEMORY);
        assert_code(usm.allocate(Kind::Device, 8), CL_OUT_OF_RESOURCES);
        Ok(())
    });
}
