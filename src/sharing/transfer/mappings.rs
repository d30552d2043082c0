//! What the host has mapped of one object. Pure.

use std::collections::HashMap;

use crate::sharing::region::Region;

/// An unmap names only an address, which several mappings may have. It counts as writing all that
/// any of them may.
#[derive(Default)]
pub struct Mappings(HashMap<usize, Mapped>);

#[derive(Default)]
struct Mapped {
    count: usize,
    written: Option<Region>,
}

impl Mappings {
    pub fn add(&mut self, address: usize, written: Option<Region>) {
        let mapped = self.0.entry(address).or_default();
        mapped.count += 1;
        mapped.written = mapped
            .written
            .into_iter()
            .chain(written)
            .reduce(Region::bounds);
    }

    pub fn written_at(&self, address: usize) -> Option<Region> {
        self.0.get(&address)?.written
    }

    pub fn remove(&mut self, address: usize) {
        if let Some(mapped) = self.0.get_mut(&address) {
            mapped.count -= 1;
            if mapped.count == 0 {
                self.0.remove(&address);
            }
        }
    }
}
