//! Output that cannot be written.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::fixtures::*;

fn full() -> File {
    File::options().write(true).open("/dev/full").unwrap()
}

fn pipe_without_a_reader() -> Stdio {
    io::pipe().unwrap().1.into()
}

mod stock {
    use super::*;

    #[test]
    fn a_full_output_is_an_error_and_no_panic() {
        let root = Root::new();
        for arguments in [
            &["--help"][..],
            &["--version"],
            &["completions", "bash"],
            &["doctor", "--root", root.path()],
            &["doctor", "--json", "--root", root.path()],
            &["register", "--dry-run", "--root", root.path()],
            &["selftest", "--only", "3D GL_RGBA32F", "--route", "copy"],
            &["demo", "--frames", "1", "--output", "/dev/null"],
        ] {
            let output = zeglass(arguments).stdout(full()).exits(2);
            assert_has(&output.err, "cannot write to standard output: No space");
        }
    }

    #[test]
    fn a_full_standard_error_changes_no_status() {
        zeglass(&["run", "no-such-program"])
            .stderr(full())
            .exits(127);
        zeglass(&["run", "--icd", "true"]).stderr(full()).exits(2);
        zeglass(&["rnu"]).stderr(full()).exits(2);
        zeglass(&["selftest", "--only", "3D GL_RGBA32F", "--route", "copy"])
            .env("ZEGLASS_LOG", "info")
            .stderr(full())
            .exits(0);
    }

    #[test]
    fn register_is_done_wholly_whatever_becomes_of_its_output() {
        let is_registered = |root: &Root| {
            ["vendors/zeglass.icd", "layers/zeglass.lay"]
                .map(|file| fs::exists(root.join("etc/OpenCL").join(file)).unwrap())
        };
        let root = Root::new();
        let output = root
            .zeglass(&["register", "--layer"])
            .stdout(full())
            .exits(0);
        assert_has(&output.err, "the changes are made");
        assert_eq!(is_registered(&root), [true; 2]);

        let mut unregister = root.zeglass(&["unregister"]);
        let status = unregister.stdout(pipe_without_a_reader()).status().unwrap();
        assert_eq!(status.signal(), Some(libc::SIGPIPE));
        assert_eq!(is_registered(&root), [false; 2]);

        let closed = r#"exec "$1" register --layer --root "$0" <&- >&- 2>&-"#;
        command("sh", &["-c", closed, root.path()])
            .arg(executable())
            .exits(0);
        assert_eq!(is_registered(&root), [true; 2]);
    }
}
