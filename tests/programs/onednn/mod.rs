//! Debian's oneDNN, which reads program binaries and loads native ones of its own making. These tests
//! need the `intel` rig, with zeglass as the ICD or as the layer. No kernel runs there.

use std::env;
use std::process::Command;

use crate::common::*;

/// Runs `matmul.c` to the end of the product's commands. On the ICD, a kernel named `native_kernel`
/// must have come as a native binary.
fn multiply(arguments: &[&str], native_kernel: &str) {
    let build = support::repository().join("tests/programs/onednn/build");
    let path = String::from_utf8(output_of(&mut Command::new(build))).unwrap();
    let mut matmul = Command::new(path.trim_end());
    matmul.args(arguments).env("ZEGLASS_LOG", "debug");
    let output = matmul.env("DNNL_VERBOSE", "1").output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{}:\n{printed}", output.status);
    let has = |text: &str| assert!(printed.contains(text), "no {text:?} in:\n{printed}");
    has("exec,gpu,matmul");
    if arguments.contains(&"trust") {
        has("binary_kernels:enabled");
    }
    if env::var("SIM_OPENCL").is_ok_and(|which| which == "layer") {
        has("platform: Intel");
    } else {
        has("platform: zeglass");
        has(&format!("loaded a native binary with {native_kernel}"));
    }
}

#[test]
fn it_creates_and_submits_a_matrix_product() {
    multiply(&[], "default_kernel");
}

#[test]
fn it_submits_a_product_of_its_own_assembler() {
    multiply(&["trust"], "gemm_kernel");
}

#[test]
fn it_submits_a_product_into_a_gl_buffer() {
    multiply(&["gl", "trust"], "gemm_kernel");
}
