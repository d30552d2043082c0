//! Reaches an EGL image through a GL object of our own.

use crate::gl::error::{fault, require};
use crate::gl::sys::*;
use crate::gl::{Handle, Hidden, Image, Object, Result, Target};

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

    /// Whether the image may be a face or slice of a texture, whose first layer is all that Mesa
    /// would export. Nothing short of a write tells that layer from the others.
    pub fn is_egl_layer(&self, handle: Handle, wrapper: Object, image: &Image) -> Result<bool> {
        let quirks = self.group.quirks();
        if !quirks.loses_egl_image_layer {
            return Ok(false);
        }
        if !quirks.checks_egl_image_target {
            return Ok(true);
        }
        let texture = self.generate(Target::TEXTURE_2D);
        let _texture = self.delete_later(texture);
        self.gl.glBindTexture(GL_TEXTURE_2D, texture.name);
        // SAFETY: the driver has just accepted the handle for the wrapper.
        unsafe {
            self.gl
                .glEGLImageTargetTexture2DOES(GL_TEXTURE_2D, handle.raw())
        };
        let (size, _) = self.level_shape(GL_TEXTURE_2D, 0);
        require!(
            self.take_error() != GL_OUT_OF_MEMORY,
            Resources,
            "GL had no memory to look at the EGL image behind {wrapper}"
        );
        Ok(size != image.size)
    }
}
