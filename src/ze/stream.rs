//! Commands that a device runs one after another.

use std::ptr::null_mut;
use std::sync::Arc;

use super::batches::Batches;
use super::copy_kernel::CopyKernel;
use super::error::optional;
use super::image::small_image;
use super::loader::{Owned, call, create};
use super::quirks::SamplerCache;
use super::sys::*;
use super::{Device, Event, Image, Kernel, Memory, Result};

/// A regular list is sent once it has this many commands, so that the device starts early.
const BATCH_LENGTH: u32 = 64;
/// A longer copy or fill is split, since the driver's kernels count in 32 bits.
const MAX_LENGTH: usize = 1 << 30;

/// Hides whether lists are immediate or regular, and puts in the barriers that order needs.
///
/// Every `unsafe` method here has the same contract: the addresses are valid for the device over
/// the sizes given, and they and every object named stay so until the command has run.
pub struct Stream {
    device: &'static Device,
    lists: Lists,
    /// Made on first need. Declared after the lists that name it, so that it outlives them.
    sampler_flush: Option<Arc<SamplerFlush>>,
    is_in_order: bool,
    needs_barrier: bool,
    unsent: u32,
    has_sampled: bool,
}

enum Lists {
    Immediate(Owned),
    Regular(Batches),
}

/// A few texels that nobody wants, which are copied because that empties the sampler's cache.
struct SamplerFlush {
    image: Image,
    texels: Memory,
}

impl SamplerFlush {
    fn new(device: &'static Device) -> Result<Self> {
        let desc = small_image(ZE_IMAGE_TYPE_2D, false);
        Ok(Self {
            image: Image::new(device, &desc)?,
            texels: Memory::on_device(device, desc.size[0] * desc.format.element_size)?,
        })
    }
}

/// Rows in memory.
#[derive(Clone, Copy)]
pub struct Block {
    pub address: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

/// A hint of which stream the device should serve first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Priority {
    Low = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW,
    Normal = ZE_COMMAND_QUEUE_PRIORITY_NORMAL,
    High = ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH,
}

impl Stream {
    pub fn new(device: &'static Device, priority: Priority) -> Result<Self> {
        let desc = |flags| ze_command_queue_desc_t {
            ordinal: device.properties.compute_ordinal,
            flags,
            mode: ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            priority: priority as u32,
            ..Tagged::new()
        };
        let with = |lists, is_in_order| Self {
            device,
            lists,
            sampler_flush: None,
            is_in_order,
            needs_barrier: false,
            unsent: 0,
            has_sampled: false,
        };
        if device.quirks.needs_regular_lists() {
            return Ok(with(Lists::Regular(Batches::new(device, &desc(0))?), false));
        }
        let context = device.driver.context();
        // SAFETY: the descriptor outlives the call.
        let immediate = |flags| unsafe {
            create!(
                zeCommandListCreateImmediate(context, device.raw, &desc(flags)),
                zeCommandListDestroy
            )
        };
        // The validation layer of an older loader refuses the flag.
        if !device.quirks.ignores_in_order_flag
            && let Some(list) = optional(immediate(ZE_COMMAND_QUEUE_FLAG_IN_ORDER))?
        {
            return Ok(with(Lists::Immediate(list), true));
        }
        Ok(with(Lists::Immediate(immediate(0)?), false))
    }

    /// Makes the next command see what others have written to memory by then.
    pub fn invalidate(&mut self) {
        self.needs_barrier = true;
    }

    /// Comes before a command that may read an image, and sees to it that the sampler's cache holds
    /// nothing that has been written since.
    pub fn prepare_sampling(&mut self) -> Result<()> {
        match self.device.quirks.sampler_cache {
            SamplerCache::Driver => {}
            // Each list has one such command at most.
            SamplerCache::ListStart => {
                if self.has_sampled || self.unsent >= BATCH_LENGTH {
                    self.flush()?;
                }
                self.has_sampled = true;
            }
            SamplerCache::ImageRead => {
                let flush = match &self.sampler_flush {
                    Some(flush) => flush.clone(),
                    None => Arc::new(SamplerFlush::new(self.device)?),
                };
                self.sampler_flush = Some(flush.clone());
                let (to, from) = (flush.texels.address(), &flush.image);
                // SAFETY: the memory has room for the image, and the stream keeps both.
                unsafe { self.read_image(to, (from, [0; 3]), from.desc.size) }?;
            }
        }
        Ok(())
    }

