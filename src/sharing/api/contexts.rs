//! Making a context from a GL context, and finding the devices for one.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use crate::cl::sys::*;
use crate::cl::{Error, Info, Result, bail, ensure, list, property_list};
use crate::gl::{self, ShareGroup};
use crate::sharing::context::{Listener, SharedContext};
use crate::sharing::driver::counted;
use crate::sharing::extensions::{GL_SHARING, is_native};
use crate::sharing::properties::Properties;
use crate::sharing::{Driver, SharingState};

pub unsafe fn create_context(
    sharing: &'static SharingState,
    properties: *const cl_context_properties,
    num_devices: cl_uint,
    devices: *const cl_device_id,
    notify: ContextNotify,
    user_data: *mut c_void,
) -> Result<cl_context> {
    // SAFETY: the same contract.
    unsafe {
        let candidates = |_: Properties| list(num_devices, devices).unwrap_or_default().to_vec();
        let make = |properties| {
            sharing
                .driver
                .create_context(properties, num_devices, devices, notify, user_data)
        };
        create(
            sharing,
            properties,
            Listener(notify, user_data as usize),
            candidates,
            make,
        )
    }
}

pub unsafe fn create_context_from_type(
    sharing: &'static SharingState,
    properties: *const cl_context_properties,
    device_type: cl_device_type,
    notify: ContextNotify,
    user_data: *mut c_void,
) -> Result<cl_context> {
    let candidates = |properties: Properties| {
        platform(sharing.driver, properties)
            .map_or(Vec::new(), |platform| sharing.driver.all_devices(platform))
    };
    // SAFETY: the same contract.
    unsafe {
        let make = |properties| {
            sharing
                .driver
                .create_context_from_type(properties, device_type, notify, user_data)
        };
        create(
            sharing,
            properties,
            Listener(notify, user_data as usize),
            candidates,
            make,
        )
    }
}

/// `make` has the driver create the context with the properties that it is given.
unsafe fn create(
    sharing: &'static SharingState,
    given: *const cl_context_properties,
    listener: Listener,
    candidates: impl FnOnce(Properties) -> Vec<cl_device_id>,
    make: impl Fn(*const cl_context_properties) -> Result<cl_context>,
) -> Result<cl_context> {
    // SAFETY: the caller passes a list of properties.
    let properties = Properties(unsafe { property_list(given) });
    let make =
        |properties| make(properties).inspect(|context| sharing.contexts.note_made(*context));
    sharing.contexts.sweep(sharing.driver);
    if !properties.mentions_gl() {
        return make(given);
    }
    if may_ask_driver(sharing.driver, &candidates(properties)) {
        match make(given) {
            Ok(context) => {
                log::info!("the driver accepted the GL context and shares by itself");
                return Ok(context);
            }
            Err(error) => log::info!("taking over the sharing: {error}"),
        }
    }

    let join = || -> Result<_> {
        properties.check_for_creation()?;
        Ok(properties.gl_context()?.map(ShareGroup::join).transpose()?)
    };
    let gl =
        join().inspect_err(|error| listener.tell(&format!("{}: {error}", error.code_name())))?;
    let rest = properties.without_gl();
    let handle = make(if rest.len() > 1 {
        rest.as_ptr()
    } else {
        null()
    })?;
    let mut context = SharedContext::new(sharing, handle);
    (context.gl, context.properties, context.listener) =
        (gl, Some(properties.0.to_vec()), listener);
    match sharing.contexts.add(context) {
        Ok(_) => Ok(handle),
        // SAFETY: the reference is still ours.
        Err(error) => unsafe { sharing.driver.release_context(handle) }.and(Err(error)),
    }
}

/// Whether the driver gets the first say on a GL context.
fn may_ask_driver(driver: Driver, devices: &[cl_device_id]) -> bool {
    devices
        .iter()
        .filter(|device| is_native(driver, **device, GL_SHARING))
        .any(|device| {
            let vendor = driver.platform_of(*device).and_then(|platform| {
                driver.text(Driver::get_platform_info, platform, CL_PLATFORM_VENDOR)
            });
            // Intel's runtime 26 crashes, where others refuse, if it cannot reach a current
            // context.
            !vendor.is_ok_and(|vendor| vendor.starts_with("Intel"))
                || gl::is_current_in_global_scope()
        })
}

