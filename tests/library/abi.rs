//! Every C declaration under `src/` agrees with upstream's. See `vendor-headers/README.md`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use crate::declarations::Assertions;

static HEADERS: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut unpack = Command::new(support::repository().join("vendor-headers/unpack"));
    let output = unpack.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "the headers could not be unpacked");
    String::from_utf8(output.stdout).unwrap().trim_end().into()
});

fn add_sources(assertions: &mut Assertions, path: &Path) {
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            add_sources(assertions, &entry.unwrap().path());
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        assertions.add(&fs::read_to_string(path).unwrap());
    }
}

/// The C++ compiler's errors.
fn objections(assertions: &Assertions) -> Vec<String> {
    let file = tempfile::NamedTempFile::with_suffix(".cpp").unwrap();
    fs::write(&file, assertions.text()).unwrap();
    let output = Command::new("g++")
        .env("LC_ALL", "C")
        .args(["-std=c++20", "-fsyntax-only", "-isystem"])
        .arg(&*HEADERS)
        .arg("-include")
        .arg(support::repository().join("vendor-headers/checks.hpp"))
        .arg(file.path())
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    let errors = messages
        .lines()
        .filter_map(|line| Some(line.split_once("error: ")?.1.into()));
    let errors: Vec<_> = errors.collect();
    assert_eq!(errors.is_empty(), output.status.success(), "{messages}");
    errors
}

#[test]
fn every_declaration_agrees_with_its_header() {
    let mut assertions = Assertions::default();
    add_sources(&mut assertions, &support::repository().join("src"));
    let text = assertions.text();
    for name in [
        "ZE_STRUCTURE_TYPE_IMAGE_DESC",
        "GL_TEXTURE_2D",
        "ze_image_desc_t.width",
        "mesa_glinterop_export_out.modifier",
        "zeMemAllocDevice",
        "glCopyImageSubData",
        "eglMakeCurrent",
    ] {
        assert!(
            text.contains(&format!("\"{name}\"")),
            "the declaration of {name} was not found"
        );
    }
    let objections = objections(&assertions);
    assert!(objections.is_empty(), "{}", objections.join("\n"));
}

#[test]
fn each_kind_of_wrong_declaration_is_caught() {
    let mut assertions = Assertions::default();
    assertions.add(
        "const GL_TEXTURE_2D: u32 = 0x0DE0;
         #[repr(C)] struct ze_group_count_t { groupCountY: u32, groupCountX: u32 }
         functions! {
             zeInit(u64);
             zeDriverGet(*mut u64, *mut Handle);
             fn glFlush(now: u32);
             fn glGetError();
             zeContextDestroy(Handle);
         }",
    );
    let objections = objections(&assertions);
    let names: Vec<_> = objections
        .iter()
        .filter_map(|line| line.rsplit(' ').next())
        .collect();
    let expected = [
        "GL_TEXTURE_2D",
        "ze_group_count_t.groupCountY",
        "ze_group_count_t.groupCountX",
        "ze_group_count_t",
        "zeInit",
        "zeDriverGet",
        "glFlush",
        "glGetError",
    ];
    assert_eq!(names, expected);
}
