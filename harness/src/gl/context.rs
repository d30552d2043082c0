//! Displays and contexts, the same on EGL and GLX.

use std::ffi::c_void;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Once};

use super::{egl, glx};
use crate::Result;
use crate::cl::sys;

/// Where a context comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Platform {
    /// EGL with no window system, on the GPU that the driver prefers.
    Surfaceless,
    /// EGL on the device with this index in `eglQueryDevicesEXT`.
    Device(usize),
    /// EGL on GBM, on this render node.
    Gbm(PathBuf),
    /// GLX on `$DISPLAY`.
    Glx,
}

impl fmt::Display for Platform {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Surfaceless => write!(out, "EGL surfaceless"),
            Self::Device(index) => write!(out, "EGL device {index}"),
            Self::Gbm(node) => write!(out, "EGL on {}", node.display()),
            Self::Glx => write!(out, "GLX"),
        }
    }
}

/// Drivers give their newest version of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Core,
    Compatibility,
    Es,
}

/// What EGL and GLX each provide. Contexts are made current without a drawable.
pub(super) trait Binding: Send + Sync {
    fn raw(&self) -> *mut c_void;
    fn create(&self, api: Api, robust: bool, share: *mut c_void) -> Result<*mut c_void>;
    /// Null leaves the thread without a context.
    fn make_current(&self, context: *mut c_void, api: Api) -> Result<()>;
    fn current(&self) -> *mut c_void;
    fn destroy(&self, context: *mut c_void);
    fn function(&self, name: &str) -> *const c_void;
    fn extensions(&self) -> String;
    fn terminate(&self) {}
}

/// An X connection closes with its last user. An EGL display belongs to the whole process and
/// stays initialised until [`Self::close`].
#[derive(Clone)]
pub struct Display {
    binding: Arc<dyn Binding>,
    platform: Platform,
}

impl Display {
    pub fn open(platform: Platform) -> Result<Self> {
        let binding: Arc<dyn Binding> = match &platform {
            Platform::Surfaceless => Arc::new(egl::Display::surfaceless()?),
            Platform::Device(index) => Arc::new(egl::Display::device(*index)?),
            Platform::Gbm(node) => Arc::new(egl::Display::gbm(node)?),
            Platform::Glx => Arc::new(glx::Display::open()?),
        };
        // Under libglvnd, one set of addresses serves every context of both bindings.
        static LOAD: Once = Once::new();
        LOAD.call_once(|| super::raw::load_with(|name| binding.function(name)));
        Ok(Self { binding, platform })
    }

    /// Terminates an EGL display for the whole process. On GLX it is the same as a drop.
    pub fn close(self) {
        self.binding.terminate();
    }

    /// The `EGLDisplay` or the X `Display *`.
    pub fn raw(&self) -> *mut c_void {
        self.binding.raw()
    }

    pub fn platform(&self) -> &Platform {
        &self.platform
    }

    /// Whether EGL or GLX has this extension.
    pub fn has_extension(&self, name: &str) -> bool {
        self.binding
            .extensions()
            .split_whitespace()
            .any(|one| one == name)
    }

    /// `eglGetProcAddress` or `glXGetProcAddress`.
    pub fn function(&self, name: &str) -> *const c_void {
        self.binding.function(name)
    }

    /// A context in a new share group, not yet current.
    pub fn context(&self, api: Api) -> Result<Context> {
        self.create(api, false, std::ptr::null_mut())
    }

    /// The same, with robust access and the lose-context reset strategy.
    pub fn robust_context(&self, api: Api) -> Result<Context> {
        self.create(api, true, std::ptr::null_mut())
    }

    fn create(&self, api: Api, robust: bool, share: *mut c_void) -> Result<Context> {
        let handle = self.binding.create(api, robust, share)? as usize;
        Ok(Context {
            display: self.clone(),
            handle,
            api,
            robust,
        })
    }
}

/// Destroyed on drop. It may be current on one thread at a time.
pub struct Context {
    display: Display,
    handle: usize,
    api: Api,
    robust: bool,
}

impl Context {
    /// Opens a display and makes a new context current on this thread.
    pub fn new(platform: Platform, api: Api) -> Result<Self> {
        let context = Display::open(platform)?.context(api)?;
        context.make_current()?;
        Ok(context)
    }

    /// Another context of the same share group, not yet current.
    pub fn shared(&self) -> Result<Self> {
        self.display.create(self.api, self.robust, self.raw())
    }

    /// A context of the other binding must first be released with [`Self::clear_current`].
    pub fn make_current(&self) -> Result<()> {
        self.display.binding.make_current(self.raw(), self.api)
    }

    /// Leaves this thread with no current context of this binding.
    pub fn clear_current(&self) -> Result<()> {
        self.display
            .binding
            .make_current(std::ptr::null_mut(), self.api)
    }

    pub fn is_current(&self) -> bool {
        self.display.binding.current() == self.raw()
    }

    pub fn raw(&self) -> *mut c_void {
        self.handle as *mut c_void
    }

    pub fn display(&self) -> &Display {
        &self.display
    }

    pub fn api(&self) -> Api {
        self.api
    }

    /// The two OpenCL context properties that name this context: itself, then its display.
    pub fn properties(&self) -> [isize; 4] {
        let display = match self.display.platform {
            Platform::Glx => sys::CL_GLX_DISPLAY_KHR,
            _ => sys::CL_EGL_DISPLAY_KHR,
        };
        [
            sys::CL_GL_CONTEXT_KHR,
            self.handle as isize,
            display,
            self.display.raw() as isize,
        ]
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.is_current() {
            // If this fails the context is still destroyed, once it stops being current.
            let _ = self.clear_current();
        }
        self.display.binding.destroy(self.raw());
    }
}
