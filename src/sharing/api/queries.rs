//! Queries about shared objects. They hide how the object was made, but for our own two.

use std::ffi::c_void;
use std::ptr::null_mut;

use super::extensions::{GL_SHARING, is_native_in};
use super::handles::context_of;
use crate::cl::handle::{Handle, Id, Mem};
use crate::cl::sys::*;
use crate::cl::{Info, Result, bail, ensure};
use crate::sharing::producers::{GlName, Shown};
use crate::sharing::registry::{MemRecord, SharingState};

/// The GL object behind `mem`, or `None` if the driver is the one to ask.
fn gl_name(sharing: &SharingState, mem: Handle<Mem>) -> Result<Option<GlName>> {
    let object = sharing.mems.original(mem.id());
    if let Some(name) = object.as_ref().and_then(|object| object.gl_name) {
        return Ok(Some(name));
    }
    let context = context_of(sharing, mem)?;
    let record = sharing.contexts.get(context);
    let is_ours = object.is_some()
        || record.is_some_and(|record| record.gl.is_some() && !record.asks_driver_first());
    // SAFETY: the memory object keeps its context alive.
    let context = unsafe { Handle::from_raw(context.address() as cl_context) };
    ensure!(
        !is_ours && is_native_in(sharing, context, GL_SHARING)?,
        CL_INVALID_GL_OBJECT,
        "the memory object was not made from a GL object"
    );
    Ok(None)
}

pub unsafe fn get_gl_object_info(
    sharing: &SharingState,
    mem: cl_mem,
    kind: *mut cl_gl_object_type,
    name: *mut cl_GLuint,
) -> Result<()> {
    // SAFETY: the same contract, by which each place is null or writable.
    unsafe {
        let Some(object) = gl_name(sharing, Handle::from_raw(mem))? else {
            return sharing.driver.table.get_gl_object_info(mem, kind, name);
        };
        for (place, value) in [(kind, object.kind), (name, object.name)] {
            if !place.is_null() {
                place.write(value);
            }
        }
    }
    Ok(())
}

pub unsafe fn get_gl_texture_info(
    sharing: &SharingState,
    mem: cl_mem,
    name: cl_gl_texture_info,
    out: Info,
) -> Result<()> {
    // SAFETY: the same contract.
    let Some(object) = gl_name(sharing, unsafe { Handle::from_raw(mem) })? else {
        // SAFETY: the same contract.
        return unsafe { sharing.driver.table.get_gl_texture_info(mem, name, out) };
    };
    let Some((target, level)) = object.texture else {
        bail!(
            CL_INVALID_GL_OBJECT,
            "GL object {} is not a texture",
            object.name
        );
    };
    let (_, value, size) = out.raw();
    ensure!(
        !(value.is_null() && size.is_null()),
        CL_INVALID_VALUE,
        "there is no place for the answer or for its size"
    );
    match name {
        CL_GL_TEXTURE_TARGET => out.value(target),
        CL_GL_MIPMAP_LEVEL => out.value(level),
        CL_GL_NUM_SAMPLES => out.value(object.samples),
        _ => bail!(
            CL_INVALID_VALUE,
            "{name:#x} is not a query about a GL texture"
        ),
    }
}

/// What a memory object is said to have been made from, where the driver may know better.
fn shown_parent(record: &MemRecord) -> Option<cl_mem> {
    let is_buffer_image = matches!(record.object.description.shown, Shown::BufferImage(_));
    match &record.named_parent {
        Some(parent) => Some(parent.handle().raw()),
        None => (record.is_original && !is_buffer_image).then_some(null_mut()),
    }
}

pub unsafe fn get_mem_object_info(
    sharing: &SharingState,
    mem: cl_mem,
    name: cl_mem_info,
    out: Info,
) -> Result<()> {
    let record = sharing.mems.get(Id::of(mem));
    if name == CL_MEM_ASSOCIATED_MEMOBJECT
        && let Some(parent) = record.as_ref().and_then(shown_parent)
    {
        return out.value(parent);
    }
    match (name, record.map(|record| record.object)) {
        (CL_MEM_FLAGS, Some(object)) => {
            // SAFETY: it has a record, so it is live.
            let mem = unsafe { Handle::<Mem>::from_raw(mem) };
            let own: cl_mem_flags = sharing.driver.value(mem, name)?;
            out.value(own & !CL_MEM_USE_HOST_PTR | object.flags & !object.access())
        }
        (CL_MEM_HOST_PTR, Some(_)) => out.value(null_mut::<c_void>()),
        (CL_MEM_PROPERTIES, Some(_)) => out.slice::<cl_mem_properties>(&[]),
        (CL_MEM_SHARING_ROUTE_ZEGLASS, Some(object)) => out.text(object.route().0.name()),
        (CL_MEM_SHARING_REASON_ZEGLASS, Some(object)) => out.text(object.route().1),
        // SAFETY: the same contract.
        _ => unsafe { sharing.driver.table.get_mem_object_info(mem, name, out) },
    }
}

pub unsafe fn get_image_info(
    sharing: &SharingState,
    image: cl_mem,
    name: cl_image_info,
    out: Info,
) -> Result<()> {
    let object = sharing.mems.original(Id::of(image));
    let shown = object.map(|object| object.description.shown);
    match (name, shown.and_then(Shown::stencil_format)) {
        (CL_IMAGE_FORMAT, Some(format)) => out.value(cl_image_format::from(format)),
        (CL_IMAGE_ELEMENT_SIZE, Some(format)) => out.value(format.element_size().unwrap_or(0)),
        (CL_IMAGE_BUFFER, _) if shown == Some(Shown::AsStored) => out.value(null_mut::<c_void>()),
        // SAFETY: the same contract.
        _ => unsafe { sharing.driver.table.get_image_info(image, name, out) },
    }
}
