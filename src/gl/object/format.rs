//! The GL formats that OpenCL has too, and how their texels are handed over.

use crate::gl::sys::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channels {
    R,
    Rg,
    Rgba,
    Bgra,
    Srgba,
    Depth,
    /// Handed over as its depth alone, in a float.
    DepthStencil,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Component {
    Unorm8,
    Unorm16,
    Snorm8,
    Snorm16,
    Int8,
    Int16,
    Int32,
    Uint8,
    Uint16,
    Uint32,
    Float16,
    Float32,
    /// Only beside stencil.
    Unorm24,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub channels: Channels,
    pub component: Component,
}

/// A component: its class and bits as GL's queries give them, its transfer type, and the internal
/// formats with one, two and four of it.
struct Row(Component, GLenum, i32, GLenum, [GLenum; 3]);

#[rustfmt::skip]
const COLOURS: [Row; 12] = {
    use Component::*;
    [
        Row(Unorm8, GL_UNSIGNED_NORMALIZED, 8, GL_UNSIGNED_BYTE, [GL_R8, GL_RG8, GL_RGBA8]),
        Row(Unorm16, GL_UNSIGNED_NORMALIZED, 16, GL_UNSIGNED_SHORT, [GL_R16, GL_RG16, GL_RGBA16]),
        Row(Snorm8, GL_SIGNED_NORMALIZED, 8, GL_BYTE, [GL_R8_SNORM, GL_RG8_SNORM, GL_RGBA8_SNORM]),
        Row(Snorm16, GL_SIGNED_NORMALIZED, 16, GL_SHORT, [GL_R16_SNORM, GL_RG16_SNORM, GL_RGBA16_SNORM]),
        Row(Int8, GL_INT, 8, GL_BYTE, [GL_R8I, GL_RG8I, GL_RGBA8I]),
        Row(Int16, GL_INT, 16, GL_SHORT, [GL_R16I, GL_RG16I, GL_RGBA16I]),
        Row(Int32, GL_INT, 32, GL_INT, [GL_R32I, GL_RG32I, GL_RGBA32I]),
        Row(Uint8, GL_UNSIGNED_INT, 8, GL_UNSIGNED_BYTE, [GL_R8UI, GL_RG8UI, GL_RGBA8UI]),
        Row(Uint16, GL_UNSIGNED_INT, 16, GL_UNSIGNED_SHORT, [GL_R16UI, GL_RG16UI, GL_RGBA16UI]),
        Row(Uint32, GL_UNSIGNED_INT, 32, GL_UNSIGNED_INT, [GL_R32UI, GL_RG32UI, GL_RGBA32UI]),
        Row(Float16, GL_FLOAT, 16, GL_HALF_FLOAT, [GL_R16F, GL_RG16F, GL_RGBA16F]),
        Row(Float32, GL_FLOAT, 32, GL_FLOAT, [GL_R32F, GL_RG32F, GL_RGBA32F]),
    ]
};

const OTHERS: [(GLenum, Format); 6] = [
    (
        GL_SRGB8_ALPHA8,
        Format::new(Channels::Srgba, Component::Unorm8),
    ),
    (GL_BGRA8_EXT, Format::new(Channels::Bgra, Component::Unorm8)),
    (
        GL_DEPTH_COMPONENT16,
        Format::new(Channels::Depth, Component::Unorm16),
    ),
    (
        GL_DEPTH_COMPONENT32F,
        Format::new(Channels::Depth, Component::Float32),
    ),
    (
        GL_DEPTH24_STENCIL8,
        Format::new(Channels::DepthStencil, Component::Unorm24),
    ),
    (
        GL_DEPTH32F_STENCIL8,
        Format::new(Channels::DepthStencil, Component::Float32),
    ),
];

fn all() -> impl Iterator<Item = (GLenum, Format)> {
    let colours = COLOURS.iter().flat_map(|Row(component, .., names)| {
        let formats = [Channels::R, Channels::Rg, Channels::Rgba]
            .map(|channels| Format::new(channels, *component));
        names.iter().copied().zip(formats)
    });
    colours.chain(OTHERS)
}

impl Component {
    /// The narrowest of a class that has at least so many bits.
    pub(super) fn holding(class: GLenum, bits: i32) -> Option<Self> {
        let row = COLOURS.iter().find(|row| row.1 == class && row.2 >= bits)?;
        Some(row.0)
    }

    /// In bytes, as it is handed over.
    pub(in crate::gl) fn size(self) -> usize {
        self.row().2 as usize / 8
    }

    pub(in crate::gl) fn is_integer(self) -> bool {
        matches!(self.row().1, GL_INT | GL_UNSIGNED_INT)
    }

    /// The bits of the value 1.
    pub(in crate::gl) fn one(self) -> u32 {
        let Row(_, class, bits, ..) = *self.row();
        match (class, bits) {
            (GL_UNSIGNED_NORMALIZED, _) => (1 << bits) - 1,
            (GL_SIGNED_NORMALIZED, _) => (1 << (bits - 1)) - 1,
            (GL_FLOAT, 16) => 0x3C00,
            (GL_FLOAT, _) => 1f32.to_bits(),
            _ => 1,
        }
    }

    /// 24-bit depth has no row of its own: it is handed over as the last, a float.
    fn row(self) -> &'static Row {
        let [.., float] = &COLOURS;
        COLOURS.iter().find(|row| row.0 == self).unwrap_or(float)
    }
}

