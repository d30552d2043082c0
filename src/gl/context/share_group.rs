//! A share group, and the hidden context that we keep in it.

use std::sync::mpsc::{self, TryRecvError};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use super::capabilities::Capabilities;
use super::own::OwnContext;
use super::refresh::Refresher;
use crate::dmabuf::PciAddress;
use crate::gl::error::fault;
use crate::gl::interop::Interop;
use crate::gl::sync::waiters::Waiters;
use crate::gl::sys::*;
use crate::gl::transfer::shaders::Shaders;
use crate::gl::winsys::egl::Egl;
use crate::gl::winsys::{Binding, WindowSystem};
use crate::gl::{AppContext, Current, Fault, Handle, Hidden, Quirks, Result};
use crate::lock::Mutex;

pub struct ShareGroup {
    pub(in crate::gl) this: Weak<Self>,
    pub(in crate::gl) binding: Arc<Binding>,
    pub(in crate::gl) interop: Option<Interop>,
    pub(in crate::gl) app_context: Option<Handle>,
    pub(in crate::gl) hidden: Arc<OwnContext>,
    pub(super) hidden_handle: Handle,
    pub(in crate::gl) waiters: Arc<Waiters>,
    pub(in crate::gl) refresher: Refresher,
    pub(in crate::gl) shaders: Shaders,
    capabilities: OnceLock<Capabilities>,
    pci_address: Option<PciAddress>,
    /// Never sends. It hangs up when the group has done with the display.
    alive: Mutex<Option<mpsc::Sender<()>>>,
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
        if let Some(group) = self.group.upgrade() {
            group.close();
        }
        let _ = self.alive.recv();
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
        let binding = Arc::new(Binding::load(window_system)?);
        let hidden = Arc::new(OwnContext::start(&binding, "zeglass-gl")?);
        let hidden_handle = hidden.create(app_context)?;
        let interop = binding.window_system.interop();
        let (sender, alive) = mpsc::channel();
        let group = Arc::new_cyclic(|this| Self {
            this: Weak::clone(this),
            pci_address: interop
                .as_ref()
                .and_then(|interop| interop.pci_address(hidden_handle)),
            waiters: Waiters::new(&binding, &hidden, hidden_handle),
            binding,
            interop,
            app_context,
            hidden,
            hidden_handle,
            refresher: Refresher::default(),
            shaders: Shaders::default(),
            capabilities: OnceLock::new(),
            alive: Mutex::new(Some(sender)),
        });
        let member = Member {
            group: Arc::downgrade(&group),
            alive,
        };
        if group.binding.window_system.close_with_display(member) {
            group.hidden.keep_current();
        }
        let prepared = group.call(|hidden| {
            let ask = || Capabilities::of(hidden.gl, group.pci_address);
            group.capabilities.get_or_init(ask);
            hidden.prepare()
        });
        match prepared {
            Ok(()) => Ok(group),
            Err(error) if error.fault == Fault::Object => Err(fault!(Context, "{error}")),
            Err(error) => Err(error),
        }
    }

    /// False once the display has gone, even if another has come under the same handle.
    pub fn is_alive(&self) -> bool {
        self.hidden.call(|_| Ok(())).is_ok()
    }

    /// Has the hidden context's thread run `job` after `delay`, and again after each delay that it
    /// gives. The group has one timer, so this replaces an earlier job.
    pub fn set_timer(
        &self,
        delay: Duration,
        job: impl FnMut() -> Option<Duration> + Send + 'static,
    ) {
        self.hidden.set_timer(delay, job);
    }

    /// Whether objects can be exported as DMA-BUFs.
    pub fn has_interop(&self) -> bool {
        self.interop.is_some()
    }

    pub fn pci_address(&self) -> Option<PciAddress> {
        self.pci_address
    }

    /// The context that is current for the jobs of [`Self::call`]. It lasts as long as the group.
    pub fn hidden_context(&self) -> Handle {
        self.hidden_handle
    }

    pub fn is_es(&self) -> bool {
        self.capabilities().version.es
    }

    pub fn quirks(&self) -> Quirks {
        self.capabilities().quirks
    }

    pub(in crate::gl) fn capabilities(&self) -> Capabilities {
        self.capabilities.get().copied().unwrap_or_default()
    }

    /// The application's context on this thread, if it has one current that is in the group. Its
    /// bindings are brought up to date with what other threads have done.
    pub fn current(&self) -> Option<Current<'_>> {
        let current = self.member_on_this_thread()?;
        if current.context == self.hidden_handle {
            return None;
        }
        current.catch_up();
        Some(current)
    }

    /// The context that is current on this thread, if it is in the group. It may be one of ours.
    pub(in crate::gl) fn member_on_this_thread(&self) -> Option<Current<'_>> {
        let context = self.binding.window_system.current()?;
        // SAFETY: a context is current, and only the application, which has called us, changes
        // that.
        let gl = unsafe { Gl::new(&self.binding.functions) };
        self.hidden.shares_with(gl).then_some(Current {
            gl,
            group: self,
            context,
        })
    }

    /// Runs `job` on the hidden context, and waits for it.
    pub fn call<T: Send>(&self, job: impl FnOnce(&Hidden) -> Result<T> + Send) -> Result<T> {
        self.hidden.call(|gl| job(&self.as_hidden(gl)))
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

    fn as_hidden<'a>(&'a self, gl: Gl<'a>) -> Hidden<'a> {
        Hidden::new(Current {
            gl,
            group: self,
            context: self.hidden_handle,
        })
    }

    /// Destroys our contexts. Every later job fails.
    fn close(&self) {
        let held_up = self.waiters.close();
        self.refresher.close(self);
        self.shaders.close(self);
        let alive = self.alive.lock().take();
        let Some(waiter) = held_up else {
            return self.hidden.close();
        };
        // This thread may hold the lock that it waits for, and it is being made from the hidden context.
        let hidden = Arc::clone(&self.hidden);
        waiter.post(move |waiter| {
            waiter.close();
            hidden.close();
            drop(alive);
        });
    }
}

impl Drop for ShareGroup {
    fn drop(&mut self) {
        self.close();
    }
}
