//! Keeps freed allocations for the launches that may reach any allocation.

use std::sync::{Arc, Weak};

use crate::lock::Mutex;
use crate::ze;

/// Whatever is freed while an epoch lives stays allocated until it has gone. The launches between
/// two frees share one.
#[derive(Default)]
pub struct Epoch(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    freed: Vec<Arc<ze::Memory>>,
    /// It has what is freed later.
    next: Option<Arc<Epoch>>,
}

/// Knows the newest epoch, which every older one keeps alive.
#[derive(Default)]
pub struct Epochs(Mutex<Weak<Epoch>>);

impl Epochs {
    pub fn take(&self) -> Arc<Epoch> {
        let mut newest = self.0.lock();
        let previous = match newest.upgrade() {
            Some(epoch) if epoch.0.lock().freed.is_empty() => return epoch,
            previous => previous,
        };
        let epoch = Arc::<Epoch>::default();
        if let Some(previous) = previous {
            previous.0.lock().next = Some(epoch.clone());
        }
        *newest = Arc::downgrade(&epoch);
        epoch
    }

    pub fn any_is_held(&self) -> bool {
        self.0.lock().strong_count() > 0
    }

    /// Drops `memory` once the epochs that have been taken so far are gone.
    pub fn retire(&self, memory: Arc<ze::Memory>) {
        let newest = self.0.lock();
        if let Some(epoch) = newest.upgrade() {
            epoch.0.lock().freed.push(memory);
        }
    }
}

impl Drop for Epoch {
    /// A long chain is dropped in a loop, so that it needs no deep stack.
    fn drop(&mut self) {
        let mut next = self.0.lock().next.take();
        while let Some(epoch) = next.and_then(Arc::into_inner) {
            next = epoch.0.lock().next.take();
        }
    }
}
