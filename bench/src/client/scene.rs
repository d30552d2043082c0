//! Contexts, objects and commands. Nothing here allocates or asks for an event during a step.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use anyhow::Result;
use harness::cl::{self, Kernel, Mem, check, sys::*};
use harness::gl::{self, Transfer, raw};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use crate::protocol::{Access, Object};

pub const SOURCE: &str = include_str!("kernels.cl");

/// Calls a `clEnqueue*` function with no wait list and no event.
macro_rules! enqueue {
    ($scene:expr, $function:ident($($argument:expr),*)) => {
        check(stringify!($function), $function($scene.queue.raw(), $($argument,)* 0, null(), null_mut()))
    };
}

pub fn open_gl() -> Result<gl::Context> {
    // Intel's driver and rusticl look for GL in the global scope alone.
    for name in ["libEGL.so.1", "libOpenGL.so.0"] {
        // SAFETY: their initialisers ask nothing of the caller, and they stay loaded.
        std::mem::forget(unsafe { Library::open(Some(name), RTLD_NOW | RTLD_GLOBAL) }?);
    }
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
        match object {
            Object::Buffer(size) => self.context.buffer(flags(access), size),
            Object::Texture(width, height) => self.context.image(
                flags(access),
                CL_MEM_OBJECT_IMAGE2D,
                cl::Format::RGBA8,
                [width, height, 1],
            ),
        }
    }

    pub fn share(&self, object: &GlObject, access: Access) -> cl::Result<Mem> {
        match object {
            GlObject::Buffer(buffer) => self.context.share_buffer(flags(access), buffer.name),
            GlObject::Texture(texture, _) => {
                (self.context).share_texture(flags(access), texture.target, 0, texture.name)
            }
        }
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

pub enum GlObject {
    Buffer(gl::Buffer),
    Texture(gl::Texture, [usize; 3]),
}

impl GlObject {
    /// Every page is written, so that none is the kernel's page of zeros.
    pub fn new(object: Object) -> Self {
        let bytes = vec![0x5a_u8; object.bytes()];
        let made = match object {
            Object::Buffer(_) => Self::Buffer(gl::Buffer::new(&bytes)),
            Object::Texture(width, height) => Self::Texture(
                gl::Texture::rgba8(width, height, &bytes),
                [width, height, 1],
            ),
        };
        gl::finish();
        made
    }

    pub fn name(&self) -> u32 {
        match self {
            Self::Buffer(buffer) => buffer.name,
            Self::Texture(texture, _) => texture.name,
        }
    }

    /// All of the object, which `bytes` has room for.
    pub fn download(&self, bytes: &mut [u8]) {
        let (size, start) = (bytes.len(), bytes.as_mut_ptr().cast());
        match self {
            Self::Buffer(buffer) => {
                buffer.bind();
                // SAFETY: the size is the slice's.
                unsafe { raw::GetBufferSubData(raw::ARRAY_BUFFER, 0, size as isize, start) };
            }
            Self::Texture(texture, [width, height, _]) => {
                assert_eq!(size, 4 * width * height);
                texture.bind();
                // SAFETY: there is room for the level.
                unsafe {
                    raw::GetTexImage(texture.target, 0, raw::RGBA, raw::UNSIGNED_BYTE, start)
                };
            }
        }
    }

    pub fn upload(&self, bytes: &[u8]) {
        match self {
            Self::Buffer(buffer) => buffer.write(0, bytes),
            Self::Texture(texture, size) => {
                texture.write_part(0, [0; 3], *size, Transfer::RGBA8, bytes)
            }
        }
    }

    pub fn set_first_word(&self, word: u32) {
        match self {
            Self::Buffer(buffer) => buffer.write(0, &[word]),
            Self::Texture(texture, _) => {
                texture.write_part(0, [0; 3], [1; 3], Transfer::RGBA8, &[word])
            }
        }
        gl::finish();
    }

    pub fn first_word(&self) -> u32 {
        match self {
            Self::Buffer(buffer) => buffer.read()[0],
            Self::Texture(texture, _) => texture.read(0, Transfer::RGBA8)[0],
        }
    }

    pub fn delete(self) {
        match self {
            Self::Buffer(buffer) => buffer.delete(),
            Self::Texture(texture, _) => texture.delete(),
        }
    }
}
