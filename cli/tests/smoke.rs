//! Shares a buffer and a texture through the system's own OpenCL loader, OpenCL driver and GL. It
//! needs no root, no display and none of the rigs in `tests/rig`.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

const COMMAND: &str = env!("CARGO_BIN_EXE_zeglass");

/// `cargo test` builds no library that only C can link with. This puts it beside the command.
fn build_library() {
    let directory = Path::new(COMMAND).parent().unwrap();
    let profile = directory.file_name().unwrap().to_str().unwrap();
    let status = Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--lib", "--profile"])
        .arg(if profile == "debug" { "dev" } else { profile })
        .arg("--target-dir")
        .arg(directory.parent().unwrap())
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
        .status();
    assert!(status.unwrap().success(), "the library does not build");
}

/// What the command writes to both streams, and whether it succeeds.
fn zeglass(arguments: &[&str]) -> (String, String, bool) {
    let output = Command::new(COMMAND).args(arguments).output().unwrap();
    let [out, err] =
        [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    (out, err, output.status.success())
}

#[test]
fn a_buffer_and_a_texture_are_shared_with_the_systems_opencl() {
    build_library();
    // In each of these frames both APIs write and read both objects, and every value is checked.
    let (out, err, passed) = zeglass(&[
        "selftest",
        "--json",
        "--only",
        "many frames",
        "--frames",
        "3",
        "--route",
        "auto",
    ]);
    assert!(
        passed,
        "{out}{err}\nThe doctor says what to install:\n\n{}",
        zeglass(&["doctor"]).0
    );
    let summary: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(summary["checks"][0]["verdict"], "passed");
}
