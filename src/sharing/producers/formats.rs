//! GL's terms in OpenCL's.

use super::{Description, Shown, Stored};
use crate::cl::sys::*;
use crate::cl::{Error, ImageFormat, ImageShape, Multisample};
use crate::gl::{self, Channels, Component, Fault, Format, Image, Kind, Widening};

impl From<gl::Error> for Error {
    fn from(error: gl::Error) -> Self {
        let code = match error.fault {
            Fault::Context => CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
            Fault::Object => CL_INVALID_GL_OBJECT,
            Fault::MipLevel => CL_INVALID_MIP_LEVEL,
            Fault::Format => CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            Fault::Operation => CL_INVALID_OPERATION,
            Fault::Resources => CL_OUT_OF_RESOURCES,
            Fault::HostMemory => CL_OUT_OF_HOST_MEMORY,
        };
        Self::new(code, error.message)
    }
}

pub fn object_types(kind: Kind) -> (cl_mem_object_type, cl_gl_object_type) {
    match kind {
        Kind::Buffer => (CL_MEM_OBJECT_BUFFER, CL_GL_OBJECT_BUFFER),
        Kind::TextureBuffer => (CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_GL_OBJECT_TEXTURE_BUFFER),
        Kind::Renderbuffer => (CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_RENDERBUFFER),
        Kind::Texture1d => (CL_MEM_OBJECT_IMAGE1D, CL_GL_OBJECT_TEXTURE1D),
        Kind::Texture1dArray => (CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_GL_OBJECT_TEXTURE1D_ARRAY),
        Kind::Texture2d => (CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D),
        Kind::Texture2dArray => (CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_GL_OBJECT_TEXTURE2D_ARRAY),
        Kind::Texture3d => (CL_MEM_OBJECT_IMAGE3D, CL_GL_OBJECT_TEXTURE3D),
    }
}

pub fn image_format(format: Format) -> ImageFormat {
    let order = match format.channels {
        Channels::R => CL_R,
        Channels::Rg => CL_RG,
        Channels::Rgba => CL_RGBA,
        Channels::Bgra => CL_BGRA,
        Channels::Srgba => CL_sRGBA,
        Channels::Depth => CL_DEPTH,
        Channels::DepthStencil => CL_DEPTH_STENCIL,
    };
    let data_type = match format.component {
        Component::Unorm8 => CL_UNORM_INT8,
        Component::Unorm16 => CL_UNORM_INT16,
        Component::Unorm24 => CL_UNORM_INT24,
        Component::Snorm8 => CL_SNORM_INT8,
        Component::Snorm16 => CL_SNORM_INT16,
        Component::Int8 => CL_SIGNED_INT8,
        Component::Int16 => CL_SIGNED_INT16,
        Component::Int32 => CL_SIGNED_INT32,
        Component::Uint8 => CL_UNSIGNED_INT8,
        Component::Uint16 => CL_UNSIGNED_INT16,
        Component::Uint32 => CL_UNSIGNED_INT32,
        Component::Float16 => CL_HALF_FLOAT,
        Component::Float32 => CL_FLOAT,
    };
    ImageFormat::new(order, data_type)
}

/// The image that the driver makes. Kernels never see stencil, so that is left in GL.
pub fn image_shape(kind: Kind, format: Format, size: [usize; 3]) -> ImageShape {
    let format = match format.channels {
        Channels::DepthStencil => ImageFormat::new(CL_DEPTH, CL_FLOAT),
        _ => image_format(format),
    };
    ImageShape {
        kind: object_types(kind).0,
        format,
        size,
    }
}

fn describe_image(kind: Kind, image: &Image) -> (Stored, Shown) {
    let stencil_format = (image.widening.has_stencil()).then(|| image_format(image.format));
    let Some(samples) = image.samples else {
        let shape = image_shape(kind, image.format, image.size);
        let shown = stencil_format.map_or(Shown::AsStored, Shown::DepthStencil);
        return (Stored::Image(shape), shown);
    };
    let array = image_shape(Kind::Texture2dArray, image.format, image.size_in_slices());
    let multisample = Multisample {
        samples: samples as _,
        is_array: kind == Kind::Texture2dArray,
    };
    (
        Stored::Image(array),
        Shown::Multisample(multisample, stencil_format),
    )
}

pub fn describe(kind: Kind, description: &gl::Description) -> Description {
    let (stored, shown) = match *description {
        gl::Description::Bytes(range, None) => {
            (Stored::Buffer { size: range.size }, Shown::AsStored)
        }
        gl::Description::Bytes(range, Some(shown)) => {
            let texels = range.size / shown.stored_size();
            let size = match shown.widening {
                Widening::None => range.size,
                _ => texels * shown.format.texel_size(),
            };
            let shape = image_shape(kind, shown.format, [texels, 1, 1]);
            (Stored::Buffer { size }, Shown::BufferImage(shape))
        }
        gl::Description::Image(image) => describe_image(kind, &image),
    };
    Description {
        stored,
        shown,
        takes_writes: shown.multisample().is_none(),
    }
}
