//! Making memory objects from GL objects and EGL images.

use std::sync::Arc;

use super::{gl_context, in_sharing_terms, is_native};
use crate::cl::sys::*;
use crate::cl::{Error, Result, bail, ensure};
use crate::gl::{Description, Handle, Kind, Object, Target};
use crate::sharing::context::SharedContext;
use crate::sharing::extensions::{EGL_IMAGE, GL_SHARING};
use crate::sharing::object::{ACCESS_FLAGS, Private, Source};
use crate::sharing::{SharingState, create};

const HOST_FLAGS: cl_mem_flags =
    CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;

pub unsafe fn create_from_gl_buffer(
    sharing: &SharingState,
    context: cl_context,
    flags: cl_mem_flags,
    name: cl_GLuint,
) -> Result<cl_mem> {
    // SAFETY: the same contract.
    let native = || unsafe { sharing.driver.create_from_gl_buffer(context, flags, name) };
    from_gl(
        sharing,
        context,
        flags,
        || Ok(Object::new(Target::BUFFER, name)),
        native,
    )
}

pub unsafe fn create_from_gl_renderbuffer(
    sharing: &SharingState,
    context: cl_context,
    flags: cl_mem_flags,
    name: cl_GLuint,
) -> Result<cl_mem> {
    // SAFETY: the same contract.
    let native = || unsafe {
        sharing
            .driver
            .create_from_gl_renderbuffer(context, flags, name)
    };
    from_gl(
        sharing,
        context,
        flags,
        || Ok(Object::new(Target::RENDERBUFFER, name)),
        native,
    )
}

/// Declares a call for the textures of one kind, or of any.
macro_rules! from_texture {
    ($($function:ident: $only:expr;)*) => {$(
        pub unsafe fn $function(
            sharing: &SharingState,
            context: cl_context,
            flags: cl_mem_flags,
            target: cl_GLenum,
            level: cl_GLint,
            name: cl_GLuint,
        ) -> Result<cl_mem> {
            // SAFETY: the same contract.
            let native = || unsafe { sharing.driver.$function(context, flags, target, level, name) };
            from_gl(sharing, context, flags, || texture(target, level, name, $only), native)
        }
    )*};
}

from_texture! {
    create_from_gl_texture: None;
    create_from_gl_texture_2d: Some(Kind::Texture2d);
    create_from_gl_texture_3d: Some(Kind::Texture3d);
}

fn texture(
    target: cl_GLenum,
    level: cl_GLint,
    name: cl_GLuint,
    only: Option<Kind>,
) -> Result<Object> {
    let Some(target) =
        Target::texture(target).filter(|target| only.is_none_or(|kind| target.kind == kind))
    else {
        bail!(
            CL_INVALID_VALUE,
            "this call does not share textures of target {target:#06x}"
        );
    };
    ensure!(
        level >= 0,
        CL_INVALID_MIP_LEVEL,
        "level {level} is negative, and whole mip chains are not shared"
    );
    Ok(Object {
        target,
        name,
        level,
    })
}

/// At most one flag of each kind, and `CL_MEM_READ_WRITE` where none says how kernels may use it.
fn checked_flags(flags: cl_mem_flags, allowed: cl_mem_flags) -> Result<cl_mem_flags> {
    ensure!(
        flags & !allowed == 0
            && [ACCESS_FLAGS, HOST_FLAGS]
                .iter()
                .all(|kind| (flags & kind).count_ones() <= 1),
        CL_INVALID_VALUE,
        "flags {flags:#x} are not allowed for a shared object"
    );
    Ok(if flags & ACCESS_FLAGS == 0 {
        flags | CL_MEM_READ_WRITE
    } else {
        flags
    })
}

fn from_gl(
    sharing: &SharingState,
    context: cl_context,
    flags: cl_mem_flags,
    object: impl FnOnce() -> Result<Object>,
    native: impl FnOnce() -> Result<cl_mem>,
) -> Result<cl_mem> {
    let Some((context, group)) = gl_context(sharing, context, GL_SHARING)? else {
        return native();
    };
    let (flags, object) = (checked_flags(flags, ACCESS_FLAGS)?, object()?);
    ensure!(
        object.name != 0,
        CL_INVALID_GL_OBJECT,
        "GL's default objects, named 0, cannot be shared"
    );
    let current = group.current();
    if let Some(current) = &current {
        // The hidden context sees only what this one has really done.
        current.finish()?;
    }
    let description = group.call(|hidden| hidden.inspect(object))?;
    create::share(
        Source {
            context,
            group: Arc::clone(&group),
            object,
            description,
            flags,
            wrapper: None,
        },
        current.as_ref(),
    )
    .map_err(in_sharing_terms)
}

pub unsafe fn create_from_egl_image_khr(
    sharing: &'static SharingState,
    context: cl_context,
    display: CLeglDisplayKHR,
    image: CLeglImageKHR,
    flags: cl_mem_flags,
    properties: *const cl_egl_image_properties_khr,
) -> Result<cl_mem> {
    let known = sharing.contexts.get(context);
    if known.is_none() && is_native(sharing, context, EGL_IMAGE)? {
        // SAFETY: the same contract.
        return unsafe {
            sharing
                .driver
                .create_from_egl_image_khr(context, display, image, flags, properties)
        };
    }
    // SAFETY: the caller passes a list of properties.
    let has_properties = unsafe { properties.as_ref() }.is_some_and(|name| *name != 0);
    ensure!(
        !has_properties,
        CL_INVALID_VALUE,
        "no property is defined for an EGL image"
    );
    let flags = checked_flags(flags, ACCESS_FLAGS | HOST_FLAGS)?;
    ensure!(
        sharing
            .driver
            .devices_of(context)?
            .into_iter()
            .any(|device| sharing.driver.has_images(device)),
        CL_INVALID_OPERATION,
        "no device of the context has images"
    );

    let context = known.map_or_else(
        || sharing.contexts.add(SharedContext::new(sharing, context)),
        Ok,
    )?;
    let share = || {
        let group = context.egl_group(Handle::of(display))?;
        let image = Handle::of(image);
        let object = group.call(|hidden| hidden.wrap_egl_image(image))?;
        let wrapper = Some(Arc::new(Private {
            group: Arc::clone(&group),
            object,
        }));
        let mut description = group.call(|hidden| hidden.inspect(object))?;
        if let Description::Image(shape) = &mut description {
            shape.is_later_layer =
                group.call(|hidden| hidden.is_later_layer(image, object, shape))?;
            ensure!(
                !shape.is_later_layer || flags & CL_MEM_READ_ONLY != 0,
                CL_INVALID_OPERATION,
                "GL cannot write to an EGL image of a later face or slice: share it \
                 CL_MEM_READ_ONLY"
            );
        }
        create::share(
            Source {
                context,
                group,
                object,
                description,
                flags,
                wrapper,
            },
            None,
        )
    };
    share().map_err(in_egl_terms)
}

/// The same cause, with the code that the EGL extensions give it.
pub(super) fn in_egl_terms(error: Error) -> Error {
    match error.code() {
        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR => error.with_code(CL_INVALID_VALUE),
        CL_INVALID_GL_OBJECT => error.with_code(CL_INVALID_EGL_OBJECT_KHR),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR => error.with_code(CL_IMAGE_FORMAT_NOT_SUPPORTED),
        _ => in_sharing_terms(error),
    }
}
