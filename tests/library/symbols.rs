//! What the dynamic linker and the OpenCL loader see of the library.

use std::collections::BTreeSet;
use std::process::Command;

use harness::cl::Platform;

/// What `tool` prints about the library.
fn inspect(tool: &str, arguments: &[&str]) -> String {
    let library = support::library();
    let output = Command::new(tool)
        .env("LC_ALL", "C")
        .args(arguments)
        .arg(library)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn only_what_loaders_look_up_is_exported() {
    let symbols = inspect("nm", &["--dynamic", "--defined-only", "--just-symbols"]);
    let expected = [
        "clDeinitLayer",
        "clGetExtensionFunctionAddress",
        "clGetLayerInfo",
        "clGetPlatformInfo",
        "clIcdGetPlatformIDsKHR",
        "clInitLayer",
        "clInitLayerWithProperties",
    ];
    assert_eq!(BTreeSet::from_iter(symbols.lines()), expected.into());
}

#[test]
fn only_the_c_runtime_is_needed() {
    let section = inspect("readelf", &["--dynamic"]);
    let needed = section.lines().filter(|line| line.contains("(NEEDED)"));
    let mut needed: BTreeSet<_> = needed
        .filter_map(|line| line.split(['[', ']']).nth(1))
        .collect();
    needed.retain(|name| !name.starts_with("ld-linux"));
    assert_eq!(needed, ["libc.so.6", "libgcc_s.so.1"].into());
}

#[test]
fn the_library_binds_its_own_symbols_and_is_never_unloaded() {
    let section = inspect("readelf", &["--dynamic"]);
    assert!(
        section.contains("SYMBOLIC") && section.contains("NODELETE"),
        "{section}"
    );
}

#[test]
fn no_dispatch_slot_is_null() {
    /// The length of OpenCL 3.0's table, which ends with `clSetContextDestructorCallback`.
    const SLOTS: usize = 149;
    support::isolated(|| {
        let platform = Platform::first().unwrap();
        assert_eq!(platform.name().unwrap(), "zeglass");
        // SAFETY: an OpenCL 3.0 handle starts with a pointer to such a table.
        let table = unsafe { **platform.raw().cast::<*const [usize; SLOTS]>() };
        assert_eq!(table.iter().position(|&slot| slot == 0), None);
    });
}
