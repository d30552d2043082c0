//! Hands over the depth of a depth and stencil texture as floats, and leaves its stencil alone.

use super::image::Transfer;
use super::pixels::host_bytes;
use crate::gl::sys::*;
use crate::gl::{Channels, Component, Format, Hidden, Image, Object, Pixels, Region, Result};

const MAX_24: f64 = 0xFF_FFFF as f64;

/// A format of the size of a texel as GL packs it, and the transfer that packs it so.
fn packing(image: &Image) -> (Format, Transfer) {
    let (channels, kind) = match image.format.component {
        Component::Unorm24 => (Channels::R, GL_UNSIGNED_INT_24_8),
        _ => (Channels::Rg, GL_FLOAT_32_UNSIGNED_INT_24_8_REV),
    };
    (
        Format::new(channels, Component::Uint32),
        (GL_DEPTH_STENCIL, kind),
    )
}

/// From the word that holds the depth. With 24 bits, the stencil is its low byte.
fn depth_in(word: u32, component: Component) -> f32 {
    match component {
        Component::Unorm24 => (f64::from(word >> 8) / MAX_24) as f32,
        _ => f32::from_bits(word),
    }
}

fn with_depth(word: u32, component: Component, depth: f32) -> u32 {
    match component {
        Component::Unorm24 => {
            ((f64::from(depth).clamp(0.0, 1.0) * MAX_24).round() as u32) << 8 | word & 0xFF
        }
        _ => depth.to_bits(),
    }
}

/// Pairs the word that holds each packed texel's depth with its float in `rows`.
fn pairs<'a, 'b>(
    packed: &'a mut [u8],
    image: &Image,
    rows: impl Iterator<Item = &'b mut [u8]>,
) -> impl Iterator<Item = (&'a mut [u8; 4], &'b mut [u8; 4])> {
    let words = packed
        .as_chunks_mut()
        .0
        .iter_mut()
        .step_by(packing(image).0.texel_size() / 4);
    words.zip(rows.flat_map(|row| row.as_chunks_mut().0))
}

impl Hidden<'_> {
    pub(super) fn read_depth_without_stencil(
        &self,
        object: Object,
        image: &Image,
        to: Pixels,
    ) -> Result<()> {
        let mut packed = self.read_packed(object, image, to.region())?;
        for (word, float) in pairs(&mut packed, image, to.into_host_rows()) {
            *float = depth_in(u32::from_ne_bytes(*word), image.format.component).to_ne_bytes();
        }
        Ok(())
    }

    pub(super) fn write_depth_keeping_stencil(
        &self,
        object: Object,
        image: &Image,
        from: Pixels,
    ) -> Result<()> {
        let region = from.region();
        let mut packed = self.read_packed(object, image, region)?;
        for (word, float) in pairs(&mut packed, image, from.into_host_rows()) {
            let depth = f32::from_ne_bytes(*float);
            *word =
                with_depth(u32::from_ne_bytes(*word), image.format.component, depth).to_ne_bytes();
        }
        let (format, transfer) = packing(image);
        let pixels = Pixels::in_bytes(&mut packed, format, region)?;
        self.write_as(object, pixels, transfer)
    }

    fn read_packed(&self, object: Object, image: &Image, region: Region) -> Result<Vec<u8>> {
        let (format, transfer) = packing(image);
        let mut packed = host_bytes(region.texels() * format.texel_size())?;
        let pixels = Pixels::in_bytes(&mut packed, format, region)?;
        self.read_as(object, image.format, pixels, transfer)?;
        Ok(packed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_24_bit_depth_and_its_stencil_survive_a_float() {
        for word in (0..1 << 24).map(|depth| depth << 8 | depth & 0xFF) {
            let depth = depth_in(word, Component::Unorm24);
            assert_eq!(with_depth(word & 0xFF, Component::Unorm24, depth), word);
        }
    }
}
