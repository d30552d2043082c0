//! A context of our own, and the thread that it works on.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::worker::{Worker, enter_gl};
use crate::exit;
use crate::gl::error::{fault, require};
use crate::gl::sys::*;
use crate::gl::winsys::Binding;
use crate::gl::{Handle, Result};

pub struct OwnContext {
    binding: Arc<Binding>,
    handle: OnceLock<Handle>,
    /// Only where the driver makes no context current without a surface.
    pbuffer: OnceLock<Handle>,
    /// A sync object of this context's. A context that knows it is in the share group. That also
    /// holds when a handle has been destroyed and given to an unrelated context.
    token: OnceLock<Handle>,
    /// Where nothing warns of the display's end, the context is current only during a job. It then
    /// goes with the display, as a context that is current somewhere would not.
    stays_current: AtomicBool,
    closed: AtomicBool,
    worker: Worker,
}

/// Keeps an [`OwnContext`] current on its thread, and the process from exiting beneath it.
pub struct CurrentGuard<'a> {
    context: &'a OwnContext,
    /// False if the context was current before, as it is for a job within a job.
    releases: bool,
    _hold: exit::Hold,
}

impl CurrentGuard<'_> {
    pub fn gl(&self) -> Gl<'_> {
        // SAFETY: the context is current for as long as the guard lives.
        unsafe { Gl::new(&self.context.binding.functions) }
    }
}

impl Drop for CurrentGuard<'_> {
    fn drop(&mut self) {
        if self.releases {
            self.context.binding.window_system.clear_current();
        }
    }
}

impl OwnContext {
    /// Starts the thread. There is no GL context until [`Self::create`].
    pub fn start(binding: &Arc<Binding>, thread_name: &str) -> Result<Self> {
        Ok(Self {
            binding: Arc::clone(binding),
            handle: OnceLock::new(),
            pbuffer: OnceLock::new(),
            token: OnceLock::new(),
            stays_current: AtomicBool::new(false),
            closed: AtomicBool::new(false),
            worker: Worker::start(thread_name)?,
        })
    }

    /// Makes the GL context, in the share group of `share` or else in its own.
    pub fn create(&self, share: Option<Handle>) -> Result<Handle> {
        let handle = self.binding.window_system.create(share).ok_or_else(|| {
            fault!(
                Context,
                "the GL driver refused to make a second context in the share group"
            )
        })?;
        Ok(*self.handle.get_or_init(|| handle))
    }

    pub fn stays_current(&self) -> bool {
        self.stays_current.load(SeqCst)
    }

    /// For a context that is sure to be closed before its display is.
    pub fn keep_current(&self) {
        self.stays_current.store(true, SeqCst);
    }

    /// Whether the context that `gl` speaks to shares its objects with this one.
    pub fn shares_with(&self, gl: Gl) -> bool {
        let is_known = |token: &Handle| gl.glIsSync(token.raw()) != 0;
        !self.closed.load(SeqCst) && self.token.get().is_some_and(is_known)
    }

    /// Runs `job` with the context current, and waits for it.
    pub fn call<T: Send>(&self, job: impl FnOnce(Gl) -> Result<T> + Send) -> Result<T> {
        self.worker.call(|| job(self.enter()?.gl()))
    }

    /// Has `job` run later on the context's thread, where it may [`Self::enter`].
    pub fn post(self: &Arc<Self>, job: impl FnOnce(&Self) + Send + 'static) {
        let context = Arc::clone(self);
        self.worker.post(move || job(&context));
    }

    /// As [`Worker::set_timer`], on the context's thread.
    pub fn set_timer(
        &self,
        delay: Duration,
        job: impl FnMut() -> Option<Duration> + Send + 'static,
    ) {
        self.worker.set_timer(delay, job);
    }

    /// Makes the context current. Only its own thread may ask.
    ///
    /// A display that has gone has taken its objects along, and the specification has a code for
    /// that.
    pub fn enter(&self) -> Result<CurrentGuard<'_>> {
        debug_assert!(self.worker.is_this_thread());
        let hold = enter_gl()?;
        let handle = self.handle.get().copied();
        require!(
            handle.is_some() && !self.closed.load(SeqCst),
            Object,
            "the GL display has been closed"
        );
        let window_system = &self.binding.window_system;
        let was_current = window_system.current() == handle;
        require!(
            was_current || handle.is_some_and(|handle| self.make_current(handle)),
            Object,
            "the GL display is gone, or takes a context neither without a surface nor on a pbuffer"
        );
        let mut guard = CurrentGuard {
            context: self,
            releases: true,
            _hold: hold,
        };
        let gl = guard.gl();
        if self.token.get().is_none() {
            let token = Handle::live(gl.glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
            require!(
                token.is_some_and(|token| self.token.set(token).is_ok()),
                Context,
                "sharing needs OpenGL 3.2 or OpenGL ES 3.0, and the driver has {}",
                gl.string(GL_VERSION)
            );
        }
        require!(self.shares_with(gl), Object, "the GL share group is gone");
        guard.releases = !was_current && !self.stays_current();
        Ok(guard)
    }

    fn make_current(&self, handle: Handle) -> bool {
        let window_system = &self.binding.window_system;
        if window_system.make_current(handle, self.pbuffer.get().copied()) {
            return true;
        }
        // A context that has worked before has gone with its display.
        if self.token.get().is_some() || self.pbuffer.get().is_some() {
            return false;
        }
        log::debug!("the GL driver wants a surface for a context, which gets a pbuffer");
        window_system.create_pbuffer(handle).is_some_and(|pbuffer| {
            self.pbuffer.get_or_init(|| pbuffer);
            window_system.make_current(handle, Some(pbuffer))
        })
    }

    /// Destroys the context, and waits for that. Every later job fails.
    pub fn close(&self) {
        let window_system = &self.binding.window_system;
        let Ok(_hold) = enter_gl() else {
            return;
        };
        let destroy = |handle| window_system.destroy(handle, self.pbuffer.get().copied());
        let left = self.worker.call(|| {
            let Some(handle) = self.retire() else {
                return Ok(None);
            };
            if window_system.can_be_locked() {
                window_system.clear_current();
                return Ok(Some(handle));
            }
            destroy(handle);
            Ok(None)
        });
        // This thread may hold the display's lock, for which the context's own would wait for ever.
        if let Ok(Some(handle)) = left {
            self.wait_for_callers_gl_thread();
            destroy(handle);
        }
    }

    /// Marks the context as closed and leaves it current. Gives its handle if that is to be destroyed.
    fn retire(&self) -> Option<Handle> {
        // Once it has been used, only being inside it proves that the handle is still ours: the
        // application may end the display at any moment, and make new contexts.
        let mut guard = self.enter().ok();
        if let Some((guard, token)) = guard.as_mut().zip(self.token.get()) {
            guard.gl().glDeleteSync(token.raw());
            guard.releases = false;
        }
        let is_ours = guard.is_some() || self.token.get().is_none();
        let was_open = !self.closed.swap(true, SeqCst);
        self.handle.get().copied().filter(|_| is_ours && was_open)
    }

    /// Mesa flushes the current context while it destroys another, without waiting for the thread
    /// that runs that context's commands. Any query waits for it.
    fn wait_for_callers_gl_thread(&self) {
        if self.binding.window_system.current().is_some() {
            // SAFETY: a context is current, and only this thread changes that.
            unsafe { Gl::new(&self.binding.functions) }.string(GL_VERSION);
        }
    }
}
