//! Queues and their commands. Transfers that touch host memory block.

use std::ptr;

use bytemuck::Pod;

use super::handle::{call, create, handle, list};
use super::sys::{
    self, c_void, cl_command_queue_properties, cl_event, cl_int, cl_map_flags, cl_uint,
};
use super::{Argument, Context, Device, Event, Kernel, Mem, Result, check};

handle!(
    Queue,
    cl_command_queue,
    clGetCommandQueueInfo,
    clRetainCommandQueue,
    clReleaseCommandQueue
);

/// Calls a `clEnqueue*` function; the queue and the last three arguments are left out.
macro_rules! enqueue {
    ($queue:expr, $after:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $queue.enqueue(stringify!($function), $after, |count, events, event| {
            sys::$function($queue.0, $($argument,)* count, events, event)
        })
    };
}

impl Context {
    /// An in-order queue on the first device.
    pub fn queue(&self) -> Result<Queue> {
        self.queue_with(self.device()?, 0)
    }

    pub fn queue_with(
        &self,
        device: Device,
        properties: cl_command_queue_properties,
    ) -> Result<Queue> {
        // SAFETY: both handles are live.
        unsafe { create!(clCreateCommandQueue(self.0, device.0, properties)) }.map(Queue)
    }
}

impl Queue {
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFlush(self.0)) }
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(clFinish(self.0)) }
    }

    /// Runs any `clEnqueue*` function: `command` is given its last three arguments.
    pub fn enqueue(
        &self,
        call: &'static str,
        after: &[&Event],
        command: impl FnOnce(cl_uint, *const cl_event, *mut cl_event) -> cl_int,
    ) -> Result<Event> {
        let after: Vec<_> = after.iter().map(|event| event.0).collect();
        let (count, events) = list(&after);
        let mut event = ptr::null_mut();
        check(call, command(count, events, &raw mut event))?;
        assert!(
            !event.is_null(),
            "{call} reported success and gave no event"
        );
        Ok(Event(event))
    }

    pub fn marker(&self, after: &[&Event]) -> Result<Event> {
        // SAFETY: every handle is live.
        unsafe { enqueue!(self, after, clEnqueueMarkerWithWaitList()) }
    }

    pub fn barrier(&self, after: &[&Event]) -> Result<Event> {
        // SAFETY: every handle is live.
        unsafe { enqueue!(self, after, clEnqueueBarrierWithWaitList()) }
    }

    /// Sets the arguments and launches, leaving the work-group size to the driver.
    pub fn run(
        &self,
        kernel: &Kernel,
        arguments: &[&dyn Argument],
        global: &[usize],
    ) -> Result<Event> {
        kernel.set_all(arguments)?;
        self.launch(kernel, global, None, &[])
    }

    pub fn launch(
        &self,
        kernel: &Kernel,
        global: &[usize],
        local: Option<&[usize]>,
        after: &[&Event],
    ) -> Result<Event> {
        assert!(local.is_none_or(|local| local.len() == global.len()));
        let (dimensions, global) = list(global);
        let local = local.map_or(ptr::null(), <[usize]>::as_ptr);
        // SAFETY: both lists have `dimensions` entries.
        unsafe {
            enqueue!(
                self,
                after,
                clEnqueueNDRangeKernel(kernel.0, dimensions, ptr::null(), global, local)
            )
        }
    }

    /// The whole buffer.
    pub fn read<T: Pod>(&self, buffer: &Mem) -> Result<Vec<T>> {
        self.read_at(buffer, 0, buffer.size()? / size_of::<T>())
    }

    /// `count` values, from `offset` bytes in.
    pub fn read_at<T: Pod>(&self, buffer: &Mem, offset: usize, count: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); count];
        self.read_into(buffer, offset, &mut values)?;
        Ok(values)
    }

    /// Fills `values`, from `offset` bytes in.
    pub fn read_into<T: Pod>(
        &self,
        buffer: &Mem,
        offset: usize,
        values: &mut [T],
    ) -> Result<Event> {
        let (size, out) = (size_of_val(values), values.as_mut_ptr().cast());
        // SAFETY: the call blocks, and there is room for `size` bytes.
        unsafe {
            enqueue!(
                self,
                &[],
                clEnqueueReadBuffer(buffer.0, sys::CL_TRUE, offset, size, out)
            )
        }
    }

    pub fn write<T: Pod>(&self, buffer: &Mem, offset: usize, values: &[T]) -> Result<Event> {
        let (size, start) = (size_of_val(values), values.as_ptr().cast());
        // SAFETY: the call blocks, and reads `size` bytes.
        unsafe {
            enqueue!(
                self,
                &[],
                clEnqueueWriteBuffer(buffer.0, sys::CL_TRUE, offset, size, start)
            )
        }
    }

    pub fn fill<T: Pod>(
        &self,
        buffer: &Mem,
        pattern: T,
        offset: usize,
        size: usize,
    ) -> Result<Event> {
        let start = (&raw const pattern).cast();
        // SAFETY: the pattern is copied during the call.
        unsafe {
            enqueue!(
                self,
                &[],
                clEnqueueFillBuffer(buffer.0, start, size_of::<T>(), offset, size)
            )
        }
    }

    /// Each buffer comes with an offset in bytes.
    pub fn copy(&self, from: (&Mem, usize), to: (&Mem, usize), size: usize) -> Result<Event> {
        // SAFETY: every handle is live.
        unsafe {
            enqueue!(
                self,
                &[],
                clEnqueueCopyBuffer(from.0.0, to.0.0, from.1, to.1, size)
            )
        }
    }

    /// Maps part of a buffer for as long as `visit` runs.
    pub fn map<R>(
        &self,
        buffer: &Mem,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
        visit: impl FnOnce(&mut [u8]) -> R,
    ) -> Result<R> {
        // SAFETY: the map blocks, and covers `size` bytes until it is undone.
        unsafe {
            let start = create!(clEnqueueMapBuffer(
                self.0,
                buffer.0,
                sys::CL_TRUE,
                flags,
                offset,
                size,
                0,
                ptr::null(),
                ptr::null_mut(),
            ))?;
            let result = visit(std::slice::from_raw_parts_mut(start.cast(), size));
            self.unmap(buffer, start)?;
            Ok(result)
        }
    }

    /// Maps a whole 2D image for as long as `visit` runs, which is also given the row pitch.
    pub fn map_image<R>(
        &self,
        image: &Mem,
        flags: cl_map_flags,
        visit: impl FnOnce(&mut [u8], usize) -> R,
    ) -> Result<R> {
        let (origin, region, mut pitch) = ([0; 3], image.region()?, 0);
        let row = packed_size(image, [region[0], 1, 1])?;
        // SAFETY: the map blocks, and reaches to the end of the last row until it is undone.
        unsafe {
            let start = create!(clEnqueueMapImage(
                self.0,
                image.0,
                sys::CL_TRUE,
                flags,
                origin.as_ptr(),
                region.as_ptr(),
                &raw mut pitch,
                ptr::null_mut(),
                0,
                ptr::null(),
                ptr::null_mut(),
            ))?;
            let result = visit(
                std::slice::from_raw_parts_mut(start.cast(), pitch * (region[1] - 1) + row),
                pitch,
            );
            self.unmap(image, start)?;
            Ok(result)
        }
    }

    /// # Safety
    /// `start` came from mapping `memory`, and is not used again.
    pub unsafe fn unmap(&self, memory: &Mem, start: *mut c_void) -> Result<Event> {
        // SAFETY: as the caller promises.
        unsafe { enqueue!(self, &[], clEnqueueUnmapMemObject(memory.0, start)) }
    }

    /// The whole image, tightly packed.
    pub fn read_image<T: Pod>(&self, image: &Mem) -> Result<Vec<T>> {
        let region = image.region()?;
        let mut values = vec![T::zeroed(); packed_size(image, region)?.div_ceil(size_of::<T>())];
        self.read_image_into(image, &mut values)?;
        Ok(values)
    }

    /// The same into `values`, which have room for it.
    pub fn read_image_into<T: Pod>(&self, image: &Mem, values: &mut [T]) -> Result<Event> {
        let region = image.region()?;
        assert!(size_of_val(values) >= packed_size(image, region)?);
        let (origin, out) = ([0; 3], values.as_mut_ptr().cast());
        // SAFETY: the call blocks, and there is room for the region.
        unsafe {
            enqueue!(
                self,
                &[],
                clEnqueueReadImage(
                    image.0,
                    sys::CL_TRUE,
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    out
                )
            )
        }
    }

    /// Replaces the whole image with tightly packed `values`.
    pub fn write_image<T: Pod>(&self, image: &Mem, values: &[T]) -> Result<Event> {
        let region = image.region()?;
        assert_eq!(size_of_val(values), packed_size(image, region)?);
        let (origin, start) = ([0; 3], values.as_ptr().cast());
        // SAFETY: the call blocks, and the values fill the region.
        unsafe {
            enqueue!(
                self,
                &[],
                clEnqueueWriteImage(
                    image.0,
                    sys::CL_TRUE,
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    start
                )
            )
        }
    }

    /// `colour` holds `f32`, `i32` or `u32`, as the image's format wants.
    pub fn fill_image<T: Pod>(
        &self,
        image: &Mem,
        colour: [T; 4],
        origin: [usize; 3],
        region: [usize; 3],
    ) -> Result<Event> {
        const { assert!(size_of::<T>() == 4) };
        // SAFETY: the colour is copied during the call.
        unsafe {
            enqueue!(
                self,
                &[],
                clEnqueueFillImage(
                    image.0,
                    colour.as_ptr().cast(),
                    origin.as_ptr(),
                    region.as_ptr()
                )
            )
        }
    }

    /// Each image comes with an origin.
    pub fn copy_image(
        &self,
        from: (&Mem, [usize; 3]),
        to: (&Mem, [usize; 3]),
        region: [usize; 3],
    ) -> Result<Event> {
        // SAFETY: every handle is live.
        unsafe {
            enqueue!(
                self,
                &[],
                clEnqueueCopyImage(
                    from.0.0,
                    to.0.0,
                    from.1.as_ptr(),
                    to.1.as_ptr(),
                    region.as_ptr()
                )
            )
        }
    }

    /// Copies the whole image to the start of `buffer`.
    pub fn copy_image_to_buffer(&self, image: &Mem, buffer: &Mem) -> Result<Event> {
        let (origin, region) = ([0; 3], image.region()?);
        // SAFETY: every handle is live.
        unsafe {
            enqueue!(
                self,
                &[],
                clEnqueueCopyImageToBuffer(image.0, buffer.0, origin.as_ptr(), region.as_ptr(), 0)
            )
        }
    }

    /// Fills the whole image from the start of `buffer`.
    pub fn copy_buffer_to_image(&self, buffer: &Mem, image: &Mem) -> Result<Event> {
        let (origin, region) = ([0; 3], image.region()?);
        // SAFETY: every handle is live.
        unsafe {
            enqueue!(
                self,
                &[],
                clEnqueueCopyBufferToImage(buffer.0, image.0, 0, origin.as_ptr(), region.as_ptr())
            )
        }
    }
}

fn packed_size(image: &Mem, region: [usize; 3]) -> Result<usize> {
    let element: usize = image.image_info(sys::CL_IMAGE_ELEMENT_SIZE)?;
    Ok(element * region.iter().product::<usize>())
}
