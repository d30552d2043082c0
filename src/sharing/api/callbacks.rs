//! The application's callbacks.
//!
//! A foreign driver runs them on whichever thread is near, which may be one that a copy needs. So
//! while the layer shares anything, it moves them to the callback thread. The runtime does that by
//! itself.

use std::ffi::c_void;

use super::events::{release_event, retain_event};
use crate::callbacks;
use crate::cl::handle::{Event, Handle, Id};
use crate::cl::sys::*;
use crate::cl::{Result, barrier};
use crate::sharing::registry::SharingState;

/// It keeps a reference to its event, which may have to be asked what command it stands for.
struct EventCall {
    sharing: &'static SharingState,
    notify: unsafe extern "C" fn(cl_event, cl_int, *mut c_void),
    event: Id<Event>,
    data: usize,
}

impl EventCall {
    fn run(self, status: cl_int) {
        let event = self.event.address() as cl_event;
        // SAFETY: the callback is called as the API says, and the reference is ours.
        unsafe {
            (self.notify)(event, status, self.data as *mut c_void);
            let _ = release_event(self.sharing, event);
        }
    }
}

unsafe extern "C" fn event_reached(_: cl_event, status: cl_int, call: *mut c_void) {
    // SAFETY: `set_event_callback` made this box, and the driver calls once.
    let call = unsafe { Box::from_raw(call.cast::<EventCall>()) };
    let _ = barrier::contain(|| {
        match call.sharing.driver.shadow() {
            Some(_) => callbacks::post(move || call.run(status)),
            None => call.run(status),
        }
        Ok(())
    });
}

fn needs_wrapping(sharing: &SharingState, event: Handle<Event>) -> bool {
    let is_of_shared_context = || {
        let context = sharing.driver.id(event, CL_EVENT_CONTEXT);
        context.is_ok_and(|context| sharing.contexts.get(context).is_some())
    };
    sharing.events.command(event.id()).is_some() || (is_foreign(sharing) && is_of_shared_context())
}

fn is_foreign(sharing: &SharingState) -> bool {
    sharing.driver.shadow().is_some() && !sharing.contexts.is_empty()
}

pub unsafe fn set_event_callback(
    sharing: &'static SharingState,
    event: cl_event,
    status: cl_int,
    notify: EventCallback,
    data: *mut c_void,
) -> Result<()> {
    let table = sharing.driver.table;
    // SAFETY: the same contract. The box and the reference are the callback's once it is
    // registered.
    unsafe {
        let Some(notify) = notify.filter(|_| needs_wrapping(sharing, Handle::from_raw(event)))
        else {
            return table.set_event_callback(event, status, notify, data);
        };
        retain_event(sharing, event)?;
        let call = Box::into_raw(Box::new(EventCall {
            sharing,
            notify,
            event: Id::of(event),
            data: data as usize,
        }));
        let registered = table.set_event_callback(event, status, Some(event_reached), call.cast());
        registered.inspect_err(|_| {
            drop(Box::from_raw(call));
            let _ = release_event(sharing, event);
        })
    }
}

struct DestructorCall {
    notify: unsafe extern "C" fn(*mut c_void, *mut c_void),
    data: usize,
}

unsafe extern "C" fn destroyed(handle: *mut c_void, call: *mut c_void) {
    // SAFETY: `set_destructor` made this box, and the driver calls once.
    let call = unsafe { Box::from_raw(call.cast::<DestructorCall>()) };
    let handle = handle as usize;
    // SAFETY: the callback is called as the API says.
    let run = move || unsafe { (call.notify)(handle as *mut c_void, call.data as *mut c_void) };
    let _ = barrier::contain(|| {
        callbacks::run_unless_on_our_thread(run);
        Ok(())
    });
}

/// `set` registers a destructor callback with the driver.
fn set_destructor(
    sharing: &SharingState,
    notify: ObjectCallback,
    data: *mut c_void,
    set: impl FnOnce(ObjectCallback, *mut c_void) -> Result<()>,
) -> Result<()> {
    let Some(notify) = notify.filter(|_| is_foreign(sharing)) else {
        return set(notify, data);
    };
    let data = data as usize;
    let call = Box::into_raw(Box::new(DestructorCall { notify, data }));
    // SAFETY: no callback has been given the box.
    set(Some(destroyed), call.cast()).inspect_err(|_| drop(unsafe { Box::from_raw(call) }))
}

pub unsafe fn set_mem_object_destructor_callback(
    sharing: &SharingState,
    mem: cl_mem,
    notify: ObjectCallback,
    data: *mut c_void,
) -> Result<()> {
    // SAFETY: the same contract.
    set_destructor(sharing, notify, data, |notify, data| unsafe {
        sharing
            .driver
            .table
            .set_mem_object_destructor_callback(mem, notify, data)
    })
}

pub unsafe fn set_context_destructor_callback(
    sharing: &SharingState,
    context: cl_context,
    notify: ObjectCallback,
    data: *mut c_void,
) -> Result<()> {
    // SAFETY: the same contract.
    set_destructor(sharing, notify, data, |notify, data| unsafe {
        sharing
            .driver
            .table
            .set_context_destructor_callback(context, notify, data)
    })
}