    /// Signals `event` after everything so far. It takes a [`Self::flush`] to be sure of that.
    ///
    /// # Safety
    /// See [`Stream`].
    pub unsafe fn signal(&mut self, event: &Event) -> Result<()> {
        self.barrier(event.raw())
    }

    /// # Safety
    /// See [`Stream`]. The command that signals `event` has been flushed.
    pub unsafe fn wait_for(&mut self, event: &Event) -> Result<()> {
        let list = self.list()?;
        // SAFETY: the caller's promise.
        unsafe { call!(zeCommandListAppendWaitOnEvents(list, 1, &mut event.raw())) }
    }

    /// Writes the device's clock to `address`.
    ///
    /// # Safety
    /// See [`Stream`].
    pub unsafe fn timestamp(&mut self, address: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.append(|list| unsafe {
            call!(zeCommandListAppendWriteGlobalTimestamp(
                list,
                address as _,
                Handle::NULL,
                0,
                null_mut()
            ))
        })
    }

    /// # Safety
    /// See [`Stream`].
    pub unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        groups: [u32; 3],
        signal: Option<&Event>,
    ) -> Result<()> {
        let count = ze_group_count_t {
            groupCountX: groups[0],
            groupCountY: groups[1],
            groupCountZ: groups[2],
        };
        let signal = signal.map_or(Handle::NULL, Event::raw);
        // SAFETY: the caller's promise.
        self.append(|list| unsafe {
            call!(zeCommandListAppendLaunchKernel(
                list,
                kernel.raw(),
                &count,
                signal,
                0,
                null_mut()
            ))
        })
    }

    /// # Safety
    /// See [`Stream`].
    pub unsafe fn copy(&mut self, to: usize, from: usize, size: usize) -> Result<()> {
        pieces(size).try_for_each(|(start, size)| {
            // SAFETY: the caller's promise.
            self.append(|list| unsafe {
                call!(zeCommandListAppendMemoryCopy(
                    list,
                    (to + start) as _,
                    (from + start) as _,
                    size,
                    Handle::NULL,
                    0,
                    null_mut()
                ))
            })
        })
    }

    /// `size` is in bytes, rows and slices.
    ///
    /// # Safety
    /// See [`Stream`]. The driver takes the last row and slice to be a whole pitch long. Each
    /// block is shorter than 2 GiB, and [reached](super::quirks::Quirks::reaches) by the driver.
    pub unsafe fn copy_rows(&mut self, to: Block, from: Block, size: [u32; 3]) -> Result<()> {
        let [width, height, depth] = size;
        let region = ze_copy_region_t {
            originX: 0,
            originY: 0,
            originZ: 0,
            width,
            height,
            depth,
        };
        // SAFETY: the caller's promise.
        self.append(|list| unsafe {
            call!(zeCommandListAppendMemoryCopyRegion(
                list,
                to.address as _,
                &region,
                to.row_pitch as u32,
                to.slice_pitch as u32,
                from.address as _,
                &region,
                from.row_pitch as u32,
                from.slice_pitch as u32,
                Handle::NULL,
                0,
                null_mut()
            ))
        })
    }

    /// As [`Self::copy_rows`], but by a kernel of our own, which takes any offset and pitch.
    ///
    /// # Safety
    /// See [`Stream`]. Both blocks lie in allocations of the driver's.
    pub unsafe fn copy_rows_by_kernel(
        &mut self,
        to: Block,
        from: Block,
        size: [u32; 3],
    ) -> Result<()> {
        let mut built = self.device.copy_kernel.lock();
        let copier = match &mut *built {
            Some(copier) => copier,
            None => built.insert(CopyKernel::new(self.device)?),
        };
        let groups = copier.prepare(to, from, size)?;
        // SAFETY: the caller's promise, and the device keeps the kernel.
        unsafe { self.launch(&copier.kernel, groups, None) }
    }

    /// The pattern's length is a power of two.
    ///
    /// # Safety
    /// See [`Stream`].
    pub unsafe fn fill(&mut self, to: usize, pattern: &[u8], size: usize) -> Result<()> {
        let (pattern, length) = (pattern.as_ptr().cast(), pattern.len());
        pieces(size).try_for_each(|(start, size)| {
            // SAFETY: the caller's promise.
            self.append(|list| unsafe {
                call!(zeCommandListAppendMemoryFill(
                    list,
                    (to + start) as _,
                    pattern,
                    length,
                    size,
                    Handle::NULL,
                    0,
                    null_mut()
                ))
            })
        })
    }

    /// Each image comes with an origin.
    ///
    /// # Safety
    /// See [`Stream`].
    pub unsafe fn copy_image(
        &mut self,
        to: (&Image, [usize; 3]),
        from: (&Image, [usize; 3]),
        size: [usize; 3],
    ) -> Result<()> {
        self.prepare_sampling()?;
        let (target, source) = (region(to.1, size), region(from.1, size));
        // SAFETY: the caller's promise.
        self.append(|list| unsafe {
            call!(zeCommandListAppendImageCopyRegion(
                list,
                to.0.raw(),
                from.0.raw(),
                &target,
                &source,
                Handle::NULL,
                0,
                null_mut()
            ))
        })
    }

    /// The rows at `to` have no gaps.
    ///
    /// # Safety
    /// See [`Stream`].
    pub unsafe fn read_image(
        &mut self,
        to: usize,
        from: (&Image, [usize; 3]),
        size: [usize; 3],
    ) -> Result<()> {
        // There this very command empties the cache.
        if self.device.quirks.sampler_cache != SamplerCache::ImageRead {
            self.prepare_sampling()?;
        }
        let region = region(from.1, size);
        // SAFETY: the caller's promise.
        self.append(|list| unsafe {
            call!(zeCommandListAppendImageCopyToMemory(
                list,
                to as _,
                from.0.raw(),
                &region,
                Handle::NULL,
                0,
                null_mut()
            ))
        })
    }

    /// The rows at `from` have no gaps.
    ///
    /// # Safety
    /// See [`Stream`].
    pub unsafe fn write_image(
        &mut self,
        to: (&Image, [usize; 3]),
        from: usize,
        size: [usize; 3],
    ) -> Result<()> {
        let region = region(to.1, size);
        // SAFETY: the caller's promise.
        self.append(|list| unsafe {
            call!(zeCommandListAppendImageCopyFromMemory(
                list,
                to.0.raw(),
                from as _,
                &region,
                Handle::NULL,
                0,
                null_mut()
            ))
        })
    }

    /// Sends everything so far to the device.
    pub fn flush(&mut self) -> Result<()> {
        if let Lists::Regular(batches) = &mut self.lists {
            batches.send()?;
        }
        (self.unsent, self.has_sampled) = (0, false);
        Ok(())
    }

    /// Waits for everything that was sent, which is when the driver writes out what kernels
    /// printed.
    pub fn synchronize(&mut self) -> Result<()> {
        match &mut self.lists {
            Lists::Regular(batches) => batches.synchronize(),
            Lists::Immediate(list) => {
                // Without this call, output comes with the wait for the kernel's own event.
                // SAFETY: the handle is live.
                optional(unsafe { call!(zeCommandListHostSynchronize(list.raw(), u64::MAX)) })
                    .map(drop)
            }
        }
    }

    #[inline]
    fn append(&mut self, command: impl FnOnce(Handle) -> Result<()>) -> Result<()> {
        if self.unsent >= BATCH_LENGTH {
            self.flush()?;
        }
        if self.needs_barrier {
            self.barrier(Handle::NULL)?;
        }
        command(self.list()?)?;
        self.needs_barrier = !self.is_in_order;
        self.unsent += 1;
        Ok(())
    }

    fn barrier(&mut self, signal: Handle) -> Result<()> {
        let list = self.list()?;
        // SAFETY: the list is open, and `signal` is null or kept alive by the caller.
        unsafe { call!(zeCommandListAppendBarrier(list, signal, 0, null_mut())) }?;
        self.needs_barrier = false;
        Ok(())
    }

    fn list(&mut self) -> Result<Handle> {
        match &mut self.lists {
            Lists::Immediate(list) => Ok(list.raw()),
            Lists::Regular(batches) => batches.open(),
        }
    }
}

/// The start and the length of each piece of a long transfer.
fn pieces(size: usize) -> impl Iterator<Item = (usize, usize)> {
    let starts = (0..size).step_by(MAX_LENGTH);
    starts.map(move |start| (start, MAX_LENGTH.min(size - start)))
}

fn region(origin: [usize; 3], size: [usize; 3]) -> ze_image_region_t {
    let ([x, y, z], [width, height, depth]) = (origin.map(|n| n as u32), size.map(|n| n as u32));
    ze_image_region_t {
        originX: x,
        originY: y,
        originZ: z,
        width,
        height,
        depth,
    }
}
