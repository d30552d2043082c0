//! What extensions add to the API.

use std::ffi::CStr;
use std::process::Command;
use std::ptr::{null, null_mut};

use harness::cl::sys::*;
use harness::cl::{Device, Info, Kernel, Mem, Program, Queue, Result, check, query};
use support::{Process, assert_code, device_count};

use super::functions::CL_DEVICE_SUB_GROUP_SIZES_INTEL;
use super::{extensions_of, listed_under};
use crate::fixture::{Fixture, create, on_build, test, test_in};

pub const CL_QUEUE_PRIORITY_KHR: u64 = 0x1096;
pub const CL_DEVICE_IP_VERSION_INTEL: cl_uint = 0x4250;
pub const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_uint = 0x4231;
pub const CL_DEVICE_SPIRV_CAPABILITIES: cl_uint = 0x12BB;
const CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS: cl_uint = 0x12B9;
const CL_DEVICE_SPIRV_EXTENSIONS: cl_uint = 0x12BA;
const CL_KERNEL_SPILL_MEM_SIZE_INTEL: cl_uint = 0x4109;
const CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: cl_uint = 0x410A;
const CL_MEM_FORCE_HOST_MEMORY_INTEL: cl_mem_flags = 1 << 20;

const SIZES: &str = "
    kernel void sizes(global uint *out) {
        if (get_global_id(0) + get_global_id(1) + get_global_id(2) > 0) return;
        for (int i = 0; i < 3; i++) out[i] = get_local_size(i);
    }
    __attribute__((intel_reqd_sub_group_size(8))) kernel void eights() {}";

fn newest() -> Process {
    on_build(crate::fixture::build::V26_27)
}

fn names(device: Device, query: cl_uint) -> Result<Vec<&'static str>> {
    // SAFETY: the answer is a list of strings that last as long as the device.
    let text = |address: usize| unsafe { CStr::from_ptr(address as _) }.to_str().unwrap();
    Ok(device.info_list(query)?.into_iter().map(text).collect())
}

pub fn queue_of_priority(on: &Fixture, priority: u64) -> Result<Queue> {
    let (device, properties) = (on.context.device()?, [CL_QUEUE_PRIORITY_KHR, priority, 0]);
    create!(
        Queue,
        clCreateCommandQueueWithProperties(on.context.raw(), device.raw(), properties.as_ptr())
    )
}

#[test]
fn the_manual_lists_every_extension_and_the_string_fits_gr_fosphor() {
    test(|on| {
        assert_documented_and_short(on.context.device()?);
        Ok(())
    });
}

pub fn assert_documented_and_short(device: Device) {
    let (mut names, listed) = (extensions_of(device), listed_under("Extensions"));
    let length = names.join(" ").len();
    assert!(length <= 2047, "the string has {length} bytes");
    names.retain(|name| !listed.contains(name) && !name.contains("gl_"));
    assert!(names.is_empty(), "the manual lacks {names:?}");
}

#[test]
fn an_older_driver_has_the_extensions_and_answers_of_its_release() {
    const FLOAT_ATOMICS: u32 = 6033;
    let newer = [
        "cl_ext_float_atomics",
        "cl_khr_spirv_linkonce_odr",
        "cl_khr_extended_bit_ops",
    ];
    for (process, is_new) in [(newest(), true), (on_build(24595), false)] {
        test_in(process, |on| {
            let device = on.context.device()?;
            assert!(device.has_extension("cl_intel_subgroups"));
            assert_eq!(newer.map(|name| device.has_extension(name)), [is_new; 3]);
            let atomics = device.info::<u64>(CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT)?;
            assert_eq!(atomics, if is_new { 0x7_0007 } else { 0 });

            assert_eq!(
                names(device, CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS)?,
                ["OpenCL.std"]
            );
            let extensions = names(device, CL_DEVICE_SPIRV_EXTENSIONS)?;
            assert!(extensions.contains(&"SPV_INTEL_subgroups"));
            assert_eq!(extensions.contains(&"SPV_KHR_bit_instructions"), is_new);
            let capabilities = device.info_list::<u32>(CL_DEVICE_SPIRV_CAPABILITIES)?;
            assert_eq!(capabilities.contains(&FLOAT_ATOMICS), is_new);

            let source =
                "#ifdef cl_khr_extended_bit_ops\nkernel void k() {}\n#endif\nkernel void l() {}";
            assert_eq!(on.context.build(source, "")?.kernel("k").is_ok(), is_new);
            Ok(())
        });
    }
}

