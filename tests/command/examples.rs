//! The examples, built and run as their first lines say, through both front ends.

use crate::fixtures::*;

fn check_c() {
    let (root, source) = (
        Root::new(),
        support::repository().join("examples/c/share.c"),
    );
    let mut cc = command("cc", &["-Wall", "-Wextra", "-Werror", "-o", "share"]);
    cc.arg(source)
        .args(["-lEGL", "-lOpenGL", "-lOpenCL"])
        .current_dir(root.path())
        .exits(0);
    assert_eq!(
        zeglass(&["run"]).arg(root.join("share")).exits(0).out,
        "1 4 9 16 25 36 49 64\n"
    );
}

fn check_python() {
    let mut python = zeglass(&["run", "/usr/bin/python3"]);
    python
        .arg(support::repository().join("examples/python/share.py"))
        .env("PYOPENCL_NO_CACHE", "1");
    let expected = "000080ff 100080ff 200080ff 300080ff 001080ff 101080ff 201080ff 301080ff\n";
    assert_eq!(python.exits(0).out, expected);
}

fn check_rust() {
    let mut cargo = command(
        "cargo",
        &["build", "-p", "zeglass-harness", "--example", "share"],
    );
    cargo.current_dir(support::repository()).exits(0);
    let output = zeglass(&["run"])
        .arg(library().with_file_name("../debug/examples/share"))
        .exits(0);
    assert_eq!(output.out, "[[255, 245, 235, 225], [0, 55, 155, 255]]\n");
}

macro_rules! on_rigs {
    ($($rig:ident)*) => {$(
        mod $rig {
            #[test]
            fn c_squares_a_buffer() {
                super::check_c();
            }

            #[test]
            fn python_paints_a_texture() {
                super::check_python();
            }

            #[test]
            fn rust_inverts_a_texture() {
                super::check_rust();
            }
        }
    )*};
}

on_rigs!(stock soft);
