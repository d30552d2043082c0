//! Memory objects, and the commands that move their contents.

use std::ptr::null_mut;

use super::{Driver, Owned};
use crate::cl::handle::{Context, Handle, Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{Events, ImageShape, Result, ensure};
use crate::sharing::region::Region;

/// What an image's texels lie in.
#[derive(Clone, Copy)]
pub enum Backing<'a> {
    Own,
    Buffer(Handle<'a, Mem>),
    /// A buffer, with the row pitch of the image in it.
    BufferRows(Handle<'a, Mem>, usize),
    /// Memory that the call names in another way, with its row and slice pitch.
    Pitched([usize; 2]),
}

#[derive(Clone, Copy)]
pub enum MapAccess {
    Read,
    /// The whole region will be written.
    Replace,
}

pub fn image_description(shape: &ImageShape, backing: Backing) -> cl_image_desc {
    let [width, height, depth] = shape.size;
    let (height, depth, layers) = match shape.kind {
        CL_MEM_OBJECT_IMAGE1D_ARRAY => (1, 1, height),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => (height, 1, depth),
        _ => (height, depth, 1),
    };
    let ([row_pitch, slice_pitch], buffer) = match backing {
        Backing::Own => ([0; 2], null_mut()),
        Backing::Buffer(buffer) => ([0; 2], buffer.raw()),
        Backing::BufferRows(buffer, row_pitch) => ([row_pitch, 0], buffer.raw()),
        Backing::Pitched(pitches) => (pitches, null_mut()),
    };
    cl_image_desc {
        image_type: shape.kind,
        image_width: width,
        image_height: height,
        image_depth: depth,
        image_array_size: layers,
        image_row_pitch: row_pitch,
        image_slice_pitch: slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer,
    }
}

impl Driver {
    pub fn create_buffer(
        &self,
        context: Handle<Context>,
        flags: cl_mem_flags,
        size: usize,
    ) -> Result<Owned<Mem>> {
        // SAFETY: no host memory is named, and the reference is ours.
        unsafe {
            let buffer = self
                .table
                .create_buffer(context.raw(), flags, size, null_mut())?;
            Ok(self.own_raw(buffer))
        }
    }

    pub fn create_image(
        &self,
        context: Handle<Context>,
        flags: cl_mem_flags,
        shape: &ImageShape,
        backing: Backing,
    ) -> Result<Owned<Mem>> {
        let format = shape.format.into();
        let description = image_description(shape, backing);
        // SAFETY: as above.
        unsafe {
            let image =
                self.table
                    .create_image(context.raw(), flags, &format, &description, null_mut())?;
            Ok(self.own_raw(image))
        }
    }

    /// Maps a region, gives `work` its bytes with their row and slice pitch, and enqueues the
    /// unmap. To the pitches, the layers of a 1D array are rows.
    pub fn map_and_wait<T>(
        &self,
        queue: Handle<Queue>,
        mem: Handle<Mem>,
        region: Region,
        access: MapAccess,
        work: impl FnOnce(&mut [u8], [usize; 2]) -> Result<T>,
    ) -> Result<T> {
        let kind: cl_mem_object_type = self.value(mem, CL_MEM_TYPE)?;
        let element = match kind {
            CL_MEM_OBJECT_BUFFER => 1,
            _ => self.element_size(mem)?,
        };
        let flags = match access {
            MapAccess::Read => CL_MAP_READ,
            MapAccess::Replace => CL_MAP_WRITE_INVALIDATE_REGION,
        };
        let (queue, mem) = (queue.raw(), mem.raw());
        let Region { origin, size } = region;
        let (mut row, mut slice) = (size[0] * element, 0);
        // SAFETY: the origin and the size have three coordinates each, and the driver checks them.
        let start = unsafe {
            match kind {
                CL_MEM_OBJECT_BUFFER => self.table.enqueue_map_buffer(
                    queue,
                    mem,
                    CL_TRUE,
                    flags,
                    origin[0],
                    size[0],
                    Events::NONE,
                ),
                _ => self.table.enqueue_map_image(
                    queue,
                    mem,
                    CL_TRUE,
                    flags,
                    origin.as_ptr(),
                    size.as_ptr(),
                    &mut row,
                    &mut slice,
                    Events::NONE,
                ),
            }
        }?;
        let (pitches, span) = match kind {
            CL_MEM_OBJECT_BUFFER => ([row, 0], size[0]),
            CL_MEM_OBJECT_IMAGE1D_ARRAY => ([slice, 0], span_of(size, element, [slice, 0])),
            _ => ([row, slice], span_of(size, element, [row, slice])),
        };
        // SAFETY: the map has completed, and holds the region at these pitches until it is
        // unmapped.
        let outcome = work(
            unsafe { std::slice::from_raw_parts_mut(start.cast(), span) },
            pitches,
        );
        // SAFETY: the address is the one that was mapped.
        let unmapped = unsafe {
            self.table
                .enqueue_unmap_mem_object(queue, mem, start, Events::NONE)
        };
        outcome.and_then(|value| unmapped.map(|()| value))
    }

    pub fn element_size(&self, image: Handle<Mem>) -> Result<usize> {
        self.image_value(image, CL_IMAGE_ELEMENT_SIZE)
    }

    /// `bytes` holds the region, packed.
    pub fn read_and_wait(
        &self,
        queue: Handle<Queue>,
        mem: Handle<Mem>,
        region: Region,
        bytes: &mut [u8],
    ) -> Result<()> {
        if self.value::<cl_uint, _>(mem, CL_MEM_TYPE)? != CL_MEM_OBJECT_BUFFER {
            // SAFETY: the call blocks.
            return unsafe { self.read_image(queue, mem, CL_TRUE, region, bytes) };
        }
        check_packed(region, 1, bytes)?;
        let (queue, mem, host) = (queue.raw(), mem.raw(), bytes.as_mut_ptr().cast());
        let (offset, size) = (region.origin[0], region.size[0]);
        // SAFETY: the bytes hold the region, and the call blocks.
        unsafe {
            self.table
                .enqueue_read_buffer(queue, mem, CL_TRUE, offset, size, host, Events::NONE)
        }
    }

    /// `bytes` holds the region, packed.
    pub fn write_and_wait(
        &self,
        queue: Handle<Queue>,
        mem: Handle<Mem>,
        region: Region,
        bytes: &[u8],
    ) -> Result<()> {
        if self.value::<cl_uint, _>(mem, CL_MEM_TYPE)? != CL_MEM_OBJECT_BUFFER {
            return self.write_image_and_wait(queue, mem, region, bytes);
        }
        check_packed(region, 1, bytes)?;
        let (queue, mem, host) = (queue.raw(), mem.raw(), bytes.as_ptr().cast());
        let (offset, size) = (region.origin[0], region.size[0]);
        // SAFETY: the bytes hold the region, and the call blocks.
        unsafe {
            self.table
                .enqueue_write_buffer(queue, mem, CL_TRUE, offset, size, host, Events::NONE)
        }
    }

    /// `bytes` holds the region, packed.
    pub fn write_image_and_wait(
        &self,
        queue: Handle<Queue>,
        image: Handle<Mem>,
        region: Region,
        bytes: &[u8],
    ) -> Result<()> {
        // SAFETY: the call blocks.
        unsafe { self.write_image(queue, image, CL_TRUE, region, bytes) }
    }

    /// Reads a region of an image into `bytes`, packed.
    ///
    /// # Safety
    /// Unless the call blocks, `bytes` stays borrowed until the command has ended.
    pub(super) unsafe fn read_image(
        &self,
        queue: Handle<Queue>,
        image: Handle<Mem>,
        blocking: cl_bool,
        region: Region,
        bytes: &mut [u8],
    ) -> Result<()> {
        check_packed(region, self.element_size(image)?, bytes)?;
        let (queue, image, host) = (queue.raw(), image.raw(), bytes.as_mut_ptr().cast());
        let (origin, size) = (region.origin.as_ptr(), region.size.as_ptr());
        // SAFETY: the bytes hold the region, and last as the caller promises.
        unsafe {
            self.table.enqueue_read_image(
                queue,
                image,
                blocking,
                origin,
                size,
                0,
                0,
                host,
                Events::NONE,
            )
        }
    }

    /// Writes a region of an image from `bytes`, which holds it packed.
    ///
    /// # Safety
    /// Unless the call blocks, `bytes` stays borrowed until the command has ended.
    pub(super) unsafe fn write_image(
        &self,
        queue: Handle<Queue>,
        image: Handle<Mem>,
        blocking: cl_bool,
        region: Region,
        bytes: &[u8],
    ) -> Result<()> {
        check_packed(region, self.element_size(image)?, bytes)?;
        let (queue, image, host) = (queue.raw(), image.raw(), bytes.as_ptr().cast());
        let (origin, size) = (region.origin.as_ptr(), region.size.as_ptr());
        // SAFETY: the bytes hold the region, and last as the caller promises.
        unsafe {
            self.table.enqueue_write_image(
                queue,
                image,
                blocking,
                origin,
                size,
                0,
                0,
                host,
                Events::NONE,
            )
        }
    }

    pub fn copy_image(
        &self,
        queue: Handle<Queue>,
        (from, region): (Handle<Mem>, Region),
        (to, corner): (Handle<Mem>, [usize; 3]),
    ) -> Result<()> {
        let (origin, size) = (region.origin.as_ptr(), region.size.as_ptr());
        let (queue, corner) = (queue.raw(), corner.as_ptr());
        // SAFETY: each array has three coordinates, which the driver checks.
        unsafe {
            self.table.enqueue_copy_image(
                queue,
                from.raw(),
                to.raw(),
                origin,
                corner,
                size,
                Events::NONE,
            )
        }
    }

    /// Writes zeros to the first texel.
    pub fn enqueue_clear_texel(
        &self,
        queue: Handle<Queue>,
        image: Handle<Mem>,
        events: Events,
    ) -> Result<()> {
        let (colour, origin, size) = ([0f32; 4], [0; 3], [1; 3]);
        let (queue, image, colour) = (queue.raw(), image.raw(), colour.as_ptr().cast());
        // SAFETY: the colour has four components, and each array three coordinates.
        unsafe {
            (self.table).enqueue_fill_image(
                queue,
                image,
                colour,
                origin.as_ptr(),
                size.as_ptr(),
                events,
            )
        }
    }

    /// The region has the same place in both.
    pub fn copy_buffer(
        &self,
        queue: Handle<Queue>,
        from: Handle<Mem>,
        to: Handle<Mem>,
        region: Region,
    ) -> Result<()> {
        let (queue, from, to) = (queue.raw(), from.raw(), to.raw());
        let (offset, size) = (region.origin[0], region.size[0]);
        // SAFETY: the handles are live, and the driver checks the range.
        unsafe {
            self.table
                .enqueue_copy_buffer(queue, from, to, offset, offset, size, Events::NONE)
        }
    }

    /// From the start of the buffer, where the region lies packed.
    pub fn copy_buffer_to_image(
        &self,
        queue: Handle<Queue>,
        buffer: Handle<Mem>,
        image: Handle<Mem>,
        region: Region,
    ) -> Result<()> {
        let (queue, buffer, image) = (queue.raw(), buffer.raw(), image.raw());
        let (origin, size) = (region.origin.as_ptr(), region.size.as_ptr());
        // SAFETY: as above.
        unsafe {
            self.table.enqueue_copy_buffer_to_image(
                queue,
                buffer,
                image,
                0,
                origin,
                size,
                Events::NONE,
            )
        }
    }

    /// To the start of the buffer, packed.
    pub fn copy_image_to_buffer(
        &self,
        queue: Handle<Queue>,
        image: Handle<Mem>,
        buffer: Handle<Mem>,
        region: Region,
    ) -> Result<()> {
        let (queue, buffer, image) = (queue.raw(), buffer.raw(), image.raw());
        let (origin, size) = (region.origin.as_ptr(), region.size.as_ptr());
        // SAFETY: as above.
        unsafe {
            self.table.enqueue_copy_image_to_buffer(
                queue,
                image,
                buffer,
                origin,
                size,
                0,
                Events::NONE,
            )
        }
    }
}

/// The bytes from a region's first texel to the end of its last.
pub(super) fn span_of(
    [width, height, depth]: [usize; 3],
    element: usize,
    [row, slice]: [usize; 2],
) -> usize {
    (depth - 1) * slice + (height - 1) * row + width * element
}

fn check_packed(region: Region, element: usize, bytes: &[u8]) -> Result<()> {
    ensure!(
        region.elements().checked_mul(element) == Some(bytes.len()),
        CL_INVALID_VALUE,
        "{} bytes do not hold {region:?}",
        bytes.len()
    );
    Ok(())
}
