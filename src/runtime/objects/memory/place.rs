//! Where a box of bytes or texels starts.

use std::ops::Range;
use std::sync::Arc;

use super::{Extent, Pitches};
use crate::ze;

/// Somewhere that the device can address. It keeps that memory alive.
#[derive(Clone)]
pub enum Place {
    Memory(Rows),
    /// With an origin.
    Image(Arc<ze::Image>, [usize; 3]),
}

#[derive(Clone)]
pub struct Rows {
    pub memory: Arc<ze::Memory>,
    pub offset: usize,
    pub pitches: Pitches,
}

/// In memory of the application's.
#[derive(Clone, Copy)]
pub struct HostRows {
    pub address: usize,
    pub pitches: Pitches,
}

impl Place {
    /// `origin` has been checked to lie within the object.
    pub fn at(&self, origin: [usize; 3], element: usize) -> Self {
        match self {
            Self::Memory(rows) => Self::Memory(rows.at_origin(origin, element)),
            Self::Image(image, start) => Self::Image(
                image.clone(),
                [0, 1, 2].map(|axis| start[axis] + origin[axis]),
            ),
        }
    }

    pub fn starts_at(&self, address: usize) -> bool {
        matches!(self, Self::Memory(rows) if rows.address() == address)
    }

    pub fn pitches(&self) -> Pitches {
        match self {
            Self::Memory(rows) => rows.pitches,
            Self::Image(..) => Pitches::default(),
        }
    }

    /// The same start with `offset` bytes added, and other pitches. Images have neither.
    pub fn with_pitches(&self, offset: usize, pitches: Pitches) -> Self {
        match self {
            Self::Memory(rows) => Self::Memory(rows.at(offset, pitches)),
            image => image.clone(),
        }
    }
}

impl Rows {
    pub fn new(memory: Arc<ze::Memory>, pitches: Pitches) -> Self {
        Self {
            memory,
            offset: 0,
            pitches,
        }
    }

    pub fn at(&self, offset: usize, pitches: Pitches) -> Self {
        Self {
            memory: self.memory.clone(),
            offset: self.offset + offset,
            pitches,
        }
    }

    /// As [`Place::at`].
    pub fn at_origin(&self, origin: [usize; 3], element: usize) -> Self {
        let offset = self.pitches.offset_of(origin, element).unwrap_or(0);
        self.at(offset, self.pitches)
    }

    pub fn address(&self) -> usize {
        self.memory.address() + self.offset
    }

    /// The bytes from here to the end of the allocation.
    pub fn capacity(&self) -> usize {
        self.memory.size() - self.offset
    }

    /// For memory that is on the host.
    pub fn on_host(&self) -> HostRows {
        HostRows {
            address: self.address(),
            pitches: self.pitches,
        }
    }
}

impl HostRows {
    pub fn contiguous(address: usize) -> Self {
        Self {
            address,
            pitches: Pitches::default(),
        }
    }

    pub fn range(self, extent: Extent) -> Range<usize> {
        self.address
            ..self
                .address
                .saturating_add(extent.span(self.pitches).unwrap_or(0))
    }

    /// # Safety
    /// Both are valid over `extent`, and apart.
    pub unsafe fn copy_from(self, source: Self, extent: Extent) {
        let is_tight = extent.is_tight(self.pitches) && extent.is_tight(source.pitches);
        let extent = if is_tight {
            Extent::bytes(extent.volume())
        } else {
            extent
        };
        for (to, from) in extent.rows(self.pitches).zip(extent.rows(source.pitches)) {
            let (to, from) = (
                (self.address + to) as *mut u8,
                (source.address + from) as *const u8,
            );
            // SAFETY: the caller's promise.
            unsafe { to.copy_from_nonoverlapping(from, extent.row_length()) };
        }
    }
}
