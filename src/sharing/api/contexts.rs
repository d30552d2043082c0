//! Making a context from a GL context.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use super::extensions::native_kind;
use super::properties::Properties;
use crate::cl::handle::{Context, Device, Handle, Id, Platform};
use crate::cl::sys::*;
use crate::cl::{Error, Result, list, property_list};
use crate::gl;
use crate::sharing::driver::{NativeKind, Owned};
use crate::sharing::importers::Native;
use crate::sharing::producers::Group;
use crate::sharing::registry::{Listener, SharingState};

/// What both calls are given.
struct Creation {
    sharing: &'static SharingState,
    given: *const cl_context_properties,
    notify: ContextNotify,
    user_data: *mut c_void,
}

/// How a call names the devices.
#[derive(Clone, Copy)]
enum Devices {
    Listed(cl_uint, *const cl_device_id),
    OfType(cl_device_type),
}

/// Whether the driver has made a context from a GL context.
#[derive(Clone, Copy)]
enum HasNative {
    Yes,
    No,
}

pub unsafe fn create_context(
    sharing: &'static SharingState,
    given: *const cl_context_properties,
    num_devices: cl_uint,
    devices: *const cl_device_id,
    notify: ContextNotify,
    user_data: *mut c_void,
) -> Result<cl_context> {
    let creation = Creation {
        sharing,
        given,
        notify,
        user_data,
    };
    // SAFETY: the same contract.
    unsafe { creation.create(Devices::Listed(num_devices, devices)) }
}

pub unsafe fn create_context_from_type(
    sharing: &'static SharingState,
    given: *const cl_context_properties,
    device_type: cl_device_type,
    notify: ContextNotify,
    user_data: *mut c_void,
) -> Result<cl_context> {
    let creation = Creation {
        sharing,
        given,
        notify,
        user_data,
    };
    // SAFETY: the same contract.
    unsafe { creation.create(Devices::OfType(device_type)) }
}

impl Creation {
    /// # Safety
    /// The arguments are as the API asks.
    unsafe fn create(&self, devices: Devices) -> Result<cl_context> {
        let sharing = self.sharing;
        sharing.contexts.sweep(&sharing.driver);
        // SAFETY: the caller's promise, here and below.
        unsafe {
            let given = Properties(property_list(self.given));
            if !given.mentions_gl() {
                return self.ask_driver(self.given, devices);
            }
            let meant = with_default_platform(sharing, given.as_meant(), devices);
            let properties = Properties(&meant);
            let candidates = match devices {
                Devices::Listed(count, devices) => {
                    Handle::from_raw_list(list(count, devices).unwrap_or_default()).to_vec()
                }
                Devices::OfType(_) => devices_of_type(sharing, properties, CL_DEVICE_TYPE_ALL),
            };
            let kind = (candidates.iter()).find_map(|device| native_kind(sharing, *device));
            if let Some(kind @ (NativeKind::Opaque | NativeKind::Complete)) = kind
                && let Some(context) = self.try_driver(&meant, devices)
            {
                log::info!("the driver accepted the GL context and shares by itself");
                if kind == NativeKind::Opaque
                    && let Err(error) = self.stand_beside_driver(context.handle(), properties)
                {
                    log::warn!("what the driver refuses cannot be shared: {error}");
                }
                return Ok(context.into_reference().into_raw());
            }
            self.take_over(properties, devices, kind)
        }
    }

    /// Has the layer share what the driver refuses in a context that it has made by itself.
    ///
    /// # Safety
    /// As for [`Self::create`], and the context is new.
    unsafe fn stand_beside_driver(
        &self,
        context: Handle<Context>,
        properties: Properties,
    ) -> Result<()> {
        let Some(group) = join(properties)? else {
            return Ok(());
        };
        // SAFETY: the caller's promise.
        unsafe { self.add_record(context, properties, Some(group), HasNative::Yes) }
    }

