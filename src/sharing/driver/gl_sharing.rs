//! The calls of the driver's own `cl_khr_gl_sharing`.

use std::ptr::null_mut;

use super::{Driver, Owned};
use crate::cl::handle::{Context, Handle, Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{Events, Info, Result};

/// A GL object, as the driver is told of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlSource {
    Buffer(cl_GLuint),
    Renderbuffer(cl_GLuint),
    /// Its level 0.
    Texture {
        target: cl_GLenum,
        name: cl_GLuint,
    },
}

impl Driver {
    pub fn create_from_gl(
        &self,
        context: Handle<Context>,
        flags: cl_mem_flags,
        source: GlSource,
    ) -> Result<Owned<Mem>> {
        let (table, context) = (self.table, context.raw());
        // SAFETY: the driver checks the name, and the reference is ours.
        unsafe {
            let mem = match source {
                GlSource::Buffer(name) => table.create_from_gl_buffer(context, flags, name),
                GlSource::Renderbuffer(name) => {
                    table.create_from_gl_renderbuffer(context, flags, name)
                }
                GlSource::Texture { target, name } => {
                    table.create_from_gl_texture(context, flags, target, 0, name)
                }
            }?;
            Ok(self.own_raw(mem))
        }
    }

    pub fn enqueue_gl_acquire(&self, queue: Handle<Queue>, mem: Handle<Mem>) -> Result<()> {
        // SAFETY: both are live.
        unsafe {
            self.table
                .enqueue_acquire_gl_objects(queue.raw(), 1, &mem.raw(), Events::NONE)
        }
    }

    pub fn enqueue_gl_release(&self, queue: Handle<Queue>, mem: Handle<Mem>) -> Result<()> {
        // SAFETY: both are live.
        unsafe {
            self.table
                .enqueue_release_gl_objects(queue.raw(), 1, &mem.raw(), Events::NONE)
        }
    }

    /// Whether the driver names a device for a GL context. rusticl answers with a null one.
    ///
    /// # Safety
    /// `properties` is a list whose GL handles are what the application has passed for such.
    pub unsafe fn names_device_for_gl(&self, properties: &[cl_context_properties]) -> bool {
        let mut device: cl_device_id = null_mut();
        // SAFETY: the caller's promise, and there is room for one handle.
        let asked = unsafe {
            let out = Info::new(size_of_val(&device), (&raw mut device).cast(), null_mut());
            let name = CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR;
            (self.table).get_gl_context_info_khr(properties.as_ptr(), name, out)
        };
        asked.is_ok() && !device.is_null()
    }
}
