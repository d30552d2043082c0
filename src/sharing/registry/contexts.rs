//! The OpenCL contexts that sharing knows, and how long it knows them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::handle_map::HandleMap;
use crate::cl::Result;
use crate::cl::handle::{Context, Device, Handle, Id, Platform};
use crate::cl::sys::*;
use crate::lock::Mutex;
use crate::sharing::driver::{Driver, Owned};
use crate::sharing::policy::Policy;
use crate::sharing::producers::{EglGroups, Group};
use crate::sharing::routes::Consumer;
use crate::sharing::transfer::{Objects, Transfers};

/// Gives a message to the application's notify callback.
pub type Listener = Box<dyn Fn(&str) + Send + Sync>;

/// A context that was made with GL properties, or that has been given an EGL image.
pub struct ContextRecord {
    pub transfers: Arc<Transfers>,
    pub objects: Arc<Objects>,
    pub platform: Id<Platform>,
    devices: Vec<Id<Device>>,
    pub gl: Option<Group>,
    pub egl_groups: EglGroups,
    /// As the application gave them, if the driver was given others.
    pub properties: Option<Vec<cl_context_properties>>,
    pub listener: Option<Listener>,
}

impl ContextRecord {
    pub(super) fn new(consumer: Consumer, policy: Policy) -> Result<Self> {
        let (driver, context) = (consumer.driver, consumer.context());
        let first = driver.first_device_of(context)?;
        let (platform, quirks) = (driver.platform_of(first)?.id(), driver.quirks(first)?);
        let devices = driver
            .devices_of(context)?
            .into_iter()
            .map(Handle::id)
            .collect();
        Ok(Self {
            transfers: Arc::new(Transfers::new(consumer, policy, quirks)),
            objects: Arc::default(),
            platform,
            devices,
            gl: None,
            egl_groups: EglGroups::default(),
            properties: None,
            listener: None,
        })
    }

    pub fn handle(&self) -> Handle<'_, Context> {
        self.transfers.consumer.context()
    }

    /// Whether the driver has the application's GL context, and keeps whatever it accepts.
    #[inline]
    pub fn asks_driver_first(&self) -> bool {
        let native = self.transfers.consumer.native.as_ref();
        native.is_some_and(|native| native.is_opaque())
    }

    pub fn has_device(&self, device: Id<Device>) -> bool {
        self.devices.contains(&device)
    }
}

pub struct Contexts {
    records: HandleMap<Context, Arc<ContextRecord>>,
    /// Every address at which the driver has made a context. No other can be one.
    made: HandleMap<Context, ()>,
    /// Those whose end the driver would not tell of. They are held until nobody else holds them.
    held: Mutex<Vec<Owned<Context>>>,
    holds_any: AtomicBool,
    adding: Mutex<()>,
}

impl Contexts {
    pub const fn new() -> Self {
        Self {
            records: HandleMap::new(),
            made: HandleMap::new(),
            held: Mutex::new(Vec::new()),
            holds_any: AtomicBool::new(false),
            adding: Mutex::new(()),
        }
    }

    #[inline]
    pub fn get(&self, context: Id<Context>) -> Option<Arc<ContextRecord>> {
        self.records.get(context)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn note_made(&self, context: Id<Context>) {
        self.made.insert(context, ());
    }

    pub fn was_made(&self, context: Id<Context>) -> bool {
        self.made.get(context).is_some()
    }

    /// Keeps `record` as that of its context, unless the context has one already.
    pub fn add(&'static self, record: ContextRecord) -> Result<Arc<ContextRecord>> {
        let (driver, id) = (record.transfers.driver(), record.handle().id());
        let _turn = self.adding.lock();
        if let Some(known) = self.get(id) {
            return Ok(known);
        }
        if record.transfers.quirks.lacks_context_callback {
            self.held.lock().push(driver.retain(record.handle())?);
            self.holds_any.store(true, Ordering::Release);
        } else {
            let forget = Box::new(move || drop(self.records.remove(id)));
            driver
                .scheduler()
                .when_context_destroyed(record.handle(), forget)?;
        }
        let record = Arc::new(record);
        self.records.insert(id, Arc::clone(&record));
        Ok(record)
    }

    /// Lets go of the held contexts that nobody else holds.
    #[inline]
    pub fn sweep(&self, driver: &Driver) {
        if self.holds_any.load(Ordering::Acquire) {
            self.sweep_held(driver);
        }
    }

    #[cold]
    fn sweep_held(&self, driver: &Driver) {
        // Some drivers count only the application's references, and not those of its objects.
        let has_objects = |record: &Arc<ContextRecord>| {
            Arc::strong_count(record) > 1 || Arc::strong_count(&record.transfers) > 1
        };
        let is_unused = |context: &mut Owned<Context>| {
            let count: Result<cl_uint> = driver.value(context.handle(), CL_CONTEXT_REFERENCE_COUNT);
            matches!(count, Ok(1))
                && self.records.read(context.handle().id(), has_objects) != Some(true)
        };
        let unused: Vec<_> = self.held.lock().extract_if(.., is_unused).collect();
        for context in unused {
            self.records.remove(context.handle().id());
        }
    }
}
