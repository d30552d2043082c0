//! The codes that each extension gives a failure, and who hears of it.

use std::ffi::c_void;

use crate::cl::Error;
use crate::cl::handle::{Handle, Id, Queue};
use crate::cl::sys::*;
use crate::sharing::registry::SharingState;

/// The driver has more codes for a lack of memory than the extensions allow.
pub(super) fn in_gl_terms(error: Error) -> Error {
    match error.code() {
        CL_INVALID_BUFFER_SIZE
        | CL_INVALID_IMAGE_SIZE
        | CL_MAP_FAILURE
        | CL_MEM_OBJECT_ALLOCATION_FAILURE => error.with_code(CL_OUT_OF_RESOURCES),
        _ => error,
    }
}

/// The same cause, with the code that the EGL extensions give it.
pub(super) fn in_egl_terms(error: Error) -> Error {
    match error.code() {
        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR => error.with_code(CL_INVALID_VALUE),
        CL_INVALID_GL_OBJECT => error.with_code(CL_INVALID_EGL_OBJECT_KHR),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR => error.with_code(CL_IMAGE_FORMAT_NOT_SUPPORTED),
        _ => in_gl_terms(error),
    }
}

/// Gives the message of a failed call to the notify callback of its context or shared object.
pub fn notify(sharing: &SharingState, handle: *mut c_void, message: &str) {
    let context = match sharing.mems.get(Id::of(handle)) {
        Some(record) => record.object.transfers.consumer.context().id(),
        None => Id::of(handle),
    };
    if let Some(context) = sharing.contexts.get(context)
        && let Some(listener) = &context.listener
    {
        listener(message);
    }
}

/// As [`notify`], for a call on a queue.
///
/// # Safety
/// `queue` is what the application has passed for one.
pub unsafe fn notify_queue(sharing: &SharingState, queue: cl_command_queue, message: &str) {
    if queue.is_null() || sharing.contexts.is_empty() {
        return;
    }
    // SAFETY: the caller's promise.
    let queue = unsafe { Handle::<Queue>::from_raw(queue) };
    if let Ok(context) = sharing.driver.value::<usize, _>(queue, CL_QUEUE_CONTEXT) {
        notify(sharing, context as *mut c_void, message);
    }
}
