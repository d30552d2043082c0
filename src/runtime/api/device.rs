//! Finding devices, and their clocks.

use super::arguments::{give, give_list};
use super::platform::platform_of;
use crate::cl::sys::*;
use crate::cl::{Result, bail, ensure};
use crate::runtime::objects::queue::now;
use crate::runtime::objects::{Device, Object, Platform, Ref};

pub(super) fn devices_of_type(
    platform: &Platform,
    kinds: cl_device_type,
) -> Result<&[Ref<Device>]> {
    const KNOWN: cl_device_type = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    ensure!(
        kinds & CL_DEVICE_TYPE_ALL == CL_DEVICE_TYPE_ALL || kinds != 0 && kinds & !KNOWN == 0,
        CL_INVALID_DEVICE_TYPE,
        "{kinds:#x} is not a device type"
    );
    if kinds & CL_DEVICE_TYPE_GPU != 0 {
        return Ok(&platform.devices);
    }
    ensure!(
        kinds & CL_DEVICE_TYPE_DEFAULT != 0,
        CL_DEVICE_NOT_FOUND,
        "every zeglass device is a GPU"
    );
    Ok(&platform.devices[..1])
}

pub unsafe fn get_device_ids(
    platform: cl_platform_id,
    kinds: cl_device_type,
    capacity: cl_uint,
    devices: *mut cl_device_id,
    count: *mut cl_uint,
) -> Result<()> {
    let platform = platform_of(platform)?;
    ensure!(
        !devices.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "neither the list nor its length is asked for"
    );
    let found = devices_of_type(platform, kinds).inspect_err(|_| give(count, 0))?;
    give_list(
        &found
            .iter()
            .map(|device| device.handle())
            .collect::<Vec<_>>(),
        capacity,
        devices,
        count,
    )
}

/// Root devices are not counted.
pub unsafe fn retain_device(device: cl_device_id) -> Result<()> {
    Object::<Device>::get(device).map(drop)
}
pub use retain_device as release_device;

pub unsafe fn create_sub_devices(
    device: cl_device_id,
    _properties: *const cl_device_partition_property,
    _room: cl_uint,
    _devices: *mut cl_device_id,
    _count: *mut cl_uint,
) -> Result<()> {
    Object::<Device>::get(device)?;
    bail!(
        CL_INVALID_VALUE,
        "the device has no way of being partitioned"
    )
}

pub unsafe fn get_host_timer(device: cl_device_id, host_time: *mut cl_ulong) -> Result<()> {
    get_device_and_host_timer(device, host_time, host_time)
}

/// Device times are reported on the host's clock.
pub unsafe fn get_device_and_host_timer(
    device: cl_device_id,
    device_time: *mut cl_ulong,
    host_time: *mut cl_ulong,
) -> Result<()> {
    Object::<Device>::get(device)?;
    ensure!(
        !device_time.is_null() && !host_time.is_null(),
        CL_INVALID_VALUE,
        "there is nowhere to put the time"
    );
    let time = now();
    device_time.write(time);
    host_time.write(time);
    Ok(())
}
