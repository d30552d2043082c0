//! References to the driver's objects that are given back when they are dropped.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use super::Driver;
use crate::cl::sys::*;
use crate::cl::{Events, ImageShape, Result};

type Release = unsafe fn(Driver, *mut c_void) -> Result<()>;

pub struct Owned {
    driver: Driver,
    handle: usize,
    release: Release,
}

impl Owned {
    /// Takes over a reference that the driver has just handed out.
    pub fn mem(driver: Driver, mem: cl_mem) -> Self {
        Self {
            driver,
            handle: mem as usize,
            release: Driver::release_mem_object,
        }
    }

    pub fn event(driver: Driver, event: cl_event) -> Self {
        Self {
            driver,
            handle: event as usize,
            release: Driver::release_event,
        }
    }

    pub fn raw(&self) -> *mut c_void {
        self.handle as *mut c_void
    }

    /// Hands the reference on.
    pub fn into_raw(self) -> *mut c_void {
        std::mem::ManuallyDrop::new(self).raw()
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        let _ = unsafe { (self.release)(self.driver, self.raw()) };
    }
}

/// What an image's texels lie in.
pub enum Backing {
    Own,
    Buffer(cl_mem),
    /// With the row and slice pitch. The address is null for memory that is named by properties.
    Pitched(*mut c_void, [usize; 2]),
}

pub fn image_description(shape: &ImageShape, backing: &Backing) -> cl_image_desc {
    let [width, height, depth] = shape.size;
    let (height, depth, layers) = match shape.kind {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (1, 1, height),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (height, 1, depth),
        _ => (height, depth, 1),
    };
    let [row_pitch, slice_pitch] = if let Backing::Pitched(_, pitches) = backing {
        *pitches
    } else {
        [0; 2]
    };
    cl_image_desc {
        image_type: shape.kind,
        image_width: width,
        image_height: height,
        image_depth: depth,
        image_array_size: layers,
        image_row_pitch: row_pitch,
        image_slice_pitch: slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: if let Backing::Buffer(buffer) = backing {
            *buffer
        } else {
            null_mut()
        },
    }
}

impl Driver {
    pub fn new_buffer(
        self,
        context: cl_context,
        flags: cl_mem_flags,
        size: usize,
    ) -> Result<Owned> {
        // SAFETY: no host memory is named.
        Ok(Owned::mem(self, unsafe {
            self.create_buffer(context, flags, size, null_mut())
        }?))
    }

    /// # Safety
    /// Host memory in `backing` holds the image and outlives it.
    pub unsafe fn new_image(
        self,
        context: cl_context,
        flags: cl_mem_flags,
        shape: &ImageShape,
        backing: Backing,
    ) -> Result<Owned> {
        let host = if let Backing::Pitched(host, _) = backing {
            host
        } else {
            null_mut()
        };
        let description = image_description(shape, &backing);
        // SAFETY: the caller's promise.
        Ok(Owned::mem(self, unsafe {
            self.create_image(context, flags, &shape.format.into(), &description, host)
        }?))
    }

    /// An in-order queue on the context's first device.
    pub fn new_queue(self, context: cl_context) -> Result<Owned> {
        let device = self
            .devices_of(context)?
            .first()
            .copied()
            .unwrap_or(null_mut());
        // SAFETY: the driver checks the handles.
        let queue = unsafe { self.create_command_queue(context, device, 0) }?;
        Ok(Owned {
            driver: self,
            handle: queue as usize,
            release: Self::release_command_queue,
        })
    }

    pub fn hold_context(self, context: cl_context) -> Result<Owned> {
        // SAFETY: the driver checks the handle.
        unsafe { self.retain_context(context) }?;
        Ok(Owned {
            driver: self,
            handle: context as usize,
            release: Self::release_context,
        })
    }

    /// Runs an enqueue call that waits for `waits`, and keeps its event.
    pub fn enqueue(
        self,
        waits: &[cl_event],
        call: impl FnOnce(Events) -> Result<()>,
    ) -> Result<Owned> {
        let mut event = null_mut();
        // SAFETY: both pointers outlive the call.
        call(unsafe { events(waits, &mut event) })?;
        Ok(Owned::event(self, event))
    }

    /// Has `action` run when the driver destroys the object. `register` is the `set_*_callback`
    /// method for its type. On failure the action is dropped.
    pub fn on_destruction<F: FnOnce() + Send + 'static>(
        self,
        register: unsafe fn(Self, *mut c_void, ObjectCallback, *mut c_void) -> Result<()>,
        handle: *mut c_void,
        action: F,
    ) -> Result<()> {
        unsafe extern "C" fn run<F: FnOnce()>(_: *mut c_void, action: *mut c_void) {
            // SAFETY: this is the box made below, and the driver calls once.
            let action = unsafe { Box::from_raw(action.cast::<F>()) };
            let _ = crate::cl::barrier::contain(|| {
                action();
                Ok(())
            });
        }
        let action = Box::into_raw(Box::new(action));
        // SAFETY: the box is the callback's once it is registered, and ours again otherwise.
        unsafe {
            register(self, handle, Some(run::<F>), action.cast())
                .inspect_err(|_| drop(Box::from_raw(action)))
        }
    }
}

/// # Safety
/// `waits` outlives the result, and `event` is null or writable for as long.
pub unsafe fn events(waits: &[cl_event], event: *mut cl_event) -> Events {
    let list = if waits.is_empty() {
        null()
    } else {
        waits.as_ptr()
    };
    // SAFETY: the caller's promise.
    unsafe { Events::new(waits.len() as cl_uint, list, event) }
}

pub fn no_events() -> Events {
    // SAFETY: it holds no pointer.
    unsafe { events(&[], null_mut()) }
}
