//! Which image layouts a driver can address exactly, and how.

use std::sync::Arc;

use super::{Device, Image, ImageDesc, Memory, Result};
use crate::dmabuf::{DmaBuf, Layout, Modifier};

pub enum ImportedImage {
    /// The texels are plain rows in `memory`, and `view` shows them to kernels.
    Linear { memory: Arc<Memory>, view: Image },
    /// Only the image can address the texels.
    Tiled(Image),
}

impl Device {
    /// Says why [`Self::import_image`] could not be exact. Imports nothing.
    pub fn check_import(&'static self, desc: &ImageDesc, layout: &Layout) -> Result<(), String> {
        match layout.modifier {
            Modifier::LINEAR => self.check_linear(desc, layout),
            other => Err(format!(
                "the Level Zero driver cannot address {other} images"
            )),
        }
    }

    /// For a layout that [`Self::check_import`] accepts, and that lies within `source`.
    pub fn import_image(
        &'static self,
        source: &DmaBuf,
        desc: &ImageDesc,
        layout: &Layout,
    ) -> Result<ImportedImage> {
        let memory = Arc::new(Memory::import(self, source)?);
        let view = Image::over(self, desc, &memory, layout)?;
        Ok(ImportedImage::Linear { memory, view })
    }

    /// Says why [`Image::over`] could not show these rows.
    pub fn check_linear(&'static self, desc: &ImageDesc, layout: &Layout) -> Result<(), String> {
        /// The width of the pitch field of a surface state.
        const MAX_ROW_PITCH: usize = 1 << 18;
        if !self
            .takes_pitched(desc.kind)
            .map_err(|error| error.to_string())?
        {
            return Err("the Level Zero driver takes no pitch for an image of this type".into());
        }
        let Layout {
            offset, row_pitch, ..
        } = *layout;
        let texel = desc.format.element_size;
        if !offset.is_multiple_of(texel) || !row_pitch.is_multiple_of(texel) {
            return Err(format!(
                "offset {offset} or pitch {row_pitch} splits a texel of {texel} bytes"
            ));
        }
        if desc.size[1] > 1 && row_pitch > MAX_ROW_PITCH {
            return Err(format!(
                "pitch {row_pitch} is above the limit of {MAX_ROW_PITCH}"
            ));
        }
        Ok(())
    }
}