#[test]
fn the_attributes_are_those_of_level_zero() {
    test(|on| {
        let device = on.context.device()?;
        let attribute = |at| device.info::<u32>(CL_DEVICE_IP_VERSION_INTEL + at).unwrap();
        let units = device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)?;
        assert_eq!([2, 3, 4, 5].map(attribute), [1, 1, units, 1]);
        assert_eq!(
            device.info_list::<usize>(CL_DEVICE_SUB_GROUP_SIZES_INTEL)?,
            [4, 8, 16, 32, 64]
        );
        Ok(())
    });
}

#[test]
fn a_kernel_tells_the_sub_group_size_that_it_requires() {
    type Query = unsafe extern "system" fn(
        cl_kernel,
        cl_device_id,
        cl_uint,
        usize,
        *const c_void,
        usize,
        *mut c_void,
        *mut usize,
    ) -> cl_int;
    test(|on| {
        let (device, program) = (on.context.device()?, on.context.build(SIZES, "")?);
        // SAFETY: the type is the function's.
        let ask: Query = unsafe { device.platform()?.function("clGetKernelSubGroupInfoKHR") }?;
        for (name, required) in [("sizes", 0), ("eights", 8)] {
            let (kernel, device) = (program.kernel(name)?, device.raw());
            // SAFETY: `query` passes a buffer of the size it states.
            let size = query::<usize>("size", |size, value, size_ret| unsafe {
                let name = CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL;
                ask(kernel.raw(), device, name, 0, null(), size, value, size_ret)
            })?;
            // SAFETY: as above.
            let spill = query::<u64>("spill", |size, value, size_ret| unsafe {
                let name = CL_KERNEL_SPILL_MEM_SIZE_INTEL;
                clGetKernelWorkGroupInfo(kernel.raw(), device, name, size, value, size_ret)
            })?;
            assert_eq!((size, spill), (vec![required], vec![0]));
        }
        Ok(())
    });
}

fn suggestion(on: &Fixture, kernel: &Kernel, global: &[usize]) -> Result<Vec<usize>> {
    type Suggest = unsafe extern "system" fn(
        cl_command_queue,
        cl_kernel,
        cl_uint,
        *const usize,
        *const usize,
        *mut usize,
    ) -> cl_int;
    const NAME: &str = "clGetKernelSuggestedLocalWorkSizeKHR";
    let (mut local, dimensions) = (vec![0; global.len()], global.len() as cl_uint);
    // SAFETY: the type is the function's, and both lists have this many sizes.
    let code = unsafe {
        let suggest: Suggest = on.context.device()?.platform()?.function(NAME)?;
        suggest(
            on.queue.raw(),
            kernel.raw(),
            dimensions,
            null(),
            global.as_ptr(),
            local.as_mut_ptr(),
        )
    };
    check(NAME, code).map(|()| local)
}

#[test]
fn the_suggested_work_group_size_is_that_of_a_launch() {
    test(|on| {
        for options in ["", "-cl-std=CL3.0"] {
            let kernel = on.context.build(SIZES, options)?.kernel("sizes")?;
            assert_code(suggestion(on, &kernel, &[8]), CL_INVALID_KERNEL_ARGS);
            for global in [&[1000][..], &[1009], &[96, 35], &[7, 6, 20]] {
                let out = on.context.buffer_from(&[0u32; 3])?;
                on.queue.run(&kernel, &[&out], global)?;
                let used = on
                    .queue
                    .read::<u32>(&out)?
                    .into_iter()
                    .map(|size| size as usize);
                assert_eq!(
                    suggestion(on, &kernel, global)?,
                    Vec::from_iter(used.take(global.len()))
                );
                assert_code(
                    suggestion(on, &kernel, &[4, 0]),
                    CL_INVALID_GLOBAL_WORK_SIZE,
                );
                assert_code(suggestion(on, &kernel, &[1; 4]), CL_INVALID_WORK_DIMENSION);
            }
        }
        Ok(())
    });
}

