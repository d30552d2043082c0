//! Queries about shared objects. They hide how the object was made.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use super::handles::context_of;
use super::is_native;
use crate::cl::sys::*;
use crate::cl::{Info, Result, bail, ensure};
use crate::gl::{Kind, Object};
use crate::sharing::extensions::GL_SHARING;
use crate::sharing::object::{Origin, SharedObject};
use crate::sharing::{Driver, SharingState, formats};

/// The GL object behind `mem`, or `None` if the driver is the one to ask.
fn gl_object(sharing: &SharingState, mem: cl_mem) -> Result<Option<Object>> {
    let shared = sharing.objects.get(mem);
    if let Some(shared) = shared
        .as_ref()
        .filter(|shared| shared.source.origin() == Origin::Gl)
    {
        return Ok(Some(shared.source.object));
    }
    let context = context_of(sharing, mem)?;
    let is_ours = shared.is_some()
        || sharing
            .contexts
            .get(context)
            .is_some_and(|context| context.gl.is_some());
    ensure!(
        !is_ours && is_native(sharing, context, GL_SHARING)?,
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
    let Some(object) = gl_object(sharing, mem)? else {
        // SAFETY: the same contract.
        return unsafe { sharing.driver.get_gl_object_info(mem, kind, name) };
    };
    for (place, value) in [
        (kind, formats::object_types(object.target.kind).1),
        (name, object.name),
    ] {
        if !place.is_null() {
            // SAFETY: each is null or writable.
            unsafe { place.write(value) };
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
    let Some(object) = gl_object(sharing, mem)? else {
        // SAFETY: the same contract.
        return unsafe { sharing.driver.get_gl_texture_info(mem, name, out) };
    };
    ensure!(
        !matches!(object.target.kind, Kind::Buffer | Kind::Renderbuffer),
        CL_INVALID_GL_OBJECT,
        "{object} is not a texture"
    );
    let (_, value, size) = out.raw();
    ensure!(
        !(value.is_null() && size.is_null()),
        CL_INVALID_VALUE,
        "there is no place for the answer or for its size"
    );
    match name {
        CL_GL_TEXTURE_TARGET => out.value(object.target.name),
        CL_GL_MIPMAP_LEVEL => out.value(object.level),
        _ => bail!(
            CL_INVALID_VALUE,
            "{name:#x} is not a query about a GL texture"
        ),
    }
}

/// The shared object that `mem` is, or that it was made from as a sub-buffer or a buffer image.
fn ancestor(sharing: &SharingState, mem: cl_mem) -> Option<Arc<SharedObject>> {
    sharing.objects.get(mem).or_else(|| {
        context_of(sharing, mem).ok()?;
        let parent: cl_mem = sharing
            .driver
            .value(
                Driver::get_mem_object_info,
                mem,
                CL_MEM_ASSOCIATED_MEMOBJECT,
            )
            .ok()?;
        (!parent.is_null()).then(|| ancestor(sharing, parent))?
    })
}

pub unsafe fn get_mem_object_info(
    sharing: &SharingState,
    mem: cl_mem,
    name: cl_mem_info,
    out: Info,
) -> Result<()> {
    if let CL_MEM_SHARING_ROUTE_ZEGLASS | CL_MEM_SHARING_REASON_ZEGLASS = name
        && let Some(shared) = sharing.objects.get(mem)
    {
        let state = shared.state.lock();
        return out.text(match name {
            CL_MEM_SHARING_ROUTE_ZEGLASS => state.choice.route.name(),
            _ => &state.choice.reason,
        });
    }
    let tells = !sharing.objects.is_empty()
        && matches!(name, CL_MEM_FLAGS | CL_MEM_HOST_PTR | CL_MEM_PROPERTIES);
    match (name, tells.then(|| ancestor(sharing, mem)).flatten()) {
        (CL_MEM_FLAGS, Some(shared)) => {
            let own: cl_mem_flags = sharing
                .driver
                .value(Driver::get_mem_object_info, mem, name)?;
            out.value(own & !CL_MEM_USE_HOST_PTR | shared.source.flags & !shared.source.access())
        }
        (CL_MEM_HOST_PTR, Some(_)) => out.value(null_mut::<c_void>()),
        (CL_MEM_PROPERTIES, Some(_)) => out.slice::<cl_mem_properties>(&[]),
        // SAFETY: the same contract.
        _ => unsafe { sharing.driver.get_mem_object_info(mem, name, out) },
    }
}

pub unsafe fn get_image_info(
    sharing: &SharingState,
    image: cl_mem,
    name: cl_image_info,
    out: Info,
) -> Result<()> {
    let format = sharing
        .objects
        .get(image)
        .and_then(|shared| shared.source.depth_stencil())
        .map(formats::image_format);
    match (name, format) {
        (CL_IMAGE_FORMAT, Some(format)) => out.value(cl_image_format::from(format)),
        (CL_IMAGE_ELEMENT_SIZE, Some(format)) => out.value(format.element_size().unwrap_or(0)),
        // SAFETY: the same contract.
        _ => unsafe { sharing.driver.get_image_info(image, name, out) },
    }
}
