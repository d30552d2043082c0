//! Sub-buffers and images that show a buffer's memory as the object that lies there.

use std::ffi::c_void;

use super::{Backing, Driver, Owned};
use crate::cl::handle::{Context, Device, Handle, Mem};
use crate::cl::sys::*;
use crate::cl::{ImageShape, Result};

impl Driver {
    /// The first `size` bytes of a buffer, which may have the size of its whole allocation.
    pub fn trim(&self, buffer: Owned<Mem>, size: usize) -> Result<Owned<Mem>> {
        if self.value::<usize, _>(buffer.handle(), CL_MEM_SIZE)? == size {
            return Ok(buffer);
        }
        let region = cl_buffer_region { origin: 0, size };
        let flags: cl_mem_flags = self.value(buffer.handle(), CL_MEM_FLAGS)?;
        let access = flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
        // SAFETY: the region is of the type that is named, and the reference is ours.
        unsafe {
            let part = self.table.create_sub_buffer(
                buffer.handle().raw(),
                access,
                CL_BUFFER_CREATE_TYPE_REGION,
                (&raw const region).cast(),
            )?;
            Ok(self.own_raw(part))
        }
    }

    /// The buffer that a sub-buffer or an image lies in.
    pub fn parent_of<'a>(&self, mem: Handle<'a, Mem>) -> Option<Handle<'a, Mem>> {
        let address: usize = self.value(mem, CL_MEM_ASSOCIATED_MEMOBJECT).ok()?;
        // SAFETY: a memory object keeps its parent alive.
        (address != 0).then(|| unsafe { Handle::from_raw(address as *mut c_void) })
    }

    /// Says why [`Self::image_over_buffer`] could not show this image.
    pub fn check_image_over_buffer(
        &self,
        context: Handle<Context>,
        shape: &ImageShape,
        row_pitch: usize,
    ) -> Result<(), String> {
        if shape.kind != CL_MEM_OBJECT_IMAGE2D {
            return Err("the OpenCL driver lays only 2D images over a buffer".into());
        }
        let texel = shape.format.element_size().unwrap_or(1);
        let takes_pitch = |device: &Handle<Device>| {
            let texels: cl_uint =
                (self.value(*device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT)).unwrap_or(0);
            row_pitch.is_multiple_of(texels as usize * texel)
        };
        let devices = self.devices_of(context).map_err(|why| why.to_string())?;
        if !devices.iter().all(takes_pitch) {
            return Err(format!(
                "the OpenCL driver lays no image with rows of {row_pitch} bytes over a buffer"
            ));
        }
        Ok(())
    }

    /// A 2D image, which keeps the buffer alive.
    pub fn image_over_buffer(
        &self,
        context: Handle<Context>,
        flags: cl_mem_flags,
        buffer: Handle<Mem>,
        shape: &ImageShape,
        row_pitch: usize,
    ) -> Result<Owned<Mem>> {
        let backing = Backing::BufferRows(buffer, row_pitch);
        self.create_image(context, flags, shape, backing)
    }
}
