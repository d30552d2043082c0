//! What every suite needs: a process for each test, the library's log, and the rig's name.

mod compile;
mod device;
mod isolation;
mod log;
mod usage;
mod waiting;

pub use compile::compile;
pub use device::{device_count, device_switch};
pub use isolation::{Finished, Process, isolated};
pub use log::{Log, Routed, log};
pub use usage::{Usage, threads_named};
pub use waiting::{PATIENCE, eventually, settles};

use std::path::PathBuf;

use harness::gl;

/// The name that `scripts/rig` was given.
pub fn rig() -> String {
    from_rig("ZEGLASS_RIG")
}

/// The path of the library under test.
pub fn library() -> String {
    from_rig("ZEGLASS_RIG_LIBRARY")
}

fn from_rig(variable: &str) -> String {
    std::env::var(variable).expect("this test needs a rig: run it under `scripts/rig NAME`")
}

/// The root of the repository.
pub fn repository() -> PathBuf {
    let tests = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    tests
        .parent()
        .expect("the tests lie in the repository")
        .to_owned()
}

/// The contents of the ICD file that Debian's package of a driver has registered.
pub fn system_driver(name: &str) -> String {
    std::fs::read_to_string(format!("/etc/OpenCL/vendors/{name}.icd")).expect("it is installed")
}

/// A core-profile context on EGL's surfaceless platform, current on this thread.
pub fn gl_context() -> gl::Context {
    gl::Context::new(gl::Platform::Surfaceless, gl::Api::Core).unwrap()
}

/// Asserts the OpenCL code that a `harness::cl` call returned, and names both codes if it differs.
#[track_caller]
pub fn assert_code<T>(result: harness::cl::Result<T>, expected: i32) {
    assert_raw_code(harness::cl::code_of(result), expected);
}

/// The same for a code from the raw API.
#[track_caller]
pub fn assert_raw_code(code: i32, expected: i32) {
    let name = harness::cl::code_name;
    assert!(
        code == expected,
        "got {} ({code}), expected {}",
        name(code),
        name(expected)
    );
}

/// Asserts that two long lists are equal, and shows only where they first differ.
#[track_caller]
pub fn assert_same<T: PartialEq + std::fmt::Debug>(found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len(), "the lengths differ");
    let mut wrong = (0..found.len()).filter(|at| found[*at] != expected[*at]);
    if let Some(at) = wrong.next() {
        let count = wrong.count() + 1;
        panic!(
            "{count} of {} values differ; at {at}, found {:x?} for {:x?}",
            found.len(),
            found[at],
            expected[at]
        );
    }
}