#[test]
fn a_queue_of_each_priority_is_level_zeros_of_that_priority() {
    test(|on| {
        let buffer = on.context.buffer(0, 8)?;
        for (priority, counter) in [
            (1, "high priority"),
            (2, "normal priority"),
            (4, "low priority"),
        ] {
            let before = device_count(counter);
            let queue = queue_of_priority(on, priority)?;
            assert_eq!(device_count(counter), before + 1);
            queue.fill(&buffer, priority, 0, 8)?;
            assert_eq!(queue.read::<u64>(&buffer)?, [priority]);
        }
        assert_code(queue_of_priority(on, 3), CL_INVALID_VALUE);
        Ok(())
    });
}

#[test]
fn a_buffer_that_is_forced_to_the_host_lies_there() {
    // There any other buffer lies in the device's own memory.
    let discrete = support::Process::new().env("SOFTZE_NO_HOST_ATOMICS", "1");
    crate::fixture::test_in(discrete, |on| {
        let kernel = on.context.build(SIZES, "")?.kernel("sizes")?;
        let before = device_count("zeMemAllocDevice");
        let buffer = on.context.buffer(CL_MEM_FORCE_HOST_MEMORY_INTEL, 12)?;
        assert_eq!(device_count("zeMemAllocDevice"), before);
        on.queue.fill(&buffer, 0u32, 0, 12)?;
        on.queue.run(&kernel, &[&buffer], &[5])?;
        assert_eq!(on.queue.read::<u32>(&buffer)?, [5, 1, 1]);

        let mut memory = [0u8; 256];
        let aligned = memory.as_ptr().align_offset(64);
        let mut over = |offset: usize, size| {
            let flags = CL_MEM_FORCE_HOST_MEMORY_INTEL | CL_MEM_USE_HOST_PTR;
            let start = memory[aligned + offset..].as_mut_ptr().cast();
            create!(Mem, clCreateBuffer(on.context.raw(), flags, size, start))
        };
        assert_code(over(8, 64), CL_INVALID_HOST_PTR);
        assert_code(over(0, 72), CL_INVALID_BUFFER_SIZE);
        over(0, 128).map(drop)
    });
}

#[test]
fn spirv_may_define_a_function_twice_and_say_that_a_sum_does_not_wrap() {
    test_in(newest(), |on| {
        let file = support::repository().join("tests/runtime/extensions/link_once.spvasm");
        let mut assemble = Command::new("spirv-as");
        let code = assemble
            .args(["--target-env", "spv1.0", "-o", "-"])
            .arg(file)
            .output()
            .unwrap();
        let source = "int twice(int); kernel void k(global int *x) { *x = twice(*x); }";
        let from_il = || on.context.program_from_il(&code.stdout);
        let objects = [from_il()?, from_il()?, on.context.program(source)?];
        let raw = objects.each_ref().map(Program::raw);
        for object in raw {
            // SAFETY: the program is live, and there are no lists.
            check("clCompileProgram", unsafe {
                clCompileProgram(
                    object,
                    0,
                    null(),
                    null(),
                    0,
                    null(),
                    null(),
                    None,
                    null_mut(),
                )
            })?;
        }
        let context = on.context.raw();
        let program = create!(
            Program,
            clLinkProgram(
                context,
                0,
                null(),
                null(),
                3,
                raw.as_ptr(),
                None,
                null_mut()
            )
        )?;
        let value = on.context.buffer_from(&[21])?;
        on.queue.run(&program.kernel("k")?, &[&value], &[1])?;
        assert_eq!(on.queue.read::<i32>(&value)?, [42]);
        Ok(())
    });
}
