//! Reaches an EGL image through a GL object of our own.

use crate::gl::error::{fault, require};
use crate::gl::sys::*;
use crate::gl::{Handle, Hidden, Image, Object, Pixels, Region, Result, Target};

impl Hidden<'_> {
    /// A renderbuffer on the storage of an EGL image. A texture would serve less well: Mesa's
    /// transfers ignore the level and layer that the image was made from.
    pub fn wrap_egl_image(&self, image: Handle) -> Result<Object> {
        require!(
            self.group.capabilities().egl_image,
            Operation,
            "the GL driver lacks GL_OES_EGL_image"
        );
        require!(image != Handle(0), Object, "the EGL image is null");
        let wrapper = self.generate(Target::RENDERBUFFER);
        self.gl.glBindRenderbuffer(GL_RENDERBUFFER, wrapper.name);
        // SAFETY: the driver looks the handle up among the display's images.
        unsafe {
            self.gl
                .glEGLImageTargetRenderbufferStorageOES(GL_RENDERBUFFER, image.raw())
        };
        self.gl.glBindRenderbuffer(GL_RENDERBUFFER, 0);
        let outcome = match self.take_error() {
            GL_NO_ERROR => Ok(()),
            GL_INVALID_VALUE => Err(fault!(
                Object,
                "{image} is not an image of that EGL display"
            )),
            _ => Err(fault!(
                Format,
                "GL cannot render to the format of EGL image {image}"
            )),
        };
        self.keep(wrapper, outcome)
    }

    /// Whether the image is a later face or slice of a texture. Mesa reads such a wrapper rightly,
    /// but turns it to layer 0 once it has been in a blit, and exports layer 0. So a second wrapper
    /// is put through a blit, and is then seen to share its first texel with `wrapper` or not.
    pub fn is_later_layer(&self, handle: Handle, wrapper: Object, image: &Image) -> Result<bool> {
        let (format, texel) = (image.format, Region::whole([1; 3]));
        let second = self.wrap_egl_image(handle)?;
        let _second = self.delete_later(second);
        let scratch = self.create_image(Target::TEXTURE_2D, format, texel.size, 1)?;
        let _scratch = self.delete_later(scratch);
        self.blit(second, scratch, format, texel)?;

        let read = |object| {
            let mut bytes = vec![0; format.texel_size()];
            self.read_image(object, image, Pixels::in_bytes(&mut bytes, format, texel))
                .map(|()| bytes)
        };
        let write = |bytes: &mut [u8]| {
            self.write_image(second, image, Pixels::in_bytes(bytes, format, texel))
        };
        let (before, mut saved) = (read(wrapper)?, read(second)?);
        if before != saved {
            return Ok(true);
        }
        let after = write(&mut vec![
            if saved[saved.len() - 1] < 0x20 {
                0x33
            } else {
                0x11
            };
            saved.len()
        ])
        .and_then(|()| read(wrapper));
        write(&mut saved)?;
        self.finish()?;
        Ok(after? == before)
    }
}
