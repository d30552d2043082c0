//! The other side of an image transfer: host memory, or a buffer of our own.

use std::ffi::c_void;

use crate::gl::error::{fault, require};
use crate::gl::{Format, Object, Result};
use crate::heap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

impl Region {
    pub fn whole(size: [usize; 3]) -> Self {
        Self {
            origin: [0; 3],
            size,
        }
    }

    pub fn texels(&self) -> usize {
        self.size.iter().product()
    }

    /// Its origin and size, as GL takes them.
    pub(super) fn corners(self) -> ([i32; 3], [i32; 3]) {
        (self.origin.map(|n| n as i32), self.size.map(|n| n as i32))
    }

    /// Whether it has texels, and all lie in an image of that size.
    pub(super) fn is_within(&self, size: [usize; 3]) -> bool {
        (0..3).all(|axis| {
            let end = self.origin[axis].checked_add(self.size[axis]);
            self.size[axis] > 0 && end.is_some_and(|end| end <= size[axis])
        })
    }
}

enum Place<'a> {
    /// From the region's first texel to its last.
    Host(&'a mut [u8]),
    Buffer {
        name: u32,
        offset: usize,
    },
}

/// Where the texels of a region are, and how they lie there.
pub struct Pixels<'a> {
    place: Place<'a>,
    region: Region,
    format: Format,
    row_pitch: usize,
    slice_pitch: usize,
}

/// Zeroed memory for texels on their way.
pub(super) fn host_bytes(size: usize) -> Result<Vec<u8>> {
    heap::zeroed(size)
        .ok_or_else(|| fault!(HostMemory, "there is no room for {size} bytes of texels"))
}

fn packed_pitches(format: Format, [width, height, _]: [usize; 3]) -> [usize; 2] {
    let row_pitch = width.saturating_mul(format.texel_size());
    [row_pitch, row_pitch.saturating_mul(height)]
}

/// The bytes from the first texel of a region to the end of its last. `None` if it is empty or
/// absurdly large.
fn span([row_pitch, slice_pitch]: [usize; 2], format: Format, region: Region) -> Option<usize> {
    let [width, height, depth] = region.size;
    let row = width.checked_mul(format.texel_size())?;
    let rows = height.checked_sub(1)?.checked_mul(row_pitch)?;
    let slices = depth.checked_sub(1)?.checked_mul(slice_pitch)?;
    slices
        .checked_add(rows)?
        .checked_add(row)
        .filter(|_| row > 0)
}

impl<'a> Pixels<'a> {
    /// Packed, at the start of one of our own buffers.
    pub fn in_buffer(buffer: Object, format: Format, region: Region) -> Self {
        let at_start = Region::whole(region.size);
        Self {
            region,
            ..Self::in_buffer_at(buffer, format, at_start, region.size)
        }
    }

    /// At its own place in a packed image of size `whole`, which starts one of our own buffers.
    pub fn in_buffer_at(buffer: Object, format: Format, region: Region, whole: [usize; 3]) -> Self {
        let [row_pitch, slice_pitch] = packed_pitches(format, whole);
        let offset = [format.texel_size(), row_pitch, slice_pitch]
            .into_iter()
            .zip(region.origin)
            .map(|(pitch, index)| pitch.saturating_mul(index))
            .fold(0, usize::saturating_add);
        Self {
            place: Place::Buffer {
                name: buffer.name,
                offset,
            },
            region,
            format,
            row_pitch,
            slice_pitch,
        }
    }

    /// Packed, at the start of `bytes`.
    pub fn in_bytes(bytes: &'a mut [u8], format: Format, region: Region) -> Result<Self> {
        Self::pitched(bytes, packed_pitches(format, region.size), format, region)
    }

