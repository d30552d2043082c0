//! The ICD: sharing over the runtime, and the symbols that a loader looks up in a driver.
#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use super::runtime_table;
use super::sharing_table::{self, FrontEnd};
use crate::cl::Result;
use crate::cl::sys::*;
use crate::sharing::{Driver, SharingState};
use crate::{logging, runtime};

static STATE: SharingState = SharingState::new(
    Driver::runtime(&runtime_table::TABLE, &runtime::SCHEDULER),
    |_, context| runtime::importer(context),
);
static TABLE: cl_icd_dispatch = sharing_table::over::<Icd>(&runtime_table::TABLE);

struct Icd;

impl FrontEnd for Icd {
    fn sharing() -> &'static SharingState {
        &STATE
    }

    unsafe fn driver_function(_: Option<cl_platform_id>, name: &CStr) -> Result<*mut c_void> {
        Ok(match name.to_bytes() {
            b"clIcdGetPlatformIDsKHR" => clIcdGetPlatformIDsKHR as *mut c_void,
            b"clGetPlatformInfo" => clGetPlatformInfo as *mut c_void,
            name => runtime_table::extension_function(name).unwrap_or(null_mut()),
        })
    }

    // The runtime knows the context of every handle, also of those that sharing has never seen.
    unsafe fn notify(_: &SharingState, handle: *mut c_void, message: &str) {
        // SAFETY: it is the first argument of the call that failed.
        unsafe { runtime::notify(handle, message) };
    }

    unsafe fn notify_queue(_: &SharingState, queue: cl_command_queue, message: &str) {
        // SAFETY: as above.
        unsafe { runtime::notify(queue, message) };
    }
}

/// Exports a slot of the table under a name. These calls come before any handle exists.
macro_rules! export {
    ($($name:ident = $slot:ident($($arg:ident: $Arg:ty),*) -> $Return:ty, $otherwise:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($arg: $Arg),*) -> $Return {
            let opened = std::panic::catch_unwind(|| {
                logging::start();
                runtime::attach(&TABLE);
            });
            let slot = TABLE.$slot.filter(|_| opened.is_ok());
            // SAFETY: the same contract.
            slot.map_or($otherwise, |call| unsafe { call($($arg),*) })
        }
    )*};
}

export! {
    clIcdGetPlatformIDsKHR = clGetPlatformIDs(capacity: cl_uint, platforms: *mut cl_platform_id,
        count: *mut cl_uint) -> cl_int, CL_OUT_OF_HOST_MEMORY;
    clGetPlatformInfo = clGetPlatformInfo(platform: cl_platform_id, name: cl_platform_info,
        capacity: usize, value: *mut c_void, size: *mut usize) -> cl_int, CL_OUT_OF_HOST_MEMORY;
    clGetExtensionFunctionAddress = clGetExtensionFunctionAddress(name: *const c_char)
        -> *mut c_void, null_mut();
}
