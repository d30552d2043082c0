//! What a shared object is, in OpenCL's terms.

use crate::cl::sys::*;
use crate::cl::{ImageFormat, ImageShape};
use crate::sharing::region::Region;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Description {
    pub stored: Stored,
    pub shown: Shown,
    /// Whether GL can take what a command writes.
    pub takes_writes: bool,
}

/// The memory object that holds the contents. The routes know no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored {
    Buffer { size: usize },
    Image(ImageShape),
}

/// What the application is given, where that differs from what is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    AsStored,
    /// An image over the stored buffer.
    BufferImage(ImageShape),
    /// The stored image has the depth alone, as floats, and the stencil stays in GL. Only kernels
    /// may use it.
    DepthStencil(ImageFormat),
}

/// What the queries of `cl_khr_gl_sharing` say of an object.
#[derive(Clone, Copy, Debug)]
pub struct GlName {
    pub kind: cl_gl_object_type,
    pub name: cl_GLuint,
    /// A texture's target and level.
    pub texture: Option<(cl_GLenum, cl_GLint)>,
}

impl Stored {
    pub fn whole(self) -> Region {
        match self {
            Self::Buffer { size } => Region::bytes(0, size),
            Self::Image(shape) => Region::whole(shape.size),
        }
    }

    /// The bytes in what a region counts.
    pub fn element_size(self) -> usize {
        match self {
            Self::Buffer { .. } => 1,
            Self::Image(shape) => shape.format.element_size().unwrap_or(1),
        }
    }

    pub fn packed_size(self) -> usize {
        self.whole().elements() * self.element_size()
    }
}

impl Description {
    /// The image that the driver is asked for, if there is one.
    pub fn image(&self) -> Option<ImageShape> {
        match (self.stored, self.shown) {
            (Stored::Image(shape), _) | (_, Shown::BufferImage(shape)) => Some(shape),
            (Stored::Buffer { .. }, _) => None,
        }
    }
}

impl std::fmt::Display for Description {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let shape = match self.stored {
            Stored::Buffer { size } => return write!(out, "{size} bytes"),
            Stored::Image(shape) => shape,
        };
        let [width, height, depth] = shape.size;
        let format = match self.shown {
            Shown::DepthStencil(format) => format,
            _ => shape.format,
        };
        write!(out, "{width}x{height}x{depth} {format}")
    }
}
