//! How the texels that OpenCL is shown differ from those that GL stores.

use crate::gl::sys::*;
use crate::gl::{Channels, Component, Format};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Widening {
    /// They have the same bits.
    None,
    /// GL stores fewer channels, or fewer bits in each. It converts without loss as it transfers.
    Converted(BaseFormat),
    /// GL's conversion would lose bits, so it transfers them as it packs them.
    Packed(Packing),
}

/// The channels that GL stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaseFormat {
    Red,
    Rg,
    Rgb,
    Rgba,
    Alpha,
    Luminance,
    LuminanceAlpha,
    Intensity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// `GL_R11F_G11F_B10F`, shown as half floats.
    SmallFloats,
    /// This and the others are shown as the depth alone, in a float.
    Depth24,
    /// Only its upper 24 bits are shown.
    Depth32,
    Depth24Stencil8,
    Depth32fStencil8,
}

/// A format that OpenCL has, and how it stands for GL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShownFormat {
    pub format: Format,
    pub widening: Widening,
}

/// What GL says of an image's storage.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::gl) struct Stored {
    /// The bits of red, green, blue and alpha.
    pub colour: [i32; 4],
    pub luminance: i32,
    pub intensity: i32,
    pub depth: i32,
    pub stencil: i32,
    pub class: GLenum,
    pub srgb: bool,
}

impl Widening {
    pub fn has_stencil(self) -> bool {
        use Packing::*;
        matches!(self, Self::Packed(Depth24Stencil8 | Depth32fStencil8))
    }

    /// Whether a transfer alone does not give the texels that are shown.
    pub fn needs_own_conversion(self) -> bool {
        match self {
            Self::None => false,
            Self::Converted(base) => base.copies_of_red() > 0,
            Self::Packed(_) => true,
        }
    }
}

impl BaseFormat {
    /// For red, green, blue and alpha, the stored channel that a shader would read there. Where
    /// there is none, it reads 0, or 1 for alpha.
    pub(in crate::gl) fn sources(self) -> [Option<usize>; 4] {
        match self {
            Self::Red => [Some(0), None, None, None],
            Self::Rg => [Some(0), Some(1), None, None],
            Self::Rgb => [Some(0), Some(1), Some(2), None],
            Self::Rgba => [Some(0), Some(1), Some(2), Some(3)],
            Self::Alpha => [None, None, None, Some(0)],
            Self::Luminance => [Some(0), Some(0), Some(0), None],
            Self::LuminanceAlpha => [Some(0), Some(0), Some(0), Some(1)],
            Self::Intensity => [Some(0); 4],
        }
    }

    pub(in crate::gl) fn channels(self) -> usize {
        self.sources().into_iter().flatten().max().unwrap_or(0) + 1
    }

    /// How many channels after red repeat it. A transfer leaves them out.
    pub(in crate::gl) fn copies_of_red(self) -> usize {
        let [red, others @ ..] = self.sources();
        let repeats = |other: &&Option<usize>| red.is_some() && **other == red;
        others.iter().filter(repeats).count()
    }
}

impl ShownFormat {
    /// For a format that OpenCL has a name for.
    pub(in crate::gl) fn of_twin(format: Format) -> Self {
        let widening = match (format.channels, format.component) {
            (Channels::DepthStencil, Component::Unorm24) => {
                Widening::Packed(Packing::Depth24Stencil8)
            }
            (Channels::DepthStencil, _) => Widening::Packed(Packing::Depth32fStencil8),
            _ => Widening::None,
        };
        Self { format, widening }
    }

