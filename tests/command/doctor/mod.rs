//! `zeglass doctor`: what it lists, and each finding provoked.

mod gpus;
mod vendors;

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Command;

use serde_json::Value;
use support::system_driver;

use crate::fixtures::*;

fn doctor(root: &Root) -> Command {
    root.zeglass(&["doctor", "--json"])
}

fn registered() -> Root {
    let root = Root::new();
    root.zeglass(&["register"]).exits(0);
    root
}

fn ids(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .map(|finding| finding["id"].as_str().unwrap())
        .collect()
}

/// Asserts that the report has this finding, and that the manual lists it as the report does.
#[track_caller]
fn assert_finding(report: &Value, id: &str, cause: &str, fix: &str) {
    let index = ids(report).iter().position(|found| *found == id);
    let finding = &report["findings"][index.unwrap_or_else(|| panic!("no {id} in {report:#}"))];
    let text = |key| finding[key].as_str().unwrap();
    assert_has(text("cause"), cause);
    assert_has(text("fix"), fix);
    let row = format!("| `{id}` | {} |", text("severity"));
    assert_has(include_str!("../../../docs/troubleshooting.md"), &row);
}

fn add_intel_node(root: &Root, mode: u32) {
    let node = root.write("dev/dri/renderD128", "");
    root.write(
        "sys/class/drm/renderD128/device/uevent",
        "DRIVER=i915\nPCI_SLOT_NAME=0000:00:02.0\n",
    );
    root.write(
        "etc/group",
        &format!("render:x:{}:\n", node.metadata().unwrap().gid()),
    );
    fs::set_permissions(node, PermissionsExt::from_mode(mode)).unwrap();
}

mod stock {
    use super::*;

    #[test]
    fn old_mesa_and_a_driver_without_the_layer_are_warnings() {
        let report = doctor(&Root::with_drivers(&["pocl"])).exits(0).json();
        assert_eq!(ids(&report), ["layer-not-loaded", "mesa-too-old"]);
        assert_finding(&report, "layer-not-loaded", POCL, "zeglass run");
        assert_finding(&report, "mesa-too-old", "Mesa 22.3", "Mesa 25");
        assert_eq!(report["loader"]["Ok"]["name"], "ocl-icd");
        for (index, system) in ["egl", "glx"].into_iter().enumerate() {
            assert_eq!(report["pairs"][index]["system"], system);
            assert_eq!(
                report["pairs"][index]["routes"]["Ok"]["texture"]["route"],
                "copy"
            );
        }
    }

    #[test]
    fn a_render_node_that_is_closed_names_its_group() {
        let root = Root::new();
        add_intel_node(&root, 0o060);
        let mut doctor = root.copy_of(&[executable(), library()], &["doctor", "--json"]);
        let report = doctor.unprivileged().exits(1).json();
        assert_finding(
            &report,
            "no-render-group",
            "renderD128",
            "usermod -aG render",
        );
        assert_eq!(report["render_nodes"][0]["pci_address"], "0000:00:02.0");
    }

    #[test]
    fn a_driver_that_crashes_is_named_and_the_others_are_still_tried() {
        let root = Root::with_drivers(&["pocl"]);
        root.add_driver("bad", &root.broken_library("bad.so", &[]));
        let report = doctor(&root).exits(1).json();
        assert_finding(
            &report,
            "driver-crashes",
            "bad.icd crashed (signal 11",
            "bad.icd",
        );
        assert_eq!(
            report["pairs"][0]["routes"]["Ok"]["buffer"]["route"],
            "copy"
        );
    }

    #[test]
    fn a_driver_that_hangs_is_given_up() {
        let root = Root::new();
        root.add_driver("slow", &root.broken_library("slow.so", &["-DHANG"]));
        let report = doctor(&root).args(["--timeout", "1"]).exits(1).json();
        assert_finding(
            &report,
            "driver-crashes",
            "slow.icd gave no answer in 1 s",
            "slow.icd",
        );
    }

    #[test]
    fn an_entry_without_its_library_leaves_no_device() {
        let root = Root::new();
        root.add_driver("gone", "libgone.so\n");
        let report = doctor(&root).exits(1).json();
        assert_finding(&report, "driver-missing", "libgone.so", "gone.icd");
        assert_finding(&report, "no-opencl-device", "has a device", "pocl");
    }

