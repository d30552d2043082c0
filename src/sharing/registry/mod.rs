//! What sharing knows of one driver's handles.
//!
//! Handles are reused, so every record must go no later than its object does.

mod contexts;
mod events;
mod handle_map;
mod kernels;
mod mems;
mod queues;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

pub use contexts::{ContextRecord, Listener};
pub use events::Times;
pub use mems::{MemRecord, View};
pub use queues::QueueRecord;

use super::driver::Driver;
use super::importers::{MakeImporter, Native};
use super::policy::Policy;
use super::routes::Consumer;
use crate::cl::Result;
use crate::cl::handle::{Context, Handle};
use crate::cl::sys::cl_icd_dispatch;

/// There is one for the ICD and one for the layer.
pub struct SharingState {
    pub driver: Driver,
    make_importer: MakeImporter,
    policy: OnceLock<Policy>,
    is_used: AtomicBool,
    pub(super) contexts: contexts::Contexts,
    pub(super) queues: queues::Queues,
    pub(super) mems: mems::Mems,
    pub(super) kernels: kernels::Kernels,
    pub(super) events: events::EventNotes,
}

impl SharingState {
    pub const fn new(driver: Driver, make_importer: MakeImporter) -> Self {
        Self {
            driver,
            make_importer,
            policy: OnceLock::new(),
            is_used: AtomicBool::new(false),
            contexts: contexts::Contexts::new(),
            queues: queues::Queues::new(),
            mems: mems::Mems::new(),
            kernels: kernels::Kernels::new(),
            events: events::EventNotes::new(),
        }
    }

    /// The driver's table, until the first record is made. Most calls need no look before that.
    #[inline]
    pub fn table_while_unused(&self) -> Option<&'static cl_icd_dispatch> {
        (!self.is_used.load(Ordering::Acquire)).then_some(self.driver.table.0)
    }

    pub(super) fn policy(&self) -> Policy {
        *self.policy.get_or_init(Policy::from_settings)
    }

    /// A record that is not registered yet, with no GL context.
    pub(super) fn new_context_record(
        &'static self,
        context: Handle<'static, Context>,
        policy: Policy,
        native: Option<Native>,
    ) -> Result<ContextRecord> {
        self.is_used.store(true, Ordering::Release);
        let consumer = Consumer::new(&self.driver, context, self.make_importer, native);
        ContextRecord::new(consumer, policy)
    }
}
