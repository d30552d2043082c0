//! Turns a fence of the application's, which it may delete at any time, into one of our own.

use std::sync::Arc;

use super::waiters::Lease;
use super::{Fence, SyncPoint, insert};
use crate::gl::error::{fault, require};
use crate::gl::sys::*;
use crate::gl::{Handle, Result, ShareGroup};

impl ShareGroup {
    /// The point at which the application's `GLsync` is signalled.
    pub fn follow_gl_sync(self: &Arc<Self>, sync: Handle) -> Result<SyncPoint> {
        let is_signalled = match self.current() {
            Some(current) => {
                // A fence that has not been flushed might never be signalled.
                current.flush();
                is_signalled(current.gl, sync)
            }
            None => {
                // The hidden context may be in the middle of a long copy.
                let waiter = self.waiters.lease_idle();
                let context = waiter.as_ref().map_or(&self.hidden, Lease::context);
                context.call(|gl| is_signalled(gl, sync))
            }
        };
        if is_signalled? {
            return Ok(SyncPoint::Signalled);
        }
        self.fence_after(|gl| {
            check_sync(gl, sync)?;
            gl.glWaitSync(sync.raw(), 0, GL_TIMEOUT_IGNORED);
            Ok(())
        })
    }

    /// The point at which the application's `EGLSync` is signalled.
    pub fn follow_egl_sync(self: &Arc<Self>, sync: Handle) -> Result<SyncPoint> {
        let window_system = &self.binding.window_system;
        let invalid = || fault!(Object, "{sync} is not a fence of that EGL display");
        if window_system.is_signalled(sync).ok_or_else(invalid)? {
            return Ok(SyncPoint::Signalled);
        }
        self.fence_after(|_| {
            let is_queued = window_system.queue_wait(sync);
            is_queued.then_some(()).ok_or_else(invalid)
        })
    }

    /// A fence in a context of ours that `queue_wait` has told to wait.
    fn fence_after(
        self: &Arc<Self>,
        queue_wait: impl FnOnce(Gl) -> Result<()> + Send,
    ) -> Result<SyncPoint> {
        let waiter = self.waiters.lease();
        let context = waiter.as_ref().map_or(&self.hidden, Lease::context);
        let sync = context.call(|gl| {
            queue_wait(gl)?;
            queue_token_work(gl);
            let sync = insert(gl)?;
            gl.glFlush();
            Ok(sync)
        })?;
        let fence = Fence::new(Arc::clone(self), sync, waiter);
        Ok(SyncPoint::Pending(fence))
    }
}

/// iris attaches a wait to its next batch and never submits an empty one, so a fence right after
/// the wait would be signalled at once. An empty query is work, and takes no shared name.
fn queue_token_work(gl: Gl) {
    let mut query = 0;
    gl.glGenQueries(1, &mut query);
    gl.glBeginQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, query);
    gl.glEndQuery(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN);
    gl.glDeleteQueries(1, &query);
}

fn check_sync(gl: Gl, sync: Handle) -> Result<()> {
    require!(
        gl.glIsSync(sync.raw()) != 0,
        Object,
        "{sync} is not a sync object of the share group"
    );
    Ok(())
}

fn is_signalled(gl: Gl, sync: Handle) -> Result<bool> {
    check_sync(gl, sync)?;
    let mut status = 0;
    gl.glGetSynciv(sync.raw(), GL_SYNC_STATUS, 1, None, &mut status);
    Ok(status as GLenum == GL_SIGNALED)
}