    #[test]
    fn what_an_editor_has_added_to_a_file_is_named_and_the_fix_mends_it() {
        let root = Root::new();
        let pocl = system_driver("pocl").trim().to_owned();
        let flawed = [
            (format!("{pocl}\r\n"), "a carriage return"),
            (format!("\u{feff}{pocl}\n"), "a byte-order mark"),
            (format!("{pocl} \n"), "a trailing blank"),
        ];
        for (index, (contents, _)) in flawed.iter().enumerate() {
            root.add_driver(&format!("it's {index}"), contents);
        }
        root.write(
            "etc/OpenCL/layers/zeglass.lay",
            &format!("{}\r\n", library().display()),
        );
        assert!(root.platforms().is_empty());

        let report = doctor(&root).exits(1).json();
        assert_finding(&report, "layer-missing", "a carriage return", "zeglass.lay");
        let findings = report["findings"].as_array().unwrap().iter();
        let findings = Vec::from_iter(findings.filter(|finding| finding["id"] == "driver-missing"));
        assert_eq!(findings.len(), flawed.len());
        for (finding, (_, flaw)) in findings.iter().zip(&flawed) {
            assert_has(finding["cause"].as_str().unwrap(), flaw);
        }
        let fix = findings[0]["fix"].as_str().unwrap().replace("sudo ", "");
        command("sh", &["-c", &fix]).exits(0);
        assert_eq!(root.platforms(), [POCL]);
    }

    #[test]
    fn an_intel_gpu_needs_the_level_zero_loader_and_a_driver() {
        let root = Root::new();
        add_intel_node(&root, 0o666);
        let with_loader = |loader: &str| {
            doctor(&root)
                .env("ZEGLASS_ZE_LOADER", loader)
                .exits(1)
                .json()
        };
        assert_finding(
            &with_loader("libgone.so"),
            "no-level-zero-loader",
            "libgone.so",
            "libze1",
        );
        assert_finding(
            &with_loader(""),
            "no-level-zero-driver",
            "renderD128",
            "libze-intel-gpu1",
        );
        let crashing = root.broken_library("bad.so", &[]);
        assert_finding(
            &with_loader(&crashing),
            "level-zero-fails",
            "signal 11",
            "Level Zero driver",
        );
    }

    #[test]
    fn a_machine_without_gl_is_an_error() {
        let root = Root::new();
        let mut doctor = doctor(&root);
        doctor
            .env_remove("DISPLAY")
            .env("__EGL_VENDOR_LIBRARY_FILENAMES", "/dev/null");
        assert_finding(
            &doctor.exits(1).json(),
            "no-gl",
            "neither EGL nor GLX",
            "libegl1",
        );
    }

    #[test]
    fn a_command_without_its_library_says_how_to_get_it() {
        let root = Root::new();
        let report = root
            .copy_of(&[executable()], &["doctor", "--json"])
            .exits(1)
            .json();
        assert_finding(
            &report,
            "library-missing",
            "libzeglass.so",
            "scripts/install",
        );
        assert_has(
            &command(root.join("bin/zeglass"), &["run", "true"])
                .exits(2)
                .err,
            "scripts/install",
        );
    }

    #[test]
    fn a_pair_that_cannot_share_gives_the_librarys_reason() {
        let root = Root::with_drivers(&["pocl"]);
        let report = doctor(&root)
            .env("ZEGLASS_ROUTE", "zero-copy")
            .exits(1)
            .json();
        assert_finding(&report, "sharing-fails", "zero-copy", "ZEGLASS_ROUTE");
    }
}

mod soft {
    use super::*;

    #[test]
    fn a_healthy_machine_has_no_findings() {
        let text = registered().zeglass(&["doctor"]).exits(0).out;
        for part in [
            "ocl-icd 2.",
            "0  zeglass: GL sharing",
            "GLX with zeglass",
            "No problems found",
        ] {
            assert_has(&text, part);
        }
        assert_eq!(text.matches("zero-copy (").count(), 4, "{text}");
    }

    #[test]
    fn a_device_without_a_registration_is_a_warning() {
        let root = Root::new();
        let report = doctor(&root).exits(0).json();
        assert_eq!(ids(&report), ["not-registered"]);
        assert_finding(
            &report,
            "not-registered",
            "does not list it",
            "sudo zeglass register",
        );
    }

