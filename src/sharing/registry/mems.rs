//! The memory objects through which commands can reach a shared object.

use std::sync::Arc;

use super::handle_map::HandleMap;
use crate::cl::Result;
use crate::cl::handle::{Handle, Id, Mem};
use crate::cl::sys::*;
use crate::sharing::driver::Owned;
use crate::sharing::region::Region;
use crate::sharing::transfer::SharedObject;

#[derive(Clone)]
pub struct MemRecord {
    pub object: Arc<SharedObject>,
    pub view: View,
    /// False for a sub-buffer or an image that was made from the shared object, and for the buffer
    /// beneath a buffer texture.
    pub is_original: bool,
    /// What the application made a sub-buffer from, if the driver was given that one's parent.
    pub named_parent: Option<Arc<Owned<Mem>>>,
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
pub struct Mems {
    records: HandleMap<Mem, MemRecord>,
    /// The application's references to each memory object that will have no such callback. Its
    /// record goes with the last.
    counted: HandleMap<Mem, usize>,
}

impl Mems {
    pub const fn new() -> Self {
        Self {
            records: HandleMap::new(),
            counted: HandleMap::new(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    #[inline]
    pub fn get(&self, mem: Id<Mem>) -> Option<MemRecord> {
        self.records.get(mem)
    }

    /// The shared object that `mem` itself stands for.
    #[inline]
    pub fn original(&self, mem: Id<Mem>) -> Option<Arc<SharedObject>> {
        let record = self.get(mem)?;
        record.is_original.then_some(record.object)
    }

    pub fn add(&'static self, mem: Handle<Mem>, record: MemRecord) -> Result<()> {
        let id = mem.id();
        let transfers = &record.object.transfers;
        let driver = transfers.driver();
        if transfers.quirks.skips_buffer_image_callbacks
            && driver.value::<cl_uint, _>(mem, CL_MEM_TYPE)? == CL_MEM_OBJECT_IMAGE1D_BUFFER
        {
            self.counted.insert(id, 1);
        } else {
            let forget = Box::new(move || drop(self.records.remove(id)));
            driver.scheduler().when_mem_destroyed(mem, forget)?;
        }
        self.records.insert(id, record);
        Ok(())
    }

    #[inline]
    pub fn note_retained(&self, mem: Id<Mem>) {
        if let Some(object) = self.original(mem) {
            object.note_retained();
        }
        self.counted.update(mem, |count| *count += 1);
    }

    /// Called before the driver hears of the release.
    #[inline]
    pub fn note_released(&self, mem: Id<Mem>) {
        if let Some(object) = self.original(mem) {
            object.note_released();
        }
        let left = self.counted.update(mem, |count| {
            *count -= 1;
            *count
        });
        if left == Some(0) {
            self.counted.remove(mem);
            self.records.remove(mem);
        }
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
