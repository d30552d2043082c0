//! The event calls that sharing must see, and the waits.

use std::ptr::null_mut;

use crate::cl::handle::{Event, Handle, Id};
use crate::cl::sys::*;
use crate::cl::{Info, Result, ensure, list};
use crate::sharing::registry::{ContextRecord, SharingState, Times};
use crate::sharing::transfer::any_is_copied;

pub unsafe fn get_event_info(
    sharing: &SharingState,
    event: cl_event,
    name: cl_event_info,
    out: Info,
) -> Result<()> {
    if name == CL_EVENT_COMMAND_TYPE
        && let Some(command) = sharing.events.command(Id::of(event))
    {
        return out.value(command);
    }
    // SAFETY: the same contract.
    unsafe { sharing.driver.table.get_event_info(event, name, out) }
}

/// An acquire or release that copies is two commands, and lasts from the end of the first.
pub unsafe fn get_event_profiling_info(
    sharing: &SharingState,
    event: cl_event,
    name: cl_profiling_info,
    out: Info,
) -> Result<()> {
    let name_in_start = match name {
        CL_PROFILING_COMMAND_QUEUED | CL_PROFILING_COMMAND_SUBMIT => Some(name),
        CL_PROFILING_COMMAND_START => Some(CL_PROFILING_COMMAND_END),
        _ => None,
    };
    // SAFETY: the same contract, and the note keeps the other event alive.
    unsafe {
        let ask = |event, name, out| {
            sharing
                .driver
                .table
                .get_event_profiling_info(event, name, out)
        };
        let times = sharing.events.times(Id::of(event));
        let (start, name_in_start) = match (times.as_deref(), name_in_start) {
            (Some(Times::After(start)), Some(name_in_start)) => (start, name_in_start),
            (Some(Times::Of(command)), _) => return ask(command.handle().raw(), name, out),
            _ => return ask(event, name, out),
        };
        // There are no times before the whole has completed.
        let mut time: cl_ulong = 0;
        ask(
            event,
            name,
            Info::new(size_of_val(&time), (&raw mut time).cast(), null_mut()),
        )?;
        ask(start.handle().raw(), name_in_start, out)
    }
}

pub unsafe fn retain_event(sharing: &SharingState, event: cl_event) -> Result<()> {
    // SAFETY: the same contract.
    unsafe { sharing.driver.table.retain_event(event) }?;
    sharing.events.retained(Id::of(event));
    Ok(())
}

pub unsafe fn release_event(sharing: &SharingState, event: cl_event) -> Result<()> {
    if sharing.events.released(Id::of(event)) == Some(CL_COMMAND_USER)
        && let Some(shadow) = sharing.driver.shadow()
    {
        shadow.ended(Id::of(event));
    }
    // SAFETY: the same contract.
    unsafe { sharing.driver.table.release_event(event) }
}

pub unsafe fn create_user_event(sharing: &SharingState, context: cl_context) -> Result<cl_event> {
    // SAFETY: the same contract.
    let event = unsafe { sharing.driver.table.create_user_event(context) }?;
    if let Some(shadow) = sharing.driver.shadow()
        && sharing.contexts.get(Id::of(context)).is_some()
    {
        sharing.events.add(Id::of(event), CL_COMMAND_USER, None);
        shadow.user_event_created(Id::of(event));
    }
    Ok(event)
}

pub unsafe fn set_user_event_status(
    sharing: &SharingState,
    event: cl_event,
    status: cl_int,
) -> Result<()> {
    if let Some(command) = sharing.events.command(Id::of(event)) {
        ensure!(
            command == CL_COMMAND_USER,
            CL_INVALID_EVENT,
            "the event is not a user event"
        );
        if let Some(shadow) = sharing.driver.shadow().filter(|_| status <= CL_COMPLETE) {
            shadow.ended(Id::of(event));
        }
    }
    // SAFETY: the same contract.
    unsafe { sharing.driver.table.set_user_event_status(event, status) }
}

pub unsafe fn finish(sharing: &SharingState, queue: cl_command_queue) -> Result<()> {
    // SAFETY: the same contract.
    unsafe { sharing.driver.table.finish(queue) }?;
    if any_is_copied()
        && let Some(record) = sharing.queues.get(Id::of(queue))
    {
        record.context.transfers.note_finish();
        show_copies(&record.context);
    }
    Ok(())
}

pub unsafe fn wait_for_events(
    sharing: &SharingState,
    count: cl_uint,
    waits: *const cl_event,
) -> Result<()> {
    // SAFETY: the same contract, and the driver has found the events to be of one context.
    let first = unsafe {
        sharing.driver.table.wait_for_events(count, waits)?;
        Handle::<Event>::from_raw_list(list(count, waits).unwrap_or_default()).first()
    };
    if any_is_copied()
        && let Some(Ok(context)) = first.map(|event| sharing.driver.id(*event, CL_EVENT_CONTEXT))
        && let Some(context) = sharing.contexts.get(context)
    {
        show_copies(&context);
    }
    Ok(())
}

/// The wait may have been for a release, whose copy this thread's GL context is about to use.
pub(super) fn show_copies(context: &ContextRecord) {
    if let Some(group) = &context.gl {
        group.caller();
    }
}
