//! Contexts.

use std::ffi::c_void;

use super::arguments::{destructor_callback, filled_list, properties_named, retain, unknown_query};
use super::device::devices_of_type;
use super::platform::platform_of;
use crate::cl::sys::*;
use crate::cl::{Info, Result, ensure, property_list};
use crate::runtime::objects::{Context, Device, Object, Platform, Ref, drop_released};

pub unsafe fn create_context(
    properties: *const cl_context_properties,
    count: cl_uint,
    devices: *const cl_device_id,
    notify: ContextNotify,
    user_data: *mut c_void,
) -> Result<cl_context> {
    create(properties, notify, user_data, |_| {
        let mut chosen: Vec<Ref<Device>> = Vec::new();
        for device in filled_list(count, devices, "devices")? {
            let device = Object::<Device>::get(*device)?;
            if !chosen.iter().any(|known| known.is(device)) {
                chosen.push(device.share());
            }
            ensure!(
                share_a_driver(&chosen[0], device),
                CL_DEVICE_NOT_AVAILABLE,
                "devices of different Level Zero drivers cannot share a context"
            );
        }
        Ok(chosen)
    })
}

pub unsafe fn create_context_from_type(
    properties: *const cl_context_properties,
    kinds: cl_device_type,
    notify: ContextNotify,
    user_data: *mut c_void,
) -> Result<cl_context> {
    create(properties, notify, user_data, |platform| {
        let devices = devices_of_type(platform, kinds)?;
        Ok(devices
            .iter()
            .filter(|device| is_same_model(&devices[0], device))
            .cloned()
            .collect())
    })
}

fn share_a_driver(first: &Device, second: &Device) -> bool {
    std::ptr::eq(first.ze.driver, second.ze.driver)
}

/// An integrated GPU and a card differ in limits and speed, and would keep all memory on the host
/// between them. So they share a context only if the application lists both.
fn is_same_model(first: &Device, second: &Device) -> bool {
    let model = |device: &Device| {
        let core = &device.ze.properties.core;
        (core.vendorId, core.deviceId)
    };
    share_a_driver(first, second) && model(first) == model(second)
}

unsafe fn create(
    properties: *const cl_context_properties,
    notify: ContextNotify,
    user_data: *mut c_void,
    choose: impl FnOnce(&Platform) -> Result<Vec<Ref<Device>>>,
) -> Result<cl_context> {
    let properties = property_list(properties);
    let names = [CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC];
    let [platform, user_sync] = properties_named(properties, names, CL_INVALID_PROPERTY)?;
    ensure!(
        platform != Some(0),
        CL_INVALID_PLATFORM,
        "CL_CONTEXT_PLATFORM is null"
    );
    let platform = platform_of(platform.unwrap_or(0) as cl_platform_id)?;
    ensure!(
        matches!(user_sync, None | Some(0 | 1)),
        CL_INVALID_PROPERTY,
        "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false"
    );
    ensure!(
        notify.is_some() || user_data.is_null(),
        CL_INVALID_VALUE,
        "there is user data but no callback"
    );
    Ok(Context::new(choose(platform)?, properties, notify, user_data).hand_out())
}

pub unsafe fn retain_context(context: cl_context) -> Result<()> {
    retain::<Context>(context)
}

pub unsafe fn release_context(context: cl_context) -> Result<()> {
    if let Some(last) = Object::<Context>::release(context)? {
        drop_released(last);
    }
    Ok(())
}

pub unsafe fn get_context_info(
    context: cl_context,
    name: cl_context_info,
    info: Info,
) -> Result<()> {
    let context = Object::<Context>::get(context)?;
    match name {
        CL_CONTEXT_REFERENCE_COUNT => info.value(context.reference_count()),
        CL_CONTEXT_NUM_DEVICES => info.value(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => info.slice(
            &context
                .devices
                .iter()
                .map(|device| device.handle())
                .collect::<Vec<_>>(),
        ),
        CL_CONTEXT_PROPERTIES => info.slice(&context.properties),
        _ => unknown_query(name),
    }
}

pub unsafe fn set_context_destructor_callback(
    context: cl_context,
    callback: ObjectCallback,
    user_data: *mut c_void,
) -> Result<()> {
    let object = Object::<Context>::get(context)?;
    let callback = destructor_callback(context, callback, user_data)?;
    object.destructors.add_callback(object, (), callback);
    Ok(())
}
