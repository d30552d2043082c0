//! What the routes make of a driver's own GL sharing: memory objects on GL's objects and ours.

use super::canary::markers;
use super::consumer::Way;
use super::staging_canary::{self, CANARY_SIZE, Subject};
use super::{Consumer, Request};
use crate::cl::handle::Mem;
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::sharing::driver::{GlSource, Owned};
use crate::sharing::importers::Native;
use crate::sharing::producers::{Producer, Staging, Stored};

fn native_of(consumer: &Consumer) -> Result<&Native> {
    let lack = || Error::new(CL_INVALID_OPERATION, "the driver has no sharing of its own");
    consumer.native.as_ref().ok_or_else(lack)
}

/// `None` for an EGL image, which is in no share group of the driver's, and for a buffer texture,
/// whose store is a buffer.
fn source_of(producer: &dyn Producer) -> Option<GlSource> {
    let object = producer.gl_name()?;
    match (object.kind, object.texture) {
        (CL_GL_OBJECT_BUFFER, _) => Some(GlSource::Buffer(object.name)),
        (CL_GL_OBJECT_RENDERBUFFER, _) => Some(GlSource::Renderbuffer(object.name)),
        (CL_GL_OBJECT_TEXTURE_BUFFER, _) | (_, None) => None,
        (_, Some((target, _))) => Some(GlSource::Texture {
            target,
            name: object.name,
        }),
    }
}

/// Whether the driver may share the object itself. An opaque driver has been asked already.
pub fn takes_object(request: Request) -> bool {
    let (Some(native), Some(source)) = (&request.consumer.native, source_of(request.producer))
    else {
        return false;
    };
    let can_export = match source {
        GlSource::Buffer(_) => request.producer.gl_object().lets_driver_export_buffers(),
        _ => request.producer.gl_object().lets_driver_export(),
    };
    !native.is_opaque() && native.takes(source) && can_export
}

/// Whether the driver may share a staging buffer for the object.
pub fn takes_staging(request: Request) -> bool {
    let producer = request.producer;
    let takes_buffers = |native: &Native| {
        native.takes_buffers()
            && (native.is_opaque() || producer.gl_object().lets_driver_export_buffers())
    };
    producer.gl_name().is_some() && request.consumer.native.as_ref().is_some_and(takes_buffers)
}

/// Runs a call that makes a memory object, on a thread where the driver can use its GL context.
fn call(
    request: Request,
    make: impl FnOnce(&Native) -> Result<Owned<Mem>> + Send,
) -> Result<Owned<Mem>> {
    let native = native_of(request.consumer)?;
    match native.is_opaque() {
        true => make(native),
        false => (request.producer.gl_object()).on_hidden_context(|| make(native)),
    }
}

/// The driver's memory object for `producer`, which is the requested object or a twin of it.
pub fn share(request: Request, producer: &dyn Producer, stored: Stored) -> Result<Owned<Mem>> {
    let lack = || Error::new(CL_INVALID_OPERATION, "the driver cannot name this object");
    let source = source_of(producer).ok_or_else(lack)?;
    call(request, |native| match (source, stored) {
        (GlSource::Buffer(name), Stored::Buffer { size }) => {
            native.import_buffer(name, size, request.access)
        }
        (_, Stored::Image(shape)) => native.import_image(source, &shape, request.access),
        (_, Stored::Buffer { .. }) => Err(lack()),
    })
}

/// Whether the driver's acquire and release must stand round each use of what it shares.
pub fn needs_hand_over(request: Request) -> bool {
    (request.consumer.native.as_ref()).is_some_and(Native::is_opaque)
}

pub fn create_staging(request: Request, size: usize) -> Result<Staging> {
    match needs_hand_over(request) {
        true => Staging::unexported(request.producer, size),
        false => Ok(Staging::exported(request.producer, size)?.0),
    }
}

pub fn share_staging(
    request: Request,
    staging: &Staging,
    size: usize,
    access: cl_mem_flags,
) -> Result<Owned<Mem>> {
    let name = staging.buffer_name();
    call(request, |native| native.import_buffer(name, size, access))
}

/// Succeeds only if this GL driver's buffers are known, or one that the driver shares has come
/// through. For an image, GL must also move pixels through such a buffer.
pub fn verify_buffers(request: Request) -> Result<()> {
    let Request {
        producer, consumer, ..
    } = request;
    if producer.gl_object().has_known_buffers() {
        return Ok(());
    }
    let holds_pixels = matches!(producer.describe().stored, Stored::Image(_));
    let subject = Subject::NativeBuffer { holds_pixels };
    let passed = consumer.staging_verdicts.get_or_try(subject, || {
        let size = CANARY_SIZE;
        let staging = create_staging(request, size)?;
        let buffer = share_staging(request, &staging, size, CL_MEM_READ_WRITE)?;
        let view = (Way::Native, buffer.handle());
        Ok(
            staging_canary::run(consumer, &staging, view, Stored::Buffer { size })?
                && (!holds_pixels || staging.carries_pixels(&markers(4096))?),
        )
    })?;
    ensure!(
        passed,
        CL_INVALID_OPERATION,
        "the canary showed that contents are lost in a buffer that the driver's own sharing has"
    );
    Ok(())
}
