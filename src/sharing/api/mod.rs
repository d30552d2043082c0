//! The entry points of the extensions, and those of the driver's that sharing must see.
//!
//! Each is unsafe under the contract of its C namesake. A context that sharing does not know is
//! left to the driver if that has the extension itself.

mod commands;
mod contexts;
mod driver_commands;
mod events;
mod extension_lists;
mod handles;
mod objects;
mod queries;

use std::ffi::c_void;
use std::sync::Arc;

pub use commands::*;
pub use contexts::*;
pub use driver_commands::*;
pub use events::*;
pub use extension_lists::*;
pub use objects::*;
pub use queries::*;

use super::context::SharedContext;
use super::{SharingState, extensions};
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::gl::ShareGroup;

/// Gives the message of a failed call to the notify callback of its context or shared object.
pub fn notify(sharing: &SharingState, handle: *mut c_void, message: &str) {
    let context = sharing.contexts.get(handle).or_else(|| {
        sharing
            .objects
            .get(handle)
            .map(|shared| Arc::clone(&shared.source.context))
    });
    if let Some(context) = context {
        context.listener.tell(message);
    }
}

/// As [`notify`], for a call on a queue.
pub fn notify_queue(sharing: &SharingState, queue: cl_command_queue, message: &str) {
    if let Some(Ok(context)) =
        (!queue.is_null() && !sharing.contexts.is_empty()).then(|| sharing.driver.context_of(queue))
    {
        notify(sharing, context, message);
    }
}

/// Whether the driver answers `extension` for a context. An error if it is not a context.
fn is_native(sharing: &SharingState, context: cl_context, extension: &str) -> Result<bool> {
    let devices = handles::devices_of(sharing, context)?;
    Ok(!devices.is_empty()
        && devices
            .iter()
            .all(|device| extensions::is_native(sharing.driver, *device, extension)))
}

/// The record and share group of a context that we share for, or `None` if the driver does.
fn gl_context(
    sharing: &SharingState,
    context: cl_context,
    extension: &str,
) -> Result<Option<(Arc<SharedContext>, Arc<ShareGroup>)>> {
    let ours = sharing
        .contexts
        .get(context)
        .and_then(|context| context.gl.clone().map(|group| (context, group)));
    ensure!(
        ours.is_some() || is_native(sharing, context, extension)?,
        CL_INVALID_CONTEXT,
        "the context was not made from a GL context"
    );
    Ok(ours)
}

/// The driver has more codes for a lack of memory than the extensions allow.
fn in_sharing_terms(error: Error) -> Error {
    match error.code() {
        CL_INVALID_BUFFER_SIZE
        | CL_INVALID_IMAGE_SIZE
        | CL_MAP_FAILURE
        | CL_MEM_OBJECT_ALLOCATION_FAILURE => error.with_code(CL_OUT_OF_RESOURCES),
        _ => error,
    }
}
