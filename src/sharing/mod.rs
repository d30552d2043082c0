//! The GL and EGL extensions, written once over a dispatch table and an [`Importer`].
//!
//! `api` validates, `route` decides, `routes` carries each route out, and `frame` joins them into
//! one acquire or release.

pub mod api;
mod canary;
mod context;
mod create;
mod driver;
mod event_notes;
mod extensions;
mod formats;
mod frame;
mod handle_map;
mod host_task;
pub mod importers;
mod layout;
mod object;
mod owned;
mod properties;

mod routes;
mod user_events;

use std::sync::Arc;

pub use driver::Driver;

use crate::cl::sys::*;
use crate::cl::{Importer, Result};

/// Gives the importer of a context, or the reason why it can have none.
pub type MakeImporter = fn(Driver, cl_context) -> Result<Box<dyn Importer>>;

/// Sharing over one driver table: everything that it knows about that driver's handles.
pub struct SharingState {
    pub driver: Driver,
    make_importer: MakeImporter,
    contexts: context::Contexts,
    objects: handle_map::HandleMap<Arc<object::SharedObject>>,
    events: event_notes::EventNotes,
    user_events: user_events::UserEvents,
}

impl SharingState {
    pub const fn new(table: &'static cl_icd_dispatch, make_importer: MakeImporter) -> Self {
        Self {
            driver: Driver(table),
            make_importer,
            contexts: context::Contexts::new(),
            objects: handle_map::HandleMap::new(),
            events: event_notes::EventNotes::new(),
            user_events: user_events::UserEvents::new(),
        }
    }
}
