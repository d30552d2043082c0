//! The OpenCL contexts that sharing knows, and how long it knows them.

use std::ffi::CString;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use super::canary::Verdicts;
use super::driver::counted;
use super::handle_map::HandleMap;
use super::host_task::HostTask;
use super::owned::Owned;
use super::{Driver, SharingState};
use crate::cl::sys::*;
use crate::cl::{ImageShape, Importer, Result, ensure};
use crate::gl::{Handle, ShareGroup};
use crate::lock::Mutex;

/// The application's notify callback and its data.
#[derive(Clone, Copy, Default)]
pub struct Listener(pub ContextNotify, pub usize);

impl Listener {
    pub fn tell(self, message: &str) {
        if let (Some(notify), Ok(message)) = (self.0, CString::new(message)) {
            // SAFETY: the callback is called as the API says.
            unsafe { notify(message.as_ptr(), std::ptr::null(), 0, self.1 as *mut _) };
        }
    }
}

/// A context that was made with GL properties, or that has been given an EGL image.
pub struct SharedContext {
    pub sharing: &'static SharingState,
    handle: usize,
    devices: Vec<usize>,
    pub platform: usize,
    pub gl: Option<Arc<ShareGroup>>,
    /// As the application gave them, if the driver was given others.
    pub properties: Option<Vec<cl_context_properties>>,
    pub listener: Listener,
    pub host_task: HostTask,
    pub verdicts: Verdicts,
    importer: OnceLock<Result<Box<dyn Importer>>>,
    /// Each lasts as long as an image or fence of its display is in use.
    egl_groups: Mutex<Vec<(Handle, Weak<ShareGroup>)>>,
}

impl SharedContext {
    pub fn new(sharing: &'static SharingState, handle: cl_context) -> Self {
        let devices = sharing.driver.devices_of(handle).unwrap_or_default();
        let platform = devices
            .first()
            .and_then(|first| sharing.driver.platform_of(*first).ok());
        Self {
            sharing,
            handle: handle as usize,
            platform: platform.map_or(0, |platform| platform as usize),
            devices: devices.into_iter().map(|device| device as usize).collect(),
            gl: None,
            properties: None,
            listener: Listener::default(),
            host_task: HostTask::new(sharing.driver, handle),
            verdicts: Verdicts::default(),
            importer: OnceLock::new(),
            egl_groups: Mutex::default(),
        }
    }

    pub fn raw(&self) -> cl_context {
        self.handle as cl_context
    }

    pub fn has_device(&self, device: cl_device_id) -> bool {
        self.devices.contains(&(device as usize))
    }

    pub fn driver(&self) -> Driver {
        self.sharing.driver
    }

    pub fn importer(&self) -> Result<&dyn Importer> {
        let importer = self
            .importer
            .get_or_init(|| (self.sharing.make_importer)(self.driver(), self.raw()));
        importer.as_deref().map_err(Clone::clone)
    }

    /// Why no DMA-BUF can pass from `group` to this context, if none can.
    pub fn no_dma_buf(&self, group: &ShareGroup) -> Option<String> {
        if !group.has_interop() {
            return Some(
                "the GL driver has no MESA_gl_interop (Mesa is too old, or it is not Mesa)".into(),
            );
        }
        match self.importer() {
            Err(error) => Some(error.to_string()),
            Ok(importer) if importer.needs_same_gpu() => {
                let (driver, gl) = (self.driver(), group.pci_address());
                let devices = driver.devices_of(self.raw()).unwrap_or_default();
                let same = gl.is_some()
                    && devices
                        .iter()
                        .all(|device| driver.pci_address(*device) == gl);
                let place = gl.map_or("an unknown address".into(), |address| address.to_string());
                (!same).then(|| format!("GL is on another GPU, at {place}"))
            }
            Ok(_) => None,
        }
    }

