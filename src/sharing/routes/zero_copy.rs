//! The zero-copy route: the object's own memory is the device's.

use super::consumer::Way;
use super::{Link, Request, canary, native};
use crate::cl::handle::{Handle, Mem};
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::sharing::driver::Owned;
use crate::sharing::producers::{Export, Place, Stored};

/// The ways in which the device may reach the object, best first. A buffer is better imported, as
/// it may then follow new storage. Only the driver's own sharing knows how GL tiles an image.
pub fn ways(request: Request, can_import: bool) -> &'static [Way] {
    let is_image = matches!(request.producer.describe().stored, Stored::Image(_));
    match (native::takes_object(request), can_import) {
        (false, false) => &[],
        (false, true) => &[Way::Import],
        (true, false) => &[Way::Native],
        (true, true) if is_image => &[Way::Native, Way::Import],
        (true, true) => &[Way::Import, Way::Native],
    }
}

pub fn connect(request: Request, export: &Export, way: Way) -> Result<(Owned<Mem>, Link)> {
    verify(request, export, way)?;
    let stored = request.producer.describe().stored;
    let store = match way {
        Way::Native => native::share(request, request.producer, stored)?,
        Way::Import => import(request, export, stored)?,
    };
    Ok((store, Link::ZeroCopy(export.identity, way)))
}

fn import(request: Request, export: &Export, stored: Stored) -> Result<Owned<Mem>> {
    let (importer, access) = (request.consumer.importer()?, request.access);
    let store = match (export.import.get(), export.place) {
        (Some(kept), _) => importer.import_again(kept, access)?,
        (None, Place::Buffer { offset }) => {
            importer.import_buffer(&export.memory, offset, stored.packed_size(), access)?
        }
        (None, Place::Image { shape, layout, .. }) => {
            importer.import_image(&export.memory, &shape, &layout, access)?
        }
    };
    let store = request.consumer.driver.own(store);
    if export.import.get().is_none()
        && let Some(kept) = importer.keep(store.handle())
    {
        export.import.get_or_init(|| kept);
    }
    Ok(store)
}

/// Moves an imported store onto the exported storage.
pub fn rebind(request: Request, store: Handle<Mem>, export: &Export) -> Result<Link> {
    let importer = request.consumer.importer()?;
    ensure!(
        importer.can_rebind(store),
        CL_INVALID_OPERATION,
        "the OpenCL driver cannot move an object to other memory"
    );
    verify(request, export, Way::Import)?;
    match export.place {
        Place::Buffer { offset } => importer.rebind_buffer(store, &export.memory, offset)?,
        Place::Image { layout, .. } => importer.rebind_image(store, &export.memory, &layout)?,
    }
    Ok(Link::ZeroCopy(export.identity, Way::Import))
}

/// Succeeds only if the device addresses an export as GL does.
fn verify(request: Request, export: &Export, way: Way) -> Result<()> {
    let Place::Image { shape, layout, .. } = export.place else {
        return match way {
            _ if !request.policy.verifies_layouts => Ok(()),
            Way::Import => canary::verify_buffers(request),
            Way::Native => native::verify_buffers(request),
        };
    };
    if way == Way::Import {
        let verdict = request.consumer.importer()?.check_image(&shape, &layout);
        verdict.map_err(|why| Error::new(CL_INVALID_OPERATION, why))?;
    }
    if request.policy.verifies_layouts {
        log::info!(
            "{}: candidate=zero-copy {}, row pitch {}",
            request.producer,
            layout.modifier,
            layout.row_pitch
        );
        canary::verify_layout(request, export, way)?;
    }
    Ok(())
}
