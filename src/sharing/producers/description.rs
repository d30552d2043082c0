//! What a shared object is, in OpenCL's terms.

use crate::cl::sys::*;
use crate::cl::{ImageFormat, ImageShape, Multisample};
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
    /// The stored image is an array with a layer for each sample of each layer. Only kernels may
    /// use it, and only to read. With stencil, it is also as above.
    Multisample(Multisample, Option<ImageFormat>),
}

impl Shown {
    /// The format, if it has stencil and so differs from the stored image's.
    pub fn stencil_format(self) -> Option<ImageFormat> {
        match self {
            Self::DepthStencil(format) | Self::Multisample(_, Some(format)) => Some(format),
            _ => None,
        }
    }

    pub fn multisample(self) -> Option<Multisample> {
        match self {
            Self::Multisample(multisample, _) => Some(multisample),
            _ => None,
        }
    }

    pub fn is_for_kernels_only(self) -> bool {
        matches!(self, Self::DepthStencil(_) | Self::Multisample(..))
    }
}

/// What the queries of `cl_khr_gl_sharing` say of an object.
#[derive(Clone, Copy, Debug)]
pub struct GlName {
    pub kind: cl_gl_object_type,
    pub name: cl_GLuint,
    /// A texture's target and level.
    pub texture: Option<(cl_GLenum, cl_GLint)>,
    /// 1 unless it is a multisample texture.
    pub samples: cl_GLint,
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
        let format = self.shown.stencil_format().unwrap_or(shape.format);
        let Some(Multisample { samples, .. }) = self.shown.multisample() else {
            return write!(out, "{width}x{height}x{depth} {format}");
        };
        let layers = depth / samples as usize;
        write!(
            out,
            "{width}x{height}x{layers} {format} with {samples} samples"
        )
    }
}
