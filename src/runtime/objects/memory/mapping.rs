//! Regions of memory objects that the host has mapped.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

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
    /// The object lies in host memory, which has to outlast a rebinding.
    InPlace(Arc<Rows>),
    /// The memory given with `CL_MEM_USE_HOST_PTR`.
    Application,
    Staging(Arc<Rows>),
}

/// Those of one object.
#[derive(Default)]
pub(super) struct Mappings {
    /// Oldest first at each address.
    by_address: BTreeMap<usize, Vec<MappedRegion>>,
    count: usize,
    /// By origin and size, the staging memory whose unmap may have yet to run. The next map of the
    /// region has to follow that unmap, so it can have the same memory, and frames that are queued
    /// ahead need no more than one.
    closing: BTreeMap<[[usize; 3]; 2], Weak<Rows>>,
    /// How many of those were left when the dead ones were last removed.
    still_closing: usize,
}

impl Mappings {
    fn add(&mut self, mapping: MappedRegion) {
        self.count += 1;
        let alike = self.by_address.entry(mapping.host.address).or_default();
        alike.push(mapping);
    }

    fn remove(&mut self, address: usize) -> Option<MappedRegion> {
        let alike = self.by_address.get_mut(&address)?;
        let mapping = alike.pop();
        if alike.is_empty() {
            self.by_address.remove(&address);
        }
        self.count -= 1;
        mapping
    }

    fn note_closing(&mut self, mapping: &MappedRegion, staging: &Arc<Rows>) {
        if self.closing.len() > 2 * self.still_closing {
            self.closing.retain(|_, rows| rows.strong_count() > 0);
            self.still_closing = self.closing.len();
        }
        let region = [mapping.origin, mapping.extent.size];
        self.closing.insert(region, Arc::downgrade(staging));
    }

    fn reopen(&mut self, origin: [usize; 3], extent: Extent) -> Option<Arc<Rows>> {
        self.closing.remove(&[origin, extent.size])?.upgrade()
    }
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
                (rows.on_host(), Window::InPlace(Arc::new(rows.clone())))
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
                let staging = self.staging_for(origin, extent)?;
                (staging.on_host(), Window::Staging(staging))
            }
        };
        let transfer = match &window {
            // SAFETY: the application keeps this memory for as long as the object lives.
            Window::Application if flags != CL_MAP_WRITE_INVALIDATE_REGION => unsafe {
                Transfer::download(&self.context, place, host, extent, blocks)
            },
            Window::Staging(staging) if flags != CL_MAP_WRITE_INVALIDATE_REGION => {
                Transfer::copy(place, Place::Memory(Rows::clone(staging)), extent)
                    .writing_host(host)
            }
            _ => Transfer::nothing(extent).writing_host(host),
        };
        let filled = Latch::default();
        self.mappings.lock().add(MappedRegion {
            host,
            window,
            origin,
            extent,
            flags,
            filled: filled.clone(),
        });
        Ok((host, transfer.opening(filled).using(self)))
    }

    fn staging_for(&self, origin: [usize; 3], extent: Extent) -> Result<Arc<Rows>> {
        let reopened = self.mappings.lock().reopen(origin, extent);
        if let Some(staging) = reopened {
            return Ok(staging);
        }
        let context = &self.context;
        context
            .allocate(extent.volume(), || context.staging.take_for_mapping(extent))
            .map(Arc::new)
            .map_err(|error| error.with_code(CL_MAP_FAILURE))
    }

    /// Takes the latest mapping at `address` off the record.
    pub fn take_mapping(&self, address: usize) -> Option<MappedRegion> {
        self.mappings.lock().remove(address)
    }

    /// Undoes [`Self::take_mapping`].
    pub fn restore_mapping(&self, mapping: MappedRegion) {
        let mut mappings = self.mappings.lock();
        mappings.reopen(mapping.origin, mapping.extent);
        mappings.add(mapping);
    }

    /// The transfer that ends a mapping.
    pub fn unmap(&self, mapping: &MappedRegion) -> Transfer {
        let MappedRegion { host, extent, .. } = *mapping;
        let place = self.place().at(mapping.origin, extent.element);
        let is_written = mapping.flags != CL_MAP_READ;
        let mut transfer = match &mapping.window {
            // SAFETY: as in `map`.
            Window::Application if is_written => unsafe {
                Transfer::upload(&self.context, host, place, extent, false)
            },
            Window::Staging(staging) if is_written => {
                Transfer::copy(Place::Memory(Rows::clone(staging)), place, extent)
                    .reading_host(host)
            }
            Window::InPlace(rows) if is_written && !place.starts_at(rows.address()) => {
                Transfer::copy(Place::Memory(Rows::clone(rows)), place, extent).reading_host(host)
            }
            Window::Staging(_) => Transfer::nothing(extent),
            _ => Transfer::nothing(extent).reading_host(host),
        };
        if let Window::Staging(staging) = &mapping.window {
            self.mappings.lock().note_closing(mapping, staging);
        }
        if let Window::Staging(rows) | Window::InPlace(rows) = &mapping.window {
            // Commands before this one may still name the block by its address.
            transfer = transfer.keeping(rows);
        }
        transfer.only_after(mapping.filled.clone()).using(self)
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().count
    }

    /// True also for an object that has no such address.
    fn lies_at_its_host_address(&self) -> bool {
        self.host_address == 0 || self.place().starts_at(self.host_address)
    }
}
