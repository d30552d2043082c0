//! clinfo asks nearly every question that a platform and a device can be asked.

use std::process::Command;

use crate::run;

/// The values of one property in `clinfo --raw`, in the order of the platforms.
fn values<'a>(report: &'a str, name: &str) -> Vec<&'a str> {
    let value = |line: &'a str| Some(line.split_once(&format!(" {name} "))?.1.trim());
    report.lines().filter_map(value).collect()
}

#[test]
fn runs_to_the_end_without_a_failed_query() {
    let report = run(&mut Command::new("clinfo")).stdout;
    assert!(report.contains("ICD loader Profile"), "{report}");
    let failed: Vec<_> = report
        .lines()
        .filter(|line| line.contains(": error ") || line.contains("size mismatch"))
        .collect();
    assert_eq!(failed, [""; 0]);
}

#[test]
fn shows_sharing_on_the_first_platform_and_its_device() {
    let report = run(Command::new("clinfo").arg("--raw")).stdout;
    let platform = match support::rig().as_str() {
        "soft" => "zeglass",
        _ => "Portable Computing Language",
    };
    assert_eq!(values(&report, "CL_PLATFORM_NAME")[0], platform);
    for list in ["CL_PLATFORM_EXTENSIONS", "CL_DEVICE_EXTENSIONS"] {
        let extensions = values(&report, list)[0].split_whitespace();
        let sharing = extensions.filter(|name| *name == "cl_khr_gl_sharing");
        assert_eq!(sharing.count(), 1, "{list} in\n{report}");
    }
}
