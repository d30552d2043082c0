//! Pinned host memory for transfers and mappings. Pinning is slow, so blocks are reused.

use std::sync::Arc;

use super::{Extent, Rows};
use crate::lock::Mutex;
use crate::ze;

const PAGE: usize = 4096;
const MAX_BLOCKS: usize = 64;
/// Enough for a 4K image of four floats.
const MAX_BYTES: usize = 160 << 20;
/// A request of up to [`MAX_SLICE`] bytes gets a slice of a block of this size.
const SLICED_BLOCK: usize = 256 << 10;
const MAX_SLICE: usize = 32 << 10;

/// A block is free when the pool holds the only reference to it.
pub struct StagingPool {
    device: &'static ze::Device,
    blocks: Mutex<Vec<Arc<ze::Memory>>>,
    /// Mappings may last, so they share no block with transfers. Locked before `blocks`.
    for_mappings: Mutex<Slicer>,
}

impl StagingPool {
    pub fn new(device: &'static ze::Device) -> Self {
        Self {
            device,
            blocks: Mutex::default(),
            for_mappings: Mutex::default(),
        }
    }

    /// Room for `extent` with no gaps.
    pub fn take(&self, extent: Extent) -> ze::Result<Rows> {
        let size = extent.volume().max(1).next_multiple_of(PAGE);
        let mut blocks = self.blocks.lock();
        let suits = |block: &mut Arc<ze::Memory>| {
            (size..=2 * size).contains(&block.size()) && is_free(block)
        };
        if let Some(index) = blocks.iter_mut().position(suits) {
            return Ok(Rows::new(blocks[index].clone(), extent.tight()));
        }
        let has_room = |blocks: &[Arc<ze::Memory>]| {
            blocks.len() < MAX_BLOCKS
                && blocks.iter().map(|block| block.size()).sum::<usize>() + size <= MAX_BYTES
        };
        if !has_room(&blocks) {
            blocks.retain_mut(|block| !is_free(block));
        }
        let allocate = || ze::Memory::on_host(self.device, size, PAGE);
        let block = Arc::new(allocate().or_else(|_| {
            blocks.retain_mut(|block| !is_free(block));
            allocate()
        })?);
        if has_room(&blocks) {
            blocks.push(block.clone());
        }
        Ok(Rows::new(block, extent.tight()))
    }

    pub fn take_for_mapping(&self, extent: Extent) -> ze::Result<Rows> {
        self.for_mappings.lock().take(self, extent)
    }

    pub fn clear(&self) {
        *self.for_mappings.lock() = Slicer::default();
        self.blocks.lock().clear();
    }
}

/// Serves small requests from one block after another. Each pinned allocation takes a page or more
/// and a mapping, of which a process has only about 65,000.
#[derive(Default)]
pub struct Slicer {
    rest: Option<Rows>,
}

impl Slicer {
    /// Room for `extent` with no gaps. What lies beyond it may be in use.
    pub fn take(&mut self, pool: &StagingPool, extent: Extent) -> ze::Result<Rows> {
        let Some(size) = slice_size(extent) else {
            return pool.take(extent);
        };
        let rest = match self.rest.take().filter(|rest| rest.capacity() >= size) {
            Some(rest) => rest,
            None => pool.take(Extent::bytes(SLICED_BLOCK))?,
        };
        self.rest = Some(rest.at(size, rest.pitches));
        Ok(rest.at(0, extent.tight()))
    }

    /// The bytes that [`Self::take`] has set aside to give `rows` for `extent`.
    pub fn size_of(rows: &Rows, extent: Extent) -> usize {
        slice_size(extent).unwrap_or(rows.memory.size())
    }
}

fn slice_size(extent: Extent) -> Option<usize> {
    let size = extent.volume().max(1);
    (size <= MAX_SLICE).then(|| size.next_multiple_of(ze::Memory::ALIGNMENT))
}

fn is_free(block: &mut Arc<ze::Memory>) -> bool {
    Arc::get_mut(block).is_some()
}
