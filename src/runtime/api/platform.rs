//! The platform.

use super::arguments::{answer_names, answer_versions, give, give_list, unknown_query};
use crate::cl::sys::*;
use crate::cl::{Error, Info, Result, ensure};
use crate::runtime::objects::{Object, Platform};

pub(super) fn version_number(is_3_1: bool) -> cl_version {
    make_version(3, is_3_1.into(), 0)
}

pub(super) fn version_text(is_3_1: bool) -> String {
    let minor = u32::from(is_3_1);
    format!("OpenCL 3.{minor} zeglass {}", env!("CARGO_PKG_VERSION"))
}

fn the_platform(code: cl_int) -> Result<&'static Object<Platform>> {
    Platform::get().map_err(|reason| Error::new(code, format!("zeglass has no platform: {reason}")))
}

/// Null stands for the only platform there is.
pub(super) fn platform_of(handle: cl_platform_id) -> Result<&'static Object<Platform>> {
    let platform = the_platform(CL_INVALID_PLATFORM)?;
    ensure!(
        handle.is_null() || handle == platform.handle(),
        CL_INVALID_PLATFORM,
        "{handle:p} is not the zeglass platform"
    );
    Ok(platform)
}

pub unsafe fn get_platform_ids(
    capacity: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> Result<()> {
    ensure!(
        !platforms.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "neither the list nor its length is asked for"
    );
    let platform = the_platform(CL_PLATFORM_NOT_FOUND_KHR).inspect_err(|_| give(count, 0))?;
    give_list(&[platform.handle()], capacity, platforms, count)
}

pub unsafe fn get_platform_info(
    platform: cl_platform_id,
    name: cl_platform_info,
    info: Info,
) -> Result<()> {
    let platform = platform_of(platform)?;
    match name {
        CL_PLATFORM_PROFILE => info.text("FULL_PROFILE"),
        CL_PLATFORM_VERSION => info.text(version_text(platform.is_3_1())),
        CL_PLATFORM_NUMERIC_VERSION => info.value(version_number(platform.is_3_1())),
        CL_PLATFORM_NAME => match platform.vendor_to_name() {
            Some(vendor) => info.text(format!("zeglass on {vendor} graphics")),
            None => info.text("zeglass"),
        },
        // Lists hold the vendor's name exactly.
        CL_PLATFORM_VENDOR => info.text(platform.vendor_to_name().unwrap_or("zeglass".into())),
        CL_PLATFORM_EXTENSIONS => answer_names(info, &platform.extensions()),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => answer_versions(info, &platform.extensions()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => info.value::<cl_ulong>(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => info.text("ZEGLASS"),
        CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR
            if platform
                .devices
                .iter()
                .all(|device| device.imports_dma_buf()) =>
        {
            info.value(CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR)
        }
        _ => unknown_query(name),
    }
}
