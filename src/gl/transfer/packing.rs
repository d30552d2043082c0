//! Converts between packed texels and the wider ones that are shown. Pure.
//!
//! `widened.comp` does the same on the GPU, and must give the same bits.

use super::image::Transfer;
use crate::gl::sys::*;
use crate::gl::{Channels, Component, Format, Packing};

const MAX_24: f64 = 0xFF_FFFF as f64;
const HALF_ONE: u16 = 0x3C00;
const HALF_INFINITY: u32 = 0x7C00;
const HALF_SIGN: u32 = 0x8000;

/// The first bit of each small float, and the bits of mantissa that it lacks of a half float.
const SMALL_FLOATS: [(u32, u32); 3] = [(0, 4), (11, 4), (22, 5)];

impl Packing {
    /// A format of the size of a packed texel.
    pub(super) fn raw_bits(self) -> Format {
        match self {
            Self::Depth32fStencil8 => Format::new(Channels::Rg, Component::Uint32),
            _ => Format::new(Channels::R, Component::Uint32),
        }
    }

    pub(super) fn internal(self) -> GLenum {
        match self {
            Self::SmallFloats => GL_R11F_G11F_B10F,
            Self::Depth24 => GL_DEPTH_COMPONENT24,
            Self::Depth32 => GL_DEPTH_COMPONENT32,
            Self::Depth24Stencil8 => GL_DEPTH24_STENCIL8,
            Self::Depth32fStencil8 => GL_DEPTH32F_STENCIL8,
        }
    }

    pub(super) fn transfer(self) -> Transfer {
        match self {
            Self::SmallFloats => (GL_RGB, GL_UNSIGNED_INT_10F_11F_11F_REV),
            Self::Depth24 | Self::Depth32 => (GL_DEPTH_COMPONENT, GL_UNSIGNED_INT),
            Self::Depth24Stencil8 => (GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8),
            Self::Depth32fStencil8 => (GL_DEPTH_STENCIL, GL_FLOAT_32_UNSIGNED_INT_24_8_REV),
        }
    }

    /// Whether a packed texel has bits that are not shown, which a write must keep.
    pub(super) fn hides_bits(self) -> bool {
        !matches!(self, Self::SmallFloats | Self::Depth24)
    }

    /// Fills one shown texel from the first word of a packed one.
    pub(super) fn widen(self, word: u32, shown: &mut [u8]) {
        let depth = match self {
            Self::SmallFloats => {
                let [red, green, blue] = SMALL_FLOATS
                    .map(|(first, lacking)| (((word >> first) << lacking) & !HALF_SIGN) as u16);
                return shown.copy_from_slice(bytemuck::bytes_of(&[red, green, blue, HALF_ONE]));
            }
            Self::Depth32fStencil8 => f32::from_bits(word),
            _ => (f64::from(word >> 8) / MAX_24) as f32,
        };
        shown.copy_from_slice(&depth.to_ne_bytes());
    }

    /// What becomes of that word when a shown texel is written.
    pub(super) fn narrow(self, word: u32, shown: &[u8]) -> u32 {
        if self == Self::SmallFloats {
            let halves: [u16; 4] = bytemuck::pod_read_unaligned(shown);
            let parts = SMALL_FLOATS.into_iter().zip(halves);
            return parts
                .map(|((first, lacking), half)| small_float(half.into(), lacking) << first)
                .sum();
        }
        let float: f32 = bytemuck::pod_read_unaligned(shown);
        let depth = (f64::from(float).clamp(0.0, 1.0) * MAX_24).round() as u32;
        match self {
            Self::Depth32fStencil8 => float.to_bits(),
            Self::Depth24Stencil8 => depth << 8 | word & 0xFF,
            Self::Depth32 if depth == word >> 8 => word,
            Self::Depth32 => depth << 8 | depth >> 16,
            // A quarter step too high, which comes to the same whether GL rounds or truncates.
            _ => depth << 8 | ((depth >> 16) + 0x40).min(0xFF),
        }
    }
}

/// The nearest, with ties to even. As in GL, what is negative becomes 0 and what is finite stays so.
fn small_float(half: u32, lacking: u32) -> u32 {
    let (magnitude, infinity) = (half & !HALF_SIGN, HALF_INFINITY >> lacking);
    if magnitude > HALF_INFINITY {
        (magnitude >> lacking).max(infinity + 1)
    } else if half & HALF_SIGN != 0 {
        0
    } else if half == HALF_INFINITY {
        infinity
    } else {
        let bias = (1 << (lacking - 1)) - 1 + (half >> lacking & 1);
        ((half + bias) >> lacking).min(infinity - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn there_and_back<const SIZE: usize>(packing: Packing, word: u32, before: u32) -> u32 {
        let mut shown = [0; SIZE];
        packing.widen(word, &mut shown);
        packing.narrow(before, &shown)
    }

    #[test]
    fn every_24_bit_depth_and_its_stencil_survive_a_float() {
        for word in (0..1 << 24).map(|depth| depth << 8 | depth & 0xFF) {
            let back = there_and_back::<4>(Packing::Depth24Stencil8, word, word & 0xFF);
            assert_eq!(back, word);
        }
    }

    #[test]
    fn every_small_float_survives_a_half_float() {
        for word in (0..1 << 11).map(|bits: u32| bits | (bits ^ 0x555) << 11 | !bits << 22) {
            assert_eq!(there_and_back::<8>(Packing::SmallFloats, word, 0), word);
        }
    }

    #[test]
    fn a_half_float_becomes_the_nearest_small_float() {
        let halves = [
            0x3C07, 0x3C08, 0x3C09, 0x3C18, 0xBC00, 0x7BFF, 0x7C00, 0xFC01,
        ];
        let expected = [0x3C0, 0x3C0, 0x3C1, 0x3C2, 0, 0x7BF, 0x7C0, 0x7C1];
        assert_eq!(halves.map(|half| small_float(half, 4)), expected);
    }
}
