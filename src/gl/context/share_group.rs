//! A share group, and the hidden context that we keep in it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, TryRecvError};
use std::sync::{Arc, OnceLock, Weak};

use super::hidden::Capabilities;
use super::worker::{Worker, enter_gl};
use crate::dmabuf::PciAddress;
use crate::gl::error::{fault, require};
use crate::gl::interop::Interop;
use crate::gl::sys::*;
use crate::gl::winsys::WindowSystem;
use crate::gl::winsys::egl::Egl;
use crate::gl::{AppContext, Current, Fault, Handle, Hidden, Quirks, Result};

pub struct ShareGroup {
    pub(in crate::gl) window_system: Box<dyn WindowSystem>,
    pub(in crate::gl) interop: Option<Interop>,
    functions: Functions,
    pub(in crate::gl) app_context: Option<Handle>,
    hidden: Handle,
    /// A sync object of the hidden context's. A context that knows it is in the share group. That
    /// also holds when a handle has been destroyed and given to an unrelated context.
    token: AtomicUsize,
    capabilities: OnceLock<Capabilities>,
    /// Where nothing warns of the display's end, the hidden context is current only during a job.
    /// It then goes with the display, as a context that is current somewhere would not.
    stays_current: AtomicBool,
    closed: AtomicBool,
    /// Storage has moved while the named context was out of reach.
    pub(in crate::gl) has_stale_bindings: AtomicBool,
    pci_address: Option<PciAddress>,
    worker: Worker,
    /// Reports that posted jobs are done. That runs the application's callbacks, which may wait for
    /// a thread that waits for the worker.
    completion_thread: OnceLock<Option<Worker>>,
    /// Never sends. It hangs up when the group has been dropped.
    _alive: mpsc::Sender<()>,
}

/// A group as its display knows it.
pub struct Member {
    group: Weak<ShareGroup>,
    alive: mpsc::Receiver<()>,
}

impl Member {
    pub fn is_open(&self) -> bool {
        self.alive.try_recv() == Err(TryRecvError::Empty)
    }

    /// Returns once the group will not touch the display again, even if another thread is in the
    /// middle of dropping it.
    pub fn close(self) {
        match self.group.upgrade() {
            Some(group) => group.close(),
            None => _ = self.alive.recv(),
        }
    }
}

impl ShareGroup {
    /// Joins the share group of the application's context.
    pub fn join(app_context: AppContext) -> Result<Arc<Self>> {
        Self::start(app_context.open()?, Some(app_context.context))
    }

    /// A group with no member but ours, through which the images and fences of a display are used.
    pub fn private(egl_display: Handle) -> Result<Arc<Self>> {
        Self::start(Box::new(Egl::open(egl_display)?), None)
    }

    fn start(
        window_system: Box<dyn WindowSystem>,
        app_context: Option<Handle>,
    ) -> Result<Arc<Self>> {
        // SAFETY: the binding gives null or the function of that name.
        let functions = unsafe { Functions::load(|name| window_system.function(name)) }
            .map_err(|name| fault!(Context, "the GL driver has no {name}"))?;
        let worker = Worker::start()?;
        let hidden = window_system.create(app_context).ok_or_else(|| {
            fault!(
                Context,
                "the GL driver refused to make a second context in the share group"
            )
        })?;
        let interop = window_system.interop();
        let (_alive, alive) = mpsc::channel();
        let group = Arc::new(Self {
            _alive,
            pci_address: interop
                .as_ref()
                .and_then(|interop| interop.pci_address(hidden)),
            window_system,
            interop,
            functions,
            app_context,
            hidden,
            token: AtomicUsize::new(0),
            capabilities: OnceLock::new(),
            stays_current: AtomicBool::new(false),
            closed: AtomicBool::new(false),
            has_stale_bindings: AtomicBool::new(false),
            worker,
            completion_thread: OnceLock::new(),
        });
        let warned = group.window_system.close_with_display(Member {
            group: Arc::downgrade(&group),
            alive,
        });
        group.stays_current.store(warned, SeqCst);
        group
            .call(|hidden| hidden.prepare())
            .map_err(|error| match error.fault {
                Fault::Object => fault!(Context, "{error}"),
                _ => error,
            })?;
        Ok(group)
    }

    /// Whether objects can be exported as DMA-BUFs.
    pub fn has_interop(&self) -> bool {
        self.interop.is_some()
    }

    pub fn pci_address(&self) -> Option<PciAddress> {
        self.pci_address
    }

