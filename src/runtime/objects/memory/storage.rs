//! What a memory object's contents lie in at one time, and how a kernel reaches them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use super::super::{Device, Object, Ref};
use super::{Extent, Mem, Place, Rows, extent_of, formats};
use crate::cl::sys::*;
use crate::cl::{ImageShape, Result};
use crate::dmabuf::Layout;
use crate::ze::{self, sys::*};

/// Rebinding replaces an object's storage, and commands in flight keep the old one.
pub struct Storage {
    pub place: Place,
    /// No two have the same.
    pub(super) serial: u64,
    /// The serial of the parent's storage that this was worked out from.
    pub(super) source: Option<u64>,
    /// For an image, one for each device of the context, made on first use.
    views: Box<[OnceLock<View>]>,
}

struct View {
    image: Arc<ze::Image>,
    /// The device cannot show the place as an image, so this is a copy, made for each launch.
    is_mirror: bool,
}

impl Storage {
    pub(super) fn new(place: Place, views: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let serial = NEXT.fetch_add(1, Ordering::Relaxed);
        Self {
            place,
            serial,
            source: None,
            views: (0..views).map(|_| OnceLock::new()).collect(),
        }
    }

    /// For a context with one device, on which `image` shows `place`.
    pub(super) fn shown_by(place: Place, image: Arc<ze::Image>) -> Self {
        Self {
            views: [View {
                image,
                is_mirror: false,
            }
            .into()]
            .into(),
            ..Self::new(place, 0)
        }
    }

    pub(super) fn of_image(image: Arc<ze::Image>) -> Self {
        Self::shown_by(Place::Image(image.clone(), [0; 3]), image)
    }

    fn view(
        &self,
        index: usize,
        device: &Device,
        shape: &ImageShape,
        layout: &Layout,
    ) -> Result<&View> {
        if let Some(view) = self.views[index].get() {
            return Ok(view);
        }
        // An image need only fit one of its context's devices.
        device.check_image_size(shape)?;
        let mut desc = formats::describe(shape)?;
        let image = match &self.place {
            Place::Memory(rows) => alias(device.ze, &desc, rows, layout)?,
            Place::Image(..) => None,
        };
        let is_mirror = image.is_none();
        if desc.kind == ZE_IMAGE_TYPE_BUFFER {
            desc.kind = ZE_IMAGE_TYPE_1D;
        }
        let image = Arc::new(image.map_or_else(|| ze::Image::new(device.ze, &desc), Ok)?);
        Ok(self.views[index].get_or_init(|| View { image, is_mirror }))
    }
}

fn alias(
    device: &'static ze::Device,
    desc: &ze::ImageDesc,
    rows: &Rows,
    layout: &Layout,
) -> Result<Option<ze::Image>> {
    let layout = Layout {
        offset: rows.offset,
        ..*layout
    };
    if let Err(reason) = device.check_linear(desc, &layout) {
        log::debug!("an image is copied for each launch: {reason}");
        return Ok(None);
    }
    match ze::Image::over(device, desc, &rows.memory, &layout) {
        Err(error) if error.is_refusal() => Ok(None),
        image => Ok(Some(image?)),
    }
}

/// A memory object as the argument of a launch. It keeps the object and its storage alive.
#[derive(Clone)]
pub struct BoundMemory {
    storage: Arc<Storage>,
    argument: usize,
    mirror: Option<Arc<ze::Image>>,
    is_written: bool,
    mem: Ref<Mem>,
}

/// An image that stands in for `original` during a launch.
pub struct Mirror<'a> {
    pub original: &'a Place,
    pub copy: Place,
    pub extent: Extent,
    pub is_written: bool,
}

impl Object<Mem> {
    /// As [`Mem::place`], but an imported image is addressed as kernels address it, even if it is
    /// plain rows. That is slower, and shows whether the device reads the layout as it was told to.
    pub fn place_for_kernels(&self) -> Place {
        let storage = self.storage();
        match storage.views.first().and_then(OnceLock::get) {
            Some(view) if self.is_import && !view.is_mirror => {
                Place::Image(view.image.clone(), [0; 3])
            }
            _ => storage.place.clone(),
        }
    }

    /// Resolves the object to where it lies now.
    pub fn bind(&self, device: &Object<Device>, kernel_may_write: bool) -> Result<BoundMemory> {
        let storage = self.storage();
        let (argument, mirror) = match (&self.image, &storage.place) {
            (None, Place::Memory(rows)) => (rows.address(), None),
            (None, Place::Image(..)) => unreachable!("a buffer lies in memory"),
            (Some(image), _) => {
                let view = storage.view(
                    self.context.index_of(device)?,
                    device,
                    &image.shape,
                    &image.layout,
                )?;
                (
                    view.image.raw().bits(),
                    view.is_mirror.then(|| view.image.clone()),
                )
            }
        };
        let is_written = kernel_may_write && self.flags & CL_MEM_READ_ONLY == 0;
        Ok(BoundMemory {
            storage,
            argument,
            mirror,
            is_written,
            mem: self.share(),
        })
    }
}

impl BoundMemory {
    /// What the kernel is given: an address, or an image's handle.
    pub fn argument(&self) -> usize {
        self.argument
    }

    /// Equal for two bindings on one device only if the argument need not be set again.
    pub fn identity(&self) -> u64 {
        self.storage.serial
    }

    /// Of the whole allocation that a buffer lies in.
    pub fn allocation_size(&self) -> usize {
        match &self.storage.place {
            Place::Memory(rows) => rows.memory.size(),
            Place::Image(..) => 0,
        }
    }

    pub fn is_image(&self) -> bool {
        self.mem.image.is_some()
    }

    pub fn mirror(&self) -> Option<Mirror<'_>> {
        Some(Mirror {
            copy: Place::Image(self.mirror.clone()?, [0; 3]),
            original: &self.storage.place,
            extent: extent_of(self.mem.shape()?),
            is_written: self.is_written,
        })
    }
}
