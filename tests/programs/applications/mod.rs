//! Other projects' programs, unmodified: piglit's OpenCL tests, clpeak and ffmpeg's filters.

mod ffmpeg;

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::common::*;

const PIGLIT: &str = "/usr/lib/x86_64-linux-gnu/piglit/bin";

/// Intel's own OpenCL driver fails these too.
const PIGLIT_DISAGREES: [&str; 5] = [
    // Asks a host queue for `CL_QUEUE_SIZE`, which only device queues have.
    "cl-api-get-command-queue-info",
    // Takes any version that it does not know for 1.1, and looks for that in the version strings.
    "cl-api-get-device-info",
    // Passes a null platform, which the loader replaces with the first.
    "cl-api-get-extension-function-address-for-platform",
    // Wants argument information withheld without `-cl-kernel-arg-info`, as the specification has
    // it. zeglass always gives it.
    "cl-api-get-kernel-arg-info",
    // Starts a sub-buffer at byte 100, against `CL_DEVICE_MEM_BASE_ADDR_ALIGN`.
    "cl-custom-use-sub-buffer-in-kernel",
];

#[test]
fn piglits_api_tests_pass() {
    let names = fs::read_dir(PIGLIT)
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    let mut names: BTreeSet<_> = names.collect();
    names.retain(|name| name.starts_with("cl-api-") || name.starts_with("cl-custom-"));
    assert!(names.len() >= 48, "{names:?}");
    names.retain(|name| {
        let output = Command::new(format!("{PIGLIT}/{name}")).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        let is_ours = !printed.contains("Platform: ") || printed.contains("Platform: zeglass");
        !(is_ours && printed.contains("PIGLIT: {\"result\": \"pass\" }"))
    });
    assert_eq!(Vec::from_iter(names), PIGLIT_DISAGREES);
}

#[test]
fn clpeak_runs_to_its_end() {
    // clpeak sizes its buffers, and so its running time, by the device's memory.
    let printed = output_of(Command::new("clpeak").env("SOFTZE_MEMORY_MIB", "1"));
    let printed = String::from_utf8(printed).unwrap();
    assert!(
        printed.contains("Platform: zeglass") && !printed.to_lowercase().contains("skipped"),
        "{printed}"
    );
    // Of the widest type, which comes last in each table.
    for (measure, count) in [
        ("float16", 2),
        ("half16", 1),
        ("double16", 1),
        ("int16", 2),
        ("enqueueReadBuffer", 2),
        ("enqueueUnmap", 1),
        ("launch latency", 1),
    ] {
        let lines = printed.lines().filter(|line| line.contains(measure));
        let figures = lines.filter_map(|line| line.split_once(':')?.1.split_whitespace().next());
        let found = figures.filter(|text| text.parse().is_ok_and(|figure: f64| figure > 0.0));
        assert_eq!(found.count(), count, "{measure} in\n{printed}");
    }
}
