//! The rig's Level Zero driver, Intel's or the software device, answers as tests/rig/contract says.

use std::process::Command;

#[test]
fn the_level_zero_driver_keeps_the_contract() {
    let run = support::repository().join("tests/rig/contract/run");
    let output = Command::new(run).output().unwrap();
    let said = [output.stdout, output.stderr].concat();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&said)
    );
}
