//! Coarse-grained shared virtual memory.

use std::ffi::c_void;

use super::arguments::{address_of, filled_list};
use super::buffer_commands::read_pattern;
use super::command::Call;
use super::flags::{self, KERNEL_ACCESS};
use crate::cl::sys::*;
use crate::cl::{Error, Events, Result, bail, ensure, list};
use crate::runtime::objects::memory::{Extent, HostRows, Pitches, Place};
use crate::runtime::objects::queue::Transfer;
use crate::runtime::objects::{Context, Event, Object, Work};

pub unsafe fn svm_alloc(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    let context = Object::<Context>::get(context)?;
    ensure!(
        flags & !KERNEL_ACCESS == 0 && flags.count_ones() <= 1,
        CL_INVALID_VALUE,
        "the flags {flags:#x} are not those of coarse-grained SVM"
    );
    let limit = context.max_allocation();
    ensure!(
        (1..=limit).contains(&(size as u64)),
        CL_INVALID_VALUE,
        "an allocation has from 1 to {limit} bytes, not {size}"
    );
    // Drivers align to pages at most, whatever is asked.
    ensure!(
        alignment.count_ones() <= 1 && alignment <= 4096,
        CL_INVALID_VALUE,
        "alignment {alignment} is not a power of two up to 4096"
    );
    Ok(context.allocate_svm(size, alignment as usize)? as _)
}

pub unsafe fn svm_free(context: cl_context, pointer: *mut c_void) -> Result<()> {
    let context = Object::<Context>::get(context)?;
    ensure!(
        pointer.is_null() || context.svm.remove(pointer as usize).is_some(),
        CL_INVALID_VALUE,
        "{pointer:p} is not from this context's clSVMAlloc"
    );
    Ok(())
}

pub unsafe fn enqueue_svm_free(
    queue: cl_command_queue,
    count: cl_uint,
    pointers: *mut *mut c_void,
    free: SvmFree,
    user_data: *mut c_void,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let Some(pointers) = list(count, pointers.cast::<usize>()) else {
        bail!(
            CL_INVALID_VALUE,
            "the list of pointers is {pointers:p} but its length is {count}"
        );
    };
    let (mut addresses, user_data) = (pointers.to_vec(), user_data as usize);
    let queue = call.queue.clone();
    let Some(free) = free else {
        // Nobody can see when this happens, so the queue need not wait for it.
        let freed = Event::of_command(&queue, CL_COMMAND_SVM_FREE);
        call.submit_as(freed.clone(), Work::Nothing)?;
        let release = move |_, status, _: &mut _| {
            if status == CL_COMPLETE {
                addresses
                    .iter()
                    .for_each(|address| drop(queue.context.svm.remove(*address)));
            }
        };
        freed.on(CL_COMPLETE, Box::new(release));
        return Ok(());
    };
    call.submit_free_function(move || {
        free(
            queue.handle(),
            count,
            addresses.as_mut_ptr().cast(),
            user_data as _,
        )
    })
}

/// `None` for memory that is neither SVM nor USM.
fn svm_place(call: &Call, address: usize, size: usize) -> Result<Option<Place>> {
    let svm = &call.queue.context.svm;
    let rows = svm.rows(address, size, Pitches::default());
    ensure!(
        rows.is_some() || svm.find(address).is_none(),
        CL_INVALID_VALUE,
        "{size} bytes at {address:#x} run past the end of their allocation"
    );
    Ok(rows.map(Place::Memory))
}

fn required_svm_place(call: &Call, pointer: *const c_void, size: usize) -> Result<Place> {
    let place = svm_place(call, pointer as usize, size)?;
    place.ok_or_else(|| {
        Error::new(
            CL_INVALID_VALUE,
            format!("{pointer:p} is not in this context's SVM or USM"),
        )
    })
}

pub unsafe fn enqueue_svm_memcpy(
    queue: cl_command_queue,
    blocking: cl_bool,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    copy(call, CL_COMMAND_SVM_MEMCPY, blocking, target, source, size)
}

/// Between any two of SVM, USM and the application's own memory.
pub(super) unsafe fn copy(
    call: Call,
    command: cl_command_type,
    blocking: cl_bool,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
) -> Result<()> {
    let (to, from) = (
        address_of(target, "destination")?,
        address_of(source, "source")?,
    );
    ensure!(
        to.abs_diff(from) >= size,
        CL_MEM_COPY_OVERLAP,
        "the source and the destination overlap"
    );
    let (context, extent, blocks) = (
        &call.queue.context,
        Extent::bytes(size),
        blocking != CL_FALSE,
    );
    let (source, target) = (HostRows::contiguous(from), HostRows::contiguous(to));
    let transfer = match (svm_place(&call, from, size)?, svm_place(&call, to, size)?) {
        (_, Some(to)) => Transfer::upload(context, source, to, extent, blocks),
        (Some(from), None) => Transfer::download(context, from, target, extent, blocks),
        (None, None) => Transfer::within_host(source, target, extent),
    };
    call.run(command, transfer, blocks)
}

pub unsafe fn enqueue_svm_mem_fill(
    queue: cl_command_queue,
    pointer: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    fill(
        call,
        CL_COMMAND_SVM_MEMFILL,
        pointer,
        pattern,
        pattern_size,
        size,
    )
}

/// Of SVM or USM.
pub(super) unsafe fn fill(
    call: Call,
    command: cl_command_type,
    pointer: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
) -> Result<()> {
    let place = required_svm_place(&call, pointer, size)?;
    let pattern = read_pattern(pattern, pattern_size, pointer as usize, size)?;
    call.submit(
        command,
        Transfer::fill(place, pattern, Extent::bytes(size)).into(),
    )
}

/// The memory is the host's all along, so mapping and migrating only keep the order.
pub unsafe fn enqueue_svm_map(
    queue: cl_command_queue,
    blocking: cl_bool,
    access: cl_map_flags,
    pointer: *mut c_void,
    size: usize,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    required_svm_place(&call, pointer, size)?;
    ensure!(size > 0, CL_INVALID_VALUE, "the region is empty");
    flags::check_map(access)?;
    call.run(CL_COMMAND_SVM_MAP, Work::Nothing, blocking != CL_FALSE)
}

pub unsafe fn enqueue_svm_unmap(
    queue: cl_command_queue,
    pointer: *mut c_void,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    required_svm_place(&call, pointer, 0)?;
    call.submit(CL_COMMAND_SVM_UNMAP, Work::Acquire)
}

pub unsafe fn enqueue_svm_migrate_mem(
    queue: cl_command_queue,
    count: cl_uint,
    pointers: *mut *const c_void,
    sizes: *const usize,
    how: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let sizes = list(count, sizes).unwrap_or_default();
    for (index, pointer) in filled_list(count, pointers, "pointers")?.iter().enumerate() {
        required_svm_place(&call, *pointer, sizes.get(index).copied().unwrap_or(0))?;
    }
    flags::check_migration(how)?;
    call.submit(CL_COMMAND_SVM_MIGRATE_MEM, Work::Nothing)
}
