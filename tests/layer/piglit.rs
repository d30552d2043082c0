//! Debian's piglit gives the same results through the layer as on PoCL alone.

use std::process::Command;

const PIGLIT: &str = "/usr/lib/x86_64-linux-gnu/piglit";

/// How the program ended, and the results that it printed.
fn results(program: &[String], layered: bool) -> (Option<i32>, Vec<String>) {
    let mut command = Command::new("timeout");
    command.arg("300").args(program);
    if !layered {
        command.env_remove("OPENCL_LAYERS");
    }
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    (
        output.status.code(),
        text.lines()
            .filter(|line| line.starts_with("PIGLIT:"))
            .map(String::from)
            .collect(),
    )
}

fn files(folder: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let entries = std::fs::read_dir(format!("{PIGLIT}/{folder}"))
        .unwrap()
        .map(Result::unwrap);
    let wanted = entries.filter(|entry| is_wanted(&entry.file_name().to_string_lossy()));
    wanted
        .map(|entry| entry.path().display().to_string())
        .collect()
}

#[test]
fn api_custom_and_program_tests_end_as_on_pocl_alone() {
    let programs = files("bin", |name| {
        name.starts_with("cl-api-") || name.starts_with("cl-custom-")
    });
    let kernels = files("tests/cl/program/execute", |name| name.ends_with(".cl"));
    let tester = format!("{PIGLIT}/bin/cl-program-tester");
    let all: Vec<_> = programs
        .into_iter()
        .map(|program| vec![program])
        .chain(
            kernels
                .into_iter()
                .map(|kernel| vec![tester.clone(), kernel]),
        )
        .collect();
    let mut passed = 0;
    for test in &all {
        let (alone, layered) = (results(test, false), results(test, true));
        assert_eq!(layered, alone, "{test:?}");
        passed += usize::from(
            alone
                .1
                .last()
                .is_some_and(|line| line.contains(r#""result": "pass""#)),
        );
    }
    println!("{passed} of {} pass, with the layer and without", all.len());
    assert!(passed > 100);
}
