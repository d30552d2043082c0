//! Turns copies and fills between any two places into the commands that Level Zero has.

use std::sync::Arc;

use super::super::memory::{Extent, Place, Rows, Slicer, StagingPool};
use crate::ze::{self, Block, Result};

/// The driver's kernels for region and image copies count in 32 bits.
const MAX_REGION: usize = i32::MAX as usize;
/// Of a fill that the driver cannot do, the host writes this much. Every pattern divides it.
const MAX_SEED: usize = 4096;

/// The `unsafe` methods have one contract: the places have room for the extent, and they and
/// `scratch` are kept until the commands have run.
pub(super) struct Encoder<'a> {
    pub stream: &'a mut ze::Stream,
    pub device: &'a ze::Device,
    pub staging: &'a StagingPool,
    pub slicer: &'a mut Slicer,
    pub scratch: &'a mut Scratch,
}

/// What a command needs for its copies, besides the objects that it names.
#[derive(Default)]
pub(super) struct Scratch {
    places: Vec<Place>,
    /// Their size in bytes.
    pub size: usize,
}

impl Encoder<'_> {
    /// Room for `extent` with no gaps.
    pub fn scratch(&mut self, extent: Extent) -> Result<Rows> {
        let rows = self.slicer.take(self.staging, extent)?;
        self.scratch.places.push(Place::Memory(rows.clone()));
        self.scratch.size += Slicer::size_of(&rows, extent);
        Ok(rows)
    }

    /// # Safety
    /// See [`Encoder`].
    pub unsafe fn copy(&mut self, from: &Place, to: &Place, extent: Extent) -> Result<()> {
        use Place::{Image, Memory};
        // SAFETY: the caller's promise.
        unsafe {
            match (from, to) {
                (Memory(from), Memory(to)) => self.copy_rows(from, to, extent),
                _ if extent.volume() > MAX_REGION => {
                    let (first, origin, rest) = extent.split(|length| length / 2);
                    self.copy(from, to, first)?;
                    self.copy(
                        &from.at(origin, extent.element),
                        &to.at(origin, extent.element),
                        rest,
                    )
                }
                (Image(from, source), Image(to, target)) => {
                    self.stream
                        .copy_image((to, *target), (from, *source), extent.size)
                }
                (Image(image, _), _) | (_, Image(image, _)) if image.is_pitched => {
                    let desc = ze::ImageDesc {
                        size: extent.size,
                        ..image.desc
                    };
                    let plain = Image(Arc::new(ze::Image::new(self.device, &desc)?), [0; 3]);
                    self.scratch.places.push(plain.clone());
                    self.scratch.size += extent.volume();
                    self.copy(from, &plain, extent)?;
                    self.copy(&plain, to, extent)
                }
                (Image(from, origin), Memory(to)) if self.suits_image_copy(to, extent) => self
                    .stream
                    .read_image(to.address(), (from, *origin), extent.size),
                (Memory(from), Image(to, origin)) if self.suits_image_copy(from, extent) => self
                    .stream
                    .write_image((to, *origin), from.address(), extent.size),
                _ => {
                    let packed = Memory(self.scratch(extent)?);
                    self.copy(from, &packed, extent)?;
                    self.copy(&packed, to, extent)
                }
            }
        }
    }

    /// # Safety
    /// See [`Encoder`].
    pub unsafe fn fill(&mut self, to: &Place, pattern: &[u8], extent: Extent) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if let Place::Memory(rows) = to
                && extent.is_tight(rows.pitches)
            {
                return self.fill_bytes(rows, pattern, extent.volume());
            }
            // Level Zero fills no images, so one slice is filled in memory and copied to each.
            let [width, height, depth] = extent.size;
            let slice = Extent {
                size: [width, height, 1],
                ..extent
            };
            let filled = self.scratch(slice)?;
            self.fill_bytes(&filled, pattern, slice.volume())?;
            let filled = Place::Memory(filled);
            (0..depth)
                .try_for_each(|z| self.copy(&filled, &to.at([0, 0, z], extent.element), slice))
        }
    }

    /// # Safety
    /// See [`Encoder`].
    unsafe fn fill_bytes(&mut self, to: &Rows, pattern: &[u8], size: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if self.driver_reaches(to, Extent::bytes(size)) {
                if pattern.iter().all(|byte| *byte == pattern[0]) {
                    return self.stream.fill(to.address(), &pattern[..1], size);
                }
                // Intel's drivers store longer patterns in whole words, whatever the range.
                let words = pattern.repeat(4usize.div_ceil(pattern.len()));
                if (to.address() | size).is_multiple_of(4)
                    && words.len() <= self.device.properties.max_fill_pattern
                {
                    return self.stream.fill(to.address(), &words, size);
                }
            }
            // A seed goes first, and what has been filled is then doubled until all is.
            let seed = pattern.repeat(size.min(MAX_SEED) / pattern.len());
            let source = self.scratch(Extent::bytes(seed.len()))?;
            (source.address() as *mut u8).copy_from(seed.as_ptr(), seed.len());
            self.copy_rows(&source, to, Extent::bytes(seed.len()))?;
            let doublings = std::iter::successors(Some(seed.len()), |done| done.checked_mul(2));
            doublings
                .take_while(|done| *done < size)
                .try_for_each(|done| {
                    let more = Extent::bytes(done.min(size - done));
                    self.copy_rows(to, &to.at(done, to.pitches), more)
                })
        }
    }

    /// Splits the box until the driver or our own kernel can take each part.
    ///
    /// # Safety
    /// See [`Encoder`].
    unsafe fn copy_rows(&mut self, from: &Rows, to: &Rows, extent: Extent) -> Result<()> {
        let is_clipped = |rows: &Rows| self.device.quirks.clips(rows.memory.size());
        let is_tight = extent.is_tight(from.pitches) && extent.is_tight(to.pitches);
        let [_, height, depth] = extent.size;
        let size = [extent.row_length(), height, depth].map(|length| length as u32);
        let halves = || extent.split(|length| length / 2);
        // SAFETY: the caller's promise.
        unsafe {
            if is_tight && !is_clipped(from) && !is_clipped(to) {
                return self
                    .stream
                    .copy(to.address(), from.address(), extent.volume());
            }
            let (first, origin, rest) =
                if !self.driver_reaches(from, extent) || !self.driver_reaches(to, extent) {
                    if extent.volume() <= MAX_REGION {
                        return self
                            .stream
                            .copy_rows_by_kernel(to.into(), from.into(), size);
                    }
                    halves()
                } else if let Some((from, to)) = block(from, extent).zip(block(to, extent)) {
                    return self.stream.copy_rows(to, from, size);
                } else {
                    // Most often only the last row or slice is in the way.
                    let parts @ (first, ..) = extent.split(|length| length - 1);
                    match block(from, first).and(block(to, first)) {
                        Some(_) => parts,
                        None => halves(),
                    }
                };
            self.copy_rows(from, to, first)?;
            let [from, to] = [from, to].map(|rows| rows.at_origin(origin, extent.element));
            self.copy_rows(&from, &to, rest)
        }
    }

    fn driver_reaches(&self, rows: &Rows, extent: Extent) -> bool {
        let end = rows.offset + extent.span(rows.pitches).unwrap_or(0);
        self.device.quirks.reaches(rows.memory.size(), end)
    }

    /// The driver's image copies take no pitch, and move whole texels.
    fn suits_image_copy(&self, rows: &Rows, extent: Extent) -> bool {
        extent.is_tight(rows.pitches)
            && rows.address().is_multiple_of(extent.element)
            && self.driver_reaches(rows, extent)
    }
}

impl From<&Rows> for Block {
    fn from(rows: &Rows) -> Self {
        Self {
            address: rows.address(),
            row_pitch: rows.pitches.row,
            slice_pitch: rows.pitches.slice,
        }
    }
}

/// `None` if a region copy cannot express the box. The driver takes its last row or slice to be a
/// whole pitch long, and treats memory that then runs past its allocation as the host's.
fn block(rows: &Rows, extent: Extent) -> Option<Block> {
    let [_, height, depth] = extent.size;
    let row_pitch = rows.pitches.row.max(extent.row_length());
    let slice_pitch = if depth > 1 {
        rows.pitches.slice
    } else {
        row_pitch.checked_mul(height)?
    };
    let fits = slice_pitch.checked_mul(depth)? <= rows.capacity().min(MAX_REGION);
    fits.then(|| Block {
        address: rows.address(),
        row_pitch,
        slice_pitch,
    })
}
