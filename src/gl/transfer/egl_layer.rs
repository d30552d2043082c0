//! Writes to an EGL image that may be a face or slice of a texture.

use crate::gl::error::require;
use crate::gl::sys::*;
use crate::gl::{Channels, Format, Hidden, Object, Region, Result};

impl Hidden<'_> {
    /// Whether a write reaches a face or slice in this format. Mesa turns an sRGB wrapper to
    /// layer 0 as soon as it is drawn to.
    pub fn can_write_egl_layer(&self, format: Format) -> bool {
        self.group.capabilities().copy_pixels
            && format.channels != Channels::Srgba
            && !format.is_depth()
    }

    /// Of all that writes to a renderbuffer without converting, only `glCopyPixels` keeps to the
    /// wrapper's layer.
    pub(super) fn copy_to_egl_layer(
        &self,
        scratch: Object,
        wrapper: Object,
        format: Format,
        region: Region,
    ) -> Result<()> {
        require!(
            self.can_write_egl_layer(format),
            Operation,
            "GL cannot write to this EGL image of a face or slice"
        );
        let ([x, y, _], [width, height, _]) = region.corners();
        let _from = self.framebuffer(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, scratch, 0);
        let _to = self.framebuffer(GL_DRAW_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, wrapper, 0);
        self.gl.glWindowPos2i(x, y);
        self.gl.glCopyPixels(0, 0, width, height, GL_COLOR);
        self.check("write an EGL image")?;
        // llvmpipe 25 lets a read overtake a copy whose framebuffer has gone.
        self.finish()
    }
}