    /// The driver is given the hidden context if its sharing is Mesa's interop, and else no GL.
    ///
    /// # Safety
    /// As for [`Self::create`].
    unsafe fn take_over(
        &self,
        properties: Properties,
        devices: Devices,
        kind: Option<NativeKind>,
    ) -> Result<cl_context> {
        let sharing = self.sharing;
        // These drivers make a plain context for a program that has a display but no GL context.
        let is_plain =
            kind == Some(NativeKind::MesaInterop) && properties.value(CL_GL_CONTEXT_KHR).is_none();
        let joined = if is_plain { Ok(None) } else { join(properties) };
        let group = joined.inspect_err(|error| {
            if let Some(listener) = self.listener() {
                listener(&format!("{}: {error}", error.code_name()));
            }
        })?;
        let gpu = match (devices, &group) {
            (Devices::OfType(kind), Some(group)) => gpu_of(sharing, properties, kind, group),
            _ => None,
        };
        let gpu = gpu.map(Handle::raw);
        let devices = gpu.as_ref().map_or(devices, |gpu| Devices::Listed(1, gpu));
        // SAFETY: the caller's promise.
        unsafe {
            let offered = group
                .as_ref()
                .filter(|_| kind == Some(NativeKind::MesaInterop));
            let accepted = offered.and_then(|group| self.try_hidden(properties, devices, group));
            let (context, has_native) = match accepted {
                Some(context) => (context, HasNative::Yes),
                None => {
                    let rest = properties.without_sharing();
                    let rest = if rest.len() > 1 {
                        rest.as_ptr()
                    } else {
                        null()
                    };
                    let context = self.ask_driver(rest, devices)?;
                    (sharing.driver.own_raw(context), HasNative::No)
                }
            };
            self.add_record(context.handle(), properties, group, has_native)?;
            Ok(context.into_reference().into_raw())
        }
    }

    /// A context that the driver has made from the hidden one, if it can share with that.
    ///
    /// # Safety
    /// As for [`Self::create`].
    unsafe fn try_hidden(
        &self,
        properties: Properties,
        devices: Devices,
        group: &Group,
    ) -> Option<Owned<Context>> {
        let named = properties.gl_context().ok()??;
        if !gl::is_in_global_scope(named.api) {
            log::info!("the driver's own sharing is left out: GL is not in the global scope");
            return None;
        }
        let hidden = properties.with_gl(gl::AppContext {
            context: group.hidden_context(),
            ..named
        });
        // SAFETY: the caller's promise.
        let context = unsafe { self.try_driver(&hidden, devices) }?;
        let driver = &self.sharing.driver;
        let can_share = |device: &Handle<Device>| {
            let quirks = driver.quirks(*device).unwrap_or_default();
            let address = driver.pci_address(*device);
            !quirks.ignores_gpu_of_gl || address.is_some() && address == group.pci_address()
        };
        let can_share = driver
            .devices_of(context.handle())
            .ok()?
            .iter()
            .all(can_share);
        can_share.then_some(context)
    }

    /// A context with GL properties. The application hears nothing of a refusal, so the driver is
    /// given its callback only once it has accepted them.
    ///
    /// # Safety
    /// As for [`Self::create`], and `properties` is a list.
    unsafe fn try_driver(
        &self,
        properties: &[cl_context_properties],
        devices: Devices,
    ) -> Option<Owned<Context>> {
        // SAFETY: the caller's promise, and the reference is ours.
        let ask = |creation: &Self| unsafe {
            let context = creation.ask_driver(properties.as_ptr(), devices);
            let log_refusal = |error: &_| log::info!("taking over the sharing: {error}");
            Some(
                self.sharing
                    .driver
                    .own_raw(context.inspect_err(log_refusal).ok()?),
            )
        };
        let trial = ask(&Self {
            notify: None,
            user_data: null_mut(),
            ..*self
        })?;
        match self.notify {
            None if self.user_data.is_null() => Some(trial),
            _ => {
                drop(trial);
                ask(self)
            }
        }
    }

    /// # Safety
    /// As for [`Self::create`], and the context is new.
    unsafe fn add_record(
        &self,
        context: Handle<Context>,
        properties: Properties,
        group: Option<Group>,
        has_native: HasNative,
    ) -> Result<()> {
        let (sharing, driver) = (self.sharing, &self.sharing.driver);
        // SAFETY: the record goes when the context does, and whatever keeps parts of it longer also
        // keeps the context.
        let context = unsafe { Handle::from_raw(context.raw()) };
        let native = match has_native {
            HasNative::Yes => Some(Native::new(driver, context)?),
            HasNative::No => None,
        };
        let mut policy = sharing.policy();
        policy.implicit_sync &= !properties.has_user_sync();
        let mut record = sharing.new_context_record(context, policy, native)?;
        record.gl = group;
        // SAFETY: the caller's promise.
        record.properties = Some(unsafe { property_list(self.given) }.to_vec());
        record.listener = self.listener();
        sharing.contexts.add(record).map(drop)
    }

