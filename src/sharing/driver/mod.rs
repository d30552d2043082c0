//! The OpenCL beneath sharing: the runtime, or whatever the loader has below the layer.
//!
//! [`Table`] has its raw entry points. [`Driver`] has safe calls on typed handles.

mod commands;
mod completion;
mod external;
mod gl_sharing;
mod hold_graph;
mod host_copies;
mod host_store;
mod loader;
mod memory;
mod owned;
mod queries;
mod quirks;
mod shadow;
mod table;
mod views;

pub use commands::WaitList;
pub use completion::Completion;
pub use external::ExternalCommand;
pub use gl_sharing::GlSource;
pub use hold_graph::Order;
pub use host_store::HostStore;
pub use memory::{Backing, MapAccess, image_description};
pub use owned::Owned;
pub use quirks::{DriverQuirks, NativeKind};
pub use shadow::ShadowScheduler;
pub use table::Table;

use crate::cl::scheduler::Scheduler;
use crate::cl::sys::cl_icd_dispatch;

pub struct Driver {
    pub table: Table,
    scheduling: Scheduling,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each front end")]
enum Scheduling {
    Runtime(&'static dyn Scheduler),
    Shadow(ShadowScheduler),
}

impl Driver {
    /// zeglass's own runtime.
    pub const fn runtime(
        table: &'static cl_icd_dispatch,
        scheduler: &'static dyn Scheduler,
    ) -> Self {
        Self {
            table: Table(table),
            scheduling: Scheduling::Runtime(scheduler),
        }
    }

    /// The drivers beneath the layer.
    pub const fn foreign(table: &'static cl_icd_dispatch) -> Self {
        Self {
            table: Table(table),
            scheduling: Scheduling::Shadow(ShadowScheduler::new(Table(table))),
        }
    }

    pub fn scheduler(&self) -> &dyn Scheduler {
        match &self.scheduling {
            Scheduling::Runtime(scheduler) => *scheduler,
            Scheduling::Shadow(shadow) => shadow,
        }
    }

    /// What must be told of a foreign driver's commands. `None` for the runtime.
    #[inline]
    pub fn shadow(&self) -> Option<&ShadowScheduler> {
        match &self.scheduling {
            Scheduling::Runtime(_) => None,
            Scheduling::Shadow(shadow) => Some(shadow),
        }
    }
}
