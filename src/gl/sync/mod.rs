//! Points in GL's work that can be waited for, without holding up anything else.

mod follow;
pub mod waiters;

use std::sync::{Arc, mpsc};
use std::time::Duration;

use self::waiters::Lease;
use crate::gl::context::own::OwnContext;
use crate::gl::error::{fault, require};
use crate::gl::sys::*;
use crate::gl::{Current, Handle, Result, ShareGroup};

/// How long a fence is waited for before it is handed back as pending. An idle GPU answers sooner,
/// and a change of threads costs about as much.
const GLANCE: Duration = Duration::from_micros(200);

/// How long a thread of ours waits for one fence before it turns to its other jobs.
const TURN: Duration = Duration::from_millis(1);

#[must_use = "GL's work may not be done yet"]
pub enum SyncPoint {
    Signalled,
    Pending(Fence),
}

/// A flushed sync object of our own.
pub struct Fence {
    group: Arc<ShareGroup>,
    /// `None` once it has been deleted.
    sync: Option<Handle>,
    waiter: Option<Lease>,
}

impl SyncPoint {
    pub fn wait(self) -> Result<()> {
        let Self::Pending(mut fence) = self else {
            return Ok(());
        };
        if let Some((current, sync)) = fence.group.member_on_this_thread().zip(fence.sync) {
            fence.sync = None;
            return wait_and_delete(current.gl, sync);
        }
        let (reply, answer) = mpsc::sync_channel(1);
        fence.watch(Box::new(move |outcome| drop(reply.send(outcome))));
        answer
            .recv()
            .unwrap_or_else(|_| Err(fault!(Resources, "the wait for GL was given up")))
    }

    /// Calls `done` once, at once or on a thread of ours, which it must not hold up. It gets an
    /// error if the display goes first.
    pub fn when_signalled(self, done: impl FnOnce(Result<()>) + Send + 'static) {
        match self {
            Self::Signalled => done(Ok(())),
            Self::Pending(fence) => fence.watch(Box::new(done)),
        }
    }
}

impl Fence {
    fn new(group: Arc<ShareGroup>, sync: Handle, waiter: Option<Lease>) -> Self {
        Self {
            group,
            sync: Some(sync),
            waiter,
        }
    }

    /// Gives the fence one turn after another until it is signalled. The hidden context takes them
    /// for as long as no waiter can.
    fn watch(mut self, done: Box<dyn FnOnce(Result<()>) + Send>) {
        if self.waiter.is_none() {
            self.waiter = self.group.waiters.lease_at_once();
        }
        let context = self.waiter.as_ref().map(Lease::context);
        let context = Arc::clone(context.unwrap_or(&self.group.hidden));
        context.post(move |context| match self.wait_one_turn(context) {
            Ok(false) => self.watch(done),
            outcome => {
                // Whoever `done` wakes finds the waiter idle.
                drop(self.waiter.take());
                done(outcome.map(drop));
            }
        });
    }

    /// Whether the fence has been signalled.
    fn wait_one_turn(&mut self, context: &OwnContext) -> Result<bool> {
        let guard = context.enter()?;
        let gl = guard.gl();
        let sync = self.sync.filter(|sync| gl.glIsSync(sync.raw()) != 0);
        let sync = sync.ok_or_else(|| fault!(Object, "the GL share group is gone"))?;
        let is_signalled = wait_at_most(gl, sync, TURN)?;
        if is_signalled {
            gl.glDeleteSync(sync.raw());
            self.sync = None;
        }
        Ok(is_signalled)
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        if let Some(sync) = self.sync {
            self.group.hidden.post(move |hidden| {
                if let Ok(guard) = hidden.enter() {
                    guard.gl().glDeleteSync(sync.raw());
                }
            });
        }
    }
}

impl Current<'_> {
    /// Waits until everything that was asked of this context is done.
    pub fn finish(&self) -> Result<()> {
        wait_and_delete(self.gl, insert(self.gl)?)
    }

    /// The point at which everything that was asked of this context is done, after a short wait.
    pub(in crate::gl) fn sync_point(&self) -> Result<SyncPoint> {
        let sync = insert(self.gl)?;
        match wait_at_most(self.gl, sync, GLANCE) {
            Ok(false) => match self.group.this.upgrade() {
                Some(group) => Ok(SyncPoint::Pending(Fence::new(group, sync, None))),
                None => wait_and_delete(self.gl, sync).map(|()| SyncPoint::Signalled),
            },
            outcome => {
                self.gl.glDeleteSync(sync.raw());
                outcome.map(|_| SyncPoint::Signalled)
            }
        }
    }

    /// Waits until the driver's own threads have taken every command, but not for the GPU.
    pub(in crate::gl) fn wait_for_submission(&self) -> Result<()> {
        let sync = insert(self.gl)?;
        let outcome = wait_at_most(self.gl, sync, Duration::ZERO);
        self.gl.glDeleteSync(sync.raw());
        outcome.map(drop)
    }
}

fn insert(gl: Gl) -> Result<Handle> {
    Handle::live(gl.glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0))
        .ok_or_else(|| fault!(Resources, "GL could not make a fence"))
}

/// Whether `sync` was signalled within `limit`.
fn wait_at_most(gl: Gl, sync: Handle, limit: Duration) -> Result<bool> {
    let nanoseconds = limit.as_nanos() as u64;
    let status = gl.glClientWaitSync(sync.raw(), GL_SYNC_FLUSH_COMMANDS_BIT, nanoseconds);
    let is_signalled = matches!(status, GL_ALREADY_SIGNALED | GL_CONDITION_SATISFIED);
    require!(
        is_signalled || status == GL_TIMEOUT_EXPIRED,
        Resources,
        "the wait for GL to finish failed"
    );
    Ok(is_signalled)
}

fn wait_and_delete(gl: Gl, sync: Handle) -> Result<()> {
    let outcome = loop {
        match wait_at_most(gl, sync, Duration::from_secs(1)) {
            Ok(false) => {}
            outcome => break outcome,
        }
    };
    gl.glDeleteSync(sync.raw());
    outcome.map(drop)
}
