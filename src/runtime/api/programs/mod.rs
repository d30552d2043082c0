//! The entry points of programs, kernels and launches.

mod arguments;
mod build;
mod create;
mod exec_info;
mod kernel;
mod kernel_info;
mod launch;
mod program_info;

pub use arguments::*;
pub use build::*;
pub use create::*;
pub use exec_info::*;
pub use kernel::*;
pub use kernel_info::*;
pub use launch::*;
pub use program_info::*;

use std::ffi::{CStr, c_char};

use crate::cl::sys::*;
use crate::cl::{Error, Result, list};
use crate::runtime::objects::{Device, Ref};

unsafe fn c_string<'a>(text: *const c_char) -> Option<&'a [u8]> {
    (!text.is_null()).then(|| CStr::from_ptr(text).to_bytes())
}

/// A counted array, which `what` names. It may be empty.
unsafe fn counted<'a, T>(count: cl_uint, items: *const T, what: &str) -> Result<&'a [T]> {
    list(count, items).ok_or_else(|| {
        Error::new(
            CL_INVALID_VALUE,
            format!("the list of {what} is {items:p} but its length is {count}"),
        )
    })
}

/// Where each of the listed devices is in `among`.
unsafe fn positions(
    count: cl_uint,
    devices: *const cl_device_id,
    among: &[Ref<Device>],
) -> Result<Vec<usize>> {
    let position = |&handle: &cl_device_id| {
        among
            .iter()
            .position(|device| device.handle() == handle)
            .ok_or_else(|| {
                Error::new(
                    CL_INVALID_DEVICE,
                    format!("{handle:p} is not a device of this context or program"),
                )
            })
    };
    counted(count, devices, "devices")?
        .iter()
        .map(position)
        .collect()
}
