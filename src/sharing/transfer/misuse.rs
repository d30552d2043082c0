//! Warns once in each context of a program that leaves out an acquire or a release.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// A correct program often waits once before it releases.
const SUSPICIOUS_WAITS: u32 = 2;

#[derive(Default)]
pub struct Misuse {
    has_warned_of_unacquired: AtomicBool,
    has_released: AtomicBool,
    has_written: AtomicBool,
    waits: AtomicU32,
}

impl Misuse {
    pub fn note_unacquired(&self, object: impl Display) {
        if !self.has_warned_of_unacquired.swap(true, Relaxed) {
            log::warn!(
                "a command uses {object}, which is not acquired: call acquire and release round such \
                 commands, since without them it may be copied for each, or miss new storage"
            );
        }
    }

    /// A command may write to an object that is copied.
    pub fn note_write(&self) {
        self.has_written.store(true, Relaxed);
    }

    #[inline]
    pub fn note_release(&self) {
        self.has_released.store(true, Relaxed);
    }

    /// A program may wait for its writes and expect GL to see them, without a release. That works on
    /// `zero-copy` alone. Copying back at every wait would slow correct programs, which look the same
    /// until their first release.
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
