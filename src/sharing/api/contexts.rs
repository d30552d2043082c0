//! Making a context from a GL context.

use std::ffi::{CString, c_void};
use std::ptr::null;

use super::extensions::{GL_SHARING, is_native};
use super::properties::Properties;
use crate::cl::handle::{Context, Device, Handle, Id, Platform};
use crate::cl::sys::*;
use crate::cl::{Error, Result, list, property_list};
use crate::gl;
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
            let meant = with_platform(sharing, given.as_meant(), devices);
            let properties = Properties(&meant);
            let candidates = match devices {
                Devices::Listed(count, devices) => {
                    Handle::from_raw_list(list(count, devices).unwrap_or_default()).to_vec()
                }
                Devices::OfType(_) => devices_of_type(sharing, properties, CL_DEVICE_TYPE_ALL),
            };
            if may_ask_driver(sharing, &candidates) {
                match self.ask_driver(meant.as_ptr(), devices) {
                    Ok(context) => {
                        log::info!("the driver accepted the GL context and shares by itself");
                        return Ok(context);
                    }
                    Err(error) => log::info!("taking over the sharing: {error}"),
                }
            }
            self.take_over(properties, devices)
        }
    }

    /// # Safety
    /// As for [`Self::create`].
    unsafe fn take_over(&self, properties: Properties, devices: Devices) -> Result<cl_context> {
        let sharing = self.sharing;
        let listener = self.listener();
        let group = join(properties).inspect_err(|error| {
            if let Some(listener) = &listener {
                listener(&format!("{}: {error}", error.code_name()));
            }
        })?;
        let gpu = match (devices, &group) {
            (Devices::OfType(kind), Some(group)) => gpu_of(sharing, properties, kind, group),
            _ => None,
        };
        let gpu = gpu.map(Handle::raw);
        let devices = gpu.as_ref().map_or(devices, |gpu| Devices::Listed(1, gpu));
        let rest = properties.without_sharing();
        let rest = if rest.len() > 1 {
            rest.as_ptr()
        } else {
            null()
        };
        // SAFETY: the caller's promise. The record goes when the context does, and whatever keeps
        // parts of it longer also keeps the context.
        let (context, handle) = unsafe {
            let raw = self.ask_driver(rest, devices)?;
            (
                sharing.driver.own_raw::<Context>(raw),
                Handle::from_raw(raw),
            )
        };
        let mut policy = sharing.policy();
        policy.implicit_sync &= !properties.has_user_sync();
        let mut record = sharing.new_context_record(handle, policy)?;
        record.gl = group;
        // SAFETY: the caller's promise.
        record.properties = Some(unsafe { property_list(self.given) }.to_vec());
        record.listener = listener;
        sharing.contexts.add(record)?;
        Ok(context.into_reference().into_raw())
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
fn with_platform(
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
    let named = [
        CL_CONTEXT_PLATFORM,
        platform.id().address() as cl_context_properties,
    ];
    [&named, &properties[..]].concat()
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

/// Whether the driver gets the first say on a GL context.
pub(super) fn may_ask_driver(sharing: &SharingState, devices: &[Handle<Device>]) -> bool {
    devices.iter().any(|device| {
        let needs_current = || {
            sharing
                .driver
                .quirks(*device)
                .is_ok_and(|quirks| quirks.needs_current_gl)
        };
        is_native(sharing, *device, GL_SHARING)
            && (!needs_current() || gl::is_current_in_global_scope())
    })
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
