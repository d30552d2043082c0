//! OpenCL 3.1 needs both the driver and the compiler of Intel's 26.27.

use harness::cl::sys::*;
use harness::cl::{Info, Local, Platform};
use support::{Process, assert_code};

use crate::fixture::{Fixture, build, on_build, test_in};

const CL_DEVICE_OPENCL_C_ALL_VERSIONS: cl_uint = 0x1066;
const CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES: cl_uint = 0x1073;

const SOURCE: &str = "kernel void versions(global int *out, local int *unused) {
    out[0] = __OPENCL_VERSION__, out[1] = __OPENCL_C_VERSION__;
#ifdef CL_VERSION_3_1
    out[2] = CL_VERSION_3_1;
#endif
}";

/// Only `--latest` has a compiler that new.
fn has_new_compiler() -> bool {
    !std::fs::read_to_string("/etc/debian_version")
        .unwrap()
        .starts_with("12.")
}

fn assert_version(on: &Fixture, minor: u32) -> harness::cl::Result<()> {
    let (platform, device) = (Platform::first()?, on.context.device()?);
    let (text, number) = (format!("OpenCL 3.{minor} "), 3 << 22 | minor << 12);
    assert!(device.info_text(CL_DEVICE_VERSION)?.starts_with(&text));
    assert!(platform.info_text(CL_PLATFORM_VERSION)?.starts_with(&text));
    assert_eq!(device.info::<u32>(CL_DEVICE_NUMERIC_VERSION)?, number);
    assert_eq!(platform.info::<u32>(CL_PLATFORM_NUMERIC_VERSION)?, number);
    let languages = device.info_list::<[u32; 17]>(CL_DEVICE_OPENCL_C_ALL_VERSIONS)?;
    assert_eq!(languages.last().unwrap()[0], number);
    assert_eq!(device.has_extension("cl_khr_subgroup_rotate"), minor == 1);
    let dot_products = device.info::<u64>(CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES)?;
    assert_eq!(dot_products, if has_new_compiler() { 3 } else { 0 });

    let program = on
        .context
        .build(SOURCE, &format!("-cl-std=CL3.{minor} -Werror"))?;
    let (kernel, out) = (
        program.kernel("versions")?,
        on.context.buffer_from(&[0; 3])?,
    );
    if minor == 1 {
        on.queue.run(&kernel, &[&out, &Local(0)], &[1])?;
        assert_eq!(on.queue.read::<i32>(&out)?, [310; 3]);
        return Ok(());
    }
    assert_code(kernel.set(1, &Local(0)), CL_INVALID_ARG_SIZE);
    on.queue.run(&kernel, &[&out, &Local(4)], &[1])?;
    assert_eq!(on.queue.read::<i32>(&out)?, [300, 300, 0]);
    let refusal = on.context.build(SOURCE, "-cl-std=CL3.1").unwrap_err();
    assert!(refusal.log.contains("no OpenCL C 3.1"), "{}", refusal.log);
    Ok(())
}

#[test]
fn it_is_3_1_only_with_a_new_driver_and_a_new_compiler() {
    test_in(on_build(build::V26_27), |on| {
        assert_version(on, has_new_compiler().into())
    });
    test_in(on_build(build::V25_18), |on| assert_version(on, 0));
}

#[test]
fn printf_takes_the_lengths_of_sizes() {
    let child = Process::new().output(|| {
        let on = Fixture::new().unwrap();
        let source =
            r#"kernel void k() { printf("<%zu %td>\n", (size_t)1 << 40, (ptrdiff_t)-3); }"#;
        let kernel = on
            .context
            .build(source, "-cl-std=CL3.0")
            .unwrap()
            .kernel("k")
            .unwrap();
        on.queue.run(&kernel, &[], &[1]).unwrap().wait().unwrap();
    });
    assert!(child.stdout.contains("<1099511627776 -3>"), "{child:?}");
}
