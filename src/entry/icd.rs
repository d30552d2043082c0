//! The ICD door: the symbols that a loader looks up in a driver.
#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_void};

use super::runtime_table::{self, TABLE};
use crate::cl::sys::*;
use crate::{logging, runtime};

fn open() -> &'static cl_icd_dispatch {
    logging::start();
    runtime::attach(&TABLE);
    &TABLE
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the same contract.
    open()
        .clGetPlatformIDs
        .map_or(CL_INVALID_OPERATION, |call| unsafe {
            call(room, platforms, count)
        })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: the same contract.
    open()
        .clGetPlatformInfo
        .map_or(CL_INVALID_OPERATION, |call| unsafe {
            call(platform, name, room, value, size)
        })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    open();
    if name.is_null() {
        return std::ptr::null_mut();
    }
    // SAFETY: the loader passes a C string.
    let name = unsafe { CStr::from_ptr(name) };
    runtime_table::extension_function(name.to_bytes()).unwrap_or(std::ptr::null_mut())
}
