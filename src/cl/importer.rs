//! The one thing that `sharing` needs beyond the OpenCL API: memory objects on DMA-BUFs.

use super::sys::*;
use super::{Events, ImageFormat, ImageShape, Result, bail};
use crate::dmabuf::{DmaBuf, Layout};

/// Makes memory objects of one OpenCL context that alias a DMA-BUF.
///
/// An importer never takes the caller's descriptor, and holds no reference that would keep its
/// context alive. An object that it makes keeps the memory alive by itself.
pub trait Importer: Send + Sync {
    /// True if it can only import memory of the GPU that the context's devices are on.
    fn needs_same_gpu(&self) -> bool;

    /// Says why an image of this layout could not be addressed exactly. Creates nothing.
    fn check_image(&self, shape: &ImageShape, layout: &Layout) -> Result<(), String>;

    fn import_buffer(
        &self,
        memory: &DmaBuf,
        offset: usize,
        size: usize,
        flags: cl_mem_flags,
    ) -> Result<cl_mem>;

    fn import_image(
        &self,
        memory: &DmaBuf,
        shape: &ImageShape,
        layout: &Layout,
        flags: cl_mem_flags,
    ) -> Result<cl_mem>;

    /// Moves an imported buffer, with its sub-buffers and buffer images, onto other memory.
    /// Commands that are already enqueued keep the old memory. A failure changes nothing.
    fn rebind_buffer(&self, _buffer: cl_mem, _memory: &DmaBuf, _offset: usize) -> Result<()> {
        bail!(
            CL_INVALID_OPERATION,
            "the OpenCL driver cannot move a buffer to other memory"
        )
    }

    /// As [`Self::rebind_buffer`], for an imported image.
    fn rebind_image(&self, _image: cl_mem, _memory: &DmaBuf, _layout: &Layout) -> Result<()> {
        bail!(
            CL_INVALID_OPERATION,
            "the OpenCL driver cannot move an image to other memory"
        )
    }

    /// Has kernels told that a depth image, imported or not, is of `format`, which has stencil.
    /// A driver that cannot be asked to goes on telling them of the depth alone.
    fn present_as(&self, _image: cl_mem, _format: ImageFormat) {}

    /// Enqueues a barrier after which the device sees what others wrote to `imports`.
    /// It waits as `clEnqueueBarrierWithWaitList` does. `imports` may be empty.
    fn enqueue_acquire(
        &self,
        queue: cl_command_queue,
        imports: &[cl_mem],
        events: Events,
    ) -> Result<()>;

    /// Enqueues a marker that completes once the device's writes to `imports` are in memory.
    /// It waits as `clEnqueueMarkerWithWaitList` does. `imports` may be empty.
    fn enqueue_release(
        &self,
        queue: cl_command_queue,
        imports: &[cl_mem],
        events: Events,
    ) -> Result<()>;
}
