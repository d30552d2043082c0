//! Events.

use std::ffi::c_void;

use smallvec::SmallVec;

use super::arguments::{filled_list, retain, unknown_query};
use crate::callbacks;
use crate::cl::sys::*;
use crate::cl::{Info, Result, bail, ensure};
use crate::runtime::objects::{Context, Event, Object, Ref};

pub unsafe fn create_user_event(context: cl_context) -> Result<cl_event> {
    Ok(Event::of_user(Object::<Context>::get(context)?).hand_out())
}

pub unsafe fn set_user_event_status(event: cl_event, status: cl_int) -> Result<()> {
    let event = held(event)?;
    ensure!(
        event.queue.is_none(),
        CL_INVALID_EVENT,
        "this is not a user event"
    );
    ensure!(
        status <= CL_COMPLETE,
        CL_INVALID_VALUE,
        "{status} is neither CL_COMPLETE nor an error"
    );
    event.set_by_user(status)
}

pub unsafe fn retain_event(event: cl_event) -> Result<()> {
    retain::<Event>(event)
}

pub unsafe fn release_event(event: cl_event) -> Result<()> {
    Object::<Event>::release(event).map(drop)
}

pub unsafe fn wait_for_events(count: cl_uint, events: *const cl_event) -> Result<()> {
    let events = filled_list(count, events, "events")?
        .iter()
        .map(|event| held(*event));
    let events: SmallVec<[_; 4]> = events.collect::<Result<_>>()?;
    for event in &events {
        events[0]
            .context
            .check_same(&event.context, "one of the events")?;
    }
    // Every event is waited for, whichever fails.
    let outcome = events
        .iter()
        .map(|event| event.wait())
        .fold(Ok(()), Result::and);
    outcome.map_err(|error| error.with_code(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
}

pub unsafe fn set_event_callback(
    event: cl_event,
    trigger: cl_int,
    callback: EventCallback,
    user_data: *mut c_void,
) -> Result<()> {
    let event = held(event)?;
    ensure!(
        matches!(trigger, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE),
        CL_INVALID_VALUE,
        "no callback can be set for status {trigger}"
    );
    let Some(callback) = callback else {
        bail!(CL_INVALID_VALUE, "the callback is null");
    };
    let user_data = user_data as usize;
    let post = move |event: Ref<Event>, status, _: &mut _| {
        callbacks::post(move || callback(event.handle(), status, user_data as _))
    };
    event.on(trigger, Box::new(post));
    Ok(())
}

pub unsafe fn get_event_info(event: cl_event, name: cl_event_info, info: Info) -> Result<()> {
    let event = held(event)?;
    match name {
        CL_EVENT_COMMAND_QUEUE => info.value(
            event
                .queue
                .as_ref()
                .map_or(std::ptr::null_mut(), |queue| queue.handle()),
        ),
        CL_EVENT_CONTEXT => info.value(event.context.handle()),
        CL_EVENT_COMMAND_TYPE => info.value(event.command_type),
        CL_EVENT_COMMAND_EXECUTION_STATUS => info.value(event.poll()),
        CL_EVENT_REFERENCE_COUNT => info.value(event.reference_count()),
        _ => unknown_query(name),
    }
}

pub unsafe fn get_event_profiling_info(
    event: cl_event,
    name: cl_profiling_info,
    info: Info,
) -> Result<()> {
    let Some([queued, submitted, started, ended]) = held(event)?.times() else {
        bail!(
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "only a completed command of a queue with profiling has times"
        );
    };
    match name {
        CL_PROFILING_COMMAND_QUEUED => info.value(queued),
        CL_PROFILING_COMMAND_SUBMIT => info.value(submitted),
        CL_PROFILING_COMMAND_START => info.value(started),
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => info.value(ended),
        _ => unknown_query(name),
    }
}

/// For calls that may set off a callback, which may release the event before they return.
unsafe fn held(event: cl_event) -> Result<Ref<Event>> {
    Object::<Event>::get(event).map(Object::share)
}
