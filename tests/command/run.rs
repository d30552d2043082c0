//! `zeglass run`.

use crate::fixtures::*;

mod stock {
    use super::*;

    #[test]
    fn without_a_level_zero_device_the_layer_gives_the_driver_sharing() {
        let query = ["clinfo", "--prop", "CL_DEVICE_EXTENSIONS"];
        assert!(
            !command(query[0], &query[1..])
                .exits(0)
                .out
                .contains("cl_khr_gl_sharing")
        );
        assert_has(
            &zeglass(&["run"]).args(query).exits(0).out,
            "cl_khr_gl_sharing",
        );
        assert_eq!(platforms(&mut zeglass(&["run", "clinfo", "-l"])), [POCL]);
    }

    #[test]
    fn only_an_explicit_layer_takes_over_from_native_sharing() {
        zeglass(&["run", "printenv", "ZEGLASS_NATIVE"]).exits(1);
        zeglass(&["run", "--keep-drivers", "printenv", "ZEGLASS_NATIVE"]).exits(1);
        assert_eq!(
            zeglass(&["run", "--layer", "printenv", "ZEGLASS_NATIVE"])
                .exits(0)
                .out,
            "never\n"
        );
    }

    #[test]
    fn the_icd_is_refused_without_a_device() {
        assert_has(
            &zeglass(&["run", "--icd", "true"]).exits(2).err,
            "no Level Zero device",
        );
    }

    #[test]
    fn arguments_and_exit_status_are_the_programs() {
        let script = r#"printf '[%s]' "$@"; exit 7"#;
        let output = zeglass(&[
            "run", "sh", "-c", script, "sh", "--icd", "a b", "--", "--help",
        ])
        .exits(7);
        assert_eq!(output.out, "[--icd][a b][--][--help]");
    }

    #[test]
    fn a_program_that_cannot_start_gives_a_shells_status() {
        assert_has(
            &zeglass(&["run", "no-such-program"]).exits(127).err,
            "no-such-program",
        );
        zeglass(&["run", "/dev/null"]).exits(126);
    }

    #[test]
    fn a_bad_command_line_is_refused() {
        for arguments in [
            &["run"][..],
            &["run", "--icd", "--layer", "true"],
            &["rnu"],
            &[],
        ] {
            assert_has(&zeglass(arguments).exits(2).err, "Usage:");
        }
    }
}

mod intel {
    use super::*;

    #[test]
    fn zeglass_is_the_platform_though_only_intels_is_registered() {
        let root = Root::with_drivers(&["intel", "pocl"]);
        let listed =
            |arguments| platforms(zeglass(arguments).env("OCL_ICD_VENDORS", root.vendors()));
        assert_eq!(listed(&["run", "clinfo", "-l"]), ["zeglass"]);
        assert_eq!(
            listed(&["run", "--vendor-name", "clinfo", "-l"]),
            ["zeglass on Intel(R) Corporation graphics"]
        );
        assert_eq!(
            listed(&["run", "--layer", "clinfo", "-l"]),
            root.platforms()
        );
        assert_eq!(
            listed(&["run", "--keep-drivers", "clinfo", "-l"]),
            root.platforms()
        );
    }
}
