//! A GL buffer or texture behind one interface, for timing a frame with sharing against the same
//! frame with copies made by hand.

use crate::cl::sys::{CL_MEM_OBJECT_IMAGE2D, cl_mem_flags};
use crate::cl::{self, Mem};
use crate::gl::{self, Transfer, raw};

#[derive(Clone, Copy, Debug)]
pub enum ObjectSize {
    /// In bytes.
    Buffer(usize),
    /// The width and height, in RGBA8 texels.
    Texture(usize, usize),
}

impl ObjectSize {
    pub const fn bytes(self) -> usize {
        match self {
            Self::Buffer(bytes) => bytes,
            Self::Texture(width, height) => 4 * width * height,
        }
    }

    /// Memory of OpenCL's own, of this size.
    pub fn allocate(self, context: &cl::Context, flags: cl_mem_flags) -> cl::Result<Mem> {
        match self {
            Self::Buffer(bytes) => context.buffer(flags, bytes),
            Self::Texture(width, height) => {
                let size = [width, height, 1];
                context.image(flags, CL_MEM_OBJECT_IMAGE2D, cl::Format::RGBA8, size)
            }
        }
    }
}

/// A word is four bytes of a buffer, or one texel.
pub enum GlObject {
    Buffer(gl::Buffer),
    /// A 2D texture in RGBA8, and the size that its first level has.
    Texture(gl::Texture, [usize; 3]),
}

impl GlObject {
    /// Every page is written, so that none is the kernel's page of zeros. GL has then finished.
    pub fn new(size: impl Into<ObjectSize>) -> Self {
        let size = size.into();
        let bytes = vec![0x5a_u8; size.bytes()];
        let object = match size {
            ObjectSize::Buffer(_) => Self::Buffer(gl::Buffer::new(&bytes)),
            ObjectSize::Texture(width, height) => Self::Texture(
                gl::Texture::rgba8(width, height, &bytes),
                [width, height, 1],
            ),
        };
        gl::finish();
        object
    }

    pub fn name(&self) -> u32 {
        match self {
            Self::Buffer(buffer) => buffer.name,
            Self::Texture(texture, _) => texture.name,
        }
    }

    pub fn share(&self, context: &cl::Context, flags: cl_mem_flags) -> cl::Result<Mem> {
        match self {
            Self::Buffer(buffer) => context.share_buffer(flags, buffer.name),
            Self::Texture(texture, _) => {
                context.share_texture(flags, texture.target, 0, texture.name)
            }
        }
    }

    /// Reads all of the object into memory that is there already, as a program that copies each
    /// frame would have it.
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

    /// In a texture, `index` counts along the first row.
    pub fn set_word(&self, index: usize, word: u32) {
        match self {
            Self::Buffer(buffer) => buffer.write(index * size_of::<u32>(), &[word]),
            Self::Texture(texture, _) => {
                texture.write_part(0, [index, 0, 0], [1; 3], Transfer::RGBA8, &[word])
            }
        }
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
