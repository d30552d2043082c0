//! `scripts/install` and `scripts/package`.

use std::fs;
use std::process::Command;

use crate::fixtures::*;

mod stock {
    use super::*;

    #[test]
    fn a_prefix_of_ones_own_works_by_itself_and_is_removed_exactly() {
        let prefix = Root::new();
        prefix.write("bin/another", "not ours");
        fs::create_dir(prefix.join("share")).unwrap();
        let before = prefix.snapshot();
        for _ in 0..2 {
            let output = script("install", &["--prefix", prefix.path()]).exits(0);
            assert_has(&output.err, "/etc is unchanged");
        }
        let layers = command(
            prefix.join("bin/zeglass"),
            &["run", "printenv", "OPENCL_LAYERS"],
        )
        .exits(0);
        assert_eq!(
            layers.out,
            format!("{}/lib/zeglass/libzeglass.so\n", prefix.path())
        );
        let manual = command("man", &["zeglass-register"])
            .env("MANPATH", prefix.join("share/man"))
            .exits(0);
        assert_has(&manual.out, "--prefer");
        command(prefix.join("lib/zeglass/uninstall"), &[]).exits(0);
        assert_eq!(prefix.snapshot(), before);
    }

    #[test]
    fn a_staged_installation_names_the_final_path() {
        let stage = Root::new();
        let arguments = ["--prefix=/usr", "--destdir", stage.path()];
        script("install", &arguments).exits(0);
        let entry = fs::read_to_string(stage.vendors().join("zeglass.icd")).unwrap();
        assert_eq!(entry, "/usr/lib/zeglass/libzeglass.so\n");
        let licences = stage.join("usr/share/doc/zeglass/crate-licences.gz");
        let licences = command("zcat", &[]).arg(licences).exits(0).out;
        assert_has(&licences, "==== libloading v");
        assert_has(
            &licences,
            "Permission to use, copy, modify, and/or distribute",
        );
        script("install", &arguments).arg("--uninstall").exits(0);
        assert_eq!(stage.snapshot().keys().next(), None);
    }

    #[test]
    fn it_installs_without_dpkg_and_apt() {
        let root = Root::new();
        let arguments = ["--prefix", "/usr", "--destdir", root.path()];
        root.script_without(&["apt", "dpkg"], "install", &arguments)
            .exits(0);
        command(root.join("usr/bin/zeglass"), &["run", "true"]).exits(0);
    }

    #[test]
    fn what_the_build_lacks_is_named_in_the_distributions_packages() {
        let root = Root::new();
        for (os_release, advice) in [
            (
                "ID=fedora\n",
                "sudo dnf install gcc OpenCL-ICD-Loader-devel\n",
            ),
            (
                "ID=\"manjaro\"\r\nID_LIKE='arch'",
                "sudo pacman -S --needed gcc ocl-icd\n",
            ),
            (
                "ID=sles\nID_LIKE=\"opensuse suse\"\n",
                "sudo zypper install gcc ocl-icd-devel\n",
            ),
            (
                "ID=ubuntu\nID_LIKE=debian\n",
                "sudo apt install gcc libc6-dev ocl-icd-opencl-dev\n",
            ),
            (
                "ID=nixos\n",
                "missing: a C compiler (on Debian: gcc libc6-dev)\n",
            ),
        ] {
            let output = root
                .script_without(
                    &["apt", "dpkg", "cc"],
                    "install",
                    &["--destdir", root.path()],
                )
                .env("ZEGLASS_OS_RELEASE", root.write("os-release", os_release))
                .exits(2);
            assert_has(&output.err, advice);
            assert!(!root.join("usr").exists());
        }
    }

    #[test]
    fn the_tarball_works_wherever_it_is_unpacked() {
        let root = Root::new();
        let mut package = root.script_without(&["apt", "dpkg"], "package", &[root.path()]);
        assert_has(&package.exits(2).err, "--tarball");
        let tarball = package.arg("--tarball").exits(0).out;
        command(
            "tar",
            &[
                "--strip-components=1",
                "-xf",
                tarball.trim_end(),
                "-C",
                root.path(),
            ],
        )
        .exits(0);
        let layers = command(
            root.join("bin/zeglass"),
            &["run", "printenv", "OPENCL_LAYERS"],
        )
        .exits(0);
        assert_eq!(
            layers.out,
            format!("{}/lib/zeglass/libzeglass.so\n", root.path())
        );
        assert!(!root.join("etc").exists());
    }

    #[test]
    fn bash_completes_the_public_commands() {
        let complete = r#"source <("$0" completions bash); COMP_WORDS=(zeglass ''); COMP_CWORD=1
            _zeglass zeglass '' zeglass; echo "${COMPREPLY[*]}""#;
        let words = command("bash", &["-c", complete])
            .arg(executable())
            .exits(0)
            .out;
        assert!(
            words.ends_with(" doctor selftest run register unregister demo completions\n"),
            "{words}"
        );
    }
}

mod slow {
    use super::*;

    /// Runs `scripts/package`, and gives the path of what it has made.
    fn package(directory: &Root, options: &[&str]) -> String {
        let output = script("package", options).arg(directory.path()).exits(0);
        output.out.trim_end().to_owned()
    }

    /// Runs one part of `clean_root`, and checks the pictures that it leaves.
    fn in_a_clean_root(arguments: &[&str], pictures: &[&str]) {
        let results = Root::new();
        let mut clean_root = Command::new(support::repository().join("tests/command/clean_root"));
        assert!(
            clean_root
                .arg(results.path())
                .args(arguments)
                .status()
                .unwrap()
                .success()
        );
        for picture in pictures {
            crate::demo::assert_is_the_galaxy(&results.join(picture));
        }
    }

    #[test]
    fn lintian_has_nothing_to_say_about_the_package() {
        let directory = Root::new();
        let lintian = command(
            "lintian",
            &["--fail-on", "error,warning", &package(&directory, &[])],
        )
        .exits(0);
        assert_eq!(lintian.out, "");
    }

    #[test]
    fn the_package_works_on_a_clean_debian_and_leaves_nothing() {
        let directory = Root::new();
        let arguments = ["bookworm", "package", &package(&directory, &[])];
        in_a_clean_root(&arguments, &["layer.png", "icd.png"]);
    }

    #[test]
    fn an_install_from_a_deleted_clone_works_on_a_clean_debian_and_leaves_nothing() {
        in_a_clean_root(&["bookworm", "clone"], &["layer.png", "icd.png"]);
    }

    fn clone_works_without_apt(suite: &str) {
        in_a_clean_root(&[suite, "clone_without_apt"], &["script.png", "layer.png"]);
    }

    #[test]
    fn a_clone_works_without_apt_on_debian_12() {
        clone_works_without_apt("bookworm");
    }

    #[test]
    fn a_clone_works_without_apt_on_debian_13() {
        clone_works_without_apt("trixie");
    }

    fn tarball_works_without_apt(suite: &str) {
        let directory = Root::new();
        let arguments = [suite, "tarball", &package(&directory, &["--tarball"])];
        in_a_clean_root(&arguments, &["layer.png"]);
    }

    #[test]
    fn the_tarball_works_without_apt_on_debian_12() {
        tarball_works_without_apt("bookworm");
    }

    #[test]
    fn the_tarball_works_without_apt_on_debian_13() {
        tarball_works_without_apt("trixie");
    }
}
