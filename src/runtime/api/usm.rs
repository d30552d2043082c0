//! `cl_intel_unified_shared_memory`, apart from what it adds to kernels.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use super::arguments::{properties_named, unknown_query};
use super::command::Call;
use super::{flags, svm};
use crate::cl::sys::*;
use crate::cl::{Error, Events, Info, Result, ensure, property_list};
use crate::runtime::objects::memory::{Usm, UsmKind};
use crate::runtime::objects::{Context, Device, Object, Work};
use crate::ze;

const MAX_ALIGNMENT: cl_uint = 64 << 10;
/// `CL_MEM_FLAGS_INTEL`, which is in no header of Khronos's.
const INTEL_FLAGS: cl_mem_properties_intel = 0x10001;

pub unsafe fn host_mem_alloc(
    context: cl_context,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    allocate(UsmKind::Host, context, None, properties, size, alignment)
}

pub unsafe fn device_mem_alloc(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let device = Some(device);
    allocate(
        UsmKind::Device,
        context,
        device,
        properties,
        size,
        alignment,
    )
}

pub unsafe fn shared_mem_alloc(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let device = Some(device).filter(|device| !device.is_null());
    allocate(
        UsmKind::Shared,
        context,
        device,
        properties,
        size,
        alignment,
    )
}

unsafe fn allocate(
    kind: UsmKind,
    context: cl_context,
    device: Option<cl_device_id>,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let context = Object::<Context>::get(context)?;
    let device = match device {
        Some(handle) => {
            let device = Object::<Device>::get(handle)?;
            context.index_of(device)?;
            Some(device.share())
        }
        None => None,
    };
    check_kind(context, kind)?;
    ensure!(
        alignment.count_ones() <= 1 && alignment <= MAX_ALIGNMENT,
        CL_INVALID_VALUE,
        "alignment {alignment} is not a power of two up to {MAX_ALIGNMENT}"
    );
    let flags = allocation_flags(kind, property_list(properties))?;
    let limit = match &device {
        Some(device) => device.ze.properties.max_allocation,
        None => context.max_allocation(),
    };
    ensure!(
        (1..=limit).contains(&(size as u64)),
        CL_INVALID_BUFFER_SIZE,
        "an allocation has from 1 to {limit} bytes, not {size}"
    );
    let usm = Usm {
        kind,
        device,
        flags,
    };
    Ok(context.allocate_usm(usm, size, alignment as usize)? as _)
}

pub(super) fn check_kind(context: &Context, kind: UsmKind) -> Result<()> {
    ensure!(
        context.has_usm(kind),
        CL_INVALID_OPERATION,
        "no device of the context has allocations of the type {kind:?}"
    );
    Ok(())
}

fn allocation_flags(
    kind: UsmKind,
    properties: &[cl_mem_properties_intel],
) -> Result<cl_mem_alloc_flags_intel> {
    // Intel's driver takes the last two as well, for hints and to lift its limit on the size.
    let names = [CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_FLAGS.into(), INTEL_FLAGS];
    let [flags, ..] = properties_named(properties, names, CL_INVALID_PROPERTY)?;
    let flags = flags.unwrap_or(0);
    let is_valid = match flags & !CL_MEM_ALLOC_WRITE_COMBINED_INTEL {
        0 => true,
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL => {
            kind == UsmKind::Shared
        }
        _ => false,
    };
    ensure!(
        is_valid,
        CL_INVALID_PROPERTY,
        "{flags:#x} are not flags of an allocation of the type {kind:?}"
    );
    Ok(flags)
}

pub unsafe fn mem_free(context: cl_context, pointer: *mut c_void) -> Result<()> {
    let context = Object::<Context>::get(context)?;
    if let Some(memory) = remove(context, pointer)? {
        context.svm.epochs.retire(memory);
    }
    Ok(())
}

