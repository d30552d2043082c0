//! The runtime as a driver: its dispatch table, and its extension functions by name.

use std::ffi::{c_char, c_void};

use super::shim::shim;
use crate::cl::sys::*;
use crate::cl::{Error, Result, entry_points};
use crate::runtime::{self, api};

fn not_offered<T>() -> Result<T> {
    Err(Error::new(
        CL_INVALID_OPERATION,
        "zeglass does not offer this extension",
    ))
}

macro_rules! slot {
    (runtime $kind:ident $name:ident $function:ident $args:tt) => {
        shim!($kind $name $args => api::$function, runtime::notify)
    };
    (hooked $($row:tt)*) => { slot!(runtime $($row)*) };
    ($owner:ident $kind:ident $name:ident $function:ident($($arg:ident: $Arg:ty),*)) => {
        shim!($kind $name($($arg: $Arg),*) => slot!(@ refuse $kind $($Arg),*), runtime::notify)
    };
    (@ refuse info $($Arg:ty),*) => { |$(_: $Arg,)* _| not_offered() };
    (@ refuse enqueue $($Arg:ty),*) => { |$(_: $Arg,)* _| not_offered() };
    (@ refuse $kind:ident $($Arg:ty),*) => { |$(_: $Arg),*| not_offered() };
}

macro_rules! table {
    ($($owner:ident $kind:ident $name:ident $function:ident $args:tt;)*) => {
        /// Without sharing, which the ICD lays over it.
        pub static TABLE: cl_icd_dispatch = cl_icd_dispatch {
            $($name: Some(slot!($owner $kind $name $function $args)),)*
        };
    };
}
entry_points!(table);

macro_rules! extension_functions {
    ($($kind:ident $name:ident $function:ident $args:tt;)*) => {
        pub fn extension_function(name: &[u8]) -> Option<*mut c_void> {
            $(if name == stringify!($name).as_bytes() {
                return Some(slot!(runtime $kind $name $function $args) as *mut c_void);
            })*
            None
        }
    };
}

extension_functions! {
    status clIcdGetPlatformIDsKHR get_platform_ids(num_entries: cl_uint,
        platforms: *mut cl_platform_id, num_platforms: *mut cl_uint);
    handle clCreateProgramWithILKHR create_program_with_il(context: cl_context, il: *const c_void,
        length: usize);
    handle clCreateCommandQueueWithPropertiesKHR
        create_command_queue_with_properties(context: cl_context, device: cl_device_id,
        properties: *const cl_queue_properties);
    enqueue clEnqueueAcquireExternalMemObjectsKHR
        enqueue_acquire_external_mem_objects(queue: cl_command_queue, count: cl_uint,
        objects: *const cl_mem);
    enqueue clEnqueueReleaseExternalMemObjectsKHR
        enqueue_release_external_mem_objects(queue: cl_command_queue, count: cl_uint,
        objects: *const cl_mem);
}
