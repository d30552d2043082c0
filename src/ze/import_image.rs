//! Which image layouts a driver can address exactly, and how.

use std::ffi::c_void;
use std::sync::Arc;

use super::import::with_temp_fd;
use super::import_tiling::{MAX_ROW_PITCH, Tiling, extent, tiling_to_describe};
use super::sys::*;
use super::{Device, Error, Image, ImageDesc, Memory, Result};
use crate::dmabuf::{DmaBuf, Layout, Modifier};

pub enum ImportedImage {
    /// The texels are plain rows in `memory`, and `view` shows them to kernels.
    Linear { memory: Arc<Memory>, view: Image },
    /// Only the image can address the texels.
    Tiled(Arc<Image>),
}

enum Method {
    /// A pitched image over imported memory.
    Rows,
    /// An image on the descriptor, with the tiling that the driver must be told.
    Descriptor(Option<Tiling>),
}

/// `ze_image_tiling_ext_desc_t`, which is private to Intel's driver and so in no header.
#[repr(C)]
struct TilingDescriptor {
    stype: u32,
    next: *const c_void,
    is_linear: bool,
    mode: u32,
    row_pitch: u64,
}

const TILING_DESCRIPTOR: u32 = 0x5_0006;

impl Device {
    /// Says why [`Self::import_image`] could not be exact. Imports nothing.
    pub fn check_import(&'static self, desc: &ImageDesc, layout: &Layout) -> Result<(), String> {
        self.import_method(desc, layout).map(drop)
    }

    /// For a layout that [`Self::check_import`] accepts, and that lies within `source`.
    pub fn import_image(
        &'static self,
        source: &DmaBuf,
        desc: &ImageDesc,
        layout: &Layout,
    ) -> Result<ImportedImage> {
        let refusal = |call| Error {
            call,
            code: ZE_RESULT_ERROR_INVALID_ARGUMENT,
        };
        let method = self
            .import_method(desc, layout)
            .map_err(|_| refusal("importing a layout that the driver cannot address"))?;
        // An image on the descriptor needs this too. It is what finds a descriptor bad, where the
        // image import would crash. And the image then joins the counted import, whereas on runtime
        // 22.43 a later one would close the kernel's handle under the image.
        let memory = Arc::new(Memory::import(self, source)?);
        match method {
            Method::Rows => {
                let view = Image::over(self, desc, &memory, layout)?;
                Ok(ImportedImage::Linear { memory, view })
            }
            // Runtime 22.43 would close the kernel's handle of the allocation with the image.
            Method::Descriptor(_) if memory.is_exported() => Err(refusal(
                "importing an image on the descriptor of the device's own memory",
            )),
            // The driver would accept it.
            Method::Descriptor(_) if extent(desc, layout) > memory.size() => Err(refusal(
                "importing an image that is larger than its DMA-BUF",
            )),
            Method::Descriptor(tiling) => {
                let image = self.imports.image(source.inode(), (*desc, *layout), || {
                    let mut image = self.image_on_descriptor(source, desc, layout, tiling)?;
                    image._memory = Some(memory);
                    Ok(image)
                })?;
                Ok(ImportedImage::Tiled(image))
            }
        }
    }

    fn import_method(&'static self, desc: &ImageDesc, layout: &Layout) -> Result<Method, String> {
        let rows = (layout.modifier == Modifier::LINEAR).then(|| self.check_linear(desc, layout));
        if rows == Some(Ok(())) {
            return Ok(Method::Rows);
        }
        tiling_to_describe(self.quirks.imported_tiling, desc, layout)
            .map(Method::Descriptor)
            .map_err(|reason| match rows {
                Some(Err(first)) => format!("{first}; {reason}"),
                _ => reason,
            })
    }

    fn image_on_descriptor(
        &self,
        source: &DmaBuf,
        desc: &ImageDesc,
        layout: &Layout,
        tiling: Option<Tiling>,
    ) -> Result<Image> {
        with_temp_fd(source, |import| {
            let described = tiling.map(|tiling| TilingDescriptor {
                stype: TILING_DESCRIPTOR,
                next: import,
                is_linear: layout.modifier == Modifier::LINEAR,
                mode: tiling.mode,
                row_pitch: layout.row_pitch as u64,
            });
            let chain = described
                .as_ref()
                .map_or(import, |first| std::ptr::from_ref(first).cast());
            // SAFETY: both descriptors outlive the call.
            unsafe { Image::with_chain(self, desc, chain) }
        })
    }

    /// Says why [`Image::over`] could not show these rows.
    pub fn check_linear(&'static self, desc: &ImageDesc, layout: &Layout) -> Result<(), String> {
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
