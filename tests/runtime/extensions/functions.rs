//! The functions that extensions add to OpenCL C. `kernels/` has a kernel for each, which compares
//! them with plain arithmetic.

use std::fs;

use harness::cl::sys::*;
use harness::cl::{Info, Mem, Program, Result};
use support::Process;

use super::extensions_of;
use crate::fixture::{Fixture, pattern, test_in};

pub const CL_DEVICE_SUB_GROUP_SIZES_INTEL: cl_uint = 0x4108;
const CL_DEVICE_OPENCL_C_FEATURES: cl_uint = 0x106F;

const ITEMS: usize = 128;
const LINES: usize = 32;

/// The CPU runtime cannot run these, so they are only built and launched, on `intel`.
const NOT_ON_THE_CPU: &[&str] = &["cl_intel_split_work_group_barrier"];

fn source_of(name: &str) -> Option<String> {
    let folder = support::repository().join("tests/runtime/extensions/kernels");
    fs::read_to_string(folder.join(format!("{name}.cl"))).ok()
}

/// The device's extensions that have a kernel.
pub fn with_kernels(on: &Fixture) -> Vec<String> {
    let mut names = extensions_of(on.context.device().unwrap());
    names.retain(|name| source_of(name).is_some());
    assert!(names.len() >= 20, "{names:?}");
    names
}

/// One program with the kernels of these extensions.
pub fn build(on: &Fixture, names: &[String], language: &str) -> Result<Program> {
    let mut source = source_of("prelude").unwrap();
    for name in names {
        source += &format!("#ifndef {name}\n#error no macro {name}\n#endif\n");
        source += &format!("#define KERNEL check_{name}\n#line 1 \"{name}.cl\"\n");
        source += &(source_of(name).unwrap() + "#undef KERNEL\n");
    }
    let sizes = (on.context.device()?).info_list::<usize>(CL_DEVICE_SUB_GROUP_SIZES_INTEL)?;
    let narrowest = sizes.iter().min().unwrap();
    let options = format!("-cl-std={language} -DNARROWEST={narrowest}");
    on.context.build(&source, &options)
}

/// Returns the buffer of results.
pub fn launch(on: &Fixture, program: &Program, name: &str) -> Result<Mem> {
    let kernel = program.kernel(&format!("check_{name}"))?;
    let input = on.context.buffer_from(&pattern(8 * ITEMS, 3))?;
    let scratch = on.context.buffer_from(&[0u32; 4 * ITEMS])?;
    let results = on.context.buffer_from(&[0u64; 2 * ITEMS * LINES])?;
    kernel.set_all(&[&input, &scratch, &results])?;
    on.queue
        .launch(&kernel, &[ITEMS], Some(&[64]), &[])?
        .wait()?;
    Ok(results)
}

fn assert_values(on: &Fixture, mut names: Vec<String>, language: &str) -> Result<()> {
    names.retain(|name| !NOT_ON_THE_CPU.contains(&name.as_str()));
    let program = build(on, &names, language)?;
    let mut faults = Vec::new();
    for name in names {
        let pairs = on.queue.read::<[u64; 2]>(&launch(on, &program, &name)?)?;
        assert!(
            pairs.iter().any(|pair| *pair != [0; 2]),
            "{name} left nothing"
        );
        if let Some(at) = pairs.iter().position(|[found, wanted]| found != wanted) {
            let (line, item, [found, wanted]) = (at / ITEMS, at % ITEMS, pairs[at]);
            faults.push(format!(
                "{name}.cl:{line}: item {item} has {found:#x}, not {wanted:#x}"
            ));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    Ok(())
}

#[test]
fn those_of_every_advertised_extension_give_the_right_values() {
    test_in(Process::new().seconds(300), |on| {
        assert_values(on, with_kernels(on), "CL3.0")
    });
}

/// OpenCV builds its kernels with no `-cl-std`.
#[test]
fn opencl_c_1_2_has_them_too() {
    test_in(Process::new(), |on| {
        let mut names = with_kernels(on);
        let wanted = [
            "cl_intel_subgroups",
            "cl_khr_subgroup_shuffle",
            "cl_khr_integer_dot_product",
        ];
        names.retain(|name| wanted.contains(&name.as_str()));
        assert!(names.len() >= 2);
        assert_values(on, names, "CL1.2")
    });
}

#[test]
fn the_feature_macros_are_those_that_the_device_lists() {
    test_in(Process::new(), |on| {
        let entries = on
            .context
            .device()?
            .info_list::<u8>(CL_DEVICE_OPENCL_C_FEATURES)?;
        let mut source = String::new();
        for entry in entries.chunks(68) {
            let name = String::from_utf8_lossy(&entry[4..]);
            let name = name.trim_end_matches('\0');
            source += &format!("#ifndef {name}\n#error {name}\n#endif\n");
        }
        assert!(source.contains("__opencl_c_subgroups"));
        on.context
            .build(&(source + "kernel void k() {}"), "-cl-std=CL3.0")
            .map(drop)
    });
}
