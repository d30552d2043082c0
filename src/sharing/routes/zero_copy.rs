//! The zero-copy route: the object's own DMA-BUF is the device's memory.

use super::Link;
use crate::cl::sys::*;
use crate::cl::{Error, Result, bail, ensure};
use crate::dmabuf::{Inode, Layout};
use crate::gl::{self, BufferRange, Current, Description, Export, Image, Placement};
use crate::settings::{self, Route};
use crate::sharing::canary;
use crate::sharing::create::log_route;
use crate::sharing::object::{SharedObject, Source};
use crate::sharing::owned::Owned;
use crate::sharing::{formats, layout};

/// The GL storage that a `cl_mem` aliases. The import keeps the inode from being reused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Alias {
    inode: Inode,
    placement: Placement,
}

impl Alias {
    pub fn of(export: &Export) -> Self {
        Self {
            inode: export.memory.inode(),
            placement: export.placement,
        }
    }
}

/// If GL turns out to store the channels in another order, that becomes the source's format.
pub fn connect(source: &mut Source, current: Option<&Current>) -> Result<(Owned, Link)> {
    let may_move = settings::get().route.is_some() || current.is_some_and(Current::is_app_context);
    let export = source
        .group
        .call_on(current, |gl| gl.first_export(source.object, may_move))?;
    let importer = source.context.importer()?;
    let mem = match source.description {
        Description::Bytes(range, _) => importer.import_buffer(
            &export.memory,
            claim(source, &range, &export)?,
            range.size,
            source.access(),
        )?,
        Description::Image(image) => {
            let (image, layout) = verified(source, image, &export)?;
            let shape = formats::image_shape(source.object.target.kind, image.format, image.size);
            let mem = importer.import_image(&export.memory, &shape, &layout, source.access())?;
            source.description = Description::Image(image);
            mem
        }
    };
    Ok((
        Owned::mem(source.context.driver(), mem),
        Link::ZeroCopy(Alias::of(&export)),
    ))
}

/// Called when the export is no longer the one that `shared` aliases. If the object still has its
/// shape, its `cl_mem` moves to the new storage or else copies from now on.
pub fn follow(shared: &SharedObject, export: gl::Result<Export>) -> Result<Link> {
    let source = &shared.source;
    let now = source
        .group
        .call(|hidden| hidden.describe_again(source.object, &source.description))?;
    let rebind = |export: Export| {
        let importer = source.context.importer()?;
        let is_known = matches!(shared.state.lock().link, Link::ZeroCopy(old)
            if old == Alias::of(&export));
        match now {
            _ if is_known => {}
            Description::Bytes(range, _) => {
                importer.rebind_buffer(
                    shared.store(),
                    &export.memory,
                    claim(source, &range, &export)?,
                )?;
            }
            Description::Image(image) => {
                let (image, layout) = verified(source, image, &export)?;
                let same_order = source.format_for(&image) == image.format;
                ensure!(
                    same_order,
                    CL_INVALID_OPERATION,
                    "its channels are now in another order"
                );
                importer.rebind_image(shared.store(), &export.memory, &layout)?;
            }
        }
        Ok(Alias::of(&export))
    };
    Ok(match export.map_err(Error::from).and_then(rebind) {
        Ok(alias) => {
            log::debug!(
                "{} has new storage, and its memory object has followed",
                source.object
            );
            Link::ZeroCopy(alias)
        }
        Err(error) => {
            let reason = format!("the storage could not be followed: {error}");
            log_route(source, Route::Copy, &reason);
            shared.state.lock().choice = super::choice::Choice {
                route: Route::Copy,
                reason,
            };
            Link::Copy { imported: true }
        }
    })
}

/// Readies a buffer for writes that GL does not see, and gives its offset in the export.
fn claim(source: &Source, range: &BufferRange, export: &Export) -> Result<usize> {
    if source.is_writable() && source.group.quirks().drops_unwritten_bytes() {
        source.group.call(|hidden| hidden.mark_written(range))?;
    }
    buffer_offset(export, range.size)
}

pub fn buffer_offset(export: &Export, size: usize) -> Result<usize> {
    let (offset, available) = (export.placement.buffer_offset, export.memory.size());
    let fits = offset
        .checked_add(size)
        .is_some_and(|end| end as u64 <= available);
    ensure!(
        fits,
        CL_INVALID_OPERATION,
        "{size} bytes at {offset} do not fit the exported {available}"
    );
    Ok(offset)
}

/// The image as it really is stored, and its layout, once both can be trusted.
fn verified(source: &Source, image: Image, export: &Export) -> Result<(Image, Layout)> {
    let refuse = |why| Error::new(CL_INVALID_OPERATION, why);
    let target = source.object.target;
    ensure!(
        image.is_exact && export.placement.size == image.size,
        CL_INVALID_OPERATION,
        "the export describes another image"
    );
    let layout = layout::of(
        target,
        &image,
        &export.placement,
        export.memory.size(),
        source.group.quirks(),
    )
    .map_err(refuse)?;
    let shape = formats::image_shape(target.kind, image.format, image.size);
    source
        .context
        .importer()?
        .check_image(&shape, &layout)
        .map_err(refuse)?;

    if settings::get().route.is_none() {
        log::info!(
            "{}: candidate=zero-copy {}, row pitch {}",
            source.object,
            layout.modifier,
            layout.row_pitch
        );
        canary::verify_layout(source, &image, export, &layout)?;
    }
    if !image.is_order_in_doubt(target) {
        return Ok((image, layout));
    }
    let stored = source
        .group
        .call(|hidden| hidden.stored_format(source.object, &image, export))?;
    match stored.or(settings::get().route.map(|_| image.format)) {
        Some(format) => {
            source.context.check_format(
                &formats::image_shape(target.kind, format, image.size),
                source.access(),
            )?;
            Ok((Image { format, ..image }, layout))
        }
        None => bail!(
            CL_INVALID_OPERATION,
            "GL stores the channels in an order that is unknown, or that OpenCL cannot name"
        ),
    }
}
