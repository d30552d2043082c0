//! Program binaries outlive the process, the compiler, the driver and this release.

use crate::common::*;

#[test]
fn native_code_is_reused_by_its_own_driver_and_rebuilt_by_another() {
    let scratch = Scratch::new();
    let process = scratch.process().uncached();
    process.run(|| {
        scratch.write(
            "binary",
            binary_of(&Gpu::new().build(ANSWER, "-DANSWER=42 -cl-mad-enable")),
        );
    });
    let load = || {
        let gpu = Gpu::new();
        assert_eq!(gpu.answer(&gpu.load(&scratch.read("binary"))), 42);
        log()
    };
    process.run(|| load().assert_has(&["native code of a program came from its binary"]));
    process.env("SOFTZE_DRIVER_VERSION", "17009999").run(|| {
        let log = load();
        log.assert_has(&["native code is for another driver"]);
        log.assert_has(&["the driver compiles"]);
    });
}

/// The fixture is `ANSWER` with `-DANSWER=42`, built for Tiger Lake by Intel's runtime 22.43. It
/// must never be made again: it stands for the binaries that users have kept.
#[test]
fn a_version_1_binary_opens_and_runs_without_a_compiler() {
    Process::new().env("ZEGLASS_OCLOC", "/nonexistent").run(|| {
        let gpu = Gpu::new();
        assert_eq!(
            gpu.answer(&gpu.load(include_bytes!("fixtures/version-1.bin"))),
            42
        );
    });
}

#[test]
fn threads_may_race_to_make_kernels_of_a_binary_that_was_never_built() {
    isolated(|| {
        let gpu = Gpu::new();
        let binary = binary_of(&gpu.build(ANSWER, "-DANSWER=42"));
        for _ in 0..10 {
            let program = gpu
                .context
                .program_from_binary(gpu.device, &binary)
                .unwrap();
            let start = std::sync::Barrier::new(4);
            std::thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| {
                        start.wait();
                        assert_eq!(gpu.answer(&program), 42);
                    });
                }
            });
        }
    });
}
