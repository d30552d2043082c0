//! Stand-ins that are written in C.

use std::process::Command;

use tempfile::{Builder, TempPath};

/// A shared library from a C file of the repository, which lasts as long as the value. The process
/// of an isolated body has it from its parent, and gets an empty file.
pub fn compile(source: &str, libraries: &[&str]) -> TempPath {
    let library = Builder::new().suffix(".so").tempfile().unwrap();
    let library = library.into_temp_path();
    if !crate::isolation::is_child() {
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o"]).arg(&library);
        cc.arg(crate::repository().join(source)).args(libraries);
        assert!(cc.status().unwrap().success());
    }
    library
}
