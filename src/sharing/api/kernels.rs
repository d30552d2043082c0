//! Kernels, as far as it must be known which shared objects a launch may write to.

use std::ffi::{c_char, c_void};

use super::commands::{Uses, command_with};
use crate::cl::handle::{Handle, Id, Kernel};
use crate::cl::sys::*;
use crate::cl::{Events, Result, list};
use crate::sharing::driver::Order;
use crate::sharing::registry::SharingState;

pub unsafe fn create_kernel(
    sharing: &SharingState,
    program: cl_program,
    name: *const c_char,
) -> Result<cl_kernel> {
    // SAFETY: the same contract.
    let kernel = unsafe { sharing.driver.table.create_kernel(program, name) }?;
    sharing.kernels.forget(Id::of(kernel));
    Ok(kernel)
}

pub unsafe fn create_kernels_in_program(
    sharing: &SharingState,
    program: cl_program,
    capacity: cl_uint,
    kernels: *mut cl_kernel,
    count: *mut cl_uint,
) -> Result<()> {
    let (table, mut made) = (sharing.driver.table, 0);
    let count = if count.is_null() {
        &raw mut made
    } else {
        count
    };
    // SAFETY: the same contract, and the driver has written as many kernels as it counts.
    unsafe {
        table.create_kernels_in_program(program, capacity, kernels, count)?;
        for kernel in list(capacity.min(*count), kernels).unwrap_or_default() {
            sharing.kernels.forget(Id::of(*kernel));
        }
    }
    Ok(())
}

pub unsafe fn clone_kernel(sharing: &SharingState, kernel: cl_kernel) -> Result<cl_kernel> {
    // SAFETY: the same contract.
    let clone = unsafe { sharing.driver.table.clone_kernel(kernel) }?;
    sharing.kernels.copy(Id::of(kernel), Id::of(clone));
    Ok(clone)
}

pub unsafe fn release_kernel(sharing: &SharingState, kernel: cl_kernel) -> Result<()> {
    // SAFETY: the same contract.
    unsafe {
        let handle = Handle::<Kernel>::from_raw(kernel);
        let references = || {
            sharing
                .driver
                .value::<cl_uint, _>(handle, CL_KERNEL_REFERENCE_COUNT)
        };
        if sharing.kernels.has(handle.id()) && matches!(references(), Ok(1)) {
            sharing.kernels.forget(handle.id());
        }
        sharing.driver.table.release_kernel(kernel)
    }
}

pub unsafe fn set_kernel_arg(
    sharing: &SharingState,
    kernel: cl_kernel,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    // SAFETY: the same contract.
    unsafe {
        sharing
            .driver
            .table
            .set_kernel_arg(kernel, index, size, value)
    }?;
    // An argument that is no handle now never was one.
    if size == size_of::<cl_mem>() && !(sharing.mems.is_empty() && sharing.kernels.is_empty()) {
        // SAFETY: the value has this size.
        let read = || Id::of(unsafe { value.cast::<cl_mem>().read_unaligned() });
        let mem = (!value.is_null()).then(read);
        sharing
            .kernels
            .set_argument(Id::of(kernel), index as usize, mem);
    }
    Ok(())
}

pub unsafe fn set_kernel_arg_svm_pointer(
    sharing: &SharingState,
    kernel: cl_kernel,
    index: cl_uint,
    pointer: *const c_void,
) -> Result<()> {
    let table = sharing.driver.table;
    // SAFETY: the same contract.
    unsafe { table.set_kernel_arg_svm_pointer(kernel, index, pointer) }?;
    note_pointer_argument(sharing, kernel, index);
    Ok(())
}

/// The driver has taken a pointer for an argument, which may have been a shared object until now.
pub fn note_pointer_argument(sharing: &SharingState, kernel: cl_kernel, index: cl_uint) {
    if !sharing.kernels.is_empty() {
        (sharing.kernels).set_argument(Id::of(kernel), index as usize, None);
    }
}

impl Uses<'_> {
    fn launches(&mut self, kernel: Handle<Kernel>) {
        let sharing = self.sharing;
        let Some(mut record) = sharing.kernels.get(kernel.id()) else {
            return;
        };
        for (index, mem) in (0..).zip(record.arguments) {
            let Some(argument) = mem.and_then(|mem| self.tracked(mem)) else {
                continue;
            };
            let mut may_write = argument.object.may_be_written_by_kernels();
            if may_write && !record.lacks_argument_info {
                match sharing.driver.only_reads(kernel, index) {
                    Ok(only_reads) => may_write = !only_reads,
                    Err(_) => {
                        record.lacks_argument_info = true;
                        sharing.kernels.note_lack_of_argument_info(kernel.id());
                    }
                }
            }
            let written = argument.view.in_store(None).filter(|_| may_write);
            self.add(argument.object, written);
        }
    }
}

pub unsafe fn enqueue_nd_range_kernel(
    sharing: &SharingState,
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    events: Events,
) -> Result<()> {
    let table = sharing.driver.table;
    // SAFETY: the same contract.
    unsafe {
        let uses = |uses: &mut Uses| uses.launches(Handle::from_raw(kernel));
        command_with(sharing, queue, Order::Free, events, uses, |events| {
            table.enqueue_nd_range_kernel(queue, kernel, dimensions, offset, global, local, events)
        })
    }
}

pub unsafe fn enqueue_task(
    sharing: &SharingState,
    queue: cl_command_queue,
    kernel: cl_kernel,
    events: Events,
) -> Result<()> {
    // SAFETY: the same contract.
    unsafe {
        let uses = |uses: &mut Uses| uses.launches(Handle::from_raw(kernel));
        command_with(sharing, queue, Order::Free, events, uses, |events| {
            sharing.driver.table.enqueue_task(queue, kernel, events)
        })
    }
}

pub unsafe fn enqueue_native_kernel(
    sharing: &SharingState,
    queue: cl_command_queue,
    function: NativeKernel,
    arguments: *mut c_void,
    size: usize,
    count: cl_uint,
    mems: *const cl_mem,
    places: *mut *const c_void,
    events: Events,
) -> Result<()> {
    let table = sharing.driver.table;
    // SAFETY: the same contract.
    unsafe {
        let uses = |uses: &mut Uses| {
            for mem in list(count, mems).unwrap_or_default() {
                uses.writes(*mem, None);
            }
        };
        command_with(sharing, queue, Order::Free, events, uses, |events| {
            table.enqueue_native_kernel(
                queue, function, arguments, size, count, mems, places, events,
            )
        })
    }
}
