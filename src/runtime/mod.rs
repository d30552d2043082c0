//! OpenCL on Level Zero.

pub mod api;
mod objects;

use std::ffi::c_void;

use crate::cl::sys::*;
use crate::cl::{Importer, Result, bail};

/// Names the table that every handle starts with. Called before any other function here.
pub fn attach(_table: &'static cl_icd_dispatch) {}

/// Gives `sentence` to the notify callback of the context that `handle` belongs to, if it is a
/// live handle of any type and there is such a callback.
pub fn notify(_handle: *mut c_void, _sentence: &str) {}

pub fn importer(_context: cl_context) -> Result<Box<dyn Importer>> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
