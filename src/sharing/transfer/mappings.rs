//! What the host has mapped of one object. Pure.

use std::collections::HashMap;

use crate::sharing::region::Region;

/// An unmap names only an address, which several mappings may have. It counts as writing all that
/// any of them may.
#[derive(Default)]
pub struct Mappings {
    by_address: HashMap<usize, Mapped>,
    /// The calls to map that have yet to return.
    calls: usize,
}

#[derive(Default)]
struct Mapped {
    count: usize,
    written: Option<Region>,
}

impl Mappings {
    pub fn is_empty(&self) -> bool {
        self.calls == 0 && self.by_address.is_empty()
    }

    pub fn begin_call(&mut self) {
        self.calls += 1;
    }

    pub fn end_call(&mut self) {
        self.calls -= 1;
    }

    pub fn add(&mut self, address: usize, written: Option<Region>) {
        let mapped = self.by_address.entry(address).or_default();
        mapped.count += 1;
        mapped.written = mapped
            .written
            .into_iter()
            .chain(written)
            .reduce(Region::bounds);
    }

    pub fn written_at(&self, address: usize) -> Option<Region> {
        self.by_address.get(&address)?.written
    }

    pub fn remove(&mut self, address: usize) {
        if let Some(mapped) = self.by_address.get_mut(&address) {
            mapped.count -= 1;
            if mapped.count == 0 {
                self.by_address.remove(&address);
            }
        }
    }
}
