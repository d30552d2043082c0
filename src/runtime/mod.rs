//! OpenCL on Level Zero.

pub mod api;
mod objects;

use std::ffi::c_void;

use objects::{Context, Event, Mem, Object, Queue, Ref, Sampler};

use crate::cl::handle::{self, Handle};
use crate::cl::sys::*;
use crate::cl::{Importer, Result};

pub static SCHEDULER: api::RuntimeScheduler = api::RuntimeScheduler;

/// Names the table that every handle starts with. Called before any other function here.
pub fn attach(table: &'static cl_icd_dispatch) {
    objects::set_dispatch(table);
}

/// Gives `message` to the notify callback of the context that `handle` belongs to, if it is a
/// live handle of any type and there is such a callback.
///
/// # Safety
/// `handle` is null or some driver's handle, and is live.
pub unsafe fn notify(handle: *mut c_void, message: &str) {
    // SAFETY: the caller's promise.
    if let Some(context) = unsafe { context_of(handle) } {
        context.notify(message);
    }
}

/// The importer must not be used once `context` is gone.
pub fn importer(context: Handle<handle::Context>) -> Result<Box<dyn Importer>> {
    // SAFETY: the handle is live.
    let context = unsafe { Object::<Context>::get(context.raw()) }?;
    Ok(Box::new(api::RuntimeImporter::new(context)))
}

/// # Safety
/// As for [`Object::get`].
unsafe fn context_of(handle: *mut c_void) -> Option<Ref<Context>> {
    // SAFETY: the caller's promise.
    unsafe {
        (Object::<Context>::find(handle).map(Object::share))
            .or_else(|| Some(Object::<Queue>::find(handle)?.context.clone()))
            .or_else(|| Some(Object::<Mem>::find(handle)?.context.clone()))
            .or_else(|| Some(Object::<Event>::find(handle)?.context.clone()))
            .or_else(|| Some(Object::<Sampler>::find(handle)?.context.clone()))
            .or_else(|| objects::programs::context_of(handle))
    }
}
