//! Waiting for what another thread brings about.

use std::time::{Duration, Instant};

pub const PATIENCE: Duration = Duration::from_secs(60);

/// Repeats `check` until it has no complaint.
#[track_caller]
pub fn settles(mut check: impl FnMut() -> Result<(), String>) {
    let start = Instant::now();
    while let Err(complaint) = check() {
        assert!(start.elapsed() < PATIENCE, "{complaint}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    settles(|| holds().then_some(()).ok_or(format!("never saw {what}")));
}
