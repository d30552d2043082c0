//! Sub-buffers and images that are made from a shared object, and through which it can be written.

use std::ffi::c_void;

use crate::cl::handle::{Id, Mem};
use crate::cl::sys::*;
use crate::cl::{ImageFormat, Result};
use crate::sharing::registry::{MemRecord, SharingState, View};

/// # Safety
/// The driver has just made `mem` from `parent`.
unsafe fn register(
    sharing: &'static SharingState,
    mem: cl_mem,
    parent: MemRecord,
    view: View,
) -> Result<cl_mem> {
    // SAFETY: the caller's promise.
    let mem = unsafe { sharing.driver.own_raw::<Mem>(mem) };
    let record = MemRecord {
        view,
        is_original: false,
        ..parent
    };
    sharing.mems.add(mem.handle(), record)?;
    Ok(mem.into_reference().into_raw())
}

pub unsafe fn create_sub_buffer(
    sharing: &'static SharingState,
    buffer: cl_mem,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    info: *const c_void,
) -> Result<cl_mem> {
    // SAFETY: the same contract, and the driver has accepted `info` as what `kind` says.
    unsafe {
        let part = sharing
            .driver
            .table
            .create_sub_buffer(buffer, flags, kind, info)?;
        let Some(parent) = sharing.mems.get(Id::of(buffer)) else {
            return Ok(part);
        };
        let view = match kind {
            CL_BUFFER_CREATE_TYPE_REGION => {
                let region = info.cast::<cl_buffer_region>().read_unaligned();
                parent.view.part(region.origin, region.size)
            }
            _ => parent.view.opaque(),
        };
        register(sharing, part, parent, view)
    }
}

/// # Safety
/// The driver has just made `image` from `description`.
unsafe fn register_image(
    sharing: &'static SharingState,
    image: cl_mem,
    format: *const cl_image_format,
    description: *const cl_image_desc,
) -> Result<cl_mem> {
    // SAFETY: the caller's promise.
    unsafe {
        let Some((description, format)) = description.as_ref().zip(format.as_ref()) else {
            return Ok(image);
        };
        let Some(parent) = sharing.mems.get(Id::of(description.buffer)) else {
            return Ok(image);
        };
        let texel = ImageFormat::from(*format).element_size();
        let view = match (description.image_type, texel) {
            (CL_MEM_OBJECT_IMAGE1D_BUFFER, Some(bytes)) => parent.view.in_texels_of(bytes),
            _ => parent.view.opaque(),
        };
        register(sharing, image, parent, view)
    }
}

pub unsafe fn create_image(
    sharing: &'static SharingState,
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: *const cl_image_desc,
    host: *mut c_void,
) -> Result<cl_mem> {
    // SAFETY: the same contract.
    unsafe {
        let image = sharing
            .driver
            .table
            .create_image(context, flags, format, description, host)?;
        register_image(sharing, image, format, description)
    }
}

pub unsafe fn create_image_with_properties(
    sharing: &'static SharingState,
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: *const cl_image_desc,
    host: *mut c_void,
) -> Result<cl_mem> {
    let table = sharing.driver.table;
    // SAFETY: the same contract.
    unsafe {
        let image = table.create_image_with_properties(
            context,
            properties,
            flags,
            format,
            description,
            host,
        )?;
        register_image(sharing, image, format, description)
    }
}