    /// # Safety
    /// As for [`Self::create`], and `properties` is null or a list.
    unsafe fn ask_driver(
        &self,
        properties: *const cl_context_properties,
        devices: Devices,
    ) -> Result<cl_context> {
        let (table, notify, data) = (self.sharing.driver.table, self.notify, self.user_data);
        // SAFETY: the caller's promise.
        let context = unsafe {
            match devices {
                Devices::Listed(count, list) => {
                    table.create_context(properties, count, list, notify, data)
                }
                Devices::OfType(kind) => {
                    table.create_context_from_type(properties, kind, notify, data)
                }
            }
        }?;
        self.sharing.contexts.note_made(Id::of(context));
        Ok(context)
    }

    fn listener(&self) -> Option<Listener> {
        let (notify, data) = (self.notify?, self.user_data as usize);
        Some(Box::new(move |message| {
            if let Ok(message) = CString::new(message) {
                // SAFETY: the callback is called as the API says.
                unsafe { notify(message.as_ptr(), null(), 0, data as *mut c_void) };
            }
        }))
    }
}

/// A loader finds no platform for a type of device unless the list names one. Where it does not, that
/// is the first with such a device.
fn with_default_platform(
    sharing: &SharingState,
    properties: Vec<cl_context_properties>,
    devices: Devices,
) -> Vec<cl_context_properties> {
    let Devices::OfType(kind) = devices else {
        return properties;
    };
    if Properties(&properties).has(CL_CONTEXT_PLATFORM) {
        return properties;
    }
    let platforms = sharing.driver.platforms().unwrap_or_default();
    let has_device =
        |platform: &&Handle<Platform>| !sharing.driver.devices(**platform, kind).is_empty();
    let Some(platform) = platforms.iter().find(has_device).or(platforms.first()) else {
        return properties;
    };
    Properties(&properties).with_platform(platform.id())
}

/// `None` if every GL property is unset.
fn join(properties: Properties) -> Result<Option<Group>> {
    properties.check_for_creation()?;
    properties.gl_context()?.map(Group::join).transpose()
}

fn devices_of_type(
    sharing: &SharingState,
    properties: Properties,
    kind: cl_device_type,
) -> Vec<Handle<'static, Device>> {
    let devices = |platform| sharing.driver.devices(platform, kind);
    platform(sharing, properties)
        .map(devices)
        .unwrap_or_default()
}

/// The device of this type that GL is on, where there are others too. In a context with several,
/// nothing could be shared in place.
fn gpu_of(
    sharing: &SharingState,
    properties: Properties,
    kind: cl_device_type,
    group: &Group,
) -> Option<Handle<'static, Device>> {
    let address = group.pci_address()?;
    let all = devices_of_type(sharing, properties, CL_DEVICE_TYPE_ALL);
    let candidates = match kind {
        _ if all.len() < 2 => return None,
        CL_DEVICE_TYPE_DEFAULT => all,
        _ => devices_of_type(sharing, properties, kind),
    };
    let is_there = |device: &Handle<Device>| sharing.driver.pci_address(*device) == Some(address);
    candidates.into_iter().find(is_there)
}

/// The one that the properties name, or else the first.
pub(super) fn platform(
    sharing: &SharingState,
    properties: Properties,
) -> Result<Handle<'static, Platform>> {
    let named = properties.value(CL_CONTEXT_PLATFORM);
    let is_named =
        |platform: &Handle<Platform>| named.is_none_or(|named| named == platform.id().address());
    let found = sharing.driver.platforms()?.into_iter().find(is_named);
    found.ok_or_else(|| {
        Error::new(
            CL_INVALID_PLATFORM,
            "CL_CONTEXT_PLATFORM does not name a platform",
        )
    })
}
