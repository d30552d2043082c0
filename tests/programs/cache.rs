//! The disk cache saves both compilers' work, and never gives a stale or damaged result.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::common::*;

/// Builds and checks a program, and says whether its SPIR-V and native code came from the cache.
#[track_caller]
fn hits(source: &str, options: &str, expected: i32) -> [bool; 2] {
    let gpu = Gpu::new();
    assert_eq!(gpu.answer(&gpu.build(source, options)), expected);
    let log = log();
    ["SPIR-V", "native code"].map(|what| log.has(&[what, "came from the cache"]))
}

#[track_caller]
fn plain_hits() -> [bool; 2] {
    hits(ANSWER, "-DANSWER=1", 1)
}

#[test]
fn a_later_process_finds_a_build_with_its_warnings() {
    let scratch = Scratch::new();
    let source = format!("#warning mind\n{ANSWER}");
    scratch
        .process()
        .run(|| assert_eq!(hits(&source, "-DANSWER=1", 1), [false; 2]));
    scratch.process().run(|| {
        assert_eq!(hits(&source, "-DANSWER=1", 1), [true; 2]);
        assert!(
            Gpu::new()
                .build(&source, "-DANSWER=1")
                .log()
                .unwrap()
                .contains("warning: mind")
        );
    });
}

#[test]
fn another_option_driver_or_compiler_is_a_miss() {
    let scratch = Scratch::new();
    scratch.process().run(|| {
        assert_eq!(plain_hits(), [false; 2]);
        assert_eq!(hits(ANSWER, "-DANSWER=2", 2), [false; 2]);
        assert_eq!(
            hits(ANSWER, "-DANSWER=1 -cl-no-subgroup-ifp", 1),
            [true, false]
        );
        fs::copy("/usr/bin/ocloc", scratch.join("ocloc")).unwrap();
    });
    let other = |name, value: &str| scratch.process().env(name, value);
    // The next build, which has the same extensions.
    other("SOFTZE_DRIVER_VERSION", "17012947").run(|| assert_eq!(plain_hits(), [true, false]));
    other("ZEGLASS_OCLOC", scratch.join("ocloc").to_str().unwrap())
        .run(|| assert_eq!(plain_hits(), [false; 2]));
}

#[test]
fn a_change_in_any_included_file_is_noticed() {
    let scratch = Scratch::new();
    scratch.process().run(|| {
        let options = format!("-I \"{0}/first\" -I \"{0}/second\"", scratch.display());
        let named = format!("#include <outer.h>\n{ANSWER}");
        let computed = format!("#define NAME <outer.h>\n#include NAME\n{ANSWER}");
        scratch.write("second/outer.h", "#include \"deep/inner.h\"");
        for value in [1, 2] {
            scratch.write("second/deep/inner.h", format!("#define ANSWER {value}"));
            assert!(!hits(&named, &options, value)[0]);
            assert!(hits(&named, &options, value)[0]);
            assert!(!hits(&computed, &options, value)[0]);
        }
        scratch.write("first/outer.h", "#define ANSWER 3");
        assert_eq!(hits(&named, &options, 3), [false; 2]);
    });
}

#[test]
fn damaged_entries_are_rebuilt() {
    let scratch = Scratch::new();
    scratch.process().run(|| {
        plain_hits();
        let entries = scratch.list("cache");
        let mut changed = fs::read(&entries[0]).unwrap();
        changed[100] ^= 1;
        fs::write(&entries[0], changed).unwrap();
        fs::write(&entries[1], "").unwrap();
        assert_eq!(plain_hits(), [false; 2]);
        assert_eq!(plain_hits(), [true; 2]);
    });
}

#[test]
fn the_cache_is_in_the_xdg_directory_unless_it_is_off() {
    let scratch = Scratch::new();
    let process = scratch
        .process()
        .without("ZEGLASS_CACHE_DIR")
        .env("XDG_CACHE_HOME", &*scratch);
    process.clone().env("ZEGLASS_CACHE", "OFF").run(|| {
        plain_hits();
        assert!(!scratch.join("zeglass").exists());
    });
    process.run(|| {
        plain_hits();
        assert_eq!(scratch.list("zeglass").len(), 2);
    });
}

#[test]
fn the_cache_keeps_to_its_size() {
    let scratch = Scratch::new();
    scratch.process().env("ZEGLASS_CACHE_SIZE", "1K").run(|| {
        let gpu = Gpu::new();
        for value in 0..4 {
            gpu.compile(ANSWER, &format!("-DANSWER={value}"), &[])
                .unwrap();
            let sizes = scratch
                .list("cache")
                .into_iter()
                .map(|entry| entry.metadata().unwrap().len());
            assert!((1..=1024).contains(&sizes.sum::<u64>()));
        }
    });
}

/// Root may write anywhere, so a directory in `/proc` stands for one that is read-only or full.
#[test]
fn a_directory_that_takes_no_files_costs_only_time() {
    for directory in ["/proc/self/fdinfo", "/proc/self/no/such/place", "/dev/null"] {
        Scratch::new()
            .process()
            .env("ZEGLASS_CACHE_DIR", directory)
            .run(|| {
                let gpu = Gpu::new();
                assert_eq!(gpu.answer(&gpu.build(ANSWER, "-DANSWER=1")), 1);
                log().assert_has(&["warn", "cache", directory]);
            });
    }
}

#[test]
fn a_directory_that_others_can_write_is_not_trusted() {
    let scratch = Scratch::new();
    scratch.process().run(|| {
        plain_hits();
        fs::set_permissions(scratch.join("cache"), Permissions::from_mode(0o777)).unwrap();
    });
    scratch
        .process()
        .run(|| assert_eq!(plain_hits(), [false; 2]));
}