fn platform(driver: Driver, properties: Properties) -> Result<cl_platform_id> {
    // SAFETY: `counted` passes what the call asks for.
    let all = counted(null_mut(), |capacity, platforms, count| unsafe {
        driver.get_platform_ids(capacity, platforms, count)
    })?;
    let named = properties
        .value(CL_CONTEXT_PLATFORM)
        .map(|platform| platform as cl_platform_id);
    let found = all
        .into_iter()
        .find(|platform| named.is_none_or(|named| named == *platform));
    found.ok_or_else(|| {
        Error::new(
            CL_INVALID_PLATFORM,
            "CL_CONTEXT_PLATFORM does not name a platform",
        )
    })
}

pub unsafe fn get_gl_context_info_khr(
    sharing: &SharingState,
    given: *const cl_context_properties,
    name: cl_gl_context_info,
    out: Info,
) -> Result<()> {
    // SAFETY: the caller passes a list of properties.
    let (driver, properties) = (sharing.driver, Properties(unsafe { property_list(given) }));
    let mut devices = driver.all_devices(platform(driver, properties)?);
    if may_ask_driver(driver, &devices) {
        let mut size = 0;
        // SAFETY: the same contract.
        unsafe {
            if driver
                .get_gl_context_info_khr(given, name, Info::new(0, null_mut(), &mut size))
                .is_ok()
                && size > 0
            {
                return driver.get_gl_context_info_khr(given, name, out);
            }
        }
    }

    let most = match name {
        CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR => 1,
        CL_DEVICES_FOR_GL_CONTEXT_KHR => usize::MAX,
        _ => bail!(
            CL_INVALID_VALUE,
            "{name:#x} is not a query about a GL context"
        ),
    };
    let other = properties.other();
    ensure!(
        other.is_none(),
        CL_INVALID_VALUE,
        "property {:#x} is not about a GL context",
        other.unwrap_or(0)
    );
    let Some(named) = properties.gl_context()? else {
        bail!(
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
            "the properties name no GL context"
        );
    };
    if let Some(gl) = named.pci_address()? {
        // The GPU that drives the context, or else the devices not known to be another GPU.
        let is_found = devices
            .iter()
            .any(|device| driver.pci_address(*device) == Some(gl));
        devices.retain(|device| driver.pci_address(*device) == is_found.then_some(gl));
    }
    devices.truncate(most);
    out.slice(&devices)
}

pub unsafe fn get_context_info(
    sharing: &SharingState,
    context: cl_context,
    name: cl_context_info,
    out: Info,
) -> Result<()> {
    let ours = (name == CL_CONTEXT_PROPERTIES)
        .then(|| sharing.contexts.get(context))
        .flatten();
    match ours
        .as_ref()
        .and_then(|context| context.properties.as_ref())
    {
        Some(properties) => out.slice(properties),
        // SAFETY: the same contract.
        None => unsafe { sharing.driver.get_context_info(context, name, out) },
    }
}

// Each of these may leave us as the last holder of a context.

pub unsafe fn release_context(sharing: &SharingState, context: cl_context) -> Result<()> {
    // SAFETY: the same contract.
    unsafe { sharing.driver.release_context(context) }
        .map(|()| sharing.contexts.sweep(sharing.driver))
}

pub unsafe fn release_command_queue(sharing: &SharingState, queue: cl_command_queue) -> Result<()> {
    // SAFETY: the same contract.
    unsafe { sharing.driver.release_command_queue(queue) }
        .map(|()| sharing.contexts.sweep(sharing.driver))
}

pub unsafe fn release_mem_object(sharing: &SharingState, mem: cl_mem) -> Result<()> {
    // SAFETY: the same contract.
    unsafe { sharing.driver.release_mem_object(mem) }
        .map(|()| sharing.contexts.sweep(sharing.driver))
}
