//! `zeglass selftest`. The sharing suite runs the whole matrix, so these run slices of it.

use std::fs;

use serde_json::Value;

use crate::fixtures::*;

/// The route asked for, the verdict and the route taken, of each check.
fn results(report: &Value) -> Vec<[&str; 3]> {
    fn result(check: &Value) -> [&str; 3] {
        [&check["route"], &check["verdict"], &check["taken"]["route"]]
            .map(|text| text.as_str().unwrap_or("-"))
    }
    report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .map(result)
        .collect()
}

const ONE_CASE: [&str; 4] = ["selftest", "--json", "--only", "3D GL_RGBA32F"];

mod stock {
    use super::*;

    #[test]
    fn it_passes_through_the_layer_and_skips_impossible_routes() {
        let report = zeglass(&ONE_CASE).args(["--gl", "egl"]).exits(0).json();
        assert_eq!(
            [&report["platform"], &report["system"], &report["door"]],
            [POCL, "egl", "layer"]
        );
        let expected = [
            ["auto", "passed", "copy"],
            ["zero-copy", "unsupported", "-"],
            ["staged", "unsupported", "-"],
            ["copy", "passed", "copy"],
        ];
        assert_eq!(results(&report), expected);
    }

    #[test]
    fn the_ping_pong_passes_through_the_layer() {
        let mut selftest = zeglass(&["selftest", "--json", "--only", "ping", "--route", "auto"]);
        assert_eq!(
            results(&selftest.exits(0).json()),
            [["auto", "passed", "copy"]]
        );
    }

    #[test]
    fn after_a_crash_it_goes_on_and_gives_up_only_that_target() {
        let root = Root::new();
        root.broken_library("bad.so", &["-DCALL=clCreateFromGLRenderbuffer"]);
        let mut selftest = zeglass(&["selftest", "--json", "--only", "buffer GL_RGBA8"]);
        let report = selftest
            .env("ZEGLASS_ROUTE", "Copy")
            .env("LD_PRELOAD", "./bad.so")
            .current_dir(root.path())
            .exits(1)
            .json();
        let details = |target: &str| {
            let checks = report["checks"].as_array().unwrap().iter();
            let checks = checks.filter(|check| check["target"] == target);
            Vec::from_iter(checks.map(|check| check["detail"].as_str().unwrap_or("")))
        };
        assert_eq!(details("texture buffer"), [""; 3]);
        let [crashed, not_run] = [
            "crashed (signal 11 (SIGSEGV))",
            "not run, after 2 crashes on this target",
        ];
        assert_eq!(
            details("renderbuffer"),
            [crashed, crashed, not_run, not_run]
        );
        assert_eq!(details("large renderbuffer"), [crashed]);
    }

    #[test]
    fn a_test_that_cannot_start_still_gives_a_report() {
        let root = Root::new();
        let mut selftest = zeglass(&["selftest", "--system", "--report"]);
        selftest.arg(root.join("report.json")).exits(2);
        let report: Value =
            serde_json::from_slice(&fs::read(root.join("report.json")).unwrap()).unwrap();
        assert_has(
            report["selftest"]["Err"].as_str().unwrap(),
            "has cl_khr_gl_sharing",
        );
        assert_eq!(report["doctor"]["pairs"][0]["platform"], POCL);

        let output = zeglass(&["selftest", "--report", "/no/such/file"]).exits(2);
        assert_has(&output.err, "cannot write /no/such/file");
    }

    #[test]
    fn testing_nothing_is_not_a_pass() {
        let impossible = zeglass(&[
            "selftest",
            "--route",
            "zero-copy",
            "--only",
            "3D GL_RGBA32F",
        ])
        .exits(2);
        assert_has(&impossible.out, "NOTHING TESTED");
        assert_has(
            &zeglass(&["selftest", "--system"]).exits(2).err,
            "has cl_khr_gl_sharing",
        );
        assert_has(
            &zeglass(&["selftest", "--platform", "acme"]).exits(2).err,
            POCL,
        );
        assert_has(
            &zeglass(&["selftest", "--only", "4D"]).exits(2).err,
            "no check",
        );
    }
}

mod soft {
    use super::*;

    #[test]
    fn each_route_is_forced_in_turn() {
        let report = zeglass(&ONE_CASE).exits(0).json();
        let expected = [
            ["auto", "passed", "zero-copy"],
            ["zero-copy", "passed", "zero-copy"],
            ["staged", "passed", "staged"],
            ["copy", "passed", "copy"],
        ];
        assert_eq!(results(&report), expected);
    }

