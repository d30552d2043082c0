//! Texels that depend on their position, and the values that a kernel must see in them.

use super::widened::settle_spare_bits;
use super::{Channel, TexelFormat};

/// Well-mixed bits that differ for every `index` and `seed`.
pub fn noise(index: usize, seed: u32) -> u32 {
    let mixed = (index as u32 ^ seed.wrapping_mul(0x9E37_79B9)).wrapping_mul(0x85EB_CA6B);
    let mixed = (mixed ^ (mixed >> 13)).wrapping_mul(0xC2B2_AE35);
    mixed ^ (mixed >> 16)
}

/// The size of what is shown for one channel, stencil included.
fn width(format: &TexelFormat) -> usize {
    let stored = format.transfer.bytes / format.channels;
    format.widened.map_or(stored, |widened| widened.bytes)
}

/// The bytes that OpenCL has for these texels of GL's.
pub fn shown(format: &TexelFormat, texels: &[u8]) -> Vec<u8> {
    match format.widened {
        Some(widened) => widened.show(format, texels),
        None => texels.to_vec(),
    }
}

/// `count` packed texels. Every value survives both APIs exactly: no NaN, no subnormal, no second
/// spelling of -1.
pub fn texels(format: &TexelFormat, count: usize, seed: u32) -> Vec<u8> {
    let is_packed = format.widened.is_some_and(|widened| widened.is_packed);
    let width = if is_packed {
        format.transfer.bytes
    } else {
        width(format)
    };
    let mut bytes = Vec::with_capacity(count * format.transfer.bytes);
    for index in 0..count * format.transfer.bytes / width {
        let bits = u64::from(noise(index, seed));
        let stored = match (format.channel, width) {
            (Channel::Float, _) if is_packed && format.is_depth() => bits,
            // The exponents of three small floats all start with 01.
            (Channel::Float, _) if is_packed => bits & !0x8020_0400 | 0x4010_0200,
            // From 1/256 to 1, then the stencil if there is room for one.
            (Channel::Float, _) if format.is_depth() => {
                (0x3B80_0000 + (bits >> 6)) | ((bits & 0xFF) << 32)
            }
            (Channel::Float, 2) => (bits & 0x9FFF) | 0x2000,
            (Channel::Float, _) => (bits & 0x83FF_FFFF) | 0x4000_0000,
            (Channel::Snorm, _) if bits.trailing_zeros() as usize == width * 8 - 1 => 0,
            _ => bits,
        };
        bytes.extend_from_slice(&stored.to_le_bytes()[..width]);
    }
    settle_spare_bits(format, bytes)
}

fn srgb_to_linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 {
        encoded / 12.92
    } else {
        ((encoded + 0.055) / 1.055).powf(2.4)
    }
}

/// The bits of the value that a kernel reads from one stored channel.
fn decode(format: &TexelFormat, stored: &[u8], channel: usize) -> u32 {
    let stored = &stored[..stored.len().min(4)];
    let unsigned = stored
        .iter()
        .rev()
        .fold(0, |all, byte| all << 8 | u32::from(*byte));
    let spare = 32 - 8 * stored.len();
    let signed = (unsigned << spare) as i32 >> spare;
    let fraction = unsigned as f32 / (u32::MAX >> spare) as f32;
    match format.channel {
        Channel::Unorm if format.has_stencil() => ((unsigned >> 8) as f32 / 16_777_215.0).to_bits(),
        Channel::Srgb if channel < 3 => srgb_to_linear(fraction).to_bits(),
        Channel::Unorm | Channel::Srgb => fraction.to_bits(),
        Channel::Snorm => (signed as f32 / (i32::MAX >> spare) as f32).to_bits(),
        Channel::Signed => signed as u32,
        // A normal half: move the sign, and add the difference between the exponents' biases.
        Channel::Float if spare == 16 && unsigned != 0 => {
            (unsigned & 0x8000) << 16 | ((unsigned & 0x7FFF) + (112 << 10)) << 13
        }
        Channel::Unsigned | Channel::Float => unsigned,
    }
}

/// What a kernel reads from `texels`, and must write to produce them.
pub(super) fn values(format: &TexelFormat, texels: &[u8]) -> Vec<[u32; 4]> {
    let value = |texel: &[u8]| {
        let mut channels = texel.chunks(width(format));
        std::array::from_fn(|channel| {
            channels
                .next()
                .map_or(0, |stored| decode(format, stored, channel))
        })
    };
    let size = width(format) * format.channels;
    shown(format, texels).chunks(size).map(value).collect()
}

/// Whether a kernel's reading is the expected one, to well within a step of the format.
pub(super) fn agrees(format: &TexelFormat, found: &[u32; 4], expected: &[u32; 4]) -> bool {
    (0..format.channels).all(|channel| {
        let [found, expected] = [found[channel], expected[channel]];
        let distance = (f32::from_bits(found) - f32::from_bits(expected)).abs();
        match format.channel {
            // GL may widen by repeating bits, which is not always the nearest.
            Channel::Unorm if format.widened.is_some_and(|widened| widened.is_packed) => {
                distance < 1.01 / ((1 << (8 * width(format))) - 1) as f32
            }
            Channel::Float if format.widened.is_some() && format.is_depth() => distance < 2e-7,
            Channel::Unorm | Channel::Snorm => distance < 2e-6,
            Channel::Srgb => distance < 1e-4 + 4e-3 * f32::from_bits(expected),
            _ => found == expected,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gl::raw as gl;
    use crate::matrix::Case;

    fn first_value(internal_format: u32, texel: &[u8]) -> f32 {
        f32::from_bits(values(Case::of(gl::TEXTURE_2D, internal_format).format, texel)[0][0])
    }

    #[test]
    fn stored_channels_decode_as_the_specification_says() {
        assert_eq!(first_value(gl::R8, &[51]), 0.2);
        assert_eq!(first_value(gl::R8_SNORM, &[0x81]), -1.0);
        assert_eq!(first_value(gl::R16F, &[0x00, 0xC1]), -2.5);
        assert_eq!(first_value(gl::DEPTH24_STENCIL8, &[7, 255, 255, 255]), 1.0);
        assert!((first_value(gl::SRGB8_ALPHA8, &[188, 0, 0, 0]) - 0.5029).abs() < 1e-4);
    }
}
