//! A context of the share group that is current on this thread.

use crate::gl::sys::*;
use crate::gl::{Handle, ShareGroup};

/// Its methods leave the context's state and error flag as they were.
pub struct Current<'a> {
    pub(in crate::gl) gl: Gl<'a>,
    pub(in crate::gl) group: &'a ShareGroup,
    pub(in crate::gl) context: Handle,
}

impl Current<'_> {
    /// Whether this is the context that the application named, and not another of its group.
    pub fn is_app_context(&self) -> bool {
        self.group.app_context == Some(self.context)
    }

    pub(super) fn is_hidden(&self) -> bool {
        self.context == self.group.hidden_handle
    }

    /// Starts what was asked of this context.
    pub fn flush(&self) {
        self.gl.glFlush();
    }

    /// Whether an object can be asked about without being bound.
    #[inline]
    pub fn has_direct_state_access(&self) -> bool {
        // On GLX the hidden context is desktop GL whatever this one is.
        self.group.capabilities().direct_state_access && !self.gl.is_es()
    }

    /// Whether the buffer is mapped. False where asking would take a binding.
    pub fn is_mapped(&self, buffer: u32) -> bool {
        let mut mapped = 0;
        if self.has_direct_state_access() && self.gl.glIsBuffer(buffer) != 0 {
            self.gl
                .glGetNamedBufferParameteriv(buffer, GL_BUFFER_MAPPED, &mut mapped);
        }
        mapped != 0
    }

    /// Mesa answers repeated `glReadPixels` calls from a copy that only this context's own drawing
    /// would drop. Choosing the read buffer again drops it too.
    pub fn forget_read_pixels(&self) {
        if self.group.quirks().caches_read_pixels()
            && self.gl.integer(GL_READ_FRAMEBUFFER_BINDING) != 0
        {
            self.gl
                .glReadBuffer(self.gl.integer(GL_READ_BUFFER) as GLenum);
        }
    }
}
