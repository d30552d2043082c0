//! GL objects of zeglass's own.

use std::sync::Arc;

use super::{GlObject, ImageClass, Producer};
use crate::cl::sys::*;
use crate::cl::{Result, bail};
use crate::dmabuf::{DmaBuf, Layout};
use crate::gl::{self, Hidden, ShareGroup};

/// It is deleted with this value.
pub(super) struct Private {
    pub group: Arc<ShareGroup>,
    pub object: gl::Object,
}

impl Private {
    pub fn new(
        group: &Arc<ShareGroup>,
        create: impl FnOnce(&Hidden) -> gl::Result<gl::Object> + Send,
    ) -> Result<Self> {
        Ok(Self {
            object: group.call(create)?,
            group: Arc::clone(group),
        })
    }

    /// No context of the application's has it bound, so its storage may move.
    pub fn export(&self) -> Result<gl::Export> {
        let export = |hidden: &Hidden| hidden.export_private(self.object);
        Ok(self.group.call(export)?)
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        // If the display has gone, so has the object.
        let _ = self.group.call(|hidden| {
            hidden.delete(self.object);
            Ok(())
        });
    }
}

/// A private image that is stored as an exported one is, and its own DMA-BUF.
pub struct Twin {
    pub producer: Box<dyn Producer>,
    pub memory: DmaBuf,
}

impl Twin {
    pub(super) fn new(group: &Arc<ShareGroup>, class: ImageClass, layout: &Layout) -> Result<Self> {
        let ImageClass {
            target,
            format,
            size,
            ..
        } = class;
        // Mesa gives a mutable texture room for one level or for all, and does not say which.
        let mut guesses = match class.levels {
            Some(levels) => vec![levels],
            None => vec![1, target.chain_length(size)],
        };
        guesses.dedup();
        for levels in guesses {
            let image = Private::new(group, |hidden| {
                hidden.create_image(target, format, size, levels)
            })?;
            let gl::Export { memory, placement } = image.export()?;
            if placement.modifier == layout.modifier
                && placement.row_pitch == layout.row_pitch
                && class.memory_size.is_none_or(|size| size == memory.size())
            {
                let producer = Box::new(GlObject::of_twin(group, image)?);
                return Ok(Self { producer, memory });
            }
        }
        bail!(
            CL_INVALID_OPERATION,
            "no canary is stored as this object is, so its layout is unverified"
        )
    }
}
