//! Renders to a private image, which is when a GPU compresses.

use crate::gl::sys::*;
use crate::gl::{Component, Format, Hidden, Image, Kind, Object, Pixels, Region, Result, Target};

impl Hidden<'_> {
    /// Clears the first layer to a colour that every GPU can clear to without writing texels. False
    /// if GL cannot render to the image.
    pub fn clear_first_layer(&self, object: Object, format: Format) -> Result<bool> {
        use Component::*;
        let Some(_target) = self.render_target(object) else {
            return Ok(false);
        };
        match format.component {
            Int8 | Int16 | Int32 => self.gl.glClearBufferiv(GL_COLOR, 0, &[1, 0, 0, 1]),
            Uint8 | Uint16 | Uint32 => self.gl.glClearBufferuiv(GL_COLOR, 0, &[1, 0, 0, 1]),
            _ => self.gl.glClearBufferfv(GL_COLOR, 0, &[1.0, 0.0, 0.0, 1.0]),
        }
        self.check("clear a private image")?;
        self.finish()?;
        Ok(true)
    }

    /// Draws packed `texels` into the corner of the first layer. False if GL cannot render to the
    /// image.
    pub fn draw_to_first_layer(
        &self,
        object: Object,
        image: &Image,
        [width, height]: [usize; 2],
        texels: &mut [u8],
    ) -> Result<bool> {
        let (format, size) = (image.format, [width, height, 1]);
        let source = self.create_image(Target::TEXTURE_2D, format.unswapped(), size, 1)?;
        let _source = self.delete_later(source);
        let pixels = Pixels::in_bytes(texels, format, Region::whole(size))?;
        self.write_image(source, &Image { size, ..*image }, pixels)?;

        let Some(_target) = self.render_target(object) else {
            return Ok(false);
        };
        let _from = self.framebuffer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, source, 0);
        let (right, top, mask) = (width as i32, height as i32, GL_COLOR_BUFFER_BIT);
        self.gl
            .glBlitFramebuffer(0, 0, right, top, 0, 0, right, top, mask, GL_NEAREST);
        self.check("draw to a private image")?;
        self.finish()?;
        Ok(true)
    }

    /// Binds the first layer for drawing. The rows of a 1D array are layers, so it is left out.
    fn render_target(&self, object: Object) -> Option<impl Sized> {
        if object.target.kind == Kind::Texture1dArray {
            return None;
        }
        let target = self.framebuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, object, 0);
        let status = self.gl.glCheckFramebufferStatus(GL_DRAW_FRAMEBUFFER);
        (self.take_error() == GL_NO_ERROR && status == GL_FRAMEBUFFER_COMPLETE).then_some(target)
    }
}
