//! The kinds of GL object that can be shared.

use std::fmt;

use crate::gl::sys::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Buffer,
    TextureBuffer,
    Renderbuffer,
    Texture1d,
    Texture1dArray,
    /// Also a rectangle, a multisample texture, and a face of a cube map.
    Texture2d,
    Texture2dArray,
    Texture3d,
}

impl Kind {
    /// Whether its storage is a buffer's.
    pub(in crate::gl) fn is_in_buffer(self) -> bool {
        matches!(self, Self::Buffer | Self::TextureBuffer)
    }

    /// The number of coordinates that name a texel, a layer among them.
    pub(in crate::gl) fn axes(self) -> usize {
        match self {
            Self::Buffer | Self::TextureBuffer | Self::Texture1d => 1,
            Self::Renderbuffer | Self::Texture1dArray | Self::Texture2d => 2,
            Self::Texture2dArray | Self::Texture3d => 3,
        }
    }

    /// The number of leading axes that halve from one level to the next.
    pub(in crate::gl) fn halving_axes(self) -> usize {
        self.axes() - usize::from(matches!(self, Self::Texture1dArray | Self::Texture2dArray))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// As the application passes it.
    pub name: GLenum,
    pub kind: Kind,
    /// Differs from `name` for a face of a cube map.
    pub(in crate::gl) bind_name: GLenum,
    pub(in crate::gl) binding_query: GLenum,
    pub(in crate::gl) label: &'static str,
}

const fn row(name: GLenum, kind: Kind, binding_query: GLenum, label: &'static str) -> Target {
    Target {
        name,
        kind,
        bind_name: name,
        binding_query,
        label,
    }
}

const TEXTURES: [Target; 10] = [
    Target::TEXTURE_2D,
    Target::TEXTURE_2D_MULTISAMPLE,
    row(
        GL_TEXTURE_2D_MULTISAMPLE_ARRAY,
        Kind::Texture2dArray,
        GL_TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY,
        "multisample array texture",
    ),
    row(
        GL_TEXTURE_1D,
        Kind::Texture1d,
        GL_TEXTURE_BINDING_1D,
        "1D texture",
    ),
    row(
        GL_TEXTURE_1D_ARRAY,
        Kind::Texture1dArray,
        GL_TEXTURE_BINDING_1D_ARRAY,
        "1D array texture",
    ),
    row(
        GL_TEXTURE_BUFFER,
        Kind::TextureBuffer,
        GL_TEXTURE_BINDING_BUFFER,
        "buffer texture",
    ),
    row(
        GL_TEXTURE_RECTANGLE,
        Kind::Texture2d,
        GL_TEXTURE_BINDING_RECTANGLE,
        "rectangle texture",
    ),
    row(
        GL_TEXTURE_2D_ARRAY,
        Kind::Texture2dArray,
        GL_TEXTURE_BINDING_2D_ARRAY,
        "2D array texture",
    ),
    row(
        GL_TEXTURE_3D,
        Kind::Texture3d,
        GL_TEXTURE_BINDING_3D,
        "3D texture",
    ),
    row(
        GL_TEXTURE_CUBE_MAP,
        Kind::Texture2d,
        GL_TEXTURE_BINDING_CUBE_MAP,
        "cube map",
    ),
];

pub(in crate::gl) const FACES: std::ops::RangeInclusive<GLenum> =
    GL_TEXTURE_CUBE_MAP_POSITIVE_X..=GL_TEXTURE_CUBE_MAP_NEGATIVE_Z;

impl Target {
    pub const BUFFER: Self = row(GL_ARRAY_BUFFER, Kind::Buffer, GL_NONE, "buffer");
    pub const RENDERBUFFER: Self =
        row(GL_RENDERBUFFER, Kind::Renderbuffer, GL_NONE, "renderbuffer");
    pub const TEXTURE_2D: Self = row(
        GL_TEXTURE_2D,
        Kind::Texture2d,
        GL_TEXTURE_BINDING_2D,
        "2D texture",
    );
    pub(in crate::gl) const TEXTURE_2D_MULTISAMPLE: Self = row(
        GL_TEXTURE_2D_MULTISAMPLE,
        Kind::Texture2d,
        GL_TEXTURE_BINDING_2D_MULTISAMPLE,
        "multisample texture",
    );

    /// `None` for what OpenCL does not share, a whole cube map among it.
    pub fn texture(name: GLenum) -> Option<Self> {
        let bind_name = if FACES.contains(&name) {
            GL_TEXTURE_CUBE_MAP
        } else {
            name
        };
        let target = TEXTURES
            .into_iter()
            .find(|target| target.bind_name == bind_name)?;
        (name != GL_TEXTURE_CUBE_MAP).then_some(Self { name, ..target })
    }

    pub fn is_multisample(self) -> bool {
        [GL_TEXTURE_2D_MULTISAMPLE, GL_TEXTURE_2D_MULTISAMPLE_ARRAY].contains(&self.name)
    }

    /// Which face of a cube map this is.
    pub fn face(self) -> Option<usize> {
        FACES
            .contains(&self.name)
            .then(|| (self.name - FACES.start()) as usize)
    }

    /// The first face if this is a face of a cube map, and else the target itself.
    pub(in crate::gl) fn first_face(self) -> Self {
        let name = self.face().map_or(self.name, |_| *FACES.start());
        Self { name, ..self }
    }

    /// The number of levels in a whole chain that starts at `size`.
    pub fn chain_length(self, size: [usize; 3]) -> u32 {
        if self.kind == Kind::Renderbuffer
            || self.name == GL_TEXTURE_RECTANGLE
            || self.is_multisample()
        {
            return 1;
        }
        size[..self.kind.halving_axes()]
            .iter()
            .max()
            .map_or(1, |longest| longest.max(&1).ilog2() + 1)
    }
}

/// A GL object, or one level of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub target: Target,
    pub name: u32,
    pub level: i32,
}

impl Object {
    pub const fn new(target: Target, name: u32) -> Self {
        Self {
            target,
            name,
            level: 0,
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.target.label, self.name)?;
        if let Some(face) = self.target.face() {
            write!(out, " face {face}")?;
        }
        if self.level != 0 {
            write!(out, " level {}", self.level)?;
        }
        Ok(())
    }
}
