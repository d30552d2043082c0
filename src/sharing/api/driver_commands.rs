//! The driver's own commands, as far as the extensions have a say in them.

use std::ffi::c_void;

use crate::cl::sys::*;
use crate::cl::{Events, Result, ensure, list};
use crate::sharing::user_events::Order;
use crate::sharing::{Driver, SharingState};

/// Stands around every enqueue call of the driver's.
#[inline]
pub fn command<T>(
    sharing: &SharingState,
    queue: cl_command_queue,
    events: Events,
    call: impl FnOnce() -> Result<T>,
) -> Result<T> {
    ordered(sharing, queue, Order::Free, events, call)
}

#[inline]
fn ordered<T>(
    sharing: &SharingState,
    queue: cl_command_queue,
    order: Order,
    events: Events,
    call: impl FnOnce() -> Result<T>,
) -> Result<T> {
    // Unset user events have notes too.
    if sharing.events.is_empty() {
        return call();
    }
    // A list that disagrees with its length is the driver's to refuse.
    let waits = events.waits().unwrap_or_default();
    refuse_fences(sharing, waits, |_| false)?;
    let result = call()?;
    // SAFETY: the driver has just written the event, if one was asked for.
    note_command(
        sharing,
        queue,
        order,
        waits,
        unsafe { events.raw().2.as_ref() }.copied(),
    );
    Ok(result)
}

/// Events from fences may only be waited for by the commands that the extensions name.
pub(super) fn refuse_fences(
    sharing: &SharingState,
    waits: &[cl_event],
    allowed: impl Fn(cl_command_type) -> bool,
) -> Result<()> {
    for command in waits
        .iter()
        .filter_map(|event| sharing.events.command(*event))
    {
        ensure!(
            !super::is_fence(command) || allowed(command),
            CL_INVALID_EVENT,
            "this command cannot wait for an event that was made from a GL or EGL fence"
        );
    }
    Ok(())
}

/// Says whether the command waits for a user event that is still unset.
pub(super) fn note_command(
    sharing: &SharingState,
    queue: cl_command_queue,
    order: Order,
    waits: &[cl_event],
    event: Option<cl_event>,
) -> bool {
    sharing.user_events.any_unset() && {
        let properties = sharing.driver.value::<cl_command_queue_properties>(
            Driver::get_command_queue_info,
            queue,
            CL_QUEUE_PROPERTIES,
        );
        let out_of_order = properties
            .is_ok_and(|properties| properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0);
        sharing.user_events.enqueued(
            queue,
            if out_of_order { order } else { Order::Serial },
            waits,
            event,
        )
    }
}

pub unsafe fn enqueue_marker_with_wait_list(
    sharing: &SharingState,
    queue: cl_command_queue,
    events: Events,
) -> Result<()> {
    // SAFETY: the same contract.
    ordered(sharing, queue, Order::Marker, events, || unsafe {
        sharing.driver.enqueue_marker_with_wait_list(queue, events)
    })
}

pub unsafe fn enqueue_barrier_with_wait_list(
    sharing: &SharingState,
    queue: cl_command_queue,
    events: Events,
) -> Result<()> {
    // SAFETY: the same contract.
    ordered(sharing, queue, Order::Barrier, events, || unsafe {
        sharing.driver.enqueue_barrier_with_wait_list(queue, events)
    })
}

pub unsafe fn enqueue_marker(
    sharing: &SharingState,
    queue: cl_command_queue,
    event: *mut cl_event,
) -> Result<()> {
    // SAFETY: the same contract.
    unsafe {
        ordered(
            sharing,
            queue,
            Order::Marker,
            crate::sharing::owned::events(&[], event),
            || sharing.driver.enqueue_marker(queue, event),
        )
    }
}

pub unsafe fn enqueue_barrier(sharing: &SharingState, queue: cl_command_queue) -> Result<()> {
    // SAFETY: the same contract.
    ordered(
        sharing,
        queue,
        Order::Barrier,
        crate::sharing::owned::no_events(),
        || unsafe { sharing.driver.enqueue_barrier(queue) },
    )
}

