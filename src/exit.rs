//! Keeps our threads out of GL and Level Zero once the process exits.
//!
//! Their exit handlers free what a call would be using. A thread of ours can get there although the
//! application has finished and released everything, as the last holder of an object.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::fork;

static EXITING: AtomicBool = AtomicBool::new(false);
static HOLDS: AtomicUsize = AtomicUsize::new(0);

/// Called once a library has registered its own exit handlers, so that ours runs before them.
pub fn watch() {
    // SAFETY: this library is never unloaded, so the handler stays valid.
    unsafe { libc::atexit(exiting) };
}

/// While there is one, exit waits a little.
pub struct Hold(());

/// `None` if the process is exiting already.
pub fn hold() -> Option<Hold> {
    HOLDS.fetch_add(1, SeqCst);
    let hold = Hold(());
    (!EXITING.load(SeqCst)).then_some(hold)
}

impl Drop for Hold {
    fn drop(&mut self) {
        HOLDS.fetch_sub(1, SeqCst);
    }
}

extern "C" fn exiting() {
    if fork::is_child() {
        return;
    }
    EXITING.store(true, SeqCst);
    let start = Instant::now();
    while HOLDS.load(SeqCst) > 0 && start.elapsed() < Duration::from_secs(2) {
        std::thread::sleep(Duration::from_millis(1));
    }
}
