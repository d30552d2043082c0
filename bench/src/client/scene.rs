//! Contexts, objects and commands. Nothing here allocates or asks for an event during a step.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use anyhow::Result;
pub use harness::by_hand::GlObject;
use harness::by_hand::ObjectSize;
use harness::cl::{self, Kernel, Mem, check, sys::*};
use harness::gl;

use crate::protocol::{Access, Object};

pub const SOURCE: &str = include_str!("kernels.cl");

/// Calls a `clEnqueue*` function with no wait list and no event.
macro_rules! enqueue {
    ($scene:expr, $function:ident($($argument:expr),*)) => {
        check(stringify!($function), $function($scene.queue.raw(), $($argument,)* 0, null(), null_mut()))
    };
}

pub fn open_gl() -> Result<gl::Context> {
    gl::load_globally()?;
    gl::Context::new(gl::Platform::Surfaceless, gl::Api::Core).map_err(anyhow::Error::from_boxed)
}

pub struct Scene {
    pub program: cl::Program,
    pub queue: cl::Queue,
    pub context: cl::Context,
}

impl Scene {
    pub fn new(shares_with: Option<&gl::Context>) -> Result<Self> {
        let device = cl::Device::first()?;
        let context = match shares_with {
            Some(gl) => cl::Context::sharing(device, gl),
            None => cl::Context::new(device),
        }?;
        Ok(Self {
            program: context.build(SOURCE, "")?,
            queue: context.queue()?,
            context,
        })
    }

    /// Memory of OpenCL's own, in the shape of `object`.
    pub fn allocate(&self, object: Object, access: Access) -> cl::Result<Mem> {
        ObjectSize::from(object).allocate(&self.context, flags(access))
    }

    pub fn share(&self, object: &GlObject, access: Access) -> cl::Result<Mem> {
        object.share(&self.context, flags(access))
    }

    /// One work item.
    pub fn launch(&self, kernel: &Kernel) -> cl::Result<()> {
        // SAFETY: the handles are live, and the range has one dimension.
        unsafe {
            enqueue!(
                self,
                clEnqueueNDRangeKernel(kernel.raw(), 1, null(), &1, null())
            )
        }
    }

    /// Acquires, does `work`, releases and finishes.
    ///
    /// # Safety
    /// The handles are live.
    pub unsafe fn holding(&self, mems: &[cl_mem], work: impl FnOnce() -> Result<()>) -> Result<()> {
        let (count, mems) = (mems.len() as cl_uint, mems.as_ptr());
        // SAFETY: the caller's promise.
        unsafe {
            enqueue!(self, clEnqueueAcquireGLObjects(count, mems))?;
            work()?;
            enqueue!(self, clEnqueueReleaseGLObjects(count, mems))?;
        }
        Ok(self.queue.finish()?)
    }

    /// A blocking write of all of `mem`, which has the shape of `object`.
    pub fn write(&self, mem: &Mem, object: Object, bytes: &[u8]) -> cl::Result<()> {
        assert_eq!(bytes.len(), object.bytes());
        let (mem, start) = (mem.raw(), bytes.as_ptr().cast::<c_void>());
        // SAFETY: the call blocks, and `bytes` is as large as what it writes.
        unsafe {
            match object {
                Object::Buffer(size) => {
                    enqueue!(self, clEnqueueWriteBuffer(mem, CL_TRUE, 0, size, start))
                }
                Object::Texture(width, height) => enqueue!(
                    self,
                    clEnqueueWriteImage(
                        mem,
                        CL_TRUE,
                        [0; 3].as_ptr(),
                        [width, height, 1].as_ptr(),
                        0,
                        0,
                        start
                    )
                ),
            }
        }
    }

    /// The reverse of [`Self::write`].
    pub fn read(&self, mem: &Mem, object: Object, bytes: &mut [u8]) -> cl::Result<()> {
        assert_eq!(bytes.len(), object.bytes());
        let (mem, start) = (mem.raw(), bytes.as_mut_ptr().cast::<c_void>());
        // SAFETY: the call blocks, and `bytes` is as large as what it reads.
        unsafe {
            match object {
                Object::Buffer(size) => {
                    enqueue!(self, clEnqueueReadBuffer(mem, CL_TRUE, 0, size, start))
                }
                Object::Texture(width, height) => enqueue!(
                    self,
                    clEnqueueReadImage(
                        mem,
                        CL_TRUE,
                        [0; 3].as_ptr(),
                        [width, height, 1].as_ptr(),
                        0,
                        0,
                        start
                    )
                ),
            }
        }
    }
}

fn flags(access: Access) -> cl_mem_flags {
    match access {
        Access::ReadWrite => CL_MEM_READ_WRITE,
        Access::ReadOnly => CL_MEM_READ_ONLY,
    }
}

impl From<Object> for ObjectSize {
    fn from(object: Object) -> Self {
        match object {
            Object::Buffer(bytes) => Self::Buffer(bytes),
            Object::Texture(width, height) => Self::Texture(width, height),
        }
    }
}