pub unsafe fn enqueue_wait_for_events(
    sharing: &SharingState,
    queue: cl_command_queue,
    count: cl_uint,
    waits: *const cl_event,
) -> Result<()> {
    // SAFETY: the same contract.
    unsafe {
        let events = crate::sharing::owned::events(
            list(count, waits).unwrap_or_default(),
            std::ptr::null_mut(),
        );
        ordered(sharing, queue, Order::Barrier, events, || {
            sharing.driver.enqueue_wait_for_events(queue, count, waits)
        })
    }
}

// These two are hooked for the barrier alone, which keeps the child of a fork from waiting for
// ever.

pub unsafe fn finish(sharing: &SharingState, queue: cl_command_queue) -> Result<()> {
    // SAFETY: the same contract.
    unsafe { sharing.driver.finish(queue) }
}

pub unsafe fn wait_for_events(
    sharing: &SharingState,
    count: cl_uint,
    waits: *const cl_event,
) -> Result<()> {
    // SAFETY: the same contract.
    unsafe { sharing.driver.wait_for_events(count, waits) }
}

/// The driver knows neither that an image hides stencil nor that the host's access is limited.
fn check_image(sharing: &SharingState, image: cl_mem, forbidden: cl_mem_flags) -> Result<()> {
    if let Some(shared) = sharing.objects.get(image) {
        ensure!(
            shared.source.depth_stencil().is_none(),
            CL_INVALID_OPERATION,
            "only kernels may use a CL_DEPTH_STENCIL image"
        );
        ensure!(
            shared.source.flags & forbidden == 0,
            CL_INVALID_OPERATION,
            "the image's flags deny the host this access"
        );
    }
    Ok(())
}

const NO_READ: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
const NO_WRITE: cl_mem_flags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

fn no_map(access: cl_map_flags) -> cl_mem_flags {
    let forbids = |wanted, flags| if access & wanted == 0 { 0 } else { flags };
    forbids(CL_MAP_READ, NO_READ) | forbids(CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION, NO_WRITE)
}

/// Each row ends with its images, and the flags that forbid the command on each.
macro_rules! image_commands {
    ($($function:ident($($arg:ident: $Arg:ty),*) -> $Return:ty:
        $($image:ident $forbidden:expr),*;)*) => {$(
        pub unsafe fn $function(
            sharing: &SharingState,
            queue: cl_command_queue,
            $($arg: $Arg,)*
            events: Events,
        ) -> Result<$Return> {
            $(check_image(sharing, $image, $forbidden)?;)*
            // SAFETY: the same contract.
            command(sharing, queue, events, || unsafe {
                sharing.driver.$function(queue, $($arg,)* events)
            })
        }
    )*};
}

type Triple = *const usize;

image_commands! {
    enqueue_read_image(image: cl_mem, blocking: cl_bool, origin: Triple, region: Triple,
        row_pitch: usize, slice_pitch: usize, host: *mut c_void) -> (): image NO_READ;
    enqueue_write_image(image: cl_mem, blocking: cl_bool, origin: Triple, region: Triple,
        row_pitch: usize, slice_pitch: usize, host: *const c_void) -> (): image NO_WRITE;
    enqueue_map_image(image: cl_mem, blocking: cl_bool, access: cl_map_flags, origin: Triple,
        region: Triple, row_pitch: *mut usize, slice_pitch: *mut usize) -> *mut c_void:
        image no_map(access);
    enqueue_fill_image(image: cl_mem, colour: *const c_void, origin: Triple, region: Triple) -> ():
        image 0;
    enqueue_copy_image(from: cl_mem, to: cl_mem, from_origin: Triple, to_origin: Triple,
        region: Triple) -> (): from 0, to 0;
    enqueue_copy_image_to_buffer(from: cl_mem, to: cl_mem, origin: Triple, region: Triple,
        offset: usize) -> (): from 0;
    enqueue_copy_buffer_to_image(from: cl_mem, to: cl_mem, offset: usize, origin: Triple,
        region: Triple) -> (): to 0;
}