    /// In `bytes`, which starts with the region's first texel, at these pitches of rows and slices.
    /// To GL, the layers of a 1D array are rows.
    pub fn pitched(
        bytes: &'a mut [u8],
        [row_pitch, slice_pitch]: [usize; 2],
        format: Format,
        region: Region,
    ) -> Result<Self> {
        let length = bytes.len();
        let bytes = span([row_pitch, slice_pitch], format, region)
            .and_then(|span| bytes.get_mut(..span))
            .ok_or_else(|| {
                fault!(
                    Operation,
                    "{length} bytes do not hold a region of {:?} texels",
                    region.size
                )
            })?;
        let pixels = Self {
            place: Place::Host(bytes),
            region,
            format,
            row_pitch,
            slice_pitch,
        };
        pixels.check_pitches()?;
        Ok(pixels)
    }

    /// GL counts pitches in texels and rows, and in 32 bits.
    pub(super) fn check_pitches(&self) -> Result<()> {
        let is_countable = |pitch: usize, unit: usize, least: usize| {
            unit > 0
                && pitch.is_multiple_of(unit)
                && (least..=i32::MAX as usize).contains(&(pitch / unit))
        };
        let [width, height, depth] = self.region.size;
        require!(
            is_countable(self.row_pitch, self.format.texel_size(), width)
                && (depth == 1 || is_countable(self.slice_pitch, self.row_pitch, height)),
            Operation,
            "GL cannot follow a row pitch of {} and a slice pitch of {}",
            self.row_pitch,
            self.slice_pitch
        );
        Ok(())
    }

    pub(super) fn region(&self) -> Region {
        self.region
    }

    pub(super) fn format(&self) -> Format {
        self.format
    }

    /// The region's origin and size, as GL takes them.
    pub(super) fn corners(&self) -> ([i32; 3], [i32; 3]) {
        self.region.corners()
    }

    /// What GL calls the row length and the image height. Mesa would apply the latter to the
    /// layers of a 1D array too, so it is given only where there are slices.
    pub(super) fn strides(&self) -> [i32; 2] {
        let height = if self.region.size[2] > 1 {
            self.slice_pitch / self.row_pitch
        } else {
            0
        };
        [self.row_pitch / self.format.texel_size(), height].map(|stride| stride as i32)
    }

    /// The buffer that holds the texels, and where in it they end.
    pub(super) fn buffer(&self) -> Option<(u32, usize)> {
        let Place::Buffer { name, offset } = self.place else {
            return None;
        };
        let span = span([self.row_pitch, self.slice_pitch], self.format, self.region);
        Some((name, offset.saturating_add(span.unwrap_or(usize::MAX))))
    }

    /// The pointer that GL takes for the first texel: an address, or an offset into the buffer.
    pub(super) fn start(&mut self) -> *mut c_void {
        match &mut self.place {
            Place::Host(bytes) => bytes.as_mut_ptr().cast(),
            Place::Buffer { offset, .. } => *offset as *mut c_void,
        }
    }

