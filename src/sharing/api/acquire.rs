//! Acquiring and releasing shared objects.

use std::ptr::null;
use std::sync::Arc;

use super::commands::command;
use super::errors::{in_egl_terms, in_gl_terms};
use super::extensions::{EGL_IMAGE, GL_SHARING, gl_context, is_native_in};
use super::handles::{Home, check_waits, context_of, home_of};
use crate::cl::handle::{Context, Handle, Id, Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{Error, Events, Result, bail, ensure, list};
use crate::sharing::Few;
use crate::sharing::driver::{Order, Table};
use crate::sharing::producers::Direction;
use crate::sharing::registry::{QueueRecord, SharingState, Times};
use crate::sharing::transfer::{Call, Enqueued, Frame, SharedObject, SharedQueue};

/// Which pair of calls an object belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extension {
    Gl,
    Egl,
}

type NativeCall = unsafe fn(Table, cl_command_queue, cl_uint, *const cl_mem, Events) -> Result<()>;

impl Extension {
    fn native_release(self) -> NativeCall {
        match self {
            Self::Gl => Table::enqueue_release_gl_objects,
            Self::Egl => Table::enqueue_release_egl_objects_khr,
        }
    }
}

/// One of the four calls.
struct HandOver {
    extension: Extension,
    direction: Direction,
    reported_as: cl_command_type,
    native: NativeCall,
}

macro_rules! hand_overs {
    ($($function:ident: $extension:ident, $direction:ident, $reported_as:ident;)*) => {$(
        pub unsafe fn $function(
            sharing: &'static SharingState,
            queue: cl_command_queue,
            count: cl_uint,
            mems: *const cl_mem,
            events: Events,
        ) -> Result<()> {
            let hand_over = HandOver {
                extension: Extension::$extension,
                direction: Direction::$direction,
                reported_as: $reported_as,
                native: Table::$function,
            };
            // SAFETY: the same contract.
            unsafe { hand_over.enqueue(sharing, Handle::from_raw(queue), count, mems, events) }
        }
    )*};
}

hand_overs! {
    enqueue_acquire_gl_objects: Gl, ToOpenCl, CL_COMMAND_ACQUIRE_GL_OBJECTS;
    enqueue_release_gl_objects: Gl, ToGl, CL_COMMAND_RELEASE_GL_OBJECTS;
    enqueue_acquire_egl_objects_khr: Egl, ToOpenCl, CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR;
    enqueue_release_egl_objects_khr: Egl, ToGl, CL_COMMAND_RELEASE_EGL_OBJECTS_KHR;
}

impl HandOver {
    /// # Safety
    /// `mems` is a counted array of what the application has passed for memory objects.
    unsafe fn enqueue(
        &self,
        sharing: &'static SharingState,
        queue: Handle<Queue>,
        count: cl_uint,
        mems: *const cl_mem,
        events: Events,
    ) -> Result<()> {
        let Some(record) = self.queue_record(sharing, queue)? else {
            // SAFETY: the caller's promise.
            return unsafe {
                (self.native)(sharing.driver.table, queue.raw(), count, mems, events)
            };
        };
        // SAFETY: the caller's promise.
        let Some(mems) = (unsafe { list(count, mems).map(|mems| Handle::from_raw_list(mems)) })
        else {
            bail!(
                CL_INVALID_VALUE,
                "the list of memory objects is {mems:p} but its length is {count}"
            );
        };
        if record.context.asks_driver_first() {
            return self.enqueue_beside_driver(sharing, &record, queue, mems, events);
        }
        self.enqueue_ours(sharing, &record, queue, mems, events)
    }

    /// Gives the driver the objects that it shares by itself, and then sees to the others. The event
    /// is that of the second command, which follows the first.
    #[cold]
    fn enqueue_beside_driver(
        &self,
        sharing: &'static SharingState,
        record: &QueueRecord,
        queue: Handle<Queue>,
        mems: &[Handle<Mem>],
        events: Events,
    ) -> Result<()> {
        let (driver, context) = (&sharing.driver, record.context.handle());
        if self.extension == Extension::Egl && !is_native_in(sharing, context, EGL_IMAGE)? {
            return self.enqueue_ours(sharing, record, queue, mems, events);
        }
        let (ours, theirs): (Few<_>, Few<_>) =
            (mems.iter().copied()).partition(|mem| sharing.mems.get(mem.id()).is_some());
        let call_driver = |function: NativeCall, events| {
            let list = if theirs.is_empty() {
                null()
            } else {
                theirs.as_ptr().cast()
            };
            // SAFETY: the queue is live, and the driver checks what the application has listed.
            unsafe {
                function(
                    driver.table,
                    queue.raw(),
                    theirs.len() as cl_uint,
                    list,
                    events,
                )
            }
        };
        if ours.is_empty() {
            let enqueue = |events| call_driver(self.native, events);
            // SAFETY: the queue is live.
            return unsafe { command(sharing, queue.raw(), events, enqueue) };
        }
        if theirs.is_empty() {
            return self.enqueue_ours(sharing, record, queue, mems, events);
        }

        for mem in &ours {
            self.object(sharing, context.id(), *mem)?;
        }
        let waits = events.wait_handles()?;
        check_waits(sharing, &record.context, waits)?;
        let first = driver.with_event(waits, |events| call_driver(self.native, events))?;
        driver.note_command(queue, Order::Free, waits, Some(first.handle()));
        // Without a wait list, ours follows all earlier commands.
        let mut waits = Few::from_slice(waits);
        if !waits.is_empty() {
            waits.push(first.handle());
        }
        let enqueue = |events| self.enqueue_ours(sharing, record, queue, &ours, events);
        events.with_waits(&waits, enqueue).inspect_err(|_| {
            if self.direction == Direction::ToOpenCl {
                let release = |events| call_driver(self.extension.native_release(), events);
                let _ = Events::NONE.with_waits(&[first.handle()], release);
            }
        })
    }

