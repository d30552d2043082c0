//! Makes memory objects from requests that have been validated.

use std::sync::Arc;

use super::super::queue::Transfer;
use super::super::{Context, Destructors, Device, Object, Ref};
use super::{
    Extent, HostRows, ImageInfo, Imported, Mem, Pitches, Place, Rows, Storage, derive, extent_of,
    formats, import, is_private_memory, linear_layout,
};
use crate::cl::Result;
use crate::cl::sys::*;
use crate::dmabuf::{DmaBuf, Layout};
use crate::lock::Mutex;
use crate::ze;

/// Less of the application's memory is quicker to copy than to check and pin.
const MIN_ADOPTED: usize = 64 << 10;
/// The device must not share one with the application's other data.
const CACHE_LINE: usize = 64;

pub struct Request<'a> {
    pub context: &'a Object<Context>,
    pub flags: cl_mem_flags,
    pub properties: &'a [cl_mem_properties],
    /// Of a buffer.
    pub size: usize,
    pub image: Option<ImageInfo>,
    pub contents: Contents<'a>,
}

#[derive(Clone, Copy)]
pub enum Contents<'a> {
    Undefined,
    /// At this address, which the flags say to copy or to use.
    Host(usize),
    /// Those of another object, from an offset.
    Parent(&'a Object<Mem>, usize),
    /// From an offset. The device must address an image there as it is.
    Exact(&'a DmaBuf, usize),
    /// From the start. An image is linear, and is copied for launches if it has to be.
    External(&'a DmaBuf),
    /// Those of an earlier object of the same shape, which had [`Self::Exact`] contents.
    Imported(&'a Imported),
}

impl Request<'_> {
    /// # Safety
    /// The memory of [`Contents::Host`] is valid over the object's size, as long as the flags ask.
    pub unsafe fn create(mut self) -> Result<Ref<Mem>> {
        // SAFETY: the caller's promise.
        let storage = unsafe { self.storage() }?;
        let (parent, offset) = match self.contents {
            Contents::Parent(parent, offset) => (Some(parent.share()), offset),
            _ => (None, 0),
        };
        let host_address = match self.contents {
            _ if self.flags & CL_MEM_USE_HOST_PTR == 0 => 0,
            Contents::Host(address) => match self.context.svm.find(address) {
                Some(memory) if !memory.has_host_address() => 0,
                _ => address,
            },
            _ => parent
                .as_ref()
                .filter(|parent| parent.host_address != 0)
                .map_or(0, |parent| parent.host_address + offset),
        };
        Ok(Object::new(Mem {
            storage: Mutex::new(storage),
            mappings: Mutex::default(),
            flags: self.flags,
            size: self.image.map_or(self.size, |image| image.size()),
            image: self.image,
            host_address,
            properties: self.properties.into(),
            is_import: matches!(
                self.contents,
                Contents::Exact(..) | Contents::External(_) | Contents::Imported(_)
            ),
            offset,
            presented_as: <_>::default(),
            multisample: <_>::default(),
            destructors: Destructors::default(),
            parent,
            context: self.context.share(),
        }))
    }

    /// # Safety
    /// As for [`Self::create`].
    unsafe fn storage(&mut self) -> Result<Arc<Storage>> {
        let storage = match (self.contents, &self.image) {
            (Contents::Imported(imported), _) => return Ok(Arc::clone(&imported.storage)),
            (Contents::Undefined, _) => self.allocate()?,
            // SAFETY: the caller's promise.
            (Contents::Host(address), _) => unsafe { self.allocate_from(address) }?,
            (Contents::Parent(parent, offset), image) => {
                derive(self.context, &parent.storage(), offset, image.as_ref())
            }
            (Contents::Exact(source, offset), Some(image)) => {
                let layout = Layout {
                    offset,
                    ..image.layout
                };
                import::image(self.context, source, &image.shape, &layout)?
            }
            (Contents::Exact(source, offset), None) => {
                self.over(import::rows(self.context, source, offset, self.size)?)
            }
            (Contents::External(source), _) => {
                self.over(import::rows(self.context, source, 0, self.span())?)
            }
        };
        Ok(Arc::new(storage))
    }

    /// # Safety
    /// As for [`Self::create`].
    unsafe fn allocate_from(&mut self, address: usize) -> Result<Storage> {
        let source = HostRows {
            address,
            pitches: self.pitches(),
        };
        if self.flags & CL_MEM_USE_HOST_PTR != 0 {
            if let Some(svm) = self.context.svm.rows(address, self.span(), source.pitches) {
                return Ok(self.over(svm));
            }
            // SAFETY: the caller's promise.
            if let Some(rows) = unsafe { self.adopt(address) } {
                return Ok(self.over(rows));
            }
        } else if let Some(image) = &mut self.image {
            image.layout = linear_layout(
                image.shape.kind,
                extent_of(&image.shape),
                0,
                0,
                CL_INVALID_IMAGE_SIZE,
            )?;
        }
        let storage = self.allocate()?;
        let is_plain = self.context.svm.find(address).is_none();
        match &storage.place {
            // SAFETY: the caller's promise, and nothing else knows the new memory.
            Place::Memory(rows) if is_plain && rows.memory.is_on_host() => unsafe {
                rows.on_host().copy_from(source, self.extent())
            },
            place => {
                // SAFETY: the caller's promise, and the upload is over when it returns.
                let upload = unsafe {
                    Transfer::upload(self.context, source, place.clone(), self.extent(), true)
                };
                self.context.upload(upload.into())?;
            }
        }
        Ok(storage)
    }

    /// The application's memory as the buffer's own, if the device can use it where it is.
    ///
    /// # Safety
    /// As for [`Self::create`].
    unsafe fn adopt(&self, address: usize) -> Option<Rows> {
        let device = self.context.only_device()?.ze;
        let bytes = address..address.checked_add(self.size)?;
        let is_possible = self.image.is_none()
            && device.is_integrated()
            && device.properties.has_host_atomics
            && device.can_adopt_memory()
            && self.size >= MIN_ADOPTED
            && (address | self.size).is_multiple_of(CACHE_LINE)
            && is_private_memory(bytes.clone());
        if !is_possible {
            return None;
        }
        // SAFETY: the caller's promise, and the checks above.
        let memory = unsafe { ze::Memory::adopt(device, bytes) }
            .inspect_err(|error| log::debug!("a buffer's host memory is copied: {error}"))
            .ok()
            .flatten()?;
        let offset = address - memory.address();
        Some(Rows::new(Arc::new(memory), Pitches::default()).at(offset, Pitches::default()))
    }

    pub(super) fn allocate(&self) -> Result<Storage> {
        let (context, size) = (
            self.context,
            self.image.map_or(self.size, |image| image.size()),
        );
        let may_use_device = self.flags & CL_MEM_FORCE_HOST_MEMORY_INTEL == 0;
        let memory = match (
            context.only_device().filter(|_| may_use_device),
            &self.image,
        ) {
            (Some(device), Some(image)) => {
                let desc = formats::describe(&image.shape)?;
                return context
                    .allocate(size, || ze::Image::new(device.ze, &desc))
                    .map(|image| Storage::of_image(Arc::new(image)));
            }
            (Some(device), None) if !self.belongs_on_host(device) => {
                context.allocate(size, || ze::Memory::on_device(device.ze, size))?
            }
            _ => context.allocate(size, || ze::Memory::on_host(context.devices[0].ze, size, 0))?,
        };
        Ok(self.over(Rows::new(Arc::new(memory), Pitches::default())))
    }

    /// There a buffer is mapped without a copy. `CL_MEM_ALLOC_HOST_PTR` only asks for that, and
    /// every kernel must still work on the buffer.
    fn belongs_on_host(&self, device: &Device) -> bool {
        let device = device.ze;
        let costs_nothing = device.is_integrated()
            && device.quirks.has_fast_host_memory_if_integrated
            && self.size as u64 <= device.properties.core.maxMemAllocSize;
        (costs_nothing || self.flags & CL_MEM_ALLOC_HOST_PTR != 0)
            && device.properties.has_host_atomics
    }

    fn over(&self, rows: Rows) -> Storage {
        let views = self.image.map_or(0, |_| self.context.devices.len());
        Storage::new(
            Place::Memory(Rows {
                pitches: self.pitches(),
                ..rows
            }),
            views,
        )
    }

    fn pitches(&self) -> Pitches {
        self.image
            .as_ref()
            .map(ImageInfo::pitches)
            .unwrap_or_default()
    }

    fn extent(&self) -> Extent {
        self.image
            .map_or(Extent::bytes(self.size), |image| extent_of(&image.shape))
    }

    fn span(&self) -> usize {
        self.extent().span(self.pitches()).unwrap_or(usize::MAX)
    }
}