pub unsafe fn mem_blocking_free(context: cl_context, pointer: *mut c_void) -> Result<()> {
    // A reference of its own, since a callback may release the context during the wait.
    let context = Object::<Context>::get(context)?.share();
    let Some(memory) = remove(&context, pointer)? else {
        return Ok(());
    };
    let waited = context.wait_for_users_of(&memory);
    context.svm.epochs.retire(memory);
    waited
}

/// `None` for a null pointer.
fn remove(context: &Context, pointer: *mut c_void) -> Result<Option<Arc<ze::Memory>>> {
    if pointer.is_null() {
        return Ok(None);
    }
    let memory = context.svm.remove(pointer as usize).ok_or_else(|| {
        let message = format!("{pointer:p} is not the start of an allocation of this context");
        Error::new(CL_INVALID_VALUE, message)
    })?;
    Ok(Some(memory))
}

pub unsafe fn get_mem_alloc_info(
    context: cl_context,
    pointer: *const c_void,
    name: cl_uint,
    info: Info,
) -> Result<()> {
    let context = Object::<Context>::get(context)?;
    let found = (context.svm.allocation(pointer as usize))
        .and_then(|allocation| Some((allocation.memory, allocation.usm?)));
    let (memory, usm) = found.unzip();
    match name {
        CL_MEM_ALLOC_TYPE_INTEL => info.value(match usm.map(|usm| usm.kind) {
            Some(UsmKind::Host) => CL_MEM_TYPE_HOST_INTEL,
            Some(UsmKind::Device) => CL_MEM_TYPE_DEVICE_INTEL,
            Some(UsmKind::Shared) => CL_MEM_TYPE_SHARED_INTEL,
            None => CL_MEM_TYPE_UNKNOWN_INTEL,
        }),
        CL_MEM_ALLOC_BASE_PTR_INTEL => info.value(memory.map_or(0, |memory| memory.address())),
        CL_MEM_ALLOC_SIZE_INTEL => info.value(memory.map_or(0, |memory| memory.size())),
        CL_MEM_ALLOC_DEVICE_INTEL => {
            let device = usm.and_then(|usm| usm.device);
            info.value(device.map_or(null_mut(), |device| device.handle()))
        }
        _ if u64::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => {
            info.value(usm.map_or(0, |usm| usm.flags))
        }
        _ => unknown_query(name),
    }
}

pub unsafe fn enqueue_mem_fill(
    queue: cl_command_queue,
    pointer: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    svm::fill(
        call,
        CL_COMMAND_MEMFILL_INTEL,
        pointer,
        pattern,
        pattern_size,
        size,
    )
}

/// Of the extension's drafts. Programs still ask for it.
pub unsafe fn enqueue_memset(
    queue: cl_command_queue,
    pointer: *mut c_void,
    value: cl_int,
    size: usize,
    events: Events,
) -> Result<()> {
    let byte = value as u8;
    enqueue_mem_fill(queue, pointer, (&raw const byte).cast(), 1, size, events)
}

pub unsafe fn enqueue_memcpy(
    queue: cl_command_queue,
    blocking: cl_bool,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    svm::copy(
        call,
        CL_COMMAND_MEMCPY_INTEL,
        blocking,
        target,
        source,
        size,
    )
}

/// The driver moves shared memory when it is used, so the hint only keeps the order.
pub unsafe fn enqueue_migrate_mem(
    queue: cl_command_queue,
    _pointer: *const c_void,
    _size: usize,
    how: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    flags::check_migration(how)?;
    call.submit(CL_COMMAND_MIGRATEMEM_INTEL, Work::Nothing)
}

/// The extension defines no advice, and lets a device ignore any.
pub unsafe fn enqueue_mem_advise(
    queue: cl_command_queue,
    _pointer: *const c_void,
    _size: usize,
    _advice: cl_uint,
    events: Events,
) -> Result<()> {
    Call::new(queue, events)?.submit(CL_COMMAND_MEMADVISE_INTEL, Work::Nothing)
}
