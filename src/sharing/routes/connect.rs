//! Gives an object the fastest route that works, and another when its storage changes.

use super::choice::{Choice, choose};
use super::consumer::{Way, first_that_works};
use super::{Link, Request, copy, staged, staging_memory, zero_copy};
use crate::cl::handle::{Handle, Mem};
use crate::cl::sys::*;
use crate::cl::{Error, Result, bail};
use crate::dmabuf::descriptors_are_short;
use crate::sharing::driver::Owned;
use crate::sharing::policy::Route;
use crate::sharing::producers::{Export, StorageKey};

const FEW_DESCRIPTORS: &str = "the process has few file descriptors left";

/// The route that an object has now.
pub struct Connection {
    pub link: Link,
    /// What spoke against the faster routes.
    pub reason: String,
    /// Set while only a shortage keeps the object from `zero-copy`.
    retry: Option<Retry>,
}

/// Attempts come at ever longer intervals, in case the shortage lasts.
#[derive(Clone, Copy, Default)]
struct Retry {
    acquires: u64,
    /// Its storage has been exported before, so another export moves nothing.
    was_exported: bool,
}

pub struct Connected {
    pub store: Owned<Mem>,
    pub connection: Connection,
}

/// Whether the same attempt may work later.
fn is_shortage(error: &Error) -> bool {
    matches!(
        error.code(),
        CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY | CL_MEM_OBJECT_ALLOCATION_FAILURE
    )
}

/// Tries the routes in turn. A failure becomes one more objection.
pub fn connect(request: Request) -> Result<Connected> {
    let producer = request.producer;
    let no_imports = request.consumer.objection_to_imports(producer);
    let no_staging = no_imports
        .clone()
        .and_then(|why| staging_memory::objection(request, why));
    let ways = zero_copy::ways(request, no_imports.is_none());
    let no_way = no_imports.filter(|_| ways.is_empty());
    let lasting_objection = |route| {
        let of_producer = || producer.objection(route, request.usage()).map(String::from);
        let of_drivers = match route {
            Route::Staged => &no_staging,
            _ => &no_way,
        };
        of_drivers.clone().or_else(of_producer)
    };
    let is_short =
        no_staging.is_none() && request.policy.spares_descriptors && descriptors_are_short();
    let mut may_pass = is_short && lasting_objection(Route::ZeroCopy).is_none();
    let mut failures: Vec<(Route, String)> = Vec::new();
    loop {
        let objection = |route| match failures.iter().find(|(failed, _)| *failed == route) {
            Some((_, why)) => Some(why.clone()),
            None if route == Route::Copy => None,
            None => lasting_objection(route).or_else(|| is_short.then(|| FEW_DESCRIPTORS.into())),
        };
        let Choice { route, reason } = choose(request.policy.forced_route, objection)
            .map_err(|why| Error::new(CL_INVALID_OPERATION, format!("{producer}: {why}")))?;
        let attempt = match route {
            Route::ZeroCopy => producer
                .export_or_reuse(request.usage())
                .and_then(|export| {
                    first_that_works(ways, |way| zero_copy::connect(request, &export, way))
                }),
            Route::Staged => staged::connect(request),
            Route::Copy => copy::connect(request),
        };
        match attempt {
            Ok((store, link)) => {
                let reason = match link.way() {
                    Some(Way::Native) => format!("{reason}, through the driver's own sharing"),
                    _ => reason,
                };
                let retry = may_pass.then(Retry::default);
                let connection = Connection {
                    link,
                    reason,
                    retry,
                };
                return Ok(Connected { store, connection });
            }
            // Nothing comes after the last route, and its error is the one that tells most.
            Err(error) if route == Route::Copy => return Err(error),
            Err(error) => {
                may_pass |= route == Route::ZeroCopy && is_shortage(&error);
                failures.push((route, error.to_string()));
            }
        }
    }
}

impl Connection {
    pub fn log(&self, request: Request) {
        log::info!(
            "{}, {}: route={} reason={:?}",
            request.producer,
            request.producer.describe(),
            self.link.route().name(),
            self.reason
        );
    }

    /// For a zero-copy object whose export is not, or is not known to be, the imported one. The
    /// store moves to the new storage, or else leaves the old and is copied.
    ///
    /// `is_idle` says that no command can be using the store.
    pub fn follow(
        &mut self,
        request: Request,
        store: Handle<Mem>,
        export: Result<Export>,
        is_idle: bool,
    ) -> Result<()> {
        let error = match export {
            Ok(export) if self.link.storage() == Some(export.identity) => return Ok(()),
            Ok(export) => match zero_copy::rebind(request, store, &export) {
                Ok(link) => {
                    log::debug!("{} has new storage, which is followed", request.producer);
                    self.link = link;
                    return Ok(());
                }
                Err(error) => error,
            },
            // The storage may be the same, and earlier commands would lose what they write to it.
            Err(error) if is_shortage(&error) && !is_idle => return Err(error),
            Err(error) => error,
        };
        self.link = leave_storage(request, store, &self.link, &error)?;
        self.reason = format!("the storage could not be followed: {error}");
        self.retry = is_shortage(&error).then_some(Retry {
            acquires: 0,
            was_exported: true,
        });
        self.log(request);
        Ok(())
    }

    #[inline]
    pub fn may_return_to_zero_copy(&self) -> bool {
        self.retry.is_some()
    }

    /// Called at each acquire of an idle object that a shortage has kept from `zero-copy`.
    pub fn retry_zero_copy(&mut self, request: Request, store: Handle<Mem>) {
        let Some(retry) = &mut self.retry else {
            return;
        };
        let Request {
            producer, consumer, ..
        } = request;
        if !consumer
            .importer()
            .is_ok_and(|importer| importer.can_rebind(store))
        {
            self.retry = None;
            return;
        }
        let must_wait = request.policy.spares_descriptors && descriptors_are_short()
            || !retry.was_exported
                && producer
                    .objection(Route::ZeroCopy, request.usage())
                    .is_some();
        if must_wait {
            return;
        }
        retry.acquires += 1;
        if !retry.acquires.is_power_of_two() {
            return;
        }
        let export = producer.export(request.usage());
        match export.and_then(|export| zero_copy::rebind(request, store, &export)) {
            Ok(link) => {
                *self = Self {
                    link,
                    reason: "the shortage has passed".into(),
                    retry: None,
                };
                self.log(request);
            }
            Err(error) if is_shortage(&error) => {}
            Err(_) => self.retry = None,
        }
    }
}

/// The old storage may still be another GL object's, and must not be written to.
fn leave_storage(request: Request, store: Handle<Mem>, link: &Link, cause: &Error) -> Result<Link> {
    if let Ok(importer) = request.consumer.importer()
        && importer.can_rebind(store)
    {
        importer.detach(store)?;
        return Ok(Link::Copy { is_import: false });
    }
    if is_shortage(cause) {
        return Err(cause.clone());
    }
    // Nothing in GL can name the storage that a buffer has left.
    let producer = request.producer;
    if matches!(producer.storage_key(), StorageKey::Buffer(_))
        && producer.describe().image().is_none()
    {
        let is_import = link.store_is_import();
        return Ok(Link::Copy { is_import });
    }
    bail!(
        CL_INVALID_GL_OBJECT,
        "{producer} has new storage, which the OpenCL driver cannot follow: share it again"
    )
}
