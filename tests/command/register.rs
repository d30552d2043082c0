//! `zeglass register` and `unregister`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::fixtures::*;

mod stock {
    use super::*;

    #[test]
    fn the_entries_name_the_library_and_unregister_removes_them() {
        let root = Root::with_drivers(&["pocl"]);
        let before = root.snapshot();
        root.zeglass(&["register"]).exits(0);
        assert!(!root.join("etc/OpenCL/layers").exists());
        root.zeglass(&["register", "--layer"]).exits(0);
        for file in [
            "etc/OpenCL/vendors/zeglass.icd",
            "etc/OpenCL/layers/zeglass.lay",
        ] {
            assert_eq!(
                fs::read_to_string(root.join(file)).unwrap(),
                format!("{}\n", library().display())
            );
        }
        assert_eq!(
            root.zeglass(&["register", "--layer"]).exits(0).out,
            "nothing to change\n"
        );
        root.zeglass(&["unregister"]).exits(0);
        assert_eq!(root.snapshot(), before);
        assert_eq!(
            root.zeglass(&["unregister"]).exits(0).out,
            "nothing to change\n"
        );
    }

    #[test]
    fn a_dry_run_says_what_it_would_do_and_does_nothing() {
        let root = Root::new();
        assert_has(
            &root.zeglass(&["register", "--dry-run"]).exits(0).out,
            "would write",
        );
        assert!(root.snapshot().is_empty());
        root.zeglass(&["register"]).exits(0);
        let registered = root.snapshot();
        assert_has(
            &root.zeglass(&["unregister", "--dry-run"]).exits(0).out,
            "would remove",
        );
        assert_eq!(root.snapshot(), registered);
    }

    #[test]
    fn everybody_can_read_the_entry_whatever_the_mask() {
        let root = Root::new();
        let script = r#"umask 077; exec "$1" register --root "$0""#;
        command("sh", &["-c", script, root.path()])
            .arg(executable())
            .exits(0);
        assert!(root.snapshot().values().all(|(mode, _)| mode & 0o004 != 0));
    }

    #[test]
    fn without_permission_it_says_to_use_sudo() {
        let root = Root::with_drivers(&["pocl"]);
        let set_mode =
            |mode| fs::set_permissions(root.vendors(), PermissionsExt::from_mode(mode)).unwrap();
        set_mode(0o555);
        let output = root
            .copy_of(&[executable(), library()], &["register"])
            .unprivileged()
            .exits(2);
        set_mode(0o755);
        assert_has(&output.err, "sudo");
    }

    #[test]
    fn a_change_that_fails_undoes_those_before_it() {
        let root = Root::with_drivers(&["pocl"]);
        root.write("etc/OpenCL/layers", "a file in the place of the directory");
        for earlier in [None, Some("/an/older/libzeglass.so\n")] {
            earlier.inspect(|library| root.add_driver("zeglass", library));
            let before = root.snapshot();
            let output = root.zeglass(&["register", "--layer"]).exits(2);
            assert_has(&output.err, "Nothing was changed");
            assert_eq!((output.out.as_str(), root.snapshot()), ("", before));
        }

        root.write("etc/OpenCL/vendors/intel.icd.set-aside-by-zeglass", "");
        fs::remove_file(root.join("etc/OpenCL/layers")).unwrap();
        fs::create_dir_all(root.join("etc/OpenCL/layers/zeglass.lay")).unwrap();
        let before = root.snapshot();
        root.zeglass(&["unregister"]).exits(2);
        assert_eq!(root.snapshot(), before);
    }

    #[test]
    fn a_full_disk_leaves_no_file_and_no_directory() {
        let root = Root::new();
        let script = r#"ulimit -f 0; trap '' XFSZ; exec "$1" register --root "$0""#;
        command("sh", &["-c", script, root.path()])
            .arg(executable())
            .exits(2);
        assert!(root.snapshot().is_empty());
    }

    #[test]
    fn no_driver_is_set_aside_for_a_zeglass_without_a_device() {
        let root = Root::with_drivers(&["pocl"]);
        let before = root.snapshot();
        assert_has(
            &root.zeglass(&["register", "--prefer"]).exits(2).err,
            "no Level Zero device",
        );
        assert_eq!(root.snapshot(), before);
    }
}

mod intel {
    use super::*;

    #[test]
    fn prefer_puts_zeglass_before_intels_driver_and_is_undone_exactly() {
        let root = Root::with_drivers(&["intel", "pocl"]);
        let before = root.snapshot();
        root.zeglass(&["register"]).exits(0);
        let registered = root.snapshot();
        assert_eq!(root.platforms().len(), 3);

        let plan = root
            .zeglass(&["register", "--prefer", "--dry-run"])
            .exits(0)
            .out;
        assert_eq!(
            plan,
            format!("would set aside {}/intel.icd\n", root.vendors().display())
        );
        assert_eq!(root.snapshot(), registered);
        for (undo, state) in [("register", &registered), ("unregister", &before)] {
            for _ in 0..2 {
                root.zeglass(&["register", "--prefer"]).exits(0);
                assert_eq!(root.platforms(), ["zeglass", POCL]);
            }
            root.zeglass(&[undo]).exits(0);
            assert_eq!(&root.snapshot(), state);
        }
    }

    #[test]
    fn a_driver_installed_again_meanwhile_keeps_its_new_file() {
        let root = Root::with_drivers(&["intel"]);
        root.zeglass(&["register", "--prefer"]).exits(0);
        root.add_driver("intel", "newer.so\n");
        root.zeglass(&["unregister"]).exits(0);
        assert_eq!(fs::read_dir(root.vendors()).unwrap().count(), 1);
        assert_eq!(
            fs::read_to_string(root.vendors().join("intel.icd")).unwrap(),
            "newer.so\n"
        );
    }
}