impl Format {
    pub const fn new(channels: Channels, component: Component) -> Self {
        Self {
            channels,
            component,
        }
    }

    pub(in crate::gl) fn sized(internal: GLenum) -> Option<Self> {
        all()
            .find(|(name, _)| *name == internal)
            .map(|(_, format)| format)
    }

    /// An unsigned integer format whose texels are as large, for copying bits unchanged.
    pub(in crate::gl) fn as_raw_bits(self) -> Self {
        match self.texel_size() {
            1 => Self::new(Channels::R, Component::Uint8),
            2 => Self::new(Channels::R, Component::Uint16),
            4 => Self::new(Channels::R, Component::Uint32),
            8 => Self::new(Channels::Rg, Component::Uint32),
            _ => Self::new(Channels::Rgba, Component::Uint32),
        }
    }

    /// The format of a private texture that can stand in for one of this format.
    pub fn unswapped(self) -> Self {
        match self.channels {
            Channels::Bgra => Self::new(Channels::Rgba, self.component),
            _ => self,
        }
    }

    pub fn is_depth(self) -> bool {
        matches!(self.channels, Channels::Depth | Channels::DepthStencil)
    }

    /// Bytes in a texel as it is handed over.
    pub fn texel_size(self) -> usize {
        let channels = match self.channels {
            Channels::R | Channels::Depth | Channels::DepthStencil => 1,
            Channels::Rg => 2,
            Channels::Rgba | Channels::Bgra | Channels::Srgba => 4,
        };
        channels * self.component.size()
    }

    pub(in crate::gl) fn internal(self) -> GLenum {
        all()
            .find(|(_, format)| *format == self)
            .map_or(GL_NONE, |(name, _)| name)
    }

    /// The `format` and `type` of a pixel transfer.
    pub(in crate::gl) fn transfer(self) -> (GLenum, GLenum) {
        let Row(.., kind, _) = *self.component.row();
        let layout = match (self.channels, self.component.is_integer()) {
            (Channels::R, false) => GL_RED,
            (Channels::R, true) => GL_RED_INTEGER,
            (Channels::Rg, false) => GL_RG,
            (Channels::Rg, true) => GL_RG_INTEGER,
            (Channels::Rgba | Channels::Srgba, false) => GL_RGBA,
            (Channels::Rgba | Channels::Srgba, true) => GL_RGBA_INTEGER,
            (Channels::Bgra, _) => GL_BGRA,
            (Channels::Depth | Channels::DepthStencil, _) => GL_DEPTH_COMPONENT,
        };
        (layout, kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_has_one_name_and_raw_bits_of_its_size() {
        assert_eq!(all().count(), 42);
        for (name, format) in all() {
            assert_eq!(
                (Format::sized(name), format.internal()),
                (Some(format), name)
            );
            assert_eq!(format.as_raw_bits().texel_size(), format.texel_size());
        }
    }
}
