//! The zero-copy route: the object's own DMA-BUF is the device's memory.

use super::{Link, Request, canary};
use crate::cl::handle::{Handle, Mem};
use crate::cl::sys::*;
use crate::cl::{Error, Result};
use crate::sharing::driver::Owned;
use crate::sharing::producers::{Export, Place};

pub fn connect(request: Request, export: &Export) -> Result<(Owned<Mem>, Link)> {
    verify(request, export)?;
    let importer = request.consumer.importer()?;
    let store = match export.place {
        Place::Buffer { offset } => {
            let size = request.producer.describe().stored.packed_size();
            importer.import_buffer(&export.memory, offset, size, request.access)?
        }
        Place::Image { shape, layout, .. } => {
            importer.import_image(&export.memory, &shape, &layout, request.access)?
        }
    };
    let store = request.consumer.driver.own(store);
    Ok((store, Link::ZeroCopy(export.identity)))
}

/// Moves the store onto the exported storage.
pub fn rebind(request: Request, store: Handle<Mem>, export: &Export) -> Result<Link> {
    let importer = request.consumer.importer()?;
    verify(request, export)?;
    match export.place {
        Place::Buffer { offset } => importer.rebind_buffer(store, &export.memory, offset)?,
        Place::Image { layout, .. } => importer.rebind_image(store, &export.memory, &layout)?,
    }
    Ok(Link::ZeroCopy(export.identity))
}

/// Succeeds only if the device addresses an export as GL does.
fn verify(request: Request, export: &Export) -> Result<()> {
    let Place::Image { shape, layout, .. } = export.place else {
        if request.policy.verifies_layouts {
            canary::verify_buffers(request)?;
        }
        return Ok(());
    };
    let verdict = request.consumer.importer()?.check_image(&shape, &layout);
    verdict.map_err(|why| Error::new(CL_INVALID_OPERATION, why))?;
    if request.policy.verifies_layouts {
        log::info!(
            "{}: candidate=zero-copy {}, row pitch {}",
            request.producer,
            layout.modifier,
            layout.row_pitch
        );
        canary::verify_layout(request, export)?;
    }
    Ok(())
}
