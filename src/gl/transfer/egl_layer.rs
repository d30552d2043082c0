//! Reaches an EGL image that may be a face or slice of a texture.
//!
//! Mesa turns the renderbuffer that wraps it to layer 0 in most transfers. `glCopyPixels` is the
//! exception, and a private cube map shows how far that holds.

use super::image::Transfer;
use crate::gl::context::hidden::Undo;
use crate::gl::error::fault;
use crate::gl::sys::*;
use crate::gl::{Format, Hidden, Image, Object, Pixels, Region, Result, Target, Widening};

/// What GL can do with the face or slice behind an EGL image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerAccess {
    None,
    /// Mesa turns an sRGB wrapper to layer 0 as soon as it is drawn to.
    Read,
    ReadWrite,
}

impl Hidden<'_> {
    /// Tries the transfers on an EGL image of the last face of a private cube map.
    pub fn egl_layer_access(&self, format: Format) -> Result<LayerAccess> {
        let [first, last] = [
            GL_TEXTURE_CUBE_MAP_POSITIVE_X,
            GL_TEXTURE_CUBE_MAP_NEGATIVE_Z,
        ]
        .map(|face| Target::texture(face).expect("a face is a target"));
        let last = self.create_image(last, format.unswapped(), [1; 3], 1)?;
        let (_cube, first) = (self.delete_later(last), Object::new(first, last.name));
        let (face, layer) = (
            one_texel(format),
            Image {
                is_egl_layer: true,
                ..one_texel(format)
            },
        );
        let write = |object, image, byte| {
            let mut texel = vec![byte; format.texel_size()];
            self.write_image(
                object,
                image,
                Pixels::in_bytes(&mut texel, format, Region::whole([1; 3]))?,
            )
        };
        let holds = |object, image, byte| {
            let mut texel = vec![0; format.texel_size()];
            self.read_image(
                object,
                image,
                Pixels::in_bytes(&mut texel, format, Region::whole([1; 3]))?,
            )?;
            Ok(texel.iter().all(|found| *found == byte))
        };
        write(first, &face, 0x11)?;
        write(last, &face, 0x22)?;

        let window_system = &self.group.binding.window_system;
        let handle = window_system
            .create_image(self.context, last)
            .ok_or_else(|| fault!(Operation, "EGL makes no image of a private cube map"))?;
        let _image = Undo(|| window_system.destroy_image(handle));
        let wrapper = self.wrap_egl_image(handle)?;
        let _wrapper = self.delete_later(wrapper);
        // A read may come right and still leave the wrapper turned.
        if !(holds(wrapper, &layer, 0x22)? && holds(wrapper, &layer, 0x22)?) {
            return Ok(LayerAccess::None);
        }
        if !self.can_copy_pixels(format) {
            return Ok(LayerAccess::Read);
        }
        write(wrapper, &layer, 0x33)?;
        Ok(
            match holds(last, &face, 0x33)? && holds(wrapper, &layer, 0x33)? {
                true => LayerAccess::ReadWrite,
                false => LayerAccess::Read,
            },
        )
    }

    /// `glCopyPixels` is in the compatibility profile only, and refuses integers.
    pub(super) fn can_copy_pixels(&self, format: Format) -> bool {
        self.group.capabilities().copy_pixels && !format.component.is_integer()
    }

    /// Reads through a private texture, in a format that holds what the wrapper does.
    pub(super) fn read_egl_layer(
        &self,
        wrapper: Object,
        image: &Image,
        to: Pixels,
        transfer: Transfer,
    ) -> Result<()> {
        let region = to.region();
        let scratch =
            self.create_image_as(Target::TEXTURE_2D, image.scratch_format(), region.size, 1)?;
        let _scratch = self.delete_later(scratch);
        self.copy_pixels((wrapper, region), (scratch, [0; 3]))?;
        let _bound = self.bind(scratch)?;
        self.get_whole_image(scratch, to.at_corner(), transfer)
    }

    /// Copies a region to a place in another image.
    pub(super) fn copy_pixels(
        &self,
        from: (Object, Region),
        to: (Object, [usize; 3]),
    ) -> Result<()> {
        let ([x, y, _], [width, height, _]) = from.1.corners();
        let _from = self.framebuffer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, from.0, 0);
        let _to = self.framebuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, to.0, 0);
        self.gl.glWindowPos2i(to.1[0] as i32, to.1[1] as i32);
        self.gl.glCopyPixels(x, y, width, height, GL_COLOR);
        self.check("copy an EGL image")?;
        // llvmpipe 25 lets a read overtake a copy whose framebuffer has gone.
        self.finish()
    }
}

fn one_texel(format: Format) -> Image {
    Image {
        format,
        is_unsized: false,
        widening: Widening::None,
        size: [1; 3],
        samples: None,
        is_egl_layer: false,
        base_level: 0,
        levels: Some(1),
    }
}
