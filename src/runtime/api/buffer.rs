//! Making buffers and sub-buffers.

use std::ffi::c_void;

use super::device_info::CACHE_LINE;
use super::external::MemProperties;
use super::flags;
use crate::cl::sys::*;
use crate::cl::{Result, ensure};
use crate::runtime::objects::memory::{Contents, Request};
use crate::runtime::objects::{Context, Mem, Object};
use crate::ze::Memory;

pub unsafe fn create_buffer(
    context: cl_context,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    create_buffer_with_properties(context, std::ptr::null(), flags, size, host)
}

pub unsafe fn create_buffer_with_properties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    let context = Object::<Context>::get(context)?;
    let properties = MemProperties::read(context, properties)?;
    flags::check(flags)?;
    let limit = context.max_allocation();
    ensure!(
        (1..=limit).contains(&(size as u64)),
        CL_INVALID_BUFFER_SIZE,
        "a buffer has from 1 to {limit} bytes, not {size}"
    );
    let address = host as usize;
    flags::check_host_pointer(flags, address)?;
    if flags & CL_MEM_FORCE_HOST_MEMORY_INTEL != 0 && flags & CL_MEM_USE_HOST_PTR != 0 {
        ensure!(
            address.is_multiple_of(CACHE_LINE),
            CL_INVALID_HOST_PTR,
            "forced host memory starts at a multiple of {CACHE_LINE}, not at {address:#x}"
        );
        ensure!(
            size.is_multiple_of(CACHE_LINE),
            CL_INVALID_BUFFER_SIZE,
            "forced host memory has a multiple of {CACHE_LINE} bytes, not {size}"
        );
    }
    if let Some(svm) = context.svm.find(address) {
        ensure!(
            size <= svm.address() + svm.size() - address,
            CL_INVALID_BUFFER_SIZE,
            "{size} bytes run past the end of their allocation"
        );
    }
    let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
    let contents = if host.is_null() {
        Contents::Undefined
    } else {
        Contents::Host(address)
    };
    properties.create(Request {
        context,
        flags,
        properties: &[],
        size,
        image: None,
        contents,
    })
}

pub unsafe fn create_sub_buffer(
    buffer: cl_mem,
    flags: cl_mem_flags,
    how: cl_buffer_create_type,
    region: *const c_void,
) -> Result<cl_mem> {
    let parent = Object::<Mem>::get(buffer)?;
    ensure!(
        parent.image.is_none() && parent.parent.is_none(),
        CL_INVALID_MEM_OBJECT,
        "an image or a sub-buffer has no sub-buffers"
    );
    flags::check(flags)?;
    let flags = flags::inherit(flags, parent.flags)?;
    ensure!(
        how == CL_BUFFER_CREATE_TYPE_REGION && !region.is_null(),
        CL_INVALID_VALUE,
        "a sub-buffer is made from a region"
    );
    let cl_buffer_region { origin, size } = region.cast::<cl_buffer_region>().read();
    ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
    check_range(parent, origin, size)?;
    ensure!(
        origin.is_multiple_of(Memory::ALIGNMENT),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "origin {origin} is not a multiple of {}",
        Memory::ALIGNMENT
    );
    let contents = Contents::Parent(parent, origin);
    Ok(Request {
        context: &parent.context,
        flags,
        properties: &[],
        size,
        image: None,
        contents,
    }
    .create()?
    .hand_out())
}

pub(super) fn check_range(buffer: &Mem, offset: usize, size: usize) -> Result<()> {
    ensure!(
        offset
            .checked_add(size)
            .is_some_and(|end| end <= buffer.size),
        CL_INVALID_VALUE,
        "{size} bytes from offset {offset} do not fit in a buffer of {}",
        buffer.size
    );
    Ok(())
}
