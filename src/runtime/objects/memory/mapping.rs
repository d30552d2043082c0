//! Regions of memory objects that the host has mapped.

use super::super::Object;
use super::super::queue::{Latch, Transfer};
use super::{Extent, HostRows, ImageInfo, Mem, Place, Rows};
use crate::cl::Result;
use crate::cl::sys::*;

#[derive(Clone)]
pub struct MappedRegion {
    /// Where the application finds the region.
    pub host: HostRows,
    window: Window,
    origin: [usize; 3],
    extent: Extent,
    flags: cl_map_flags,
    /// A map that was skipped has left the window without the contents.
    filled: Latch,
}

#[derive(Clone)]
enum Window {
    /// The object lies in host memory.
    InPlace,
    /// The memory given with `CL_MEM_USE_HOST_PTR`.
    Application,
    Staging(Rows),
}

impl Object<Mem> {
    /// Records a mapping of a region that lies within the object. The transfer fills it.
    pub fn map(
        &self,
        origin: [usize; 3],
        extent: Extent,
        flags: cl_map_flags,
        blocks: bool,
    ) -> Result<(HostRows, Transfer)> {
        let place = self.place().at(origin, extent.element);
        let (host, window) = match &place {
            Place::Memory(rows)
                if rows.memory.has_host_address() && self.lies_at_its_host_address() =>
            {
                (rows.on_host(), Window::InPlace)
            }
            _ if self.host_address != 0 => {
                let pitches = self
                    .image
                    .as_ref()
                    .map(ImageInfo::pitches)
                    .unwrap_or_default();
                let address =
                    self.host_address + pitches.offset_of(origin, extent.element).unwrap_or(0);
                (HostRows { address, pitches }, Window::Application)
            }
            _ => {
                let context = &self.context;
                let staging = context
                    .allocate(extent.volume(), || context.staging.take(extent))
                    .map_err(|error| error.with_code(CL_MAP_FAILURE))?;
                (staging.on_host(), Window::Staging(staging))
            }
        };
        let transfer = match &window {
            // SAFETY: the application keeps this memory for as long as the object lives.
            Window::Application if flags != CL_MAP_WRITE_INVALIDATE_REGION => unsafe {
                Transfer::download(&self.context, place, host, extent, blocks)
            },
            Window::Staging(staging) if flags != CL_MAP_WRITE_INVALIDATE_REGION => {
                Transfer::copy(place, Place::Memory(staging.clone()), extent).writing_host(host)
            }
            _ => Transfer::nothing(extent).writing_host(host),
        };
        let filled = Latch::default();
        self.mappings.lock().push(MappedRegion {
            host,
            window,
            origin,
            extent,
            flags,
            filled: filled.clone(),
        });
        Ok((host, transfer.opening(filled).using(self)))
    }

    /// Takes the latest mapping at `address` off the record.
    pub fn take_mapping(&self, address: usize) -> Option<MappedRegion> {
        let mut mappings = self.mappings.lock();
        let index = mappings
            .iter()
            .rposition(|mapping| mapping.host.address == address)?;
        Some(mappings.remove(index))
    }

    /// Undoes [`Self::take_mapping`].
    pub fn restore_mapping(&self, mapping: MappedRegion) {
        self.mappings.lock().push(mapping);
    }

    /// The transfer that ends a mapping.
    pub fn unmap(&self, mapping: &MappedRegion) -> Transfer {
        let MappedRegion { host, extent, .. } = *mapping;
        let place = self.place().at(mapping.origin, extent.element);
        let is_written = mapping.flags != CL_MAP_READ;
        let transfer = match &mapping.window {
            // SAFETY: as in `map`.
            Window::Application if is_written => unsafe {
                Transfer::upload(&self.context, host, place, extent, false)
            },
            Window::Staging(staging) if is_written => {
                Transfer::copy(Place::Memory(staging.clone()), place, extent).reading_host(host)
            }
            // Commands before this one may still name the block by its address.
            Window::Staging(staging) => Transfer::nothing(extent).keeping(staging),
            _ => Transfer::nothing(extent).reading_host(host),
        };
        transfer.only_after(mapping.filled.clone()).using(self)
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }

    /// True also for an object that has no such address.
    fn lies_at_its_host_address(&self) -> bool {
        self.host_address == 0
            || matches!(self.place(), Place::Memory(rows) if rows.address() == self.host_address)
    }
}
