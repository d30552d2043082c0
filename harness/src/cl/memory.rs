//! Buffers and images.

use std::ptr;

use bytemuck::Pod;

use super::handle::{create, handle, single};
use super::sys::{self, cl_mem_flags, cl_mem_object_type, cl_uint};
use super::{Context, Info, Result, query};

handle!(
    Mem,
    cl_mem,
    clGetMemObjectInfo,
    clRetainMemObject,
    clReleaseMemObject
);

/// A `cl_image_format` that can be copied and compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Format {
    pub order: cl_uint,
    pub channel_type: cl_uint,
}

impl Format {
    pub const RGBA8: Self = Self::new(sys::CL_RGBA, sys::CL_UNORM_INT8);

    pub const fn new(order: cl_uint, channel_type: cl_uint) -> Self {
        Self {
            order,
            channel_type,
        }
    }

    pub fn raw(self) -> sys::cl_image_format {
        sys::cl_image_format {
            image_channel_order: self.order,
            image_channel_data_type: self.channel_type,
        }
    }

    /// A descriptor with no pitches. `size` is as in a region: layers follow the last dimension.
    pub fn description(kind: cl_mem_object_type, size: [usize; 3]) -> sys::cl_image_desc {
        let [width, second, third] = size;
        let (height, depth, layers) = match kind {
            sys::CL_MEM_OBJECT_IMAGE1D_ARRAY => (0, 0, second),
            sys::CL_MEM_OBJECT_IMAGE2D => (second, 0, 0),
            sys::CL_MEM_OBJECT_IMAGE2D_ARRAY => (second, 0, third),
            sys::CL_MEM_OBJECT_IMAGE3D => (second, third, 0),
            _ => (0, 0, 0),
        };
        sys::cl_image_desc {
            image_type: kind,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: layers,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: ptr::null_mut(),
        }
    }
}

impl Context {
    pub fn buffer(&self, flags: cl_mem_flags, size: usize) -> Result<Mem> {
        // SAFETY: no host memory is passed.
        unsafe { create!(clCreateBuffer(self.0, flags, size, ptr::null_mut())) }.map(Mem)
    }

    /// A read-write buffer that starts as a copy of `values`.
    pub fn buffer_from<T: Pod>(&self, values: &[T]) -> Result<Mem> {
        let flags = sys::CL_MEM_READ_WRITE | sys::CL_MEM_COPY_HOST_PTR;
        let host = values.as_ptr().cast_mut().cast();
        // SAFETY: the values are only read, and only during the call.
        unsafe { create!(clCreateBuffer(self.0, flags, size_of_val(values), host)) }.map(Mem)
    }

    /// `size` is as in a region: layers follow the last dimension.
    pub fn image(
        &self,
        flags: cl_mem_flags,
        kind: cl_mem_object_type,
        format: Format,
        size: [usize; 3],
    ) -> Result<Mem> {
        self.described_image(flags, format, &Format::description(kind, size))
    }

    /// A 1D image over `buffer`.
    pub fn buffer_image(&self, buffer: &Mem, format: Format, width: usize) -> Result<Mem> {
        let mut description = Format::description(sys::CL_MEM_OBJECT_IMAGE1D_BUFFER, [width, 1, 1]);
        description.buffer = buffer.0;
        self.described_image(0, format, &description)
    }

    fn described_image(
        &self,
        flags: cl_mem_flags,
        format: Format,
        description: &sys::cl_image_desc,
    ) -> Result<Mem> {
        // SAFETY: no host memory is passed, and any buffer in the description is live.
        unsafe {
            create!(clCreateImage(
                self.0,
                flags,
                &format.raw(),
                description,
                ptr::null_mut()
            ))
        }
        .map(Mem)
    }
}

impl Mem {
    pub fn size(&self) -> Result<usize> {
        self.info(sys::CL_MEM_SIZE)
    }

    pub fn sub_buffer(&self, flags: cl_mem_flags, origin: usize, size: usize) -> Result<Self> {
        let region = sys::cl_buffer_region { origin, size };
        let kind = sys::CL_BUFFER_CREATE_TYPE_REGION;
        // SAFETY: the description is of the kind stated.
        unsafe {
            create!(clCreateSubBuffer(
                self.0,
                flags,
                kind,
                (&raw const region).cast()
            ))
        }
        .map(Self)
    }

    pub fn image_info<T: Pod>(&self, name: cl_uint) -> Result<T> {
        // SAFETY: `query` passes a buffer of the size it states.
        let values = query("clGetImageInfo", |size, value, size_ret| unsafe {
            sys::clGetImageInfo(self.0, name, size, value, size_ret)
        })?;
        Ok(single(&values, name))
    }

    pub fn format(&self) -> Result<Format> {
        let [order, channel_type] = self.image_info(sys::CL_IMAGE_FORMAT)?;
        Ok(Format::new(order, channel_type))
    }

    /// The region that covers the whole image.
    pub fn region(&self) -> Result<[usize; 3]> {
        let get = |name| self.image_info::<usize>(name);
        let width = get(sys::CL_IMAGE_WIDTH)?;
        Ok(match self.info(sys::CL_MEM_TYPE)? {
            sys::CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, get(sys::CL_IMAGE_ARRAY_SIZE)?, 1],
            sys::CL_MEM_OBJECT_IMAGE2D => [width, get(sys::CL_IMAGE_HEIGHT)?, 1],
            sys::CL_MEM_OBJECT_IMAGE2D_ARRAY => [
                width,
                get(sys::CL_IMAGE_HEIGHT)?,
                get(sys::CL_IMAGE_ARRAY_SIZE)?,
            ],
            sys::CL_MEM_OBJECT_IMAGE3D => {
                [width, get(sys::CL_IMAGE_HEIGHT)?, get(sys::CL_IMAGE_DEPTH)?]
            }
            _ => [width, 1, 1],
        })
    }
}
