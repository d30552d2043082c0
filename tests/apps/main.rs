//! Debian's own OpenCL programs, unmodified, on zeglass.

mod clinfo;
mod fosphor;
mod opencv;
mod pyopencl;

use std::os::unix::process::CommandExt;
use std::process::Command;

use support::{Finished, Process};

/// Runs a program to a clean exit, with a time limit and the library's log collected.
#[track_caller]
fn run(command: &mut Command) -> Finished {
    let finished = Process::new().seconds(240).output(|| {
        let error = command.exec();
        panic!("{command:?} did not start: {error}");
    });
    assert!(
        finished.status.success(),
        "{command:?} ended with {}:\n{}{}",
        finished.status,
        finished.stdout,
        finished.stderr.text
    );
    finished
}

/// A script in this folder, for the Python that Debian's modules are installed for.
fn python(script: &str) -> Command {
    let mut command = Command::new("/usr/bin/python3");
    command.arg(support::repository().join("tests/apps").join(script));
    command
}

/// Asserts that the program shared `count` objects, by the best route that the rig has.
#[track_caller]
fn assert_shared(finished: &Finished, count: usize) {
    let best = if support::rig() == "stock" {
        "copy"
    } else {
        "zero-copy"
    };
    let routes = finished.stderr.routes();
    let routes: Vec<_> = routes.iter().map(|object| &object.route).collect();
    assert_eq!(routes, vec![best; count], "{}", finished.stderr.text);
}
