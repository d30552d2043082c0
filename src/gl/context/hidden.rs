//! The hidden context, whose state is ours to change.

use std::ops::Deref;

use crate::gl::error::{fault, require};
use crate::gl::sys::*;
use crate::gl::{Current, Kind, Object, Result};

/// Nothing stays bound between jobs, so the hidden context keeps no deleted object alive.
pub struct Hidden<'a>(Current<'a>);

impl<'a> Deref for Hidden<'a> {
    type Target = Current<'a>;

    fn deref(&self) -> &Current<'a> {
        &self.0
    }
}

/// Runs a closure when it goes out of scope.
pub(in crate::gl) struct Undo<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for Undo<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl<'a> Hidden<'a> {
    pub(in crate::gl) fn new(current: Current<'a>) -> Self {
        let hidden = Self(current);
        hidden.take_error();
        hidden
    }

    pub(in crate::gl) fn prepare(&self) -> Result<()> {
        let version = self.group.capabilities().version;
        require!(
            version.reaches([3, 2], [3, 1]),
            Context,
            "sharing needs OpenGL 3.2, OpenGL ES 3.1, or OpenGL ES 3.0 from a driver that also has \
             OpenGL 3.2, and the driver has {}",
            self.gl.string(GL_VERSION)
        );
        // A query that this version of GL lacks may have been among those for its capabilities.
        self.take_error();
        self.gl.glPixelStorei(GL_PACK_ALIGNMENT, 1);
        self.gl.glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
        if !version.es {
            self.gl.glClampColor(GL_CLAMP_READ_COLOR, 0);
        }
        self.check("set up a hidden context")
    }

    /// Clears the error flags, and gives the first that was set.
    pub(in crate::gl) fn take_error(&self) -> GLenum {
        let first = self.gl.glGetError();
        if first != GL_NO_ERROR {
            // A lost context reports an error for ever.
            for _ in 0..8 {
                if self.gl.glGetError() == GL_NO_ERROR {
                    break;
                }
            }
        }
        first
    }

    pub(in crate::gl) fn check(&self, action: &str) -> Result<()> {
        match self.take_error() {
            GL_NO_ERROR => Ok(()),
            GL_OUT_OF_MEMORY => Err(fault!(Resources, "GL had no memory to {action}")),
            error => Err(fault!(
                Operation,
                "GL refused to {action} (error {error:#06x})"
            )),
        }
    }

    pub(in crate::gl) fn bind_buffer(
        &self,
        target: GLenum,
        name: u32,
    ) -> Undo<impl FnMut() + use<'a>> {
        let gl = self.gl;
        gl.glBindBuffer(target, name);
        Undo(move || gl.glBindBuffer(target, 0))
    }

    /// Binds a texture or renderbuffer that exists. Binding an unused name would create one.
    pub(in crate::gl) fn bind(&self, object: Object) -> Result<Undo<impl FnMut()>> {
        let gl = self.gl;
        let Object { target, name, .. } = object;
        let bind = move |name| match target.kind {
            Kind::Renderbuffer => gl.glBindRenderbuffer(GL_RENDERBUFFER, name),
            _ => gl.glBindTexture(target.bind_name, name),
        };
        if target.kind == Kind::Renderbuffer {
            require!(
                gl.glIsRenderbuffer(name) != 0,
                Object,
                "{name} is not a GL renderbuffer"
            );
            bind(name);
        } else {
            require!(
                gl.glIsTexture(name) != 0,
                Object,
                "{name} is not a GL texture"
            );
            bind(name);
            let bound = gl.integer(target.binding_query) as u32 == name;
            self.take_error();
            require!(bound, Object, "texture {name} is not a {}", target.label);
        }
        Ok(Undo(move || bind(0)))
    }
}
