//! GPUs without a driver, in the packages of each distribution.

use super::*;

const FEDORA: &str = "NAME=\"Fedora Linux\"\nID=fedora\nVERSION_ID=43\n";
const DEBIAN_TESTING: &str = "PRETTY_NAME=\"Debian GNU/Linux forky/sid\"\nID=debian\n";

fn add_node(root: &Root, number: u32, driver: &str, id: &str, address: &str) {
    root.write(&format!("dev/dri/renderD{number}"), "");
    root.write(
        &format!("sys/class/drm/renderD{number}/device/uevent"),
        &format!("DRIVER={driver}\nPCI_ID={id}\nPCI_SLOT_NAME={address}\n"),
    );
}

mod stock {
    use super::*;

    #[test]
    fn the_advice_is_in_the_distributions_packages() {
        let root = Root::new();
        root.write("usr/lib/os-release", FEDORA);
        add_node(&root, 128, "xe", "8086:E20B", "0000:03:00.0");
        let report = doctor(&root).exits(1).json();
        assert_finding(
            &report,
            "no-level-zero-driver",
            "8086:e20b",
            "sudo dnf install intel-level-zero`",
        );
        assert_finding(
            &report,
            "no-opencl-device",
            "device",
            "sudo dnf install pocl`",
        );
        assert!(!report["findings"].to_string().contains("Debian"));
    }

    #[test]
    fn gen9_and_gen11_need_the_legacy_runtime_and_their_atoms_its_opencl() {
        let root = Root::new();
        root.write("etc/os-release", DEBIAN_TESTING);
        add_node(&root, 128, "i915", "8086:8A52", "0000:00:02.0");
        add_node(&root, 129, "i915", "8086:3185", "0000:01:02.0");
        let report = doctor(&root).exits(1).json();
        assert_finding(
            &report,
            "legacy-runtime-needed",
            "renderD128",
            "libze-intel-gpu-legacy1-1",
        );
        assert_finding(&report, "no-gpu-driver", "renderD129", "use the layer");
        assert!(!ids(&report).contains(&"no-level-zero-driver"));
    }

    #[test]
    fn a_gpu_that_the_kernel_does_not_drive_is_named() {
        let root = Root::new();
        for (address, class, driver) in [
            ("0000:00:02.0", "0x030000", "DRIVER=vfio-pci\n"),
            ("0000:00:1f.0", "0x060100", ""),
            ("0000:03:00.0", "0x030000", ""),
        ] {
            let device = format!("sys/bus/pci/devices/{address}");
            root.write(&format!("{device}/class"), class);
            root.write(
                &format!("{device}/uevent"),
                &format!("{driver}PCI_ID=8086:E20B\n"),
            );
        }
        let report = doctor(&root).exits(1).json();
        assert_finding(&report, "no-kernel-driver", "at 0000:03:00.0", "new kernel");
        assert_eq!(report["unbound_gpus"].as_array().unwrap().len(), 1);
    }
}

mod soft {
    use super::*;

    #[test]
    fn one_gpu_of_two_without_a_driver_is_noticed() {
        for (driver, id, finding, fix) in [
            (
                "xe",
                "8086:E20B",
                "no-level-zero-driver",
                "intel-level-zero",
            ),
            ("i915", "8086:3E92", "legacy-runtime-needed", "legacy1"),
            ("amdgpu", "1002:73BF", "no-gpu-driver", "mesa-libOpenCL"),
        ] {
            let root = registered();
            root.write("etc/os-release", FEDORA);
            add_node(&root, 128, "i915", "8086:9A49", "0000:00:00.0");
            add_node(&root, 129, driver, id, "0000:03:00.0");
            let report = doctor(&root).exits(0).json();
            assert_eq!(ids(&report), [finding]);
            assert_finding(&report, finding, "renderD129", fix);
        }
    }
}
