//! An object's DMA-BUF, and where its contents lie in it.

use super::{formats, layout};
use crate::cl::sys::*;
use crate::cl::{Error, ImageShape, Result, ensure};
use crate::dmabuf::{DmaBuf, Inode, Layout};
use crate::gl::{self, Format, Image, Placement, ShareGroup, Target, Widening};

pub struct Export {
    pub memory: DmaBuf,
    pub place: Place,
    pub identity: Identity,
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

/// Equal for two images that GL stores alike, if their layouts are equal too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ImageClass {
    pub(super) target: Target,
    pub(super) format: Format,
    pub(super) size: [usize; 3],
    pub(super) levels: Option<u32>,
    pub(super) memory_size: u64,
}

impl Identity {
    #[inline]
    pub(super) fn of(export: &gl::Export) -> Self {
        Self {
            inode: export.memory.inode(),
            placement: export.placement,
        }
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
            class: ImageClass {
                target,
                format: image.format.unswapped(),
                size: image.size,
                levels: image.levels,
                memory_size,
            },
        };
        Ok(Self::new(export, place))
    }

    fn new(export: gl::Export, place: Place) -> Self {
        Self {
            identity: Identity::of(&export),
            memory: export.memory,
            place,
        }
    }
}
