//! The arithmetic of boxes of bytes and texels.

use crate::cl::sys::*;
use crate::cl::{ImageShape, Result, ensure};
use crate::dmabuf::{Layout, Modifier};

/// The bytes from one value of a region's second coordinate to the next, and of its third.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pitches {
    pub row: usize,
    pub slice: usize,
}

/// The size of a box. A buffer's elements are bytes.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub size: [usize; 3],
    pub element: usize,
}

impl Pitches {
    /// `None` on overflow.
    pub fn offset_of(self, [x, y, z]: [usize; 3], element: usize) -> Option<usize> {
        (x.checked_mul(element)?
            .checked_add(y.checked_mul(self.row)?)?)
        .checked_add(z.checked_mul(self.slice)?)
    }

    /// A 1D array's layers are its second coordinate, though OpenCL gives them a slice pitch.
    pub fn of_image(kind: cl_mem_object_type, layout: &Layout) -> Self {
        match kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => Self {
                row: layout.slice_pitch,
                slice: 0,
            },
            _ => Self {
                row: layout.row_pitch,
                slice: layout.slice_pitch,
            },
        }
    }
}

impl Extent {
    pub fn bytes(length: usize) -> Self {
        Self {
            size: [length, 1, 1],
            element: 1,
        }
    }

    pub fn row_length(self) -> usize {
        self.size[0] * self.element
    }

    pub fn volume(self) -> usize {
        self.row_length() * self.size[1] * self.size[2]
    }

    /// The pitches that leave no gaps.
    pub fn tight(self) -> Pitches {
        Pitches {
            row: self.row_length(),
            slice: self.row_length() * self.size[1],
        }
    }

    pub fn is_tight(self, pitches: Pitches) -> bool {
        let tight = self.tight();
        (self.size[1] == 1 || pitches.row == tight.row)
            && (self.size[2] == 1 || pitches.slice == tight.slice)
    }

    /// From the first byte to just after the last. `None` on overflow or for an empty box.
    pub fn span(self, pitches: Pitches) -> Option<usize> {
        let [x, y, z] = self.size;
        pitches.offset_of([x, y.checked_sub(1)?, z.checked_sub(1)?], self.element)
    }

    /// Cuts the last axis that is longer than 1 where `cut` says, given its length. Gives the first
    /// part, and the origin and size of the rest.
    pub fn split(self, cut: impl FnOnce(usize) -> usize) -> (Self, [usize; 3], Self) {
        let axis = self
            .size
            .iter()
            .rposition(|length| *length > 1)
            .unwrap_or(0);
        let (mut first, mut origin, mut rest) = (self, [0; 3], self);
        origin[axis] = cut(self.size[axis]);
        first.size[axis] = origin[axis];
        rest.size[axis] -= origin[axis];
        (first, origin, rest)
    }

    /// The offset of each row, in order.
    pub fn rows(self, pitches: Pitches) -> impl Iterator<Item = usize> {
        let [_, rows, slices] = self.size;
        (0..slices).flat_map(move |z| (0..rows).map(move |y| z * pitches.slice + y * pitches.row))
    }

    /// Whether two boxes of this size share a byte. Each is a start, and pitches that keep its rows
    /// apart.
    pub fn overlaps(self, first: (usize, Pitches), second: (usize, Pitches)) -> bool {
        let rows = |(start, pitches)| {
            self.rows(pitches)
                .map(move |row: usize| start + row)
                .peekable()
        };
        let end = |(start, pitches): (usize, _)| start + self.span(pitches).unwrap_or(0);
        if end(first) <= second.0 || end(second) <= first.0 {
            return false;
        }
        let (mut first, mut second) = (rows(first), rows(second));
        while let (Some(&a), Some(&b)) = (first.peek(), second.peek()) {
            if a.abs_diff(b) < self.row_length() {
                return true;
            }
            if a < b {
                first.next()
            } else {
                second.next()
            };
        }
        false
    }
}

pub fn has_slices(kind: cl_mem_object_type) -> bool {
    matches!(
        kind,
        CL_MEM_OBJECT_IMAGE1D_ARRAY | CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D
    )
}

/// The whole of an image whose format is valid.
pub fn extent_of(shape: &ImageShape) -> Extent {
    Extent {
        size: shape.size,
        element: shape.format.element_size().unwrap_or(0),
    }
}

/// How `extent` of an image lies in memory, given pitches that may be 0 for "no gaps". Pitches that
/// are too small or overflow are refused with `code`.
pub fn linear_layout(
    kind: cl_mem_object_type,
    extent: Extent,
    row: usize,
    slice: usize,
    code: cl_int,
) -> Result<Layout> {
    let row_pitch = if row == 0 { extent.row_length() } else { row };
    let rows = if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY {
        1
    } else {
        extent.size[1]
    };
    let least_slice = row_pitch.saturating_mul(rows);
    let slice_pitch = match slice {
        _ if !has_slices(kind) => 0,
        0 => least_slice,
        given => given,
    };
    let layout = Layout {
        modifier: Modifier::LINEAR,
        offset: 0,
        row_pitch,
        slice_pitch,
    };
    let span = extent.span(Pitches::of_image(kind, &layout));
    ensure!(
        row_pitch >= extent.row_length()
            && (!has_slices(kind) || slice_pitch >= least_slice)
            && span.is_some_and(|span| span <= isize::MAX as usize),
        code,
        "row pitch {row} and slice pitch {slice} do not suit {:?} texels of {} bytes",
        extent.size,
        extent.element
    );
    Ok(layout)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn boxes_overlap_exactly_when_they_share_a_byte() {
        let extent = Extent {
            size: [3, 2, 2],
            element: 1,
        };
        let bytes = |start: usize, pitches| -> HashSet<_> {
            extent
                .rows(pitches)
                .flat_map(|row| start + row..start + row + 3)
                .collect()
        };
        let (narrow, wide) = (
            Pitches { row: 7, slice: 21 },
            Pitches { row: 10, slice: 40 },
        );
        for pitches in [narrow, wide] {
            for start in 0..120 {
                let shared = !bytes(50, narrow).is_disjoint(&bytes(start, pitches));
                assert_eq!(
                    extent.overlaps((50, narrow), (start, pitches)),
                    shared,
                    "{start}"
                );
            }
        }
    }

    #[test]
    fn a_span_that_overflows_is_none() {
        let extent = Extent {
            size: [4, 3, 1],
            element: 4,
        };
        assert_eq!(extent.span(Pitches { row: 20, slice: 0 }), Some(56));
        assert_eq!(
            extent.span(Pitches {
                row: usize::MAX / 2,
                slice: 0
            }),
            None
        );
    }
}