    /// The smallest format that holds what is stored.
    pub(in crate::gl) fn holding(internal: GLenum, stored: Stored) -> Option<Self> {
        if stored.depth > 0 {
            return Self::holding_depth(stored);
        }
        if stored.class == GL_FLOAT && stored.colour == [11, 11, 10, 0] {
            return Some(Self {
                format: Format::new(Channels::Rgba, Component::Float16),
                widening: Widening::Packed(Packing::SmallFloats),
            });
        }
        let base = stored.base_format()?;
        let channels = match base {
            _ if stored.srgb => Channels::Srgba,
            BaseFormat::Red => Channels::R,
            BaseFormat::Rg => Channels::Rg,
            _ if internal == GL_BGRA => Channels::Bgra,
            _ => Channels::Rgba,
        };
        let [red, green, blue, alpha] = stored.colour;
        let bits = [red, green, blue, alpha, stored.luminance, stored.intensity];
        let component = Component::holding(stored.class, bits.into_iter().max()?)?;
        let format = Format::new(channels, component);
        let has_same_bits = base.channels() * component.size() == format.texel_size()
            && (bits.iter()).all(|bits| [0, 8 * component.size()].contains(&(*bits as usize)));
        let widening = match has_same_bits {
            true => Widening::None,
            false => Widening::Converted(base),
        };
        (format.internal() != GL_NONE).then_some(Self { format, widening })
    }

    fn holding_depth(stored: Stored) -> Option<Self> {
        let twin = |channels, component| Some(Self::of_twin(Format::new(channels, component)));
        let packed = |packing| {
            Some(Self {
                format: Format::new(Channels::Depth, Component::Float32),
                widening: Widening::Packed(packing),
            })
        };
        match (stored.class, stored.depth, stored.stencil) {
            (GL_UNSIGNED_NORMALIZED, 16, 0) => twin(Channels::Depth, Component::Unorm16),
            (GL_UNSIGNED_NORMALIZED, 24, 0) => packed(Packing::Depth24),
            (GL_UNSIGNED_NORMALIZED, 32, 0) => packed(Packing::Depth32),
            (GL_UNSIGNED_NORMALIZED, 24, 8) => twin(Channels::DepthStencil, Component::Unorm24),
            (GL_FLOAT, 32, 0) => twin(Channels::Depth, Component::Float32),
            (GL_FLOAT, 32, 8) => twin(Channels::DepthStencil, Component::Float32),
            _ => None,
        }
    }

    /// The bytes of a texel in the store of a buffer texture.
    pub fn stored_size(self) -> usize {
        match self.widening {
            Widening::Converted(base) => base.channels() * self.format.component.size(),
            _ => self.format.texel_size(),
        }
    }
}

impl Stored {
    fn base_format(self) -> Option<BaseFormat> {
        Some(match self.colour.map(|bits| bits > 0) {
            _ if self.intensity > 0 => BaseFormat::Intensity,
            [.., true] if self.luminance > 0 => BaseFormat::LuminanceAlpha,
            _ if self.luminance > 0 => BaseFormat::Luminance,
            [true, false, false, false] => BaseFormat::Red,
            [true, true, false, false] => BaseFormat::Rg,
            [true, true, true, false] => BaseFormat::Rgb,
            [true, true, true, true] => BaseFormat::Rgba,
            [false, false, false, true] => BaseFormat::Alpha,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn storage_gets_the_smallest_format_that_loses_no_bit() {
        use {BaseFormat::*, Component::*, Widening::Converted};
        for (colour, luminance, component, widening) in [
            ([8, 8, 8, 8], 0, Unorm8, Widening::None),
            ([8, 8, 8, 0], 0, Unorm8, Converted(Rgb)),
            ([5, 5, 5, 1], 0, Unorm8, Converted(Rgba)),
            ([10, 10, 10, 2], 0, Unorm16, Converted(Rgba)),
            ([0, 0, 0, 16], 0, Unorm16, Converted(Alpha)),
            ([0, 0, 0, 8], 8, Unorm8, Converted(LuminanceAlpha)),
        ] {
            let stored = Stored {
                colour,
                luminance,
                class: GL_UNSIGNED_NORMALIZED,
                ..Stored::default()
            };
            let format = Format::new(Channels::Rgba, component);
            let expected = ShownFormat { format, widening };
            assert_eq!(ShownFormat::holding(GL_RGBA, stored), Some(expected));
        }
        assert_eq!(ShownFormat::holding(GL_RGBA, Stored::default()), None);
    }
}
