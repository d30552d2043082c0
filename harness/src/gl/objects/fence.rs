//! Sync objects.

use crate::gl::raw as gl;

/// A `GLsync`.
#[derive(Debug)]
pub struct Fence(usize);

impl Fence {
    /// A fence behind the current context's work so far. It is not flushed.
    pub fn insert() -> Self {
        // SAFETY: no memory is passed.
        Self(unsafe { gl::FenceSync(gl::SYNC_GPU_COMMANDS_COMPLETE, 0) } as usize)
    }

    pub fn raw(&self) -> gl::types::GLsync {
        self.0 as _
    }

    pub fn delete(self) {
        // SAFETY: GL checks the handle.
        unsafe { gl::DeleteSync(self.raw()) }
    }
}
