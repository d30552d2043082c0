//! Checks the type of the handles that the extensions are given.
//!
//! A driver may answer a query about a handle of another type from whatever lies at the same
//! offset. So no pointer from such an answer is followed until a second answer has confirmed the
//! type.

use std::ffi::c_void;
use std::sync::Arc;

use crate::cl::handle::{Context, Device, Handle, Id, Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::sharing::driver::WaitList;
use crate::sharing::registry::{ContextRecord, QueueRecord, SharingState};
use crate::sharing::transfer::SharedQueue;

fn not_a<K>(code: cl_int, handle: Handle<K>, what: &str) -> Error {
    Error::new(code, format!("{:p} is not {what}", handle.raw()))
}

pub fn devices_of<'a>(
    sharing: &SharingState,
    context: Handle<'a, Context>,
) -> Result<Vec<Handle<'a, Device>>> {
    let devices = || sharing.driver.devices_of(context).ok();
    let was_made = sharing.contexts.was_made(context.id());
    (was_made.then(devices).flatten())
        .ok_or_else(|| not_a(CL_INVALID_CONTEXT, context, "a context"))
}

/// Where a queue belongs.
pub enum Home {
    Known(Arc<QueueRecord>),
    /// A context that sharing has no record of, and the queue's device. Both last as long as the
    /// queue does.
    Unknown(Handle<'static, Context>, Handle<'static, Device>),
}

#[inline]
pub fn home_of(sharing: &SharingState, queue: Handle<Queue>) -> Result<Home> {
    match sharing.queues.get(queue.id()) {
        Some(record) => Ok(Home::Known(record)),
        None => ask_for_home(sharing, queue)
            .ok_or_else(|| not_a(CL_INVALID_COMMAND_QUEUE, queue, "a command queue")),
    }
}

fn ask_for_home(sharing: &SharingState, queue: Handle<Queue>) -> Option<Home> {
    let ask = |name| Some(sharing.driver.value::<usize, _>(queue, name).ok()? as *mut c_void);
    // SAFETY: neither is given to the driver before it is known to be of its type. The queue keeps
    // them alive, and a record of it goes before it does.
    let (context, device) = unsafe {
        let context = Handle::<Context>::from_raw(ask(CL_QUEUE_CONTEXT)?);
        (context, Handle::<Device>::from_raw(ask(CL_QUEUE_DEVICE)?))
    };
    let Some(record) = sharing.contexts.get(context.id()) else {
        let is_queue = devices_of(sharing, context).ok()?.contains(&device);
        return is_queue.then_some(Home::Unknown(context, device));
    };
    if !record.has_device(device.id()) {
        return None;
    }
    let record = Arc::new(QueueRecord {
        context: record,
        shared: Arc::new(SharedQueue::new(device)),
    });
    sharing.queues.add(queue.id(), Arc::clone(&record));
    Some(Home::Known(record))
}

pub fn context_of(sharing: &SharingState, mem: Handle<Mem>) -> Result<Id<Context>> {
    let kind = sharing
        .driver
        .value::<cl_mem_object_type, _>(mem, CL_MEM_TYPE);
    kind.ok()
        .filter(|kind| (CL_MEM_OBJECT_BUFFER..=CL_MEM_OBJECT_PIPE).contains(kind))
        .and_then(|_| sharing.driver.id(mem, CL_MEM_CONTEXT).ok())
        .ok_or_else(|| not_a(CL_INVALID_MEM_OBJECT, mem, "a memory object"))
}

pub fn check_waits(sharing: &SharingState, context: &ContextRecord, waits: WaitList) -> Result<()> {
    for &event in waits {
        // Khronos hands out command types from this range.
        let has_command = || {
            let command = sharing.driver.value(event, CL_EVENT_COMMAND_TYPE);
            command.is_ok_and(|command| (CL_COMMAND_NDRANGE_KERNEL..=0xFFFF).contains(&command))
        };
        // PoCL locks whatever it is asked about here, and a platform has no lock.
        if event.id().address() == context.platform.address() || !has_command() {
            return Err(not_a(CL_INVALID_EVENT_WAIT_LIST, event, "an event"));
        }
        let home = sharing.driver.id(event, CL_EVENT_CONTEXT);
        ensure!(
            home.is_ok_and(|home| home == context.handle().id()),
            CL_INVALID_CONTEXT,
            "event {:p} belongs to another context than the queue",
            event.raw()
        );
    }
    Ok(())
}
