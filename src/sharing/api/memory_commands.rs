//! The driver's commands on buffers and images: what each may write, and what a shared one
//! forbids.

use std::ffi::c_void;
use std::sync::Arc;

use super::commands::{Uses, command_with};
use crate::cl::handle::{Handle, Id};
use crate::cl::sys::*;
use crate::cl::{Events, Result, ensure};
use crate::sharing::driver::Order;
use crate::sharing::region::Region;
use crate::sharing::registry::{MemRecord, SharingState};
use crate::sharing::transfer::{Extent, HostWrite};

type Triple = *const usize;

/// What a command does with a memory object.
#[derive(Clone, Copy)]
struct MemoryUse {
    /// The flags that deny it.
    denied_by: cl_mem_flags,
    writes: bool,
}

const HOST_READS: MemoryUse = MemoryUse {
    denied_by: CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS,
    writes: false,
};
const HOST_WRITES: MemoryUse = MemoryUse {
    denied_by: CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
    writes: true,
};
const DEVICE_READS: MemoryUse = MemoryUse {
    denied_by: 0,
    writes: false,
};
const DEVICE_WRITES: MemoryUse = MemoryUse {
    denied_by: 0,
    writes: true,
};

/// The driver knows neither that an image hides stencil or samples, nor that the host's access is limited.
#[inline]
fn check_use(sharing: &SharingState, mem: cl_mem, usage: MemoryUse) -> Result<()> {
    let Some(MemRecord { object, .. }) = sharing.mems.get(Id::of(mem)) else {
        return Ok(());
    };
    ensure!(
        !object.description.shown.is_for_kernels_only(),
        CL_INVALID_OPERATION,
        "only kernels may use a CL_DEPTH_STENCIL or multisample image"
    );
    ensure!(
        object.flags & usage.denied_by == 0,
        CL_INVALID_OPERATION,
        "the memory object's flags deny the host this access"
    );
    ensure!(
        object.description.takes_writes || !usage.writes,
        CL_INVALID_OPERATION,
        "GL cannot write to {}",
        object.producer
    );
    Ok(())
}

fn bytes(offset: usize, size: usize) -> Option<Region> {
    Some(Region::bytes(offset, size))
}

/// # Safety
/// Each is null or has three coordinates.
unsafe fn texels(origin: Triple, size: Triple) -> Option<Region> {
    // SAFETY: the caller's promise.
    let read = |triple: Triple| unsafe { triple.cast::<[usize; 3]>().as_ref() }.copied();
    Some(Region {
        origin: read(origin)?,
        size: read(size)?,
    })
}

/// The bytes from the first of a rectangle to its last.
///
/// # Safety
/// As for [`texels`].
unsafe fn rectangle(origin: Triple, size: Triple, row: usize, slice: usize) -> Option<Region> {
    // SAFETY: the caller's promise.
    let Region { origin, size } = unsafe { texels(origin, size) }?;
    let row = if row == 0 { size[0] } else { row };
    let slice = if slice == 0 {
        row.checked_mul(size[1])?
    } else {
        slice
    };
    let offset_of = |[x, y, z]: [usize; 3]| {
        (z.checked_mul(slice)?.checked_add(y.checked_mul(row)?)?).checked_add(x)
    };
    let span = offset_of([size[0], size[1].checked_sub(1)?, size[2].checked_sub(1)?])?;
    bytes(offset_of(origin)?, span)
}

/// A row is a command, the checks of its memory objects, and what it reads and writes.
macro_rules! commands {
    ($($function:ident($($arg:ident: $Arg:ty),*) [$($mem:ident: $usage:expr),*]
        => $($method:ident($($place:expr),*)),*;)*) => {$(
        pub unsafe fn $function(
            sharing: &SharingState,
            queue: cl_command_queue,
            $($arg: $Arg,)*
            events: Events,
        ) -> Result<()> {
            $(check_use(sharing, $mem, $usage)?;)*
            // SAFETY: the same contract.
            unsafe {
                let uses = |uses: &mut Uses| { $(uses.$method($($place),*);)* };
                command_with(sharing, queue, Order::Free, events, uses, |events| {
                    sharing.driver.table.$function(queue, $($arg,)* events)
                })
            }
        }
    )*};
}

