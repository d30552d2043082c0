//! Acquiring and releasing shared objects.

use std::sync::Arc;

use super::driver_commands::{note_command, refuse_fences};
use super::handles::{check_waits, context_of, home_of};
use super::objects::in_egl_terms;
use super::{gl_context, in_sharing_terms, is_native};
use crate::cl::sys::*;
use crate::cl::{Error, Events, Result, bail, ensure, list};
use crate::settings;
use crate::sharing::context::SharedContext;
use crate::sharing::extensions::{EGL_IMAGE, GL_SHARING};
use crate::sharing::frame::{Few, Frame};
use crate::sharing::object::{Origin, SharedObject};
use crate::sharing::routes::Direction;
use crate::sharing::user_events::Order;
use crate::sharing::{Driver, SharingState};

/// One of the four calls.
struct Command {
    origin: Origin,
    direction: Direction,
    reported_as: cl_command_type,
    native: unsafe fn(Driver, cl_command_queue, cl_uint, *const cl_mem, Events) -> Result<()>,
}

macro_rules! commands {
    ($($function:ident: $origin:ident, $direction:ident, $reported_as:ident;)*) => {$(
        pub unsafe fn $function(
            sharing: &'static SharingState,
            queue: cl_command_queue,
            count: cl_uint,
            mems: *const cl_mem,
            events: Events,
        ) -> Result<()> {
            let command = Command {
                origin: Origin::$origin,
                direction: Direction::$direction,
                reported_as: $reported_as,
                native: Driver::$function,
            };
            // SAFETY: the same contract.
            unsafe { command.enqueue(sharing, queue, count, mems, events) }
        }
    )*};
}

commands! {
    enqueue_acquire_gl_objects: Gl, ToOpenCl, CL_COMMAND_ACQUIRE_GL_OBJECTS;
    enqueue_release_gl_objects: Gl, ToGl, CL_COMMAND_RELEASE_GL_OBJECTS;
    enqueue_acquire_egl_objects_khr: Egl, ToOpenCl, CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR;
    enqueue_release_egl_objects_khr: Egl, ToGl, CL_COMMAND_RELEASE_EGL_OBJECTS_KHR;
}

impl Command {
    unsafe fn enqueue(
        &self,
        sharing: &'static SharingState,
        queue: cl_command_queue,
        count: cl_uint,
        mems: *const cl_mem,
        events: Events,
    ) -> Result<()> {
        let (handle, record) = home_of(sharing, queue)?;
        let Some(context) = self.context(sharing, handle, record)? else {
            // SAFETY: the same contract.
            return unsafe { (self.native)(sharing.driver, queue, count, mems, events) };
        };
        // SAFETY: the caller passes a counted array.
        let Some(mems) = (unsafe { list(count, mems) }) else {
            bail!(
                CL_INVALID_VALUE,
                "the list of memory objects is {mems:p} but its length is {count}"
            );
        };
        let objects = mems
            .iter()
            .map(|mem| self.object(sharing, handle, *mem))
            .collect::<Result<Few<_>>>()?;
        let waits = events.waits()?;
        check_waits(&context, waits)?;
        refuse_fences(sharing, waits, |fence| {
            fence == CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR
                || self.reported_as == CL_COMMAND_ACQUIRE_GL_OBJECTS
        })?;
        let frame = Frame {
            context: &context,
            queue,
            objects: &objects,
        };
        self.run(&frame, waits, events).map_err(|error| {
            if self.origin == Origin::Egl {
                in_egl_terms(error)
            } else {
                in_sharing_terms(error)
            }
        })
    }

