//! Memory objects on DMA-BUFs, which `sharing` needs beyond the OpenCL API.

use std::any::Any;

use super::handle::{Handle, Mem, NewReference, Queue};
use super::sys::*;
use super::{Events, ImageFormat, ImageShape, Multisample, Result, bail};
use crate::dmabuf::{CpuAccess, DmaBuf, Layout};

/// An import without its memory object. It keeps the memory alive, but not the context, and only
/// the importer that gave it knows what it holds.
pub type KeptImport = Box<dyn Any + Send + Sync>;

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
    ) -> Result<NewReference<Mem>>;

    fn import_image(
        &self,
        memory: &DmaBuf,
        shape: &ImageShape,
        layout: &Layout,
        flags: cl_mem_flags,
    ) -> Result<NewReference<Mem>>;

    /// The import beneath a memory object that this importer has just made. `None` if it cannot
    /// outlive that object.
    fn keep(&self, _mem: Handle<Mem>) -> Option<KeptImport> {
        None
    }

    /// Another memory object like the one that `kept` was taken from, at far less cost.
    fn import_again(&self, _kept: &KeptImport, _flags: cl_mem_flags) -> Result<NewReference<Mem>> {
        bail!(CL_INVALID_OPERATION, "the OpenCL driver keeps no imports")
    }

    /// Whether [`Self::create_exported_buffer`] is worth a try.
    fn can_export(&self) -> bool {
        false
    }

    /// A buffer in new memory of the device's, and the DMA-BUF of that memory. It may be imported
    /// here for as long as the buffer, or another import of it, lives.
    fn create_exported_buffer(&self, _size: usize) -> Result<(NewReference<Mem>, DmaBuf)> {
        bail!(CL_INVALID_OPERATION, "the OpenCL driver exports no memory")
    }

    /// Whether the object can be moved to other memory at all.
    fn can_rebind(&self, _mem: Handle<Mem>) -> bool {
        false
    }

    /// Moves a buffer, with its sub-buffers and buffer images, onto a DMA-BUF. A failure changes
    /// nothing. Commands that are already enqueued may use either memory.
    fn rebind_buffer(&self, _buffer: Handle<Mem>, _memory: &DmaBuf, _offset: usize) -> Result<()> {
        cannot_rebind()
    }

    /// As [`Self::rebind_buffer`], for an image.
    fn rebind_image(&self, _image: Handle<Mem>, _memory: &DmaBuf, _layout: &Layout) -> Result<()> {
        cannot_rebind()
    }

    /// As [`Self::rebind_buffer`], onto new memory that nobody shares. It takes no descriptor.
    fn detach(&self, _mem: Handle<Mem>) -> Result<()> {
        cannot_rebind()
    }

    /// Has kernels told that a depth image, imported or not, is of `format`, which has stencil.
    /// A driver that cannot be asked to goes on telling them of the depth alone.
    fn present_as(&self, _image: Handle<Mem>, _format: ImageFormat) {}

    /// Makes a 2D array, imported or not, a multisample image to kernels and queries. Commands go on
    /// treating it as the array, so the caller must keep the application's away from it.
    fn present_as_multisample(&self, _array: Handle<Mem>, _multisample: Multisample) -> Result<()> {
        bail!(
            CL_INVALID_OPERATION,
            "the OpenCL driver has no multisample images"
        )
    }

    /// Whether the device is the CPU, whose use of an import [`Self::bracket`] must enclose.
    fn works_on_host(&self) -> bool {
        false
    }

    /// Called on the host before an acquire's barrier, and once a release's marker has completed.
    fn bracket(&self, _import: Handle<Mem>, _access: CpuAccess) -> Result<()> {
        Ok(())
    }

    /// Enqueues a barrier after which the device sees what others wrote to `imports`.
    /// It waits as `clEnqueueBarrierWithWaitList` does.
    fn enqueue_acquire(
        &self,
        queue: Handle<Queue>,
        imports: &[Handle<Mem>],
        events: Events,
    ) -> Result<()>;

    /// As [`Self::enqueue_acquire`], but a marker: only the commands that wait for it follow it.
    fn enqueue_refresh(
        &self,
        queue: Handle<Queue>,
        imports: &[Handle<Mem>],
        events: Events,
    ) -> Result<()>;

    /// Enqueues a marker that completes once the device's writes to `imports` are in memory.
    /// It waits as `clEnqueueMarkerWithWaitList` does.
    fn enqueue_release(
        &self,
        queue: Handle<Queue>,
        imports: &[Handle<Mem>],
        events: Events,
    ) -> Result<()>;
}

fn cannot_rebind() -> Result<()> {
    bail!(
        CL_INVALID_OPERATION,
        "the OpenCL driver cannot move an object to other memory"
    )
}
