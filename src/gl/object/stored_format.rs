//! Asks GL how it stores an image, and finds the format that OpenCL is shown.

use super::refused_formats;
use super::widening::Stored;
use crate::gl::error::fault;
use crate::gl::sys::*;
use crate::gl::{Error, Format, Hidden, Kind, Object, Result, ShownFormat, Target};

/// The same format as `glTexStorage2D` takes it, for one that has neither red nor depth.
pub(in crate::gl) fn sized_legacy_format(internal: GLenum) -> GLenum {
    match internal {
        GL_ALPHA => GL_ALPHA8,
        GL_LUMINANCE => GL_LUMINANCE8,
        GL_LUMINANCE_ALPHA => GL_LUMINANCE8_ALPHA8,
        GL_INTENSITY => GL_INTENSITY8,
        _ => internal,
    }
}

fn is_srgb(internal: GLenum) -> bool {
    matches!(
        internal,
        GL_SRGB..=GL_SLUMINANCE8 | GL_SR8_EXT | GL_SRG8_EXT
    )
}

fn no_mapping(object: Object, name: &str) -> Error {
    fault!(
        Format,
        "{object} has internal format {name}, which has no OpenCL image format"
    )
}

impl Hidden<'_> {
    /// For an object that is bound, and has this internal format.
    pub(super) fn shown_format(&self, object: Object, internal: GLenum) -> Result<ShownFormat> {
        if let Some(format) = Format::sized(internal) {
            return Ok(ShownFormat::of_twin(format));
        }
        if let Some(name) = refused_formats::name(internal) {
            return Err(no_mapping(object, &name));
        }
        let stored = match object.target.kind {
            Kind::Renderbuffer => self.renderbuffer_storage(object, internal),
            _ => self.texture_storage(object, internal),
        };
        stored
            .and_then(|stored| ShownFormat::holding(internal, stored))
            .ok_or_else(|| no_mapping(object, &format!("{internal:#06x}")))
    }

    /// `None` if it is compressed, or if this kind of GL cannot tell.
    fn texture_storage(&self, texture: Object, internal: GLenum) -> Option<Stored> {
        let ask = |name| self.level_value(texture.target.name, texture.level, name);
        if ask(GL_TEXTURE_COMPRESSED) != 0 {
            return None;
        }
        let mut stored = Stored {
            colour: [
                GL_TEXTURE_RED_SIZE,
                GL_TEXTURE_GREEN_SIZE,
                GL_TEXTURE_BLUE_SIZE,
                GL_TEXTURE_ALPHA_SIZE,
            ]
            .map(ask),
            depth: ask(GL_TEXTURE_DEPTH_SIZE),
            stencil: ask(GL_TEXTURE_STENCIL_SIZE),
            srgb: is_srgb(internal),
            ..Stored::default()
        };
        if stored.colour[0] == 0 && stored.depth == 0 {
            self.take_error();
            stored.luminance = ask(GL_TEXTURE_LUMINANCE_SIZE);
            stored.intensity = ask(GL_TEXTURE_INTENSITY_SIZE);
            if self.take_error() != GL_NO_ERROR {
                return None;
            }
        }
        let classes = [
            (stored.depth, GL_TEXTURE_DEPTH_TYPE),
            (stored.colour[0], GL_TEXTURE_RED_TYPE),
            (stored.luminance, GL_TEXTURE_LUMINANCE_TYPE),
            (stored.intensity, GL_TEXTURE_INTENSITY_TYPE),
            (stored.colour[3], GL_TEXTURE_ALPHA_TYPE),
        ];
        let (_, class) = classes.into_iter().find(|(bits, _)| *bits > 0)?;
        stored.class = ask(class) as GLenum;
        Some(stored)
    }

    fn renderbuffer_storage(&self, renderbuffer: Object, internal: GLenum) -> Option<Stored> {
        let ask = |name| self.renderbuffer_value(name);
        let colour = [
            GL_RENDERBUFFER_RED_SIZE,
            GL_RENDERBUFFER_GREEN_SIZE,
            GL_RENDERBUFFER_BLUE_SIZE,
            GL_RENDERBUFFER_ALPHA_SIZE,
        ]
        .map(ask);
        let depth = ask(GL_RENDERBUFFER_DEPTH_SIZE);
        let point = match (colour[0], depth) {
            (0, 0) => return self.storage_of_like_texture(internal),
            (_, 0) => GL_COLOR_ATTACHMENT0,
            _ => GL_DEPTH_ATTACHMENT,
        };
        // Only a framebuffer can be asked what the bits mean.
        let _framebuffer = self.framebuffer(GL_READ_FRAMEBUFFER, point, renderbuffer, 0);
        let encoding = self.attachment_value(point, GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING);
        Some(Stored {
            colour,
            depth,
            stencil: ask(GL_RENDERBUFFER_STENCIL_SIZE),
            class: self.attachment_value(point, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE),
            srgb: encoding == GL_SRGB,
            ..Stored::default()
        })
    }

    /// Only a texture can be asked whether it has luminance, intensity or alpha alone.
    fn storage_of_like_texture(&self, internal: GLenum) -> Option<Stored> {
        let internal = sized_legacy_format(internal);
        self.take_error();
        let texture = self.create_image_as(Target::TEXTURE_2D, internal, [1; 3], 1);
        let texture = texture.ok()?;
        let _texture = self.delete_later(texture);
        let _bound = self.bind(texture).ok()?;
        self.texture_storage(texture, internal)
    }
}