    fn run(&self, frame: &Frame, waits: &[cl_event], events: Events) -> Result<()> {
        let sharing = frame.context.sharing;
        let group = frame
            .context
            .gl
            .as_ref()
            .filter(|_| self.origin == Origin::Gl && !frame.objects.is_empty());
        let current = group.and_then(|group| group.current());
        let is_release = self.direction == Direction::ToGl;
        if !is_release {
            frame.sync_with_gl(current.as_ref())?;
        }
        // Later GL commands of this thread must see a release's result, and must not pull an
        // object from under an acquire's copy.
        let is_awaited =
            current.is_some() && settings::get().implicit_sync && (is_release || frame.copies());
        let order = if is_release {
            Order::Marker
        } else {
            Order::Barrier
        };
        let event = frame.enqueue(self.direction, waits, is_awaited || events.wants_event())?;
        let handed_out = event
            .as_ref()
            .filter(|_| events.wants_event())
            .map(|event| event.raw());
        let is_held = note_command(sharing, frame.queue, order, waits, handed_out);
        let Some(event) = event else {
            return Ok(());
        };
        if !is_release {
            if is_awaited && !is_held {
                // SAFETY: one event is named. A failure is that event's to report.
                let _ = unsafe { sharing.driver.wait_for_events(1, &event.raw()) };
            }
        } else if is_awaited && is_held {
            log::warn!(
                "the release depends on a user event that is still unset, so it cannot wait: \
                 wait for its event before GL uses the objects"
            );
        } else if is_awaited {
            // SAFETY: one event is named.
            let waited = unsafe { sharing.driver.wait_for_events(1, &event.raw()) };
            if let Some(current) = current.as_ref().filter(|_| frame.copies()) {
                let objects = frame.objects.iter().map(|shared| shared.source.object);
                current.refresh_after_copy(&objects.collect::<Vec<_>>());
            }
            frame
                .objects
                .iter()
                .try_for_each(|shared| shared.last_copy())
                .and(waited)
                .map_err(|error| match error.code() {
                    CL_INVALID_GL_OBJECT => error,
                    _ => Error::new(
                        CL_OUT_OF_RESOURCES,
                        format!("the release, or a command before it, failed: {error}"),
                    ),
                })?;
        }
        events.give(|| {
            sharing.events.add(event.raw(), self.reported_as);
            event.into_raw()
        });
        Ok(())
    }

    /// `None` if the call is the driver's.
    fn context(
        &self,
        sharing: &'static SharingState,
        handle: cl_context,
        record: Option<Arc<SharedContext>>,
    ) -> Result<Option<Arc<SharedContext>>> {
        Ok(match self.origin {
            Origin::Gl if record.as_ref().is_some_and(|record| record.gl.is_some()) => record,
            Origin::Gl => gl_context(sharing, handle, GL_SHARING)?.map(|(context, _)| context),
            Origin::Egl => match record {
                None if is_native(sharing, handle, EGL_IMAGE)? => None,
                // Without a record it has no EGL image, but an empty list is still a command.
                known => known.or_else(|| Some(Arc::new(SharedContext::new(sharing, handle)))),
            },
        })
    }

    fn object(
        &self,
        sharing: &SharingState,
        context: cl_context,
        mem: cl_mem,
    ) -> Result<Arc<SharedObject>> {
        let (elsewhere, other_origin, origin) = match self.origin {
            Origin::Gl => (CL_INVALID_CONTEXT, CL_INVALID_GL_OBJECT, "a GL object"),
            Origin::Egl => (
                CL_INVALID_MEM_OBJECT,
                CL_INVALID_EGL_OBJECT_KHR,
                "an EGL image",
            ),
        };
        let shared = sharing.objects.get(mem);
        let home = shared.as_ref().map_or_else(
            || context_of(sharing, mem),
            |shared| Ok(shared.source.context.raw()),
        )?;
        ensure!(
            home == context,
            elsewhere,
            "memory object {mem:p} belongs to another context than the queue"
        );
        let shared = shared.filter(|shared| shared.source.origin() == self.origin);
        shared.ok_or_else(|| {
            Error::new(
                other_origin,
                format!("memory object {mem:p} was not made from {origin}"),
            )
        })
    }
}
