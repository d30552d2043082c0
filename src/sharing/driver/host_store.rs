//! Memory objects on host memory of ours, which GL can copy to and from with no mapping.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use super::memory::span_of;
use super::{Backing, Driver, Owned, image_description};
use crate::cl::handle::{Context, Handle, Mem};
use crate::cl::sys::*;
use crate::cl::{Error, ImageShape, Result, ensure};
use crate::sharing::region::Region;

/// A driver may copy host memory that is aligned to less than it asks, and none asks for more.
const ALIGNMENT: usize = 4096;

/// The packed contents of a buffer or image. They mean something only where the driver is known to
/// work on `CL_MEM_USE_HOST_PTR` memory in place.
pub struct HostStore {
    start: NonNull<u8>,
    layout: Layout,
    whole: Region,
    element_size: usize,
}

// SAFETY: it owns the allocation, which is plain bytes.
unsafe impl Send for HostStore {}
// SAFETY: the bytes are only reached through `with_region`, whose callers take turns.
unsafe impl Sync for HostStore {}

impl HostStore {
    fn allocate(whole: Region, element_size: usize) -> Result<Self> {
        let size = whole.elements().saturating_mul(element_size);
        let lack = || {
            let message = format!("there is no room for a copy of {size} bytes");
            Error::new(CL_OUT_OF_HOST_MEMORY, message)
        };
        let layout = Layout::from_size_align(size.max(1), ALIGNMENT).map_err(|_| lack())?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) }).ok_or_else(lack)?;
        Ok(Self {
            start,
            layout,
            whole,
            element_size,
        })
    }

    /// Gives `work` the bytes of a region with their row and slice pitch, as
    /// [`Driver::map_and_wait`] does. Copies of one object take turns, and no command runs on it
    /// meanwhile.
    pub fn with_region<T>(
        &self,
        region: Region,
        work: impl FnOnce(&mut [u8], [usize; 2]) -> Result<T>,
    ) -> Result<T> {
        ensure!(
            region.intersection(self.whole) == Some(region),
            CL_INVALID_VALUE,
            "{region:?} is outside the object"
        );
        let row = self.whole.size[0] * self.element_size;
        let slice = row * self.whole.size[1];
        let [x, y, z] = region.origin;
        let offset = x * self.element_size + y * row + z * slice;
        let span = span_of(region.size, self.element_size, [row, slice]);
        // SAFETY: the region lies within the allocation, which nobody else uses now. Its bytes
        // are whatever the driver has left there, as those of a mapping are.
        let bytes =
            unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr().add(offset), span) };
        work(bytes, [row, slice])
    }
}

impl Drop for HostStore {
    fn drop(&mut self) {
        // SAFETY: it was allocated so, and the memory object has been destroyed.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}

impl Driver {
    pub fn create_buffer_on_host(
        &self,
        context: Handle<Context>,
        flags: cl_mem_flags,
        size: usize,
    ) -> Result<(Owned<Mem>, Arc<HostStore>)> {
        let store = HostStore::allocate(Region::bytes(0, size), 1)?;
        let (flags, host) = (flags | CL_MEM_USE_HOST_PTR, store.start.as_ptr().cast());
        // SAFETY: the memory holds the buffer, and the reference is ours.
        let buffer =
            unsafe { self.own_raw(self.table.create_buffer(context.raw(), flags, size, host)?) };
        self.keep_for_life(buffer, store)
    }

    pub fn create_image_on_host(
        &self,
        context: Handle<Context>,
        flags: cl_mem_flags,
        shape: &ImageShape,
    ) -> Result<(Owned<Mem>, Arc<HostStore>)> {
        let Some(element_size) = shape.format.element_size() else {
            let message = format!("{} has no known size", shape.format);
            return Err(Error::new(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, message));
        };
        let store = HostStore::allocate(Region::whole(shape.size), element_size)?;
        let (flags, host) = (flags | CL_MEM_USE_HOST_PTR, store.start.as_ptr().cast());
        let format = shape.format.into();
        let description = image_description(shape, Backing::Pitched([0; 2]));
        // SAFETY: the memory holds the packed image, and the reference is ours.
        let image = unsafe {
            let image =
                (self.table).create_image(context.raw(), flags, &format, &description, host);
            self.own_raw(image?)
        };
        self.keep_for_life(image, store)
    }

    /// Has `store` last until the driver destroys `mem`.
    fn keep_for_life(
        &self,
        mem: Owned<Mem>,
        store: HostStore,
    ) -> Result<(Owned<Mem>, Arc<HostStore>)> {
        let store = Arc::new(store);
        let kept = Arc::clone(&store);
        let hook = Box::new(move || drop(kept));
        if let Err(error) = self.scheduler().when_mem_destroyed(mem.handle(), hook) {
            // The object must go before its memory does.
            drop(mem);
            return Err(error);
        }
        Ok((mem, store))
    }
}