    #[test]
    fn a_library_that_gives_no_platform_for_a_device_is_an_error() {
        let root = Root::new();
        root.write("bin/libzeglass.so", "damaged");
        let report = root
            .copy_of(&[executable()], &["doctor", "--json"])
            .exits(1)
            .json();
        assert_finding(&report, "library-fails", "gives no platform", "ZEGLASS_LOG");
    }

    #[test]
    fn a_missing_compiler_is_an_error() {
        let root = registered();
        let report = doctor(&root)
            .env("ZEGLASS_OCLOC", root.join("ocloc"))
            .exits(1)
            .json();
        assert_finding(&report, "compiler-missing", "ocloc", "intel-ocloc");
    }

    #[test]
    fn a_temporary_directory_that_cannot_be_used_is_an_error() {
        let root = registered();
        let report = doctor(&root)
            .env("TMPDIR", root.join("gone"))
            .exits(1)
            .json();
        assert_finding(&report, "tmpdir-unusable", "gone (TMPDIR)", "set TMPDIR");
    }

    #[test]
    fn a_slower_route_comes_with_what_would_make_it_zero_copy() {
        let root = registered();
        for (name, value, cause, fix) in [
            (
                "ZEGLASS_ROUTE",
                "copy",
                "a buffer takes copy",
                "unset ZEGLASS_ROUTE",
            ),
            (
                "SOFTZE_MISREAD",
                "tiling",
                "a texture takes staged",
                "selftest --report",
            ),
        ] {
            let report = doctor(&root).env(name, value).exits(0).json();
            assert_eq!(ids(&report), ["slower-route"]);
            assert_finding(&report, "slower-route", cause, fix);
        }
    }

    #[test]
    fn a_runtime_before_26_22_is_a_warning_on_xe_alone() {
        for (kernel_driver, build, is_old) in [
            ("xe", 38308, true),
            ("xe", 38646, false),
            ("i915", 38308, false),
        ] {
            let root = registered();
            root.write("dev/dri/renderD128", "");
            root.write(
                "sys/class/drm/renderD128/device/uevent",
                &format!("DRIVER={kernel_driver}\nPCI_SLOT_NAME=0000:00:00.0\n"),
            );
            let version = (0x0103_0000 + build).to_string();
            let report = doctor(&root)
                .env("SOFTZE_DRIVER_VERSION", version)
                .exits(0)
                .json();
            assert_eq!(ids(&report).len(), usize::from(is_old), "{report:#}");
            if is_old {
                assert_finding(&report, "runtime-too-old", "build 38308", "26.22 or later");
            }
        }
    }

    #[test]
    fn gl_on_another_gpu_is_a_warning() {
        let root = registered();
        let report = doctor(&root)
            .env("SOFTZE_PCI", "0000:03:00.0")
            .exits(0)
            .json();
        assert_finding(&report, "two-gpus", "llvmpipe", "DRI_PRIME");
        assert_eq!(
            report["level_zero"]["Ok"]["devices"][0]["pci_address"],
            "0000:03:00.0"
        );
    }
}

mod intel {
    use super::*;

    #[test]
    fn intels_platform_before_zeglass_is_a_warning() {
        let root = Root::with_drivers(&["intel"]);
        root.add_driver("zeglass", library().to_str().unwrap());
        if root.platforms()[0] == "zeglass" {
            // The order is the directory's, so the two files swap contents.
            root.add_driver("intel", library().to_str().unwrap());
            root.add_driver("zeglass", &system_driver("intel"));
        }
        let report = doctor(&root).exits(0).json();
        assert_finding(&report, "not-first", "Intel(R) OpenCL", "register --prefer");
        let device = &report["level_zero"]["Ok"]["devices"][0];
        assert_eq!(
            [&device["pci_id"], &device["pci_address"]],
            ["8086:9a49", "0000:00:02.0"]
        );
        assert_has(device["name"].as_str().unwrap(), "Intel");
    }
}

/// Debian 12's runtime, with Mesa 25.
mod old_stack {
    use super::*;

    #[test]
    fn a_slower_route_names_the_versions_that_share_in_place() {
        let report = doctor(&registered()).exits(0).json();
        let fix = "install Mesa 26.1 or later and Intel's compute runtime 26.27 or later";
        assert_finding(&report, "slower-route", "a texture takes", fix);
    }
}
