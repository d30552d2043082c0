//! The memory objects through which commands can reach a shared object.

use std::sync::Arc;

use super::handle_map::HandleMap;
use crate::cl::Result;
use crate::cl::handle::{Handle, Id, Mem};
use crate::sharing::region::Region;
use crate::sharing::transfer::SharedObject;

#[derive(Clone)]
pub struct MemRecord {
    pub object: Arc<SharedObject>,
    pub view: View,
    /// False for a sub-buffer or an image that was made from the shared object, and for the buffer
    /// beneath a buffer texture.
    pub is_original: bool,
}

/// Where a memory object lies in the shared object's store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    extent: Region,
    /// What one step along its first axis is in the store. `None` if the axes do not correspond.
    step: Option<usize>,
}

impl View {
    pub fn whole(extent: Region) -> Self {
        Self {
            extent,
            step: Some(1),
        }
    }

    /// A sub-buffer of this view.
    pub fn part(self, offset: usize, size: usize) -> Self {
        let part = self.in_store(Some(Region::bytes(offset, size)));
        Self::whole(part.unwrap_or(self.extent))
    }

    /// A 1D image over this view of a buffer.
    pub fn in_texels_of(self, bytes: usize) -> Self {
        Self {
            step: Some(bytes),
            ..self
        }
    }

    /// Any other image over this view.
    pub fn opaque(self) -> Self {
        Self { step: None, ..self }
    }

    /// What a region of the view, or all of it, is in the store. `None` if that is nothing.
    pub fn in_store(self, region: Option<Region>) -> Option<Region> {
        let (Some(mut region), Some(step)) = (region, self.step) else {
            return Some(self.extent);
        };
        let offset = region.origin[0].saturating_mul(step);
        region.origin[0] = offset.saturating_add(self.extent.origin[0]);
        region.size[0] = region.size[0].saturating_mul(step);
        region.intersection(self.extent)
    }
}

/// A record goes in its memory object's destructor callback.
pub struct Mems(HandleMap<Mem, MemRecord>);

impl Mems {
    pub const fn new() -> Self {
        Self(HandleMap::new())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn get(&self, mem: Id<Mem>) -> Option<MemRecord> {
        self.0.get(mem)
    }

    /// The shared object that `mem` itself stands for.
    #[inline]
    pub fn original(&self, mem: Id<Mem>) -> Option<Arc<SharedObject>> {
        let record = self.get(mem)?;
        record.is_original.then_some(record.object)
    }

    pub fn add(&'static self, mem: Handle<Mem>, record: MemRecord) -> Result<()> {
        let id = mem.id();
        let forget = Box::new(move || drop(self.0.remove(id)));
        let scheduler = record.object.transfers.driver().scheduler();
        scheduler.when_mem_destroyed(mem, forget)?;
        self.0.insert(id, record);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_of_a_view_is_found_in_the_store() {
        let part = View::whole(Region::bytes(0, 1000)).part(128, 256);
        let in_store = |view: View, offset, size| view.in_store(Some(Region::bytes(offset, size)));
        assert_eq!(part.in_store(None), Some(Region::bytes(128, 256)));
        assert_eq!(in_store(part, 8, 4), Some(Region::bytes(136, 4)));
        assert_eq!(
            in_store(part.in_texels_of(4), 8, 4),
            Some(Region::bytes(160, 16))
        );
        assert_eq!(in_store(part.opaque(), 8, 4), Some(Region::bytes(128, 256)));
        assert_eq!(in_store(part, 256, 4), None);
    }
}
