//! Notices a program that waits for its writes and expects GL to see them, without a release.
//!
//! That works on `zero-copy` alone. Copying back at every wait would slow correct programs, which
//! look the same until their first release.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// A correct program often waits once before it releases.
const SUSPICIOUS_WAITS: u32 = 2;

#[derive(Default)]
pub struct Unreleased {
    has_released: AtomicBool,
    has_written: AtomicBool,
    waits: AtomicU32,
}

impl Unreleased {
    /// A command may write to an object that is copied.
    pub fn note_write(&self) {
        self.has_written.store(true, Relaxed);
    }

    #[inline]
    pub fn note_release(&self) {
        self.has_released.store(true, Relaxed);
    }

    pub fn note_finish(&self) {
        if !self.has_released.load(Relaxed)
            && self.has_written.swap(false, Relaxed)
            && self.waits.fetch_add(1, Relaxed) + 1 == SUSPICIOUS_WAITS
        {
            log::warn!(
                "a shared object has been written and waited for again without a release: it is \
                 copied, so GL sees the writes only after clEnqueueReleaseGLObjects"
            );
        }
    }
}
