//! Making memory objects from GL objects and EGL images.

use std::sync::Arc;

use super::errors::{in_egl_terms, in_gl_terms};
use super::extensions::{
    EGL_IMAGE, GL_SHARING, accepted_by_driver, gl_context, is_native_in, shares_samples,
};
use crate::cl::handle::{Context, Handle};
use crate::cl::sys::*;
use crate::cl::{Result, bail, ensure};
use crate::gl::{self, Kind, Object, Target};
use crate::sharing::driver::Backing;
use crate::sharing::producers::{EglImage, GlObject, Producer, Shown};
use crate::sharing::registry::{ContextRecord, MemRecord, SharingState, View};
use crate::sharing::routes::{self, Connected, Request};
use crate::sharing::transfer::{ACCESS_FLAGS, SharedObject};

const HOST_FLAGS: cl_mem_flags =
    CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
/// These ask for nothing that a shared object could fail to give.
const HINTS: cl_mem_flags = CL_MEM_ALLOC_HOST_PTR | CL_MEM_KERNEL_READ_AND_WRITE;

pub unsafe fn create_from_gl_buffer(
    sharing: &'static SharingState,
    context: cl_context,
    flags: cl_mem_flags,
    name: cl_GLuint,
) -> Result<cl_mem> {
    let object = Object::new(Target::BUFFER, name);
    // SAFETY: the same contract.
    unsafe {
        let native = || {
            sharing
                .driver
                .table
                .create_from_gl_buffer(context, flags, name)
        };
        from_gl(
            sharing,
            Handle::from_raw(context),
            flags,
            Ok(object),
            native,
        )
    }
}

pub unsafe fn create_from_gl_renderbuffer(
    sharing: &'static SharingState,
    context: cl_context,
    flags: cl_mem_flags,
    name: cl_GLuint,
) -> Result<cl_mem> {
    let object = Object::new(Target::RENDERBUFFER, name);
    // SAFETY: the same contract.
    unsafe {
        let native = || {
            sharing
                .driver
                .table
                .create_from_gl_renderbuffer(context, flags, name)
        };
        from_gl(
            sharing,
            Handle::from_raw(context),
            flags,
            Ok(object),
            native,
        )
    }
}

/// Declares a call for the textures of one kind, or of any.
macro_rules! from_texture {
    ($($function:ident: $only:expr;)*) => {$(
        pub unsafe fn $function(
            sharing: &'static SharingState,
            context: cl_context,
            flags: cl_mem_flags,
            target: cl_GLenum,
            level: cl_GLint,
            name: cl_GLuint,
        ) -> Result<cl_mem> {
            let object = texture(sharing, target, level, name, $only);
            // SAFETY: the same contract.
            unsafe {
                let native = || sharing.driver.table.$function(context, flags, target, level, name);
                from_gl(sharing, Handle::from_raw(context), flags, object, native)
            }
        }
    )*};
}

from_texture! {
    create_from_gl_texture: None;
    create_from_gl_texture_2d: Some(Kind::Texture2d);
    create_from_gl_texture_3d: Some(Kind::Texture3d);
}

