//! Knows whether this process is the child of a `fork`.
//!
//! Such a child has our memory, with locks perhaps held, but none of our threads or the drivers'.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Called when the first context is made. A child that is forked earlier has nothing to lose.
pub fn watch() {
    extern "C" fn forked() {
        IS_CHILD.store(true, Relaxed);
    }
    static ONCE: Once = Once::new();
    // SAFETY: the library is never unloaded, so the handler stays valid.
    ONCE.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(forked)) });
}

#[inline]
pub fn is_child() -> bool {
    IS_CHILD.load(Relaxed)
}
