//! The linear buffer that GL copies to and from, and that the device reaches too.

use std::sync::Arc;

use super::private::Private;
use super::{Direction, Export, Identity, Producer};
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::dmabuf::{DmaBuf, PciAddress};
use crate::gl::{self, Format, Hidden, MemoryObject, Pixels, ShareGroup};

/// With a spare byte no copy covers the whole buffer, which would let GL replace its storage.
const SPARE: usize = 1;
/// llvmpipe wants a block of texels behind the end of a buffer.
const SLACK: usize = 64;
const PAGE: usize = 4096;

pub struct Staging {
    pub(super) buffer: Private,
    /// Declared after the buffer, which it must outlive.
    memory: Memory,
    /// The size of the image that it holds, if each region has its own place.
    whole_image: Option<[usize; 3]>,
}

enum Memory {
    Exported(Identity),
    Imported {
        _object: Import,
    },
    /// GL's own, which only the OpenCL driver's own acquire and release reach.
    Unexported,
}

/// It is deleted with this value.
struct Import {
    group: Arc<ShareGroup>,
    object: MemoryObject,
}

impl Drop for Import {
    fn drop(&mut self) {
        // If the display has gone, so has the object.
        let _ = self.group.call(|hidden| {
            hidden.delete_memory(self.object);
            Ok(())
        });
    }
}

impl Staging {
    /// In memory of GL's own.
    pub fn unexported(producer: &dyn Producer, size: usize) -> Result<Self> {
        let group = &producer.gl_object().group;
        let create = |hidden: &Hidden| hidden.create_buffer(size + SPARE);
        Ok(Self {
            buffer: Private::new(group, create)?,
            memory: Memory::Unexported,
            whole_image: None,
        })
    }

    /// In memory of GL's own, with its export.
    pub fn exported(producer: &dyn Producer, size: usize) -> Result<(Self, Export)> {
        let mut staging = Self::unexported(producer, size)?;
        let export = Export::of_buffer(staging.buffer.export()?, size)?;
        staging.memory = Memory::Exported(export.identity);
        Ok((staging, export))
    }

    pub fn buffer_name(&self) -> u32 {
        self.buffer.object.name
    }

    /// The GPU whose memory [`Self::import`] can take, if GL says. An error says why it takes none.
    pub fn importing_gpu(producer: &dyn Producer) -> Result<Option<PciAddress>, &'static str> {
        producer.gl_object().group.importing_gpu()
    }

    /// How much memory [`Self::import`] needs for `size` bytes.
    pub fn import_size(size: usize) -> usize {
        (size + SPARE + SLACK).next_multiple_of(PAGE)
    }

    /// At the start of memory that the device has exported.
    pub fn import(producer: &dyn Producer, memory: &DmaBuf, size: usize) -> Result<Self> {
        let group = &producer.gl_object().group;
        let (buffer, object) = group.call(|hidden| hidden.import_buffer(memory, size + SPARE))?;
        let import = Import {
            group: Arc::clone(group),
            object,
        };
        Ok(Self {
            buffer: Private {
                group: Arc::clone(group),
                object: buffer,
            },
            memory: Memory::Imported { _object: import },
            whole_image: None,
        })
    }

    /// Equal for two producers of one share group, and so of one GL driver.
    pub fn group_id(producer: &dyn Producer) -> usize {
        Arc::as_ptr(&producer.gl_object().group).addr()
    }

    /// From now on a region lies at its own place in a packed image, and not at the start.
    pub fn hold_whole_image(&mut self, size: [usize; 3]) {
        self.whole_image = Some(size);
    }

    /// Has `copy` move a region of an image, given the place of that region here.
    pub(super) fn copy_pixels(
        &self,
        hidden: &Hidden,
        direction: Direction,
        format: Format,
        region: gl::Region,
        copy: impl FnOnce(Pixels<'static>) -> gl::Result<()>,
    ) -> gl::Result<()> {
        let own = self.buffer.object;
        if let Some(whole) = self.whole_image {
            return copy(Pixels::in_buffer_at(own, format, region, whole));
        }
        if !self.buffer.group.quirks().pixels_miss_exported_buffers() {
            return copy(Pixels::in_buffer(own, format, region));
        }
        let between = hidden.create_buffer(region.texels() * format.texel_size())?;
        let pixels = Pixels::in_buffer(between, format, region);
        let copied = hidden.range_of(between).and_then(|range| match direction {
            Direction::ToOpenCl => {
                copy(pixels).and_then(|()| hidden.copy_from_range(&range, own, 0))
            }
            Direction::ToGl => hidden
                .copy_to_range(own, &range, 0)
                .and_then(|()| copy(pixels)),
        });
        hidden.delete(between);
        copied
    }

    /// Has GL read or write the bytes at each offset, and waits for it.
    pub fn copy_on_host(&self, direction: Direction, parts: &mut [(usize, Vec<u8>)]) -> Result<()> {
        let mut copy = |hidden: &Hidden| {
            let whole = hidden.range_of(self.buffer.object)?;
            for (offset, bytes) in &mut *parts {
                let range = whole.part(*offset, bytes.len()).ok_or_else(|| {
                    Error::new(CL_INVALID_VALUE, "a range is outside the staging buffer")
                })?;
                match direction {
                    Direction::ToOpenCl => hidden.read_range(&range, bytes)?,
                    Direction::ToGl => hidden.write_range(&range, bytes)?,
                }
            }
            self.wait_for_copies(hidden)
        };
        self.buffer.group.call(|hidden| Ok(copy(hidden)))?
    }

    /// Waits for the hidden context's copies, and checks that they went to the device's memory.
    pub(super) fn wait_for_copies(&self, hidden: &Hidden) -> Result<()> {
        let Memory::Exported(identity) = self.memory else {
            return Ok(hidden.finish()?);
        };
        let is_same = |export: &gl::Export| Identity::of(export) == identity;
        let may_move = true;
        let objects = [self.buffer.object];
        let (mut moved, done) =
            hidden.export_again(&objects, may_move, |_| false, |_, export| is_same(export))?;
        done.wait()?;
        if let Some((_, export)) = moved.pop() {
            ensure!(
                is_same(&export?),
                CL_OUT_OF_RESOURCES,
                "GL moved the staging buffer"
            );
        }
        Ok(())
    }
}
