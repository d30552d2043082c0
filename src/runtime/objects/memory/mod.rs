//! Buffers and images.

mod creation;
mod epoch;
pub mod formats;
mod geometry;
mod host;
mod import;
mod mapping;
mod multisample;
mod place;
mod staging;
mod storage;
mod svm;
mod usm;

use std::sync::{Arc, OnceLock};

pub use creation::{Contents, Request};
pub use epoch::Epoch;
pub use geometry::{Extent, Pitches, extent_of, has_slices, linear_layout};
pub use host::is_private_memory;
pub use import::{Imported, allocate_exported, check_import, exporting_device};
use mapping::Mappings;
pub use place::{HostRows, Place, Rows};
pub use staging::{Slicer, StagingPool};
pub use storage::BoundMemory;
use storage::Storage;
pub use svm::SvmAllocations;
pub use usm::{Usm, UsmKind};

use super::{Context, Destructors, HandleType, Object, Ref};
use crate::cl::sys::*;
use crate::cl::{ImageFormat, ImageShape, Multisample};
use crate::dmabuf::Layout;
use crate::lock::Mutex;

pub struct Mem {
    storage: Mutex<Arc<Storage>>,
    mappings: Mutex<Mappings>,
    pub flags: cl_mem_flags,
    pub size: usize,
    pub image: Option<ImageInfo>,
    /// What kernels are told instead of the format in `image`.
    pub presented_as: OnceLock<ImageFormat>,
    multisample: OnceLock<Multisample>,
    /// The application's memory under `CL_MEM_USE_HOST_PTR` if the host can address it, else 0.
    pub host_address: usize,
    /// As the application gave them.
    pub properties: Vec<cl_mem_properties>,
    /// It lies in a DMA-BUF.
    pub is_import: bool,
    /// Within the parent.
    pub offset: usize,
    pub destructors: Destructors,
    /// Of a sub-buffer, or of an image that was made from another object.
    pub parent: Option<Ref<Mem>>,
    pub context: Ref<Context>,
}

#[derive(Clone, Copy)]
pub struct ImageInfo {
    pub shape: ImageShape,
    /// The pitches that queries report, and that the host's memory has if there is any.
    pub layout: Layout,
}

impl ImageInfo {
    pub fn pitches(&self) -> Pitches {
        Pitches::of_image(self.shape.kind, &self.layout)
    }

    /// The bytes that the image takes with these pitches, the last row and slice being whole.
    pub fn size(&self) -> usize {
        let ([_, rows, slices], pitches) = (self.shape.size, self.pitches());
        pitches
            .row
            .saturating_mul(rows)
            .max(pitches.slice.saturating_mul(slices))
    }
}

impl HandleType for Mem {
    const NAME: &'static str = "memory object";
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Mem {
    pub fn kind(&self) -> cl_mem_object_type {
        self.shape()
            .map_or(CL_MEM_OBJECT_BUFFER, |shape| shape.kind)
    }

    pub fn shape(&self) -> Option<&ImageShape> {
        self.image.as_ref().map(|image| &image.shape)
    }

    pub fn presented_format(&self) -> Option<ImageFormat> {
        self.presented_as
            .get()
            .copied()
            .or(self.shape().map(|shape| shape.format))
    }

    /// Where the object starts now.
    pub fn place(&self) -> Place {
        self.storage().place.clone()
    }

    /// The object that owns the storage, and this one's offset in it.
    pub fn root(&self) -> (&Self, usize) {
        self.parent.as_ref().map_or((self, 0), |parent| {
            let (root, offset) = parent.root();
            (root, offset + self.offset)
        })
    }

    /// An object with a parent follows that parent when it is rebound.
    fn storage(&self) -> Arc<Storage> {
        let mut storage = self.storage.lock();
        if let Some(parent) = self.parent.as_ref().map(|parent| parent.storage())
            && storage.source != Some(parent.serial)
        {
            *storage = Arc::new(derive(
                &self.context,
                &parent,
                self.offset,
                self.image.as_ref(),
            ));
        }
        storage.clone()
    }

    fn has_destructors(&self) -> bool {
        !self.destructors.is_empty()
            || self
                .parent
                .as_ref()
                .is_some_and(|parent| parent.has_destructors())
    }
}

fn derive(
    context: &Context,
    parent: &Storage,
    offset: usize,
    image: Option<&ImageInfo>,
) -> Storage {
    let pitches = image.map(ImageInfo::pitches).unwrap_or_default();
    let views = image.map_or(0, |_| context.devices.len());
    let mut storage = Storage::new(parent.place.with_pitches(offset, pitches), views);
    storage.source = Some(parent.serial);
    storage
}

impl Object<Mem> {
    /// The application has let go. If commands still use the object, its destructor callbacks must
    /// come without anybody waiting for those.
    pub fn abandon(self: Ref<Mem>) {
        if Arc::strong_count(&self) > 1 && self.has_destructors() {
            self.context
                .queues()
                .iter()
                .for_each(|queue| queue.watch_all());
        }
        super::drop_released(self);
    }
}