fn texture(
    sharing: &SharingState,
    target: cl_GLenum,
    level: cl_GLint,
    name: cl_GLuint,
    only: Option<Kind>,
) -> Result<Object> {
    let is_taken = |target: &Target| match only {
        Some(kind) => target.kind == kind && !target.is_multisample(),
        None => !target.is_multisample() || shares_samples(sharing),
    };
    let Some(target) = Target::texture(target).filter(is_taken) else {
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
fn checked_flags(flags: cl_mem_flags) -> Result<cl_mem_flags> {
    ensure!(
        flags & !(ACCESS_FLAGS | HOST_FLAGS | HINTS) == 0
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
    sharing: &'static SharingState,
    context: Handle<Context>,
    flags: cl_mem_flags,
    object: Result<Object>,
    native: impl FnOnce() -> Result<cl_mem>,
) -> Result<cl_mem> {
    let Some((context, group)) = gl_context(sharing, context, GL_SHARING)? else {
        return native();
    };
    let may_crash = || (object.as_ref()).is_ok_and(|object| group.export_may_crash(*object));
    if context.asks_driver_first()
        && !may_crash()
        && let Some(mem) = accepted_by_driver(sharing, &context, GL_SHARING, native)
    {
        log::info!("the driver's own sharing has taken the object");
        return Ok(mem);
    }
    let flags = checked_flags(flags)?;
    let object = object?;
    ensure!(
        object.name != 0,
        CL_INVALID_GL_OBJECT,
        "GL's default objects, named 0, cannot be shared"
    );
    let producer = GlObject::new(&group, object)?;
    share(sharing, &context, Box::new(producer), flags).map_err(in_gl_terms)
}

pub unsafe fn create_from_egl_image_khr(
    sharing: &'static SharingState,
    context: cl_context,
    display: CLeglDisplayKHR,
    image: CLeglImageKHR,
    flags: cl_mem_flags,
    properties: *const cl_egl_image_properties_khr,
) -> Result<cl_mem> {
    let driver = &sharing.driver;
    // SAFETY: it is checked before anything is made with it, and its record goes when it does.
    let handle = unsafe { Handle::<Context>::from_raw(context) };
    let known = sharing.contexts.get(handle.id());
    // SAFETY: the same contract.
    let native = || unsafe {
        (driver.table).create_from_egl_image_khr(context, display, image, flags, properties)
    };
    match &known {
        None if is_native_in(sharing, handle, EGL_IMAGE)? => return native(),
        None => {}
        Some(record) => {
            if let Some(mem) = accepted_by_driver(sharing, record, EGL_IMAGE, native) {
                return Ok(mem);
            }
        }
    }
    // SAFETY: the caller passes a list of properties.
    let has_properties = unsafe { properties.as_ref() }.is_some_and(|name| *name != 0);
    ensure!(
        !has_properties,
        CL_INVALID_VALUE,
        "no property is defined for an EGL image"
    );
    let flags = checked_flags(flags)?;
    ensure!(
        driver
            .devices_of(handle)?
            .into_iter()
            .any(|device| driver.has_images(device)),
        CL_INVALID_OPERATION,
        "no device of the context has images"
    );
    let record = match known {
        Some(record) => record,
        None => {
            sharing
                .contexts
                .add(sharing.new_context_record(handle, sharing.policy(), None)?)?
        }
    };
    let [display, image] = [display, image].map(gl::Handle::of);
    from_egl(sharing, &record, display, image, flags).map_err(in_egl_terms)
}

fn from_egl(
    sharing: &'static SharingState,
    context: &ContextRecord,
    display: gl::Handle,
    image: gl::Handle,
    flags: cl_mem_flags,
) -> Result<cl_mem> {
    let producer = EglImage::new(&context.egl_groups.of(display)?, image)?;
    ensure!(
        producer.describe().takes_writes || flags & CL_MEM_READ_ONLY != 0,
        CL_INVALID_OPERATION,
        "GL cannot write to this EGL image of a face or slice: share it CL_MEM_READ_ONLY"
    );
    share(sharing, context, Box::new(producer), flags)
}

/// Makes the memory object by the fastest route that works, and registers it.
fn share(
    sharing: &'static SharingState,
    context: &ContextRecord,
    producer: Box<dyn Producer>,
    mut flags: cl_mem_flags,
) -> Result<cl_mem> {
    let transfers = &context.transfers;
    let consumer = &transfers.consumer;
    if let Some(shape) = producer.describe().image() {
        let check = |flags| consumer.check_format(&shape, flags & ACCESS_FLAGS);
        // Nothing can write to samples, so it does no harm that the device only reads the format.
        if producer.describe().shown.multisample().is_some() && check(flags).is_err() {
            flags = flags & !ACCESS_FLAGS | CL_MEM_READ_ONLY;
        }
        check(flags)?;
    }
    let access = flags & ACCESS_FLAGS;
    let Connected { store, connection } = routes::connect(Request {
        producer: &*producer,
        consumer,
        access,
        policy: transfers.policy,
    })?;
    let description = producer.describe();
    let whole = View::whole(description.stored.whole());
    if let Some(format) = description.shown.stencil_format()
        && let Ok(importer) = consumer.importer()
    {
        importer.present_as(store.handle(), format);
    }
    if let Some(multisample) = description.shown.multisample() {
        (consumer.importer()?).present_as_multisample(store.handle(), multisample)?;
    }
    let buffer_image = match description.shown {
        Shown::BufferImage(shape) => {
            let backing = Backing::Buffer(store.handle());
            let image = sharing
                .driver
                .create_image(consumer.context(), access, &shape, backing)?;
            Some((
                image,
                whole.in_texels_of(shape.format.element_size().unwrap_or(1)),
            ))
        }
        _ => None,
    };

    // SAFETY: the application's memory object is the store, or an image that keeps it alive.
    let lasting_store = unsafe { Handle::from_raw(store.handle().raw()) };
    let (transfers, siblings) = (Arc::clone(transfers), Arc::clone(&context.objects));
    let object = SharedObject::new(
        producer,
        flags,
        transfers,
        siblings,
        lasting_store,
        connection,
    );
    let record = |view, is_original| MemRecord {
        object: Arc::clone(&object),
        view,
        is_original,
        named_parent: None,
    };
    sharing
        .mems
        .add(store.handle(), record(whole, buffer_image.is_none()))?;
    let Some((image, view)) = buffer_image else {
        return Ok(store.into_reference().into_raw());
    };
    let is_original = true;
    sharing
        .mems
        .add(image.handle(), record(view, is_original))?;
    Ok(image.into_reference().into_raw())
}
