//! The compiler is a child of a process that is not ours.

use std::fs::{self, Permissions};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use crate::common::*;

fn builds_and_rejects(gpu: &Gpu) {
    assert_eq!(gpu.answer(&gpu.build(ANSWER, "-DANSWER=5")), 5);
    assert_fails(
        gpu.context.build(ANSWER, ""),
        CL_BUILD_PROGRAM_FAILURE,
        &["'ANSWER'"],
    );
}

#[test]
fn the_host_may_ignore_sigchld() {
    Process::new().uncached().run(|| {
        // SAFETY: ignoring a signal installs no code.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        builds_and_rejects(&Gpu::new());
    });
}

#[test]
fn the_host_may_close_its_standard_streams() {
    Process::new().uncached().env("ZEGLASS_LOG", "off").run(|| {
        let gpu = Gpu::new();
        for stream in 0..3 {
            // SAFETY: nothing owns these descriptors.
            unsafe { libc::close(stream) };
        }
        builds_and_rejects(&gpu);
    });
}

#[test]
fn builds_on_many_threads_leave_no_file_or_child_behind() {
    let scratch = Scratch::new();
    scratch
        .process()
        .env("TMPDIR", scratch.join("tmp"))
        .run(|| {
            fs::create_dir(scratch.join("tmp")).unwrap();
            std::thread::scope(|threads| {
                for _ in 0..4 {
                    threads.spawn(|| builds_and_rejects(&Gpu::new()));
                }
            });
            assert_eq!(scratch.list("tmp").len(), 0);
            assert_eq!(scratch.list("cache").len(), 2);
            // SAFETY: no status is asked for.
            let child = unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) };
            assert_eq!(child, -1);
        });
}

#[test]
fn a_build_removes_the_directory_of_one_that_was_interrupted_and_no_other() {
    const WAITS: &str =
        "#!/bin/sh\ntouch \"$0.started\"\nwhile kill -0 $PPID; do sleep 0.1; done\n";
    let scratch = Scratch::new();
    let process = scratch
        .process()
        .uncached()
        .env("TMPDIR", scratch.join("tmp"));
    // It ends while its build is under way.
    let interrupted = process.clone().env("ZEGLASS_OCLOC", scratch.join("ocloc"));
    interrupted.run(|| {
        fs::create_dir(scratch.join("tmp")).unwrap();
        fs::set_permissions(scratch.write("ocloc", WAITS), Permissions::from_mode(0o700)).unwrap();
        std::thread::spawn(|| drop(Gpu::new().context.build(ANSWER, "")));
        while !scratch.join("ocloc.started").exists() {
            std::thread::sleep(Duration::from_millis(10));
        }
        let directory = fs::File::open(&scratch.list("tmp")[0]).unwrap();
        // SAFETY: the descriptor is open.
        let locked = unsafe { libc::flock(directory.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) };
        assert_eq!(locked, -1, "a build does not hold its directory");
    });
    process.run(|| {
        assert_eq!(scratch.list("tmp").len(), 1);
        let in_use = scratch.join("tmp/zeglass-build-12345678");
        fs::create_dir(&in_use).unwrap();
        let directory = fs::File::open(&in_use).unwrap();
        // SAFETY: the descriptor is open.
        let locked = unsafe { libc::flock(directory.as_raw_fd(), libc::LOCK_EX) };
        assert_eq!(locked, 0);
        builds_and_rejects(&Gpu::new());
        assert_eq!(scratch.list("tmp"), [in_use]);
    });
}

#[test]
fn a_missing_compiler_is_reported_as_such() {
    Process::new()
        .env("ZEGLASS_OCLOC", "/no/such/ocloc")
        .run(|| {
            let gpu = Gpu::new();
            assert_eq!(
                gpu.device
                    .info::<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE)
                    .unwrap(),
                CL_FALSE
            );
            assert_fails(
                gpu.context.build(ANSWER, ""),
                CL_COMPILER_NOT_AVAILABLE,
                &["/no/such/ocloc"],
            );
            log().assert_has(&["CL_COMPILER_NOT_AVAILABLE", "ZEGLASS_OCLOC"]);
        });
}

#[test]
fn a_compiler_that_crashes_fails_only_the_build() {
    let scratch = Scratch::new();
    scratch
        .process()
        .env("ZEGLASS_OCLOC", scratch.join("ocloc"))
        .run(|| {
            let script = scratch.write("ocloc", "#!/bin/sh\necho last words\nkill -KILL $$\n");
            fs::set_permissions(script, Permissions::from_mode(0o700)).unwrap();
            let build = Gpu::new().context.build(ANSWER, "");
            assert_fails(build, CL_BUILD_PROGRAM_FAILURE, &["last words", "SIGKILL"]);
        });
}

#[test]
fn a_missing_temporary_directory_is_named() {
    Process::new()
        .uncached()
        .env("TMPDIR", "/no/such/tmp")
        .run(|| {
            assert_fails(
                Gpu::new().context.build(ANSWER, ""),
                CL_OUT_OF_HOST_MEMORY,
                &["/no/such/tmp"],
            );
        });
}
