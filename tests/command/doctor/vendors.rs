//! The advice to those who have their GPU vendor's OpenCL driver.

use super::*;

const INTELS: &str = "Intel(R) OpenCL";

mod intel {
    use super::*;

    #[test]
    fn the_layer_is_recommended_and_what_the_driver_would_hide_is_named() {
        let root = Root::with_drivers(&["intel", "pocl"]);
        let report = doctor(&root).exits(0).json();
        let intels = report["platforms"]["Ok"][0]["name"].as_str().unwrap();
        assert_has(intels, INTELS);
        for fix in [
            "zeglass run --keep-drivers",
            &format!("`zeglass run --icd` would hide {intels} and {POCL} from that program"),
            &format!("`zeglass register --prefer` {intels} from every program"),
        ] {
            assert_finding(&report, "layer-recommended", intels, fix);
        }

        // What it says is what happens.
        let before = root.platforms();
        root.zeglass(&["register", "--prefer"]).exits(0);
        let after = root.platforms();
        let lost = Vec::from_iter(before.iter().filter(|name| !after.contains(name)));
        assert_eq!(
            report["would_hide"]["register_prefer"],
            serde_json::json!(lost)
        );
    }

    #[test]
    fn taking_the_advice_ends_it() {
        let root = Root::with_drivers(&["intel"]);
        let text = zeglass(&["run", "--keep-drivers"])
            .arg(executable())
            .args(["doctor", "--root", root.path()])
            .exits(0)
            .out;
        for finding in ["layer-recommended", "not-registered", "not-first"] {
            assert!(!text.contains(finding), "{text}");
        }
        assert_has(&text, &format!("zeglass register --prefer  {INTELS}"));
    }

    #[test]
    fn without_level_zero_nothing_would_be_hidden() {
        let report = doctor(&Root::with_drivers(&["intel"]))
            .env("ZEGLASS_ZE_LOADER", "libgone.so")
            .exits(0)
            .json();
        assert_finding(&report, "layer-recommended", INTELS, "--keep-drivers");
        assert!(!report["findings"].to_string().contains("hide"));
    }
}

/// The rig itself has registered Intel's driver alone.
mod intels_opencl {
    use super::*;

    #[test]
    fn the_doctor_sees_the_gpu_and_recommends_the_layer() {
        let report = zeglass(&["doctor", "--json"]).exits(0).json();
        assert_finding(
            &report,
            "layer-recommended",
            INTELS,
            "`zeglass run --icd` would hide Intel",
        );
        assert_eq!(report["render_nodes"][0]["pci_id"], "8086:9a49");
        assert_eq!(report["layer_loaded"], false);
    }
}
