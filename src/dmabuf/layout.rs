//! Where an image's texels lie in a DMA-BUF.

use std::fmt;

/// A DRM format modifier: the name of a tiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Modifier(pub u64);

impl Modifier {
    pub const LINEAR: Self = Self(0);
    pub const INTEL_X: Self = Self(1 << 56 | 1);
    pub const INTEL_Y: Self = Self(1 << 56 | 2);
    pub const INTEL_4: Self = Self(1 << 56 | 9);
    /// The exporter did not say.
    pub const INVALID: Self = Self((1 << 56) - 1);

    /// `None` for a modifier that is compressed or unknown, which is never imported as an image.
    pub fn plain_name(self) -> Option<&'static str> {
        match self {
            Self::LINEAR => Some("linear"),
            Self::INTEL_X => Some("X-tiled"),
            Self::INTEL_Y => Some("Y-tiled"),
            Self::INTEL_4 => Some("Tile4"),
            _ => None,
        }
    }
}

impl fmt::Display for Modifier {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.plain_name() {
            Some(name) => out.write_str(name),
            None => write!(out, "modifier {:#x}", self.0),
        }
    }
}

/// All in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub modifier: Modifier,
    /// Of the first texel, from the start of the DMA-BUF.
    pub offset: usize,
    pub row_pitch: usize,
    /// From one layer or slice to the next (a 1D array's too); 0 for an image that has none.
    pub slice_pitch: usize,
}
