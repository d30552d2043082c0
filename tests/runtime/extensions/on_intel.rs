//! The extensions on Intel's driver and compiler, where no shader runs, and beside Intel's OpenCL.

use std::fs;

use harness::cl::sys::*;
use harness::cl::{Device, Info, Local, Platform};
use support::Process;

use super::api::*;
use super::functions::{CL_DEVICE_SUB_GROUP_SIZES_INTEL, build, launch, with_kernels};
use super::{extensions_of, listed_under};
use crate::fixture::test_in;

#[test]
fn the_kernel_of_every_extension_is_built_and_launched() {
    test_in(Process::new().seconds(300), |on| {
        assert_documented_and_short(on.context.device()?);
        let names = with_kernels(on);
        let program = build(on, &names, "CL3.0")?;
        names
            .iter()
            .try_for_each(|name| launch(on, &program, name).map(drop))
    });
}

#[test]
fn a_queue_of_each_priority_launches_and_runtime_26_27_is_opencl_3_1() {
    test_in(Process::new(), |on| {
        let is_3_1 = std::env::var("ZEGLASS_RIG_RUNTIME").unwrap().as_str() >= "26.27";
        let version = on.context.device()?.info_text(CL_DEVICE_VERSION)?;
        assert_eq!(version.starts_with("OpenCL 3.1 "), is_3_1, "{version}");
        let (options, size) = if is_3_1 {
            ("-cl-std=CL3.1", 0)
        } else {
            ("", 4)
        };
        let source =
            r#"kernel void k(local int *x, int n) { if (n) printf("%zu", (size_t)x[n]); }"#;
        let kernel = on.context.build(source, options)?.kernel("k")?;
        for priority in [1, 2, 4] {
            queue_of_priority(on, priority)?
                .run(&kernel, &[&Local(size), &0], &[8])?
                .wait()?;
        }
        Ok(())
    });
}

/// Runs `body` with the device as zeglass and as Intel's OpenCL have it.
fn beside_intels_opencl(body: impl FnOnce(Device, Device)) {
    let vendors = tempfile::tempdir().unwrap();
    fs::write(vendors.path().join("zeglass.icd"), support::library()).unwrap();
    fs::copy(
        "/etc/OpenCL/vendors/intel.icd",
        vendors.path().join("intel.icd"),
    )
    .unwrap();
    Process::new()
        .env("OCL_ICD_VENDORS", vendors.path())
        .run(|| {
            let mut platforms = Platform::all().unwrap();
            platforms.sort_by_key(|platform| platform.name().unwrap() != "zeglass");
            let [ours, intels] = [0, 1].map(|at| platforms[at].devices().unwrap()[0]);
            body(ours, intels);
        });
}

#[test]
fn at_most_14_extensions_of_tiger_lake_are_missing_and_the_manual_says_why() {
    beside_intels_opencl(|ours, intels| {
        let mut missing = extensions_of(intels);
        // Intel lists VA-API sharing only where libva is installed.
        missing.retain(|name| !ours.has_extension(name) && !name.contains("va_api"));
        assert!(missing.len() <= 14, "{missing:?}");
        let mut listed = listed_under("Extensions of Intel's OpenCL that are missing");
        missing.sort();
        listed.sort();
        assert_eq!(missing, listed);
    });
}

#[test]
fn the_answers_of_extensions_are_those_of_intels_opencl() {
    beside_intels_opencl(|ours, intels| {
        let attributes = CL_DEVICE_IP_VERSION_INTEL..CL_DEVICE_IP_VERSION_INTEL + 7;
        let others = [
            CL_DEVICE_SUB_GROUP_SIZES_INTEL,
            CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT,
        ];
        for name in attributes.chain(others) {
            let [our_answer, intels_answer] =
                [ours, intels].map(|of| of.info_list::<u32>(name).unwrap());
            assert_eq!(our_answer, intels_answer, "{name:#x}");
        }
        let of_kernels = |device| {
            let mut names = extensions_of(device);
            names.retain(|name| {
                ["matrix", "bfloat16", "2d_block", "prefetch"]
                    .iter()
                    .any(|part| name.contains(part))
            });
            names.sort();
            names
        };
        assert_eq!(of_kernels(ours), of_kernels(intels));

        const ROTATE: u32 = 6026;
        let [mut capabilities, intels_capabilities] =
            [ours, intels].map(|of| of.info_list::<u32>(CL_DEVICE_SPIRV_CAPABILITIES).unwrap());
        capabilities.retain(|capability| !intels_capabilities.contains(capability));
        assert_eq!(capabilities, [ROTATE]);
    });
}
