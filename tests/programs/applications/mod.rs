//! Other projects' programs, unmodified: piglit's OpenCL tests, clpeak and ffmpeg's filters.

mod ffmpeg;

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::common::*;

const PIGLIT: &str = "/usr/lib/x86_64-linux-gnu/piglit/bin";

/// Each of these expects what OpenCL 3.0 does not ask of a driver.
const PIGLIT_DISAGREES: [&str; 5] = [
    // Asks a host queue for `CL_QUEUE_SIZE`, which only device queues have.
    "cl-api-get-command-queue-info",
    // Takes any version that it does not know for 1.1, and looks for that in the version strings.
    "cl-api-get-device-info",
    // Passes a null platform, which the loader replaces with the first.
    "cl-api-get-extension-function-address-for-platform",
    // Wants argument information withheld without `-cl-kernel-arg-info`.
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

/// Its arithmetic measures are left out: they take a CPU many minutes.
#[test]
fn clpeak_measures_bandwidth_and_latency() {
    // clpeak sizes its buffers, and so its running time, by the device's memory.
    let measures = [
        "--global-bandwidth",
        "--transfer-bandwidth",
        "--kernel-latency",
    ];
    let printed = output_of(
        Command::new("clpeak")
            .args(measures)
            .env("SOFTZE_MEMORY_MIB", "16"),
    );
    let printed = String::from_utf8(printed).unwrap();
    assert!(
        printed.contains("Platform: zeglass") && !printed.contains("skipped"),
        "{printed}"
    );
    for measure in [
        "float16",
        "enqueueReadBuffer",
        "enqueueUnmap",
        "launch latency",
    ] {
        let line = printed.lines().find(|line| line.contains(measure));
        let figure = line.and_then(|line| line.split_once(':')?.1.split_whitespace().next());
        assert!(
            figure.is_some_and(|text| text.parse::<f64>().is_ok()),
            "{measure} in\n{printed}"
        );
    }
}
