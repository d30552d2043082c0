//! What the host has mapped of one object.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::progress::Progress;
use crate::lock::Mutex;

/// What the host writes to a mapping. That lasts from the map to the end of the unmap.
#[derive(Clone, Default)]
pub struct HostWrite {
    pub(super) progress: Arc<Progress>,
    /// The map has begun an implicit frame, which the unmap must end.
    pub(super) has_implicit_frame: Arc<AtomicBool>,
}

/// An unmap names only an address, which several mappings may have. The last ends all their writes.
#[derive(Default)]
pub struct Mappings(Mutex<State>);

#[derive(Default)]
struct State {
    by_address: HashMap<usize, Mapped>,
    /// The calls to map that have yet to return.
    calls: usize,
}

#[derive(Default)]
struct Mapped {
    count: usize,
    writes: Vec<HostWrite>,
}

impl Mappings {
    /// A map counts from its call on, though it may still be in a queue.
    pub(super) fn is_empty(&self) -> bool {
        let state = self.0.lock();
        state.calls == 0 && state.by_address.is_empty()
    }

    pub(super) fn begin_call(&self) {
        self.0.lock().calls += 1;
    }

    /// There is no `address` if the call has failed.
    pub(super) fn end_call(&self, address: Option<usize>, write: Option<HostWrite>) {
        let mut state = self.0.lock();
        state.calls -= 1;
        if let Some(address) = address {
            let mapped = state.by_address.entry(address).or_default();
            mapped.count += 1;
            mapped.writes.extend(write);
        }
    }

    pub fn ended_by_unmap(&self, address: usize) -> Vec<HostWrite> {
        let state = self.0.lock();
        let mapped = state.by_address.get(&address);
        let last = mapped.filter(|mapped| mapped.count == 1);
        last.map(|mapped| mapped.writes.clone()).unwrap_or_default()
    }

    pub fn remove(&self, address: usize) {
        let mut state = self.0.lock();
        let Some(mapped) = state.by_address.get_mut(&address) else {
            return;
        };
        mapped.count -= 1;
        let ended = (mapped.count == 0).then(|| state.by_address.remove(&address));
        // Its events are released with no lock held.
        drop(state);
        drop(ended);
    }
}
