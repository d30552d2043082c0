//! Checks the type of the handles that the extensions are given.
//!
//! A driver may answer a query about a handle of another type from whatever lies at the same
//! offset. So no pointer from such an answer is followed until a second answer has confirmed the
//! type.

use std::sync::Arc;

use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::sharing::context::SharedContext;
use crate::sharing::{Driver, SharingState};

fn not_a(code: cl_int, handle: *mut std::ffi::c_void, what: &str) -> Error {
    Error::new(code, format!("{handle:p} is not {what}"))
}

pub fn devices_of(sharing: &SharingState, context: cl_context) -> Result<Vec<cl_device_id>> {
    let devices = || sharing.driver.devices_of(context).ok();
    (sharing.contexts.was_made(context).then(devices).flatten())
        .ok_or_else(|| not_a(CL_INVALID_CONTEXT, context, "a context"))
}

/// The queue's context, and our record of that if there is one.
#[inline]
pub fn home_of(
    sharing: &SharingState,
    queue: cl_command_queue,
) -> Result<(cl_context, Option<Arc<SharedContext>>)> {
    let home = || {
        let context = sharing.driver.context_of(queue).ok()?;
        let device = sharing
            .driver
            .value(Driver::get_command_queue_info, queue, CL_QUEUE_DEVICE)
            .ok()?;
        let record = sharing.contexts.get(context);
        let is_queue = match &record {
            Some(record) => record.has_device(device),
            None => devices_of(sharing, context).ok()?.contains(&device),
        };
        is_queue.then_some((context, record))
    };
    home().ok_or_else(|| not_a(CL_INVALID_COMMAND_QUEUE, queue, "a command queue"))
}

pub fn context_of(sharing: &SharingState, mem: cl_mem) -> Result<cl_context> {
    let kind = sharing
        .driver
        .value(Driver::get_mem_object_info, mem, CL_MEM_TYPE);
    let context = kind
        .ok()
        .filter(|kind| (CL_MEM_OBJECT_BUFFER..=CL_MEM_OBJECT_PIPE).contains(kind))
        .and_then(|_| {
            sharing
                .driver
                .value(Driver::get_mem_object_info, mem, CL_MEM_CONTEXT)
                .ok()
        });
    context.ok_or_else(|| not_a(CL_INVALID_MEM_OBJECT, mem, "a memory object"))
}

pub fn check_waits(context: &SharedContext, waits: &[cl_event]) -> Result<()> {
    let sharing = context.sharing;
    for &event in waits {
        let command = || {
            sharing
                .driver
                .value(Driver::get_event_info, event, CL_EVENT_COMMAND_TYPE)
        };
        // PoCL locks whatever it is asked about here, and a platform has no lock. Khronos hands out
        // command types from this range.
        if event as usize == context.platform
            || !command().is_ok_and(|command: cl_command_type| {
                (CL_COMMAND_NDRANGE_KERNEL..=0xFFFF).contains(&command)
            })
        {
            return Err(not_a(CL_INVALID_EVENT_WAIT_LIST, event, "an event"));
        }
        let home = sharing
            .driver
            .value(Driver::get_event_info, event, CL_EVENT_CONTEXT);
        ensure!(
            home.is_ok_and(|home: cl_context| home == context.raw()),
            CL_INVALID_CONTEXT,
            "event {event:p} belongs to another context than the queue"
        );
    }
    Ok(())
}
