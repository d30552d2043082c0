//! Makes the memory object for a GL object, by the fastest route that works.

use std::sync::Arc;

use super::object::{SharedObject, Source};
use super::owned::{Backing, Owned};
use super::routes::choice::{self, Facts};
use super::routes::{self, Link};
use super::{Driver, formats};
use crate::cl::sys::*;
use crate::cl::{Error, Result};
use crate::gl::{Current, Description, Kind};
use crate::settings::{self, Route};

/// `current` is the application's context on this thread, whose work has been finished.
pub fn share(mut source: Source, current: Option<&Current>) -> Result<cl_mem> {
    let (context, kind) = (Arc::clone(&source.context), source.object.target.kind);
    if let Some(shape) = formats::shape_of(kind, &source.description) {
        context.check_format(&shape, source.access())?;
    }
    let (store, link, choice) = connect(&mut source, current)?;
    let store_handle = store.raw();
    let mem = match formats::shape_of(kind, &source.description)
        .filter(|_| kind == Kind::TextureBuffer)
    {
        // SAFETY: no host memory is named. The image keeps its buffer alive.
        Some(shape) => unsafe {
            context.driver().new_image(
                context.raw(),
                source.access(),
                &shape,
                Backing::Buffer(store_handle),
            )
        }?,
        None => store,
    };

    if let Some((format, importer)) = source.depth_stencil().zip(context.importer().ok()) {
        importer.present_as(mem.raw(), formats::image_format(format));
    }

    let (sharing, key) = (context.sharing, mem.raw() as usize);
    let forget = move || drop(sharing.objects.remove(key as cl_mem));
    sharing.driver.on_destruction(
        Driver::set_mem_object_destructor_callback,
        mem.raw(),
        forget,
    )?;
    log_route(&source, choice.route, &choice.reason);
    sharing.objects.insert(
        mem.raw(),
        Arc::new(SharedObject::new(source, store_handle, link, choice)),
    );
    Ok(mem.into_raw())
}

fn connect(
    source: &mut Source,
    current: Option<&Current>,
) -> Result<(Owned, Link, choice::Choice)> {
    let mut facts = Facts {
        forced: settings::get().route,
        no_dma_buf: source.context.no_dma_buf(&source.group),
        quirks: source.group.quirks(),
        es: source.group.is_es(),
        object: source.object,
        description: source.description,
        writable: source.is_writable(),
        app_context_is_current: current.is_some_and(Current::is_app_context),
        failed: Vec::new(),
    };
    loop {
        let choice = choice::choose(&facts)
            .map_err(|why| Error::new(CL_INVALID_OPERATION, format!("{}: {why}", source.object)))?;
        let attempt = match choice.route {
            Route::ZeroCopy => routes::zero_copy::connect(source, current),
            Route::Staged => routes::staged::connect(source),
            Route::Copy => routes::copy::connect(source),
        };
        match attempt {
            Ok((store, link)) => return Ok((store, link, choice)),
            // Nothing comes after the last route, and its error is the one that tells most.
            Err(error) if choice.route == Route::Copy => return Err(error),
            Err(error) => facts.failed.push((choice.route, error.to_string())),
        }
    }
}

pub fn log_route(source: &Source, route: Route, reason: &str) {
    let size = || match source.description {
        Description::Bytes(range, _) => format!("{} bytes", range.size),
        Description::Image(image) => {
            let [width, height, depth] = image.size;
            format!(
                "{width}x{height}x{depth} {}",
                formats::image_format(image.format)
            )
        }
    };
    log::info!(
        "{}, {}: route={} reason={reason:?}",
        source.object,
        size(),
        route.name()
    );
}