commands! {
    enqueue_read_buffer(buffer: cl_mem, blocking: cl_bool, offset: usize, size: usize,
        host: *mut c_void) [buffer: HOST_READS]
        => reads(buffer);
    enqueue_write_buffer(buffer: cl_mem, blocking: cl_bool, offset: usize, size: usize,
        host: *const c_void) [buffer: HOST_WRITES]
        => writes(buffer, bytes(offset, size));
    enqueue_fill_buffer(buffer: cl_mem, pattern: *const c_void, pattern_size: usize, offset: usize,
        size: usize) []
        => writes(buffer, bytes(offset, size));
    enqueue_copy_buffer(from: cl_mem, to: cl_mem, from_offset: usize, to_offset: usize,
        size: usize) []
        => reads(from), writes(to, bytes(to_offset, size));
    enqueue_read_buffer_rect(buffer: cl_mem, blocking: cl_bool, origin: Triple, host_origin: Triple,
        size: Triple, row: usize, slice: usize, host_row: usize, host_slice: usize,
        host: *mut c_void) [buffer: HOST_READS]
        => reads(buffer);
    enqueue_write_buffer_rect(buffer: cl_mem, blocking: cl_bool, origin: Triple,
        host_origin: Triple, size: Triple, row: usize, slice: usize, host_row: usize,
        host_slice: usize, host: *const c_void) [buffer: HOST_WRITES]
        => writes(buffer, rectangle(origin, size, row, slice));
    enqueue_copy_buffer_rect(from: cl_mem, to: cl_mem, from_origin: Triple, to_origin: Triple,
        size: Triple, from_row: usize, from_slice: usize, to_row: usize, to_slice: usize) []
        => reads(from), writes(to, rectangle(to_origin, size, to_row, to_slice));
    enqueue_read_image(image: cl_mem, blocking: cl_bool, origin: Triple, size: Triple, row: usize,
        slice: usize, host: *mut c_void) [image: HOST_READS]
        => reads(image);
    enqueue_write_image(image: cl_mem, blocking: cl_bool, origin: Triple, size: Triple, row: usize,
        slice: usize, host: *const c_void) [image: HOST_WRITES]
        => writes(image, texels(origin, size));
    enqueue_fill_image(image: cl_mem, colour: *const c_void, origin: Triple, size: Triple)
        [image: DEVICE_WRITES]
        => writes(image, texels(origin, size));
    enqueue_copy_image(from: cl_mem, to: cl_mem, from_origin: Triple, to_origin: Triple,
        size: Triple) [from: DEVICE_READS, to: DEVICE_WRITES]
        => reads(from), writes(to, texels(to_origin, size));
    enqueue_copy_image_to_buffer(from: cl_mem, to: cl_mem, origin: Triple, size: Triple,
        offset: usize) [from: DEVICE_READS]
        => reads(from), writes_texels_of(to, offset, from, texels(origin, size));
    enqueue_copy_buffer_to_image(from: cl_mem, to: cl_mem, offset: usize, origin: Triple,
        size: Triple) [to: DEVICE_WRITES]
        => reads(from), writes(to, texels(origin, size));
}

impl Uses<'_> {
    /// # Safety
    /// `image` is what the application has passed for one.
    unsafe fn writes_texels_of(
        &mut self,
        buffer: cl_mem,
        offset: usize,
        image: cl_mem,
        region: Option<Region>,
    ) {
        if self.tracked(Id::of(buffer)).is_none() {
            return;
        }
        // SAFETY: the caller's promise.
        let texel = self
            .sharing
            .driver
            .element_size(unsafe { Handle::from_raw(image) });
        let size = region.zip(texel.ok()).and_then(|(region, texel)| {
            region.size.into_iter().try_fold(texel, usize::checked_mul)
        });
        self.writes(buffer, size.and_then(|size| bytes(offset, size)));
    }
}

/// # Safety
/// `queue` is what the application has passed for one.
unsafe fn map(
    sharing: &SharingState,
    queue: cl_command_queue,
    mem: cl_mem,
    access: cl_map_flags,
    region: Option<Region>,
    events: Events,
    enqueue: impl FnOnce(Events) -> Result<*mut c_void>,
) -> Result<*mut c_void> {
    let writes = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;
    check_use(sharing, mem, DEVICE_READS)?;
    for (flags, usage) in [(CL_MAP_READ, HOST_READS), (writes, HOST_WRITES)] {
        if access & flags != 0 {
            check_use(sharing, mem, usage)?;
        }
    }
    let record = sharing.mems.get(Id::of(mem));
    let write = (record.is_some() && access != CL_MAP_READ).then(HostWrite::default);
    let uses = |uses: &mut Uses| match &write {
        Some(write) => {
            uses.writes(mem, region);
            uses.extent = Extent::Begins(write.clone());
        }
        None => uses.reads(mem),
    };
    // SAFETY: the caller's promise.
    let call = || unsafe { command_with(sharing, queue, Order::Free, events, uses, enqueue) };
    let Some(record) = record else {
        return call();
    };
    let address = record.object.map(write.clone(), || Ok(call()? as usize))?;
    Ok(address as *mut c_void)
}

pub unsafe fn enqueue_map_buffer(
    sharing: &SharingState,
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking: cl_bool,
    access: cl_map_flags,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<*mut c_void> {
    let table = sharing.driver.table;
    // SAFETY: the same contract.
    unsafe {
        map(
            sharing,
            queue,
            buffer,
            access,
            bytes(offset, size),
            events,
            |events| {
                table.enqueue_map_buffer(queue, buffer, blocking, access, offset, size, events)
            },
        )
    }
}

pub unsafe fn enqueue_map_image(
    sharing: &SharingState,
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    access: cl_map_flags,
    origin: Triple,
    size: Triple,
    row: *mut usize,
    slice: *mut usize,
    events: Events,
) -> Result<*mut c_void> {
    let table = sharing.driver.table;
    // SAFETY: the same contract.
    unsafe {
        map(
            sharing,
            queue,
            image,
            access,
            texels(origin, size),
            events,
            |events| {
                table.enqueue_map_image(
                    queue, image, blocking, access, origin, size, row, slice, events,
                )
            },
        )
    }
}

pub unsafe fn enqueue_unmap_mem_object(
    sharing: &SharingState,
    queue: cl_command_queue,
    mem: cl_mem,
    address: *mut c_void,
    events: Events,
) -> Result<()> {
    let object = sharing.mems.get(Id::of(mem)).map(|record| record.object);
    let uses = |uses: &mut Uses| {
        if let Some(object) = &object {
            let writes = object.mappings.ended_by_unmap(address as usize);
            uses.extent = Extent::Ends(Arc::clone(object), writes);
        }
    };
    // SAFETY: the same contract.
    unsafe {
        command_with(sharing, queue, Order::Free, events, uses, |events| {
            sharing
                .driver
                .table
                .enqueue_unmap_mem_object(queue, mem, address, events)
        })
    }?;
    if let Some(object) = object {
        object.mappings.remove(address as usize);
    }
    Ok(())
}