    #[inline]
    fn enqueue_ours(
        &self,
        sharing: &'static SharingState,
        record: &QueueRecord,
        queue: Handle<Queue>,
        mems: &[Handle<Mem>],
        events: Events,
    ) -> Result<()> {
        let context = &record.context;
        let mut objects = Few::new();
        for mem in mems {
            objects.push(self.object(sharing, context.handle().id(), *mem)?);
        }
        let waits = events.wait_handles()?;
        check_waits(sharing, context, waits)?;

        // The EGL extensions have no implicit synchronisation.
        let is_ordered_with_gl = self.extension == Extension::Gl && !objects.is_empty();
        let group = context.gl.as_ref().filter(|_| is_ordered_with_gl);
        let caller = group.and_then(|group| group.caller());
        let frame = Frame {
            call: Call {
                transfers: &context.transfers,
                queue,
                shared_queue: &record.shared,
                waits,
                wants_event: events.wants_event(),
            },
            objects: &objects,
            caller: caller.as_ref(),
        };
        let enqueued = match self.direction {
            Direction::ToOpenCl => frame.acquire(),
            Direction::ToGl => frame.release(),
        };
        let Enqueued { event, start } = enqueued.map_err(|error| match self.extension {
            Extension::Gl => in_gl_terms(error),
            Extension::Egl => in_egl_terms(error),
        })?;
        if let Some(event) = event {
            events.give(|| {
                let is_profiled = |_: &_| {
                    sharing
                        .driver
                        .has_property(queue, CL_QUEUE_PROFILING_ENABLE)
                };
                let times = start.filter(is_profiled).map(Times::After);
                sharing
                    .events
                    .add(event.handle().id(), self.reported_as, times);
                event.into_reference().into_raw()
            });
        }
        Ok(())
    }

    /// `None` if the call is the driver's.
    #[inline]
    fn queue_record(
        &self,
        sharing: &'static SharingState,
        queue: Handle<Queue>,
    ) -> Result<Option<Arc<QueueRecord>>> {
        Ok(match (home_of(sharing, queue)?, self.extension) {
            (Home::Known(record), Extension::Gl) if record.context.gl.is_none() => {
                gl_context(sharing, record.context.handle(), GL_SHARING)?;
                None
            }
            (Home::Known(record), _) => Some(record),
            (Home::Unknown(context, _), Extension::Gl) => {
                gl_context(sharing, context, GL_SHARING)?;
                None
            }
            (Home::Unknown(context, _), _) if is_native_in(sharing, context, EGL_IMAGE)? => None,
            // Without a record it has no EGL image, but an empty list is still a command.
            (Home::Unknown(context, device), Extension::Egl) => Some(Arc::new(QueueRecord {
                context: Arc::new(sharing.new_context_record(context, sharing.policy(), None)?),
                shared: Arc::new(SharedQueue::new(device)),
            })),
        })
    }

    #[inline]
    fn object(
        &self,
        sharing: &SharingState,
        context: Id<Context>,
        mem: Handle<Mem>,
    ) -> Result<Arc<SharedObject>> {
        let (elsewhere, other_origin, origin) = match self.extension {
            Extension::Gl => (CL_INVALID_CONTEXT, CL_INVALID_GL_OBJECT, "a GL object"),
            Extension::Egl => (
                CL_INVALID_MEM_OBJECT,
                CL_INVALID_EGL_OBJECT_KHR,
                "an EGL image",
            ),
        };
        let object = sharing.mems.original(mem.id());
        let home = match &object {
            Some(object) => object.transfers.consumer.context().id(),
            None => context_of(sharing, mem)?,
        };
        let mem = mem.raw();
        ensure!(
            home == context,
            elsewhere,
            "memory object {mem:p} belongs to another context than the queue"
        );
        let is_of_extension = |object: &Arc<SharedObject>| {
            object.gl_name.is_some() == (self.extension == Extension::Gl)
        };
        object.filter(is_of_extension).ok_or_else(|| {
            let message = format!("memory object {mem:p} was not made from {origin}");
            Error::new(other_origin, message)
        })
    }
}
