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

/// The fixtures are `ANSWER` with `-DANSWER=42`, built for Tiger Lake by Intel's runtimes 22.43 and
/// 26.27. They must never be made again: they stand for the binaries that users have kept.
#[test]
fn a_binary_of_each_version_opens_and_runs_without_a_compiler() {
    Process::new().env("ZEGLASS_OCLOC", "/nonexistent").run(|| {
        let gpu = Gpu::new();
        for name in ["version-1.bin", "version-2.bin"] {
            let binary = std::fs::read(fixture(name)).unwrap();
            assert_eq!(gpu.answer(&gpu.load(&binary)), 42);
        }
    });
}

/// The fixture is the same program from Intel's OpenCL driver 26.27.
#[test]
fn a_native_binary_of_another_driver_is_refused() {
    isolated(|| {
        let gpu = Gpu::new();
        let native = include_bytes!("fixtures/native.bin");
        let program = gpu.context.program_from_binary(gpu.device, native);
        assert_code(program, CL_INVALID_BINARY);
        log().assert_has(&["the native binary is for another device or driver"]);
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
