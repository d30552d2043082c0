//! Command queues, markers and barriers.

use std::ptr::{null, null_mut};

use super::arguments::{filled_list, give, properties_named, retain, unknown_query};
use super::command::Call;
use crate::cl::sys::*;
use crate::cl::{Events, Info, Result, bail, ensure, property_list};
use crate::runtime::objects::{Context, Device, Event, Object, Queue, Work};
use crate::ze::Priority;

pub unsafe fn create_command_queue(
    context: cl_context,
    device: cl_device_id,
    flags: cl_command_queue_properties,
) -> Result<cl_command_queue> {
    let (context, device) = context_and_device(context, device)?;
    check_flags(flags)?;
    Ok(Queue::new(context, device, flags, Priority::Normal, &[])?.hand_out())
}

pub unsafe fn create_command_queue_with_properties(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_queue_properties,
) -> Result<cl_command_queue> {
    const ON_DEVICE: cl_bitfield = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let (context, device) = context_and_device(context, device)?;
    let properties = property_list(properties);
    let names = [
        CL_QUEUE_PROPERTIES.into(),
        CL_QUEUE_SIZE.into(),
        CL_QUEUE_PRIORITY_KHR,
    ];
    let [flags, size, priority] = properties_named(properties, names, CL_INVALID_VALUE)?;
    let flags = flags.unwrap_or(0);
    ensure!(
        flags & ON_DEVICE != ON_DEVICE,
        CL_INVALID_QUEUE_PROPERTIES,
        "the device has no queues of its own"
    );
    ensure!(
        size.is_none(),
        CL_INVALID_VALUE,
        "only a queue on the device has a size"
    );
    check_flags(flags)?;
    let priority = priority.map_or(Ok(Priority::Normal), priority_named)?;
    Ok(Queue::new(context, device, flags, priority, properties)?.hand_out())
}

fn priority_named(value: cl_queue_properties) -> Result<Priority> {
    match cl_queue_priority_khr::try_from(value) {
        Ok(CL_QUEUE_PRIORITY_LOW_KHR) => Ok(Priority::Low),
        Ok(CL_QUEUE_PRIORITY_MED_KHR) => Ok(Priority::Normal),
        Ok(CL_QUEUE_PRIORITY_HIGH_KHR) => Ok(Priority::High),
        _ => bail!(CL_INVALID_VALUE, "{value:#x} is not a queue's priority"),
    }
}

unsafe fn context_and_device<'a>(
    context: cl_context,
    device: cl_device_id,
) -> Result<(&'a Object<Context>, &'a Object<Device>)> {
    let (context, device) = (
        Object::<Context>::get(context)?,
        Object::<Device>::get(device)?,
    );
    context.index_of(device)?;
    Ok((context, device))
}

fn check_flags(flags: cl_command_queue_properties) -> Result<()> {
    ensure!(
        flags & !Queue::SUPPORTED_FLAGS == 0,
        CL_INVALID_VALUE,
        "{flags:#x} are not the flags of a queue on the host"
    );
    Ok(())
}

pub unsafe fn retain_command_queue(queue: cl_command_queue) -> Result<()> {
    retain::<Queue>(queue)
}

pub unsafe fn release_command_queue(handle: cl_command_queue) -> Result<()> {
    let queue = Object::<Queue>::get(handle)?.share();
    match Object::<Queue>::release(handle)? {
        Some(_) => queue.wait_and_abandon(),
        // A lost device fails the commands' events, and not the release.
        None => drop(queue.flush()),
    }
    Ok(())
}

pub unsafe fn get_command_queue_info(
    queue: cl_command_queue,
    name: cl_command_queue_info,
    info: Info,
) -> Result<()> {
    let queue = Object::<Queue>::get(queue)?;
    match name {
        CL_QUEUE_CONTEXT => info.value(queue.context.handle()),
        CL_QUEUE_DEVICE => info.value(queue.device.handle()),
        CL_QUEUE_REFERENCE_COUNT => info.value(queue.reference_count()),
        CL_QUEUE_PROPERTIES => info.value(queue.flags()),
        CL_QUEUE_PROPERTIES_ARRAY => info.slice(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => info.value::<cl_command_queue>(null_mut()),
        CL_QUEUE_SIZE => bail!(
            CL_INVALID_COMMAND_QUEUE,
            "only a queue on the device has a size"
        ),
        _ => unknown_query(name),
    }
}

pub unsafe fn set_command_queue_property(
    queue: cl_command_queue,
    flags: cl_command_queue_properties,
    enable: cl_bool,
    before: *mut cl_command_queue_properties,
) -> Result<()> {
    let queue = Object::<Queue>::get(queue)?.share();
    check_flags(flags)?;
    let old = queue.flags();
    let new = if enable == CL_FALSE {
        old & !flags
    } else {
        old | flags
    };
    if (old ^ new) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        queue.finish()?;
    }
    queue.set_flags(new);
    give(before, old);
    Ok(())
}

pub unsafe fn set_default_device_command_queue(
    context: cl_context,
    device: cl_device_id,
    _queue: cl_command_queue,
) -> Result<()> {
    context_and_device(context, device)?;
    bail!(CL_INVALID_OPERATION, "the device has no queues of its own")
}

pub unsafe fn flush(queue: cl_command_queue) -> Result<()> {
    Object::<Queue>::get(queue)?.share().flush()
}

pub unsafe fn finish(queue: cl_command_queue) -> Result<()> {
    Object::<Queue>::get(queue)?.share().finish()
}

pub unsafe fn enqueue_marker_with_wait_list(queue: cl_command_queue, events: Events) -> Result<()> {
    Call::new(queue, events)?
        .into_marker()
        .submit(CL_COMMAND_MARKER, Work::Nothing)
}

pub unsafe fn enqueue_barrier_with_wait_list(
    queue: cl_command_queue,
    events: Events,
) -> Result<()> {
    Call::new(queue, events)?
        .into_barrier()
        .submit(CL_COMMAND_BARRIER, Work::Nothing)
}

pub unsafe fn enqueue_marker(queue: cl_command_queue, event: *mut cl_event) -> Result<()> {
    Object::<Queue>::get(queue)?;
    ensure!(
        !event.is_null(),
        CL_INVALID_VALUE,
        "there is nowhere to put the marker's event"
    );
    enqueue_marker_with_wait_list(queue, Events::new(0, null(), event))
}

pub unsafe fn enqueue_barrier(queue: cl_command_queue) -> Result<()> {
    enqueue_barrier_with_wait_list(queue, Events::new(0, null(), null_mut()))
}

pub unsafe fn enqueue_wait_for_events(
    queue: cl_command_queue,
    count: cl_uint,
    events: *const cl_event,
) -> Result<()> {
    Object::<Queue>::get(queue)?;
    for event in filled_list(count, events, "events")? {
        Object::<Event>::get(*event)?;
    }
    enqueue_barrier_with_wait_list(queue, Events::new(count, events, null_mut()))
}