    pub fn is_es(&self) -> bool {
        self.capabilities().es
    }

    pub fn quirks(&self) -> Quirks {
        self.capabilities().quirks
    }

    pub(in crate::gl) fn capabilities(&self) -> Capabilities {
        self.capabilities.get().copied().unwrap_or_default()
    }

    /// The application's context on this thread, if it has one current that is in the group.
    pub fn current(&self) -> Option<Current<'_>> {
        let context = self
            .window_system
            .current()
            .filter(|context| *context != self.hidden)?;
        let current = self.on(context);
        if self.closed.load(SeqCst) || !self.is_member(&current) {
            return None;
        }
        if self.has_stale_bindings.load(SeqCst)
            && current.is_app_context()
            && self.has_stale_bindings.swap(false, SeqCst)
        {
            current.refresh_bindings();
        }
        Some(current)
    }

    /// Runs `job` on the hidden context, and waits for it.
    pub fn call<T: Send>(&self, job: impl FnOnce(&Hidden) -> Result<T> + Send) -> Result<T> {
        self.worker.call(|| self.inside(job))
    }

    /// Runs `job` on the application's context if there is one here, else on the hidden one.
    pub fn call_on<T: Send>(
        &self,
        current: Option<&Current>,
        job: impl FnOnce(&Current) -> Result<T> + Send,
    ) -> Result<T> {
        match current {
            Some(current) => job(current),
            None => self.call(|hidden| job(hidden)),
        }
    }

    /// Runs `job` on the hidden context later, then `done` with its result.
    pub fn post(
        self: &Arc<Self>,
        job: impl FnOnce(&Hidden) -> Result<()> + Send + 'static,
        done: impl FnOnce(Result<()>) + Send + 'static,
    ) {
        let group = Arc::clone(self);
        self.worker.post(move || {
            let outcome = group.inside(job);
            match group.completion_thread.get_or_init(|| Worker::start().ok()) {
                Some(completion_thread) => completion_thread.post(move || done(outcome)),
                None => done(outcome),
            }
        });
    }

    /// Destroys the hidden context. Every later job fails.
    fn close(&self) {
        let _ = self.worker.call(|| {
            let _inside = enter_gl()?;
            let entered = self.enter();
            if entered.is_ok() {
                self.on(self.hidden).gl.glDeleteSync(self.token());
            }
            // Once it has been used, only being inside it proves that the handle is still ours: the
            // application may end the display at any moment, and make new contexts.
            if !self.closed.swap(true, SeqCst) && (entered.is_ok() || self.token().is_null()) {
                self.window_system.destroy(self.hidden);
            }
            Ok(())
        });
    }

    fn on(&self, context: Handle) -> Current<'_> {
        Current {
            // SAFETY: each caller has just seen or made `context` current on this thread.
            gl: unsafe { Gl::new(&self.functions) },
            group: self,
            context,
        }
    }

    fn token(&self) -> GLsync {
        Handle(self.token.load(SeqCst)).raw()
    }

    fn is_member(&self, current: &Current) -> bool {
        current.gl.glIsSync(self.token()) != 0
    }

    fn inside<T>(&self, job: impl FnOnce(&Hidden) -> Result<T>) -> Result<T> {
        let _inside = enter_gl()?;
        self.enter()?;
        let hidden = Hidden::new(self.on(self.hidden));
        let result = job(&hidden);
        if !self.stays_current.load(SeqCst) {
            self.window_system.make_current(None);
        }
        result
    }

    /// A display that has gone has taken its objects along, and the specification has a code for
    /// that.
    fn enter(&self) -> Result<()> {
        require!(
            !self.closed.load(SeqCst),
            Object,
            "the GL display has been closed"
        );
        if self.window_system.current() != Some(self.hidden) {
            let entered = self.window_system.make_current(Some(self.hidden));
            require!(
                entered,
                Object,
                "the GL display is gone, or takes no context without a surface"
            );
        }
        let current = self.on(self.hidden);
        if self.token().is_null() {
            let token = current.gl.glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
            self.token.store(token as usize, SeqCst);
            self.capabilities
                .get_or_init(|| Capabilities::of(current.gl));
        }
        if !self.is_member(&current) {
            self.window_system.make_current(None);
            return Err(fault!(Object, "the GL share group is gone"));
        }
        Ok(())
    }
}

impl Drop for ShareGroup {
    fn drop(&mut self) {
        self.close();
    }
}
