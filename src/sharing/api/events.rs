//! Events from GL and EGL fences, and the event calls that sharing must see.

use std::ffi::c_void;
use std::sync::Arc;

use super::gl_context;
use crate::cl::sys::*;
use crate::cl::{Error, Info, Result, barrier, ensure};
use crate::gl::{self, Handle, ShareGroup, SyncPoint};
use crate::sharing::SharingState;
use crate::sharing::context::SharedContext;
use crate::sharing::extensions::{EGL_EVENT, GL_EVENT};
use crate::sharing::host_task::Completion;

pub(super) fn is_fence(command: cl_command_type) -> bool {
    matches!(
        command,
        CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR | CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR
    )
}

pub unsafe fn create_event_from_gl_sync_khr(
    sharing: &SharingState,
    context: cl_context,
    sync: cl_GLsync,
) -> Result<cl_event> {
    let Some((context, group)) = gl_context(sharing, context, GL_EVENT)? else {
        // SAFETY: the same contract.
        return unsafe { sharing.driver.create_event_from_gl_sync_khr(context, sync) };
    };
    let sync = Handle::of(sync.cast());
    from_fence(
        &context,
        &group,
        CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR,
        move |group| group.follow_gl_sync(sync),
    )
}

pub unsafe fn create_event_from_egl_sync_khr(
    sharing: &SharingState,
    context: cl_context,
    sync: CLeglSyncKHR,
    display: CLeglDisplayKHR,
) -> Result<cl_event> {
    let Some((context, _)) = gl_context(sharing, context, EGL_EVENT)? else {
        // SAFETY: the same contract.
        return unsafe {
            sharing
                .driver
                .create_event_from_egl_sync_khr(context, sync, display)
        };
    };
    let sync = Handle::of(sync);
    let event = context.egl_group(Handle::of(display)).and_then(|group| {
        from_fence(
            &context,
            &group,
            CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR,
            move |group| group.follow_egl_sync(sync),
        )
    });
    event.map_err(|error| match error.code() {
        CL_INVALID_GL_OBJECT | CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR => {
            error.with_code(CL_INVALID_EGL_OBJECT_KHR)
        }
        _ => error,
    })
}

/// A user event of the driver's, which the hidden context completes.
fn from_fence(
    context: &SharedContext,
    group: &Arc<ShareGroup>,
    command: cl_command_type,
    follow: impl FnOnce(&Arc<ShareGroup>) -> gl::Result<SyncPoint>,
) -> Result<cl_event> {
    let (completion, event) = Completion::new(context.host_task)?;
    let poster = Arc::clone(group);
    follow(group)?.when_signalled(move |outcome| {
        poster.post(
            |_| outcome,
            |outcome| completion.complete(outcome.map_err(Error::from)),
        )
    });
    context.sharing.events.add(event.raw(), command);
    Ok(event.into_raw())
}

pub unsafe fn get_event_info(
    sharing: &SharingState,
    event: cl_event,
    name: cl_event_info,
    out: Info,
) -> Result<()> {
    match (name == CL_EVENT_COMMAND_TYPE)
        .then(|| sharing.events.command(event))
        .flatten()
    {
        Some(command) => out.value(command),
        // SAFETY: the same contract.
        None => unsafe { sharing.driver.get_event_info(event, name, out) },
    }
}

pub unsafe fn retain_event(sharing: &SharingState, event: cl_event) -> Result<()> {
    // SAFETY: the same contract.
    unsafe { sharing.driver.retain_event(event) }.map(|()| sharing.events.retained(event))
}

pub unsafe fn release_event(sharing: &SharingState, event: cl_event) -> Result<()> {
    if sharing.events.released(event) == Some(CL_COMMAND_USER) {
        sharing.user_events.ended(event, false);
    }
    // SAFETY: the same contract.
    unsafe { sharing.driver.release_event(event) }
}

/// The application may let go of the event before its callback asks what command it stands for.
pub unsafe fn set_event_callback(
    sharing: &'static SharingState,
    event: cl_event,
    status: cl_int,
    notify: EventCallback,
    data: *mut c_void,
) -> Result<()> {
    type Pending = (
        &'static SharingState,
        unsafe extern "C" fn(cl_event, cl_int, *mut c_void),
        *mut c_void,
    );

    unsafe extern "C" fn call(event: cl_event, status: cl_int, pending: *mut c_void) {
        // SAFETY: this is the box made below, the driver calls once, and the reference is ours.
        unsafe {
            let (sharing, notify, data) = *Box::from_raw(pending.cast::<Pending>());
            notify(event, status, data);
            let _ = barrier::contain(|| release_event(sharing, event));
        }
    }

    let is_relabelled = sharing
        .events
        .command(event)
        .is_some_and(|command| command != CL_COMMAND_USER);
    // SAFETY: the same contract. The box and the reference are the callback's once it is
    // registered.
    unsafe {
        let Some(notify) = notify.filter(|_| is_relabelled) else {
            return sharing
                .driver
                .set_event_callback(event, status, notify, data);
        };
        retain_event(sharing, event)?;
        let pending: *mut Pending = Box::into_raw(Box::new((sharing, notify, data)));
        sharing
            .driver
            .set_event_callback(event, status, Some(call), pending.cast())
            .inspect_err(|_| {
                drop(Box::from_raw(pending));
                let _ = release_event(sharing, event);
            })
    }
}

pub unsafe fn create_user_event(sharing: &SharingState, context: cl_context) -> Result<cl_event> {
    // SAFETY: the same contract.
    let event = unsafe { sharing.driver.create_user_event(context) }?;
    if sharing.contexts.get(context).is_some() {
        sharing.events.add(event, CL_COMMAND_USER);
        sharing.user_events.created(event);
    }
    Ok(event)
}

pub unsafe fn set_user_event_status(
    sharing: &SharingState,
    event: cl_event,
    status: cl_int,
) -> Result<()> {
    if let Some(command) = sharing.events.command(event) {
        ensure!(
            command == CL_COMMAND_USER,
            CL_INVALID_EVENT,
            "the event is not a user event"
        );
        if status <= CL_COMPLETE {
            sharing.user_events.ended(event, status < CL_COMPLETE);
        }
    }
    // SAFETY: the same contract.
    unsafe { sharing.driver.set_user_event_status(event, status) }
}
