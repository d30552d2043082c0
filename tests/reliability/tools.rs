//! Checks by tools that take minutes to build.

use std::process::Command;

fn assert_passes(script: &str) {
    let status = Command::new(support::repository().join(script)).status();
    assert!(status.unwrap().success());
}

#[test]
#[ignore = "builds cargo-deny"]
fn licences_are_permissive_and_no_crate_comes_twice() {
    assert_passes("tests/reliability/deny");
}

#[test]
#[ignore = "builds libFuzzer"]
fn ten_seconds_of_fuzzing_each_parser_find_nothing() {
    assert_passes("fuzz/run");
}
