//! Events from GL and EGL fences.

use super::extensions::{EGL_EVENT, GL_EVENT, accepted_by_driver, gl_context};
use crate::cl::Result;
use crate::cl::handle::Handle;
use crate::cl::sys::*;
use crate::gl;
use crate::sharing::producers::SyncPoint;
use crate::sharing::registry::{ContextRecord, SharingState};

pub unsafe fn create_event_from_gl_sync_khr(
    sharing: &SharingState,
    context: cl_context,
    sync: cl_GLsync,
) -> Result<cl_event> {
    // SAFETY: the same contract.
    let handle = unsafe { Handle::from_raw(context) };
    // SAFETY: the same contract.
    let native = || unsafe { (sharing.driver.table).create_event_from_gl_sync_khr(context, sync) };
    let Some((record, group)) = gl_context(sharing, handle, GL_EVENT)? else {
        return native();
    };
    if let Some(event) = accepted_by_driver(sharing, &record, GL_EVENT, native) {
        return Ok(event);
    }
    let point = group.follow_gl_sync(gl::Handle::of(sync.cast()))?;
    event_at(sharing, &record, point, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR)
}

pub unsafe fn create_event_from_egl_sync_khr(
    sharing: &SharingState,
    context: cl_context,
    sync: CLeglSyncKHR,
    display: CLeglDisplayKHR,
) -> Result<cl_event> {
    // SAFETY: the same contract.
    let handle = unsafe { Handle::from_raw(context) };
    // SAFETY: the same contract.
    let native =
        || unsafe { (sharing.driver.table).create_event_from_egl_sync_khr(context, sync, display) };
    let Some((record, _)) = gl_context(sharing, handle, EGL_EVENT)? else {
        return native();
    };
    if let Some(event) = accepted_by_driver(sharing, &record, EGL_EVENT, native) {
        return Ok(event);
    }
    let [display, sync] = [display, sync].map(gl::Handle::of);
    let point = record.egl_groups.follow_sync(display, sync);
    let point = point.map_err(|error| match error.code() {
        CL_INVALID_GL_OBJECT | CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR => {
            error.with_code(CL_INVALID_EGL_OBJECT_KHR)
        }
        _ => error,
    })?;
    event_at(
        sharing,
        &record,
        point,
        CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR,
    )
}

fn event_at(
    sharing: &SharingState,
    context: &ContextRecord,
    point: SyncPoint,
    command: cl_command_type,
) -> Result<cl_event> {
    let event = context.transfers.event_at(point)?;
    sharing.events.add(event.handle().id(), command, None);
    Ok(event.into_reference().into_raw())
}
