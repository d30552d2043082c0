//! The GL and EGL extensions.

use super::context::properties;
use super::handle::{call, create, list, single};
use super::sys::{self, c_void, cl_mem_flags, cl_uint};
use super::{Context, Device, Event, Info, Mem, Platform, Queue, Result, created, query};
use crate::gl;

impl Platform {
    /// `clGetGLContextInfoKHR`. `more` is as for [`Context::with_properties`].
    pub fn gl_devices(&self, more: &[isize], name: cl_uint) -> Result<Vec<Device>> {
        const CALL: &str = "clGetGLContextInfoKHR";
        let properties = properties(*self, more);
        // SAFETY: the type is the function's, and `query` passes a buffer of the size it states.
        let handles = unsafe {
            let ask: sys::GetGlContextInfo = self.function(CALL)?;
            query::<usize>(CALL, |size, value, size_ret| {
                ask(properties.as_ptr(), name, size, value, size_ret)
            })
        }?;
        Ok(handles.into_iter().map(|raw| Device(raw as _)).collect())
    }
}

impl Context {
    /// A context that shares with `gl` and its share group.
    pub fn sharing(device: Device, gl: &gl::Context) -> Result<Self> {
        Self::with_properties(&[device], &gl.properties())
    }

    pub fn share_buffer(&self, flags: cl_mem_flags, name: u32) -> Result<Mem> {
        // SAFETY: the context is live, and the driver checks the name.
        unsafe { create!(clCreateFromGLBuffer(self.0, flags, name)) }.map(Mem)
    }

    pub fn share_texture(
        &self,
        flags: cl_mem_flags,
        target: u32,
        level: i32,
        name: u32,
    ) -> Result<Mem> {
        // SAFETY: the context is live, and the driver checks the name.
        unsafe { create!(clCreateFromGLTexture(self.0, flags, target, level, name)) }.map(Mem)
    }

    pub fn share_renderbuffer(&self, flags: cl_mem_flags, name: u32) -> Result<Mem> {
        // SAFETY: the context is live, and the driver checks the name.
        unsafe { create!(clCreateFromGLRenderbuffer(self.0, flags, name)) }.map(Mem)
    }

    pub fn share_egl_image(&self, flags: cl_mem_flags, image: &gl::EglImage) -> Result<Mem> {
        const CALL: &str = "clCreateFromEGLImageKHR";
        let display = image.display().raw();
        // SAFETY: the type is the function's, and the image is live.
        unsafe {
            let create: sys::clCreateFromEGLImageKHR = self.device()?.platform()?.function(CALL)?;
            created(CALL, |code| {
                create(self.0, display, image.raw(), flags, std::ptr::null(), code)
            })
        }
        .map(Mem)
    }

    pub fn event_from_gl_fence(&self, fence: &gl::Fence) -> Result<Event> {
        const CALL: &str = "clCreateEventFromGLsyncKHR";
        // SAFETY: the type is the function's, and the fence is live.
        unsafe {
            let create: sys::clCreateEventFromGLsyncKHR =
                self.device()?.platform()?.function(CALL)?;
            created(CALL, |code| {
                create(self.0, fence.raw().cast::<c_void>(), code)
            })
        }
        .map(Event)
    }

    pub fn event_from_egl_fence(&self, fence: &gl::EglFence) -> Result<Event> {
        const CALL: &str = "clCreateEventFromEGLSyncKHR";
        // SAFETY: the type is the function's, and the fence is live.
        unsafe {
            let create: sys::clCreateEventFromEGLSyncKHR =
                self.device()?.platform()?.function(CALL)?;
            created(CALL, |code| {
                create(self.0, fence.raw(), fence.display().raw(), code)
            })
        }
        .map(Event)
    }
}

/// The route that zeglass has given a shared object, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Routing {
    pub route: String,
    pub reason: String,
}

impl Mem {
    /// `None` if the driver shares the object by itself, or if it is not shared.
    pub fn routing(&self) -> Result<Option<Routing>> {
        let route = match self.info_text(sys::CL_MEM_SHARING_ROUTE_ZEGLASS) {
            Err(error) if error.code == sys::CL_INVALID_VALUE => return Ok(None),
            route => route?,
        };
        let reason = self.info_text(sys::CL_MEM_SHARING_REASON_ZEGLASS)?;
        Ok(Some(Routing { route, reason }))
    }

    /// The `CL_GL_OBJECT_*` kind and the GL name.
    pub fn gl_object(&self) -> Result<(cl_uint, u32)> {
        let (mut kind, mut name) = (0, 0);
        // SAFETY: both outputs are valid.
        unsafe { call!(clGetGLObjectInfo(self.0, &raw mut kind, &raw mut name)) }?;
        Ok((kind, name))
    }

    pub fn gl_texture_info(&self, name: cl_uint) -> Result<u32> {
        // SAFETY: `query` passes a buffer of the size it states.
        let values = query("clGetGLTextureInfo", |size, value, size_ret| unsafe {
            sys::clGetGLTextureInfo(self.0, name, size, value, size_ret)
        })?;
        Ok(single(&values, name))
    }
}

impl Queue {
    pub fn acquire(&self, objects: &[&Mem], after: &[&Event]) -> Result<Event> {
        self.hand_over(
            "clEnqueueAcquireGLObjects",
            sys::clEnqueueAcquireGLObjects,
            objects,
            after,
        )
    }

    pub fn release(&self, objects: &[&Mem], after: &[&Event]) -> Result<Event> {
        self.hand_over(
            "clEnqueueReleaseGLObjects",
            sys::clEnqueueReleaseGLObjects,
            objects,
            after,
        )
    }

    pub fn acquire_egl(&self, objects: &[&Mem], after: &[&Event]) -> Result<Event> {
        self.hand_over_by_name("clEnqueueAcquireEGLObjectsKHR", objects, after)
    }

    pub fn release_egl(&self, objects: &[&Mem], after: &[&Event]) -> Result<Event> {
        self.hand_over_by_name("clEnqueueReleaseEGLObjectsKHR", objects, after)
    }

    /// Runs `work` between an acquire and a release of GL objects, then finishes the queue.
    pub fn holding<T>(&self, objects: &[&Mem], work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.acquire(objects, &[])?;
        let result = work();
        self.release(objects, &[])?;
        self.finish()?;
        result
    }

    fn hand_over_by_name(
        &self,
        call: &'static str,
        objects: &[&Mem],
        after: &[&Event],
    ) -> Result<Event> {
        let device = Device(self.info::<usize>(sys::CL_QUEUE_DEVICE)? as _);
        // SAFETY: every acquire and release has this type.
        let function = unsafe { device.platform()?.function(call) }?;
        self.hand_over(call, function, objects, after)
    }

    fn hand_over(
        &self,
        call: &'static str,
        function: sys::EnqueueObjects,
        objects: &[&Mem],
        after: &[&Event],
    ) -> Result<Event> {
        let objects: Vec<_> = objects.iter().map(|object| object.0).collect();
        let (count, objects) = list(&objects);
        // SAFETY: every handle is live, and each list has the length stated.
        self.enqueue(call, after, |waits, events, event| unsafe {
            function(self.0, count, objects, waits, events, event)
        })
    }
}