    #[test]
    fn the_table_shows_the_many_frame_test() {
        let text = zeglass(&["selftest", "--only", "frames", "--frames", "5"])
            .exits(0)
            .out;
        assert_has(&text, "target       auto         zero-copy  staged  copy\n");
        assert_has(&text, "many frames  1 zero-copy  1 ok       1 ok    1 ok\n");
        assert_has(&text, "PASS: 4 right, 0 wrong, 0 failed");
    }

    #[test]
    fn a_frame_is_timed_on_each_route_beside_copies_by_hand() {
        let text = zeglass(&["selftest", "--only", "timing", "--frames", "2"])
            .exits(0)
            .out;
        let rows = text.lines().filter(|line| line.contains(" ms "));
        let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split_whitespace().rev())));
        let routes = Vec::from_iter(rows.iter().map(|row| row[5]));
        assert_eq!(routes, ["auto", "zero-copy", "staged", "copy"].repeat(2));
        for row in rows {
            let [ratio, by_hand, shared] = [0, 2, 4].map(|at| row[at].parse::<f64>().unwrap());
            assert!(
                shared > 0.0 && (shared / by_hand - ratio).abs() < 0.01 * (1.0 + ratio),
                "{text}"
            );
        }
    }

    #[test]
    fn a_frame_with_a_wrong_value_has_no_time() {
        let report = zeglass(&["selftest", "--json", "--only", "timing", "--frames", "1"])
            .args(["--route", "zero-copy"])
            .env("SOFTZE_MISREAD", "private")
            .exits(1)
            .json();
        assert_eq!(results(&report), [["zero-copy", "wrong", "zero-copy"]; 2]);
        assert_eq!(report["checks"][0].get("timing"), None);
    }

    #[test]
    fn the_report_has_the_hardware_pages_columns_and_no_names() {
        let root = Root::new();
        let home = root.join("jdoe");
        command("install", &["-Dt"])
            .arg(home.join("bin"))
            .args([executable(), library()])
            .exits(0);
        command(
            home.join("bin/zeglass"),
            &["selftest", "--only", "timing", "--frames", "1"],
        )
        .args(["--route", "auto", "--report", "report.json"])
        .current_dir(&home)
        .env("HOME", &home)
        .env("TMPDIR", &home)
        .env("USER", "jdoe")
        .exits(0);
        let text = fs::read_to_string(home.join("report.json")).unwrap();
        let host = command("uname", &["-n"]).exits(0).out;
        let words = Vec::from_iter(text.split(['"', ' ', '/']));
        for name in ["jdoe", host.trim()] {
            assert!(!words.contains(&name), "{name} is in {text}");
        }
        assert!(!text.contains(root.path()));

        let report: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(report["doctor"]["library"]["Ok"], "<zeglass>/libzeglass.so");
        let row = &report["hardware"];
        assert_eq!(
            row["gpu"],
            report["doctor"]["level_zero"]["Ok"]["devices"][0]["name"]
        );
        assert_eq!(row["runtime"], "1.3.39122");
        assert_has(
            report["selftest"]["Ok"]["gl_version"].as_str().unwrap(),
            row["mesa"].as_str().unwrap(),
        );
        assert_eq!(
            [&row["route_of_buffer"], &row["route_of_1920x1080"]],
            ["zero-copy"; 2]
        );
        assert!(
            row["frame_of_1920x1080"]["by_hand_microseconds"]
                .as_f64()
                .unwrap()
                > 0.0
        );
        assert_has(row["result"].as_str().unwrap(), "PASS: 2 right");
    }

    #[test]
    fn the_ping_pong_fails_only_on_a_sampler_cache_that_nothing_empties() {
        const RUNTIME_25_18: u32 = 0x0103_0000 + 33578;
        for (cache, status, verdict) in [("1", 0, "passed"), ("2", 1, "wrong")] {
            let report = zeglass(&["selftest", "--json", "--only", "ping-pong"])
                .args(["--route", "zero-copy,copy"])
                .env("SOFTZE_DRIVER_VERSION", RUNTIME_25_18.to_string())
                .env("SOFTZE_SAMPLER_CACHE", cache)
                .exits(status)
                .json();
            let expected = [
                ["zero-copy", verdict, "zero-copy"],
                ["copy", verdict, "copy"],
            ];
            assert_eq!(results(&report), expected);
        }
    }

    #[test]
    fn wrong_pixels_fail_it() {
        let mut selftest = zeglass(&[
            "selftest",
            "--json",
            "--only",
            "rectangle GL_RGBA32F",
            "--route",
            "auto,zero-copy",
        ]);
        let report = selftest.env("SOFTZE_MISREAD", "pitch").exits(1).json();
        assert_eq!(
            results(&report),
            [
                ["auto", "passed", "staged"],
                ["zero-copy", "wrong", "zero-copy"]
            ]
        );
    }
}