    pub fn check_format(&self, shape: &ImageShape, flags: cl_mem_flags) -> Result<()> {
        let blank = cl_image_format {
            image_channel_order: 0,
            image_channel_data_type: 0,
        };
        // SAFETY: `counted` passes what the call asks for.
        let formats = counted(blank, |capacity, formats, count| unsafe {
            self.driver().get_supported_image_formats(
                self.raw(),
                flags,
                shape.kind,
                capacity,
                formats,
                count,
            )
        })?;
        ensure!(
            formats
                .into_iter()
                .any(|format| shape.format == format.into()),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the device has no {} images of this type",
            shape.format
        );
        Ok(())
    }

    pub fn egl_group(&self, display: Handle) -> Result<Arc<ShareGroup>> {
        let mut groups = self.egl_groups.lock();
        groups.retain(|(_, group)| group.strong_count() > 0);
        if let Some(group) = groups
            .iter()
            .find(|(known, _)| *known == display)
            .and_then(|(_, group)| group.upgrade())
        {
            return Ok(group);
        }
        let group = ShareGroup::private(display)?;
        groups.push((display, Arc::downgrade(&group)));
        Ok(group)
    }
}

/// Handles are reused, so a record must go exactly when its context does.
pub struct Contexts {
    records: HandleMap<Arc<SharedContext>>,
    /// Every address at which the driver has made a context. No other can be one.
    made: HandleMap<()>,
    /// OpenCL 1.2 does not say when a context goes. Those are held until nobody else holds them.
    held: Mutex<Vec<Owned>>,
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
    pub fn get(&self, handle: cl_context) -> Option<Arc<SharedContext>> {
        self.records.get(handle)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn note_made(&self, handle: cl_context) {
        self.made.insert(handle, ());
    }

    pub fn was_made(&self, handle: cl_context) -> bool {
        self.made.get(handle).is_some()
    }

    /// Keeps `context` as the record of its handle, unless that has one already.
    pub fn add(&'static self, context: SharedContext) -> Result<Arc<SharedContext>> {
        let (driver, handle, key) = (context.driver(), context.raw(), context.handle);
        let _turn = self.adding.lock();
        if let Some(known) = self.get(handle) {
            return Ok(known);
        }
        if tells_of_destruction(driver, handle)? {
            let forget = move || drop(self.records.remove(key as cl_context));
            driver.on_destruction(Driver::set_context_destructor_callback, handle, forget)?;
        } else {
            self.held.lock().push(driver.hold_context(handle)?);
            self.holds_any.store(true, Ordering::Release);
        }
        let context = Arc::new(context);
        self.records.insert(handle, Arc::clone(&context));
        Ok(context)
    }

    /// Lets go of the held contexts that nobody else holds.
    #[inline]
    pub fn sweep(&self, driver: Driver) {
        if self.holds_any.load(Ordering::Acquire) {
            self.sweep_held(driver);
        }
    }

    #[cold]
    fn sweep_held(&self, driver: Driver) {
        let count = |context: &Owned| {
            driver.value::<cl_uint>(
                Driver::get_context_info,
                context.raw(),
                CL_CONTEXT_REFERENCE_COUNT,
            )
        };
        // Some drivers count only the application's references, and not those of its objects.
        let has_objects = |context: &Owned| {
            self.records
                .update(context.raw(), |record| Arc::strong_count(record) > 1)
                == Some(true)
        };
        let unused: Vec<_> = self
            .held
            .lock()
            .extract_if(.., |context| {
                matches!(count(context), Ok(1)) && !has_objects(context)
            })
            .collect();
        for context in unused {
            self.records.remove(context.raw());
        }
    }
}

fn tells_of_destruction(driver: Driver, context: cl_context) -> Result<bool> {
    let version = driver.platform_text(context, CL_PLATFORM_VERSION)?;
    let is_old = ["OpenCL 1.", "OpenCL 2."]
        .iter()
        .any(|old| version.starts_with(old));
    Ok(!is_old && driver.0.clSetContextDestructorCallback.is_some())
}
