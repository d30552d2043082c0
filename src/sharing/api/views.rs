//! Sub-buffers and images that are made from a shared object, and through which it can be written.

use std::ffi::c_void;
use std::sync::Arc;

use crate::cl::handle::{Handle, Id, Mem};
use crate::cl::sys::*;
use crate::cl::{ImageFormat, Result, ensure};
use crate::sharing::producers::{Shown, Stored};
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
    let driver = &sharing.driver;
    // SAFETY: the same contract. A buffer that has a record is live.
    unsafe {
        let Some(mut parent) = sharing.mems.get(Id::of(buffer)) else {
            return driver.table.create_sub_buffer(buffer, flags, kind, info);
        };
        let region = (kind == CL_BUFFER_CREATE_TYPE_REGION && !info.is_null())
            .then(|| info.cast::<cl_buffer_region>().read_unaligned());
        // A shared buffer may be the start of a larger import, and sub-buffers do not nest.
        let mut buffer = Handle::<Mem>::from_raw(buffer);
        if let (Stored::Buffer { size }, Shown::AsStored) = (
            parent.object.description.stored,
            parent.object.description.shown,
        ) && parent.is_original
            && let Some(import) = driver.parent_of(buffer)
        {
            ensure!(
                region.is_none_or(|it| it.origin <= size && it.size <= size - it.origin),
                CL_INVALID_VALUE,
                "the region is not inside the buffer's {size} bytes"
            );
            parent.named_parent = Some(Arc::new(driver.retain(buffer)?));
            buffer = import;
        }
        let part = driver
            .table
            .create_sub_buffer(buffer.raw(), flags, kind, info)?;
        let view = match region {
            Some(region) => parent.view.part(region.origin, region.size),
            None => parent.view.opaque(),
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
        let parent = MemRecord {
            named_parent: None,
            ..parent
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
