//! An object's DMA-BUF, and where its contents lie in it.

use std::sync::OnceLock;

use super::{formats, layout};
use crate::cl::sys::*;
use crate::cl::{Error, ImageShape, KeptImport, Result, ensure};
use crate::dmabuf::{DmaBuf, Inode, Layout, Modifier};
use crate::gl::{self, Format, Image, Placement, Quirks, ShareGroup, Target, Widening};

pub struct Export {
    pub memory: DmaBuf,
    pub place: Place,
    pub identity: Identity,
    /// What the importer has made of it, for the next memory object on the same export.
    pub import: OnceLock<KeptImport>,
}

#[derive(Clone, Copy)]
pub enum Place {
    Buffer {
        offset: usize,
    },
    Image {
        shape: ImageShape,
        layout: Layout,
        class: ImageClass,
    },
}

/// Equal for two exports of the same storage. An import keeps the inode from being reused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Identity {
    inode: Inode,
    placement: Placement,
}

/// The canary's twin of an image. Images with equal classes and layouts share one verdict.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ImageClass {
    pub(super) target: Target,
    pub(super) format: Format,
    pub(super) size: [usize; 3],
    pub(super) levels: Option<u32>,
    /// `None` for a twin that is shorter than the image.
    pub(super) memory_size: Option<u64>,
}

/// The height of a short twin.
const SHORT_TWIN_ROWS: usize = 16;
const PAGE: usize = 4096;

impl ImageClass {
    fn of(
        target: Target,
        image: &Image,
        layout: &Layout,
        memory_size: u64,
        quirks: Quirks,
    ) -> Self {
        let [width, height, _] = image.size;
        // An export gives no offset. Only its size shows that the image is not a part of something
        // larger, such as a later level of an EGL image's texture.
        let own_size = (layout.row_pitch * height.next_multiple_of(4)).next_multiple_of(PAGE);
        // Each row of such an image lies one pitch after the last, so that a few rows show all that
        // the whole would, short of offsets that overflow.
        let is_plain_rows = quirks.exports_host_memory()
            && layout.modifier == Modifier::LINEAR
            && layout.slice_pitch == 0
            && target.face().is_none()
            && memory_size <= own_size.min(i32::MAX as usize) as u64;
        let whole = Self {
            target,
            format: image.format.unswapped(),
            size: image.size,
            levels: image.levels,
            memory_size: Some(memory_size),
        };
        if !is_plain_rows || height <= SHORT_TWIN_ROWS {
            return whole;
        }
        Self {
            size: [width, SHORT_TWIN_ROWS, 1],
            levels: Some(1),
            memory_size: None,
            ..whole
        }
    }
}

impl Identity {
    #[inline]
    pub(super) fn of(export: &gl::Export) -> Self {
        Self {
            inode: export.memory.inode(),
            placement: export.placement,
        }
    }

    pub(super) fn internal_format(&self) -> u32 {
        self.placement.internal_format
    }
}

impl Export {
    pub(super) fn of_buffer(export: gl::Export, size: usize) -> Result<Self> {
        let offset = export.placement.buffer_offset;
        let available = export.memory.size();
        ensure!(
            offset.saturating_add(size) as u64 <= available,
            CL_INVALID_OPERATION,
            "{size} bytes at {offset} do not fit the exported {available}"
        );
        Ok(Self::new(export, Place::Buffer { offset }))
    }

    pub(super) fn of_image(
        export: gl::Export,
        group: &ShareGroup,
        object: gl::Object,
        image: &Image,
    ) -> Result<Self> {
        let refuse = |why| Error::new(CL_INVALID_OPERATION, why);
        ensure!(
            image.widening == Widening::None && export.placement.size == image.size,
            CL_INVALID_OPERATION,
            "the export describes another image"
        );
        let (target, memory_size) = (object.target, export.memory.size());
        let layout = layout::of(
            target,
            image,
            &export.placement,
            memory_size,
            group.quirks(),
        );
        let layout = layout.map_err(refuse)?;
        ensure!(
            !image.is_order_in_doubt(target)
                || group.call(|hidden| hidden.is_stored_in_order(object, image, &export))?,
            CL_INVALID_OPERATION,
            "GL stores the channels in another order than the format's, or does not say in which"
        );
        let place = Place::Image {
            shape: formats::image_shape(target.kind, image.format, image.size),
            layout,
            class: ImageClass::of(target, image, &layout, memory_size, group.quirks()),
        };
        Ok(Self::new(export, place))
    }

    fn new(export: gl::Export, place: Place) -> Self {
        Self {
            identity: Identity::of(&export),
            memory: export.memory,
            place,
            import: OnceLock::new(),
        }
    }
}