    /// One slice of the region.
    pub(super) fn slice(&mut self, index: usize) -> Pixels<'_> {
        assert!(index < self.region.size[2]);
        let skipped = index * self.slice_pitch;
        let mut region = self.region;
        region.origin[2] += index;
        region.size[2] = 1;
        let place = match &mut self.place {
            Place::Host(bytes) => Place::Host(&mut bytes[skipped..]),
            Place::Buffer { name, offset } => Place::Buffer {
                name: *name,
                offset: *offset + skipped,
            },
        };
        Pixels {
            place,
            region,
            ..*self
        }
    }

    /// The same texels, for an image that is just as large as the region.
    pub(super) fn at_corner(self) -> Self {
        Self {
            region: Region::whole(self.region.size),
            ..self
        }
    }

    /// The same bytes, as unsigned integers.
    pub(super) fn into_raw_bits(self) -> Self {
        Self {
            format: self.format.as_raw_bits(),
            ..self
        }
    }

    /// The same pixels, for a call that takes them by value.
    pub(super) fn reborrow(&mut self) -> Pixels<'_> {
        let place = match &mut self.place {
            Place::Host(bytes) => Place::Host(bytes),
            Place::Buffer { name, offset } => Place::Buffer {
                name: *name,
                offset: *offset,
            },
        };
        Pixels { place, ..*self }
    }

    /// The pitches of texels, rows and slices in a buffer, and the offset of the first texel.
    /// `None` unless all are whole words.
    pub(super) fn place_in_words(&self) -> Option<[u32; 4]> {
        let Place::Buffer { offset, .. } = self.place else {
            return None;
        };
        let bytes = [
            self.format.texel_size(),
            self.row_pitch,
            self.slice_pitch,
            offset,
        ];
        let fits = |bytes: &usize| bytes.is_multiple_of(4) && u32::try_from(*bytes).is_ok();
        (bytes.iter().all(fits)).then(|| bytes.map(|bytes| bytes as u32 / 4))
    }

    /// There are none in a buffer.
    pub(super) fn into_host_texels(self) -> impl Iterator<Item = &'a mut [u8]> {
        let size = self.format.texel_size();
        self.into_host_rows()
            .flat_map(move |row| row.chunks_mut(size))
    }

    /// The rows of one slice after another. There are none in a buffer.
    pub(super) fn into_host_rows(self) -> impl Iterator<Item = &'a mut [u8]> {
        let [width, height, depth] = self.region.size;
        let row_size = width * self.format.texel_size();
        let bytes = match self.place {
            Place::Host(bytes) => bytes,
            Place::Buffer { .. } => &mut [],
        };
        let slice_pitch = if depth > 1 {
            self.slice_pitch
        } else {
            usize::MAX
        };
        bytes
            .chunks_mut(slice_pitch)
            .flat_map(move |slice| slice.chunks_mut(self.row_pitch).take(height))
            .map(move |row| &mut row[..row_size])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gl::{Channels, Component, Target};

    const RG8: Format = Format::new(Channels::Rg, Component::Unorm8);

    #[test]
    fn host_memory_must_hold_the_region_at_pitches_that_gl_can_count() {
        let fits = |length, pitches, size| {
            Pixels::pitched(&mut vec![0; length], pitches, RG8, Region::whole(size)).is_ok()
        };
        assert!(fits(38, [8, 24], [3, 2, 2]));
        assert!(fits(14, [8, 0], [3, 2, 1]));
        assert!(!fits(37, [8, 24], [3, 2, 2]));
        assert!(!fits(99, [7, 21], [3, 2, 2]));
        assert!(!fits(99, [4, 24], [3, 2, 2]));
        assert!(!fits(99, [8, 8], [3, 2, 2]));
        assert!(!fits(99, [8, 20], [3, 2, 2]));
        assert!(!fits(99, [8, 24], [3, 0, 2]));
        assert!(!fits(99, [8, usize::MAX], [3, 2, 3]));
    }

    #[test]
    fn rows_leave_out_the_padding() {
        let mut bytes: Vec<u8> = (0..20).collect();
        let pixels = Pixels::pitched(&mut bytes, [4, 12], RG8, Region::whole([1, 2, 2]));
        let rows: Vec<_> = pixels.unwrap().into_host_rows().collect();
        assert_eq!(rows, [[0, 1], [4, 5], [12, 13], [16, 17]]);
    }

    #[test]
    fn a_region_lies_at_its_own_place_in_a_whole_image() {
        let region = Region {
            origin: [1, 2, 3],
            size: [2, 2, 2],
        };
        let buffer = Object::new(Target::BUFFER, 9);
        let mut pixels = Pixels::in_buffer_at(buffer, RG8, region, [5, 4, 6]);
        assert_eq!(pixels.start() as usize, 2 + 2 * 10 + 3 * 40);
        assert_eq!(pixels.strides(), [5, 4]);
        assert_eq!(pixels.buffer(), Some((9, 6 + 3 * 10 + 4 * 40)));
        assert!(region.is_within([3, 4, 5]) && !region.is_within([3, 4, 4]));
    }
}
