//! Storage in DMA-BUFs.

use std::sync::Arc;

use super::super::{Context, Device};
use super::{Contents, ImageInfo, Mem, Pitches, Place, Request, Rows, Storage, extent_of, formats};
use crate::cl::sys::*;
use crate::cl::{Error, ImageShape, Result, bail, ensure};
use crate::dmabuf::{DmaBuf, Layout};
use crate::ze::{self, ImportedImage};

/// What another memory object needs to lie on the same import.
pub struct Imported {
    pub(super) storage: Arc<Storage>,
    pub size: usize,
    pub image: Option<ImageInfo>,
}

fn importing_device(context: &Context) -> Result<&Device> {
    match context.only_device() {
        Some(device) if device.imports_dma_buf() => Ok(device),
        Some(_) => bail!(
            CL_INVALID_OPERATION,
            "the Level Zero driver imports no DMA-BUF"
        ),
        None => bail!(
            CL_INVALID_OPERATION,
            "a context with several devices imports no DMA-BUF"
        ),
    }
}

/// The device, if it can give its memory out and take it back as DMA-BUFs.
pub fn exporting_device(context: &Context) -> Result<&Device> {
    let device = importing_device(context)?;
    ensure!(
        device.ze.properties.exports_dma_buf,
        CL_INVALID_OPERATION,
        "the Level Zero driver exports no DMA-BUF"
    );
    Ok(device)
}

/// Imports of the DMA-BUF share the allocation, as long as it or one of them lives.
pub fn allocate_exported(context: &Context, size: usize) -> Result<(ze::Memory, DmaBuf)> {
    let device = exporting_device(context)?;
    context.allocate(size, || ze::Memory::exported(device.ze, size))
}

/// Says why the device could not address such an image exactly.
pub fn check_import(context: &Context, shape: &ImageShape, layout: &Layout) -> Result<()> {
    let device = importing_device(context)?;
    formats::check_supported(context, CL_MEM_READ_ONLY, shape)?;
    device.check_image_size(shape)?;
    let verdict = device.ze.check_import(&formats::describe(shape)?, layout);
    verdict.map_err(|reason| Error::new(CL_INVALID_OPERATION, reason))
}

/// Drivers accept objects that are larger than their memory.
fn check_fits(source: &DmaBuf, offset: usize, span: Option<usize>) -> Result<()> {
    let end = span.and_then(|span| span.checked_add(offset));
    ensure!(
        end.is_some_and(|end| end as u64 <= source.size()),
        CL_INVALID_VALUE,
        "{} bytes from offset {offset} do not fit in a DMA-BUF of {}",
        span.unwrap_or(usize::MAX),
        source.size()
    );
    Ok(())
}

pub(super) fn rows(context: &Context, source: &DmaBuf, offset: usize, span: usize) -> Result<Rows> {
    check_fits(source, offset, Some(span))?;
    let memory = Arc::new(ze::Memory::import(importing_device(context)?.ze, source)?);
    Ok(Rows {
        memory,
        offset,
        pitches: Pitches::default(),
    })
}

pub(super) fn image(
    context: &Context,
    source: &DmaBuf,
    shape: &ImageShape,
    layout: &Layout,
) -> Result<Storage> {
    check_import(context, shape, layout)?;
    let pitches = Pitches::of_image(shape.kind, layout);
    check_fits(source, layout.offset, extent_of(shape).span(pitches))?;
    let device = importing_device(context)?;
    Ok(
        match device
            .ze
            .import_image(source, &formats::describe(shape)?, layout)?
        {
            ImportedImage::Linear { memory, view } => Storage::shown_by(
                Place::Memory(Rows {
                    memory,
                    offset: layout.offset,
                    pitches,
                }),
                Arc::new(view),
            ),
            ImportedImage::Tiled(image) => Storage::of_image(image),
        },
    )
}

impl Mem {
    pub fn imported(&self) -> Imported {
        Imported {
            storage: Arc::clone(&self.storage.lock()),
            size: self.size,
            image: self.image,
        }
    }

    pub fn rebind_buffer(&self, source: &DmaBuf, offset: usize) -> Result<()> {
        ensure!(
            self.parent.is_none() && self.image.is_none(),
            CL_INVALID_MEM_OBJECT,
            "this is not a buffer with storage of its own"
        );
        self.replace(Storage::new(
            Place::Memory(rows(&self.context, source, offset, self.size)?),
            0,
        ));
        Ok(())
    }

    pub fn rebind_image(&self, source: &DmaBuf, layout: &Layout) -> Result<()> {
        let Some(shape) = self.shape().filter(|_| self.parent.is_none()) else {
            bail!(
                CL_INVALID_MEM_OBJECT,
                "this is not an image with storage of its own"
            );
        };
        self.replace(image(&self.context, source, shape, layout)?);
        Ok(())
    }

    /// Gives the object new memory of its own, with undefined contents.
    pub fn detach(&self) -> Result<()> {
        let request = Request {
            context: &self.context,
            flags: self.flags,
            properties: &[],
            size: self.size,
            image: self.image,
            contents: Contents::Undefined,
        };
        self.replace(request.allocate()?);
        Ok(())
    }

    fn replace(&self, storage: Storage) {
        *self.storage.lock() = Arc::new(storage);
    }
}
