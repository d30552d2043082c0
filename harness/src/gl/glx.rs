//! GLX, on the X server that `DISPLAY` names.

use std::ffi::{CString, c_int, c_void};
use std::ptr;
use std::sync::OnceLock;

use x11_dl::glx::{self, Glx, arb};
use x11_dl::xlib::{self, Xlib};

use super::context::{Api, Binding};
use crate::Result;

struct Libraries {
    xlib: Xlib,
    glx: Glx,
}

fn libraries() -> Result<&'static Libraries> {
    static LIBRARIES: OnceLock<Result<Libraries, x11_dl::error::OpenError>> = OnceLock::new();
    let opened = LIBRARIES.get_or_init(|| {
        let xlib = Xlib::open()?;
        // SAFETY: this is the first Xlib call.
        unsafe { (xlib.XInitThreads)() };
        Ok(Libraries {
            xlib,
            glx: Glx::open()?,
        })
    });
    Ok(opened.as_ref().map_err(ToString::to_string)?)
}

pub(super) struct Display {
    xlib: &'static Xlib,
    glx: &'static Glx,
    display: *mut xlib::Display,
}

// SAFETY: `XInitThreads` was called before the connection was opened.
unsafe impl Send for Display {}
// SAFETY: as above.
unsafe impl Sync for Display {}

impl Display {
    pub fn open() -> Result<Self> {
        let Libraries { xlib, glx } = libraries()?;
        // SAFETY: null asks for the default display.
        let display = unsafe { (xlib.XOpenDisplay)(ptr::null()) };
        if display.is_null() {
            return Err("cannot open the X display".into());
        }
        Ok(Self { xlib, glx, display })
    }

    fn screen(&self) -> c_int {
        // SAFETY: the connection is open.
        unsafe { (self.xlib.XDefaultScreen)(self.display) }
    }

    /// Double-buffered, so that a context can also be made current on a window.
    fn config(&self) -> Result<glx::GLXFBConfig> {
        let wanted = [glx::GLX_DOUBLEBUFFER, 1, glx::GLX_RED_SIZE, 8, 0];
        let mut count = 0;
        // SAFETY: the list ends in zero; an answer that is not null holds at least one config.
        unsafe {
            let all = (self.glx.glXChooseFBConfig)(
                self.display,
                self.screen(),
                wanted.as_ptr(),
                &raw mut count,
            );
            let first = *all.as_ref().ok_or("GLX has no config")?;
            (self.xlib.XFree)(all.cast());
            Ok(first)
        }
    }

    /// Xlib's own answer to a refused request is to end the process.
    fn ignoring_x_errors<T>(&self, request: impl FnOnce() -> T) -> T {
        unsafe extern "C" fn ignore(_: *mut xlib::Display, _: *mut xlib::XErrorEvent) -> c_int {
            0
        }
        // SAFETY: the connection is open, and the handler touches nothing.
        unsafe {
            let before = (self.xlib.XSetErrorHandler)(Some(ignore));
            let result = request();
            (self.xlib.XSync)(self.display, 0);
            (self.xlib.XSetErrorHandler)(before);
            result
        }
    }
}

fn attributes(api: Api, robust: bool) -> Vec<c_int> {
    const ES_PROFILE_BIT: c_int = 4;
    const ROBUST_ACCESS_BIT: c_int = 4;
    const RESET_NOTIFICATION_STRATEGY: c_int = 0x8256;
    const LOSE_CONTEXT_ON_RESET: c_int = 0x8252;
    let (minor, profile) = match api {
        Api::Core => (2, arb::GLX_CONTEXT_CORE_PROFILE_BIT_ARB),
        Api::Compatibility => (2, arb::GLX_CONTEXT_COMPATIBILITY_PROFILE_BIT_ARB),
        Api::Es => (0, ES_PROFILE_BIT),
    };
    let mut list = vec![
        arb::GLX_CONTEXT_MAJOR_VERSION_ARB,
        3,
        arb::GLX_CONTEXT_MINOR_VERSION_ARB,
        minor,
    ];
    list.extend([arb::GLX_CONTEXT_PROFILE_MASK_ARB, profile]);
    if robust {
        list.extend([arb::GLX_CONTEXT_FLAGS_ARB, ROBUST_ACCESS_BIT]);
        list.extend([RESET_NOTIFICATION_STRATEGY, LOSE_CONTEXT_ON_RESET]);
    }
    list.push(0);
    list
}

impl Binding for Display {
    fn raw(&self) -> *mut c_void {
        self.display.cast()
    }

    fn create(&self, api: Api, robust: bool, share: *mut c_void) -> Result<*mut c_void> {
        type Create = unsafe extern "C" fn(
            *mut xlib::Display,
            glx::GLXFBConfig,
            *mut c_void,
            c_int,
            *const c_int,
        ) -> *mut c_void;
        if !self.extensions().contains("GLX_ARB_create_context_profile") {
            return Err("the X server lacks GLX_ARB_create_context_profile".into());
        }
        let (config, attributes) = (self.config()?, attributes(api, robust));
        // SAFETY: the extension provides a function of this type, and the list ends in zero.
        let context = self.ignoring_x_errors(|| unsafe {
            let create: Create = std::mem::transmute(self.function("glXCreateContextAttribsARB"));
            create(self.display, config, share, 1, attributes.as_ptr())
        });
        if context.is_null() {
            return Err(format!("GLX refused a context ({api:?})").into());
        }
        Ok(context)
    }

    fn make_current(&self, context: *mut c_void, _: Api) -> Result<()> {
        // SAFETY: the context is null or live.
        match unsafe { (self.glx.glXMakeContextCurrent)(self.display, 0, 0, context.cast()) } {
            0 => Err("glXMakeContextCurrent failed".into()),
            _ => Ok(()),
        }
    }

    fn current(&self) -> *mut c_void {
        // SAFETY: the call takes no argument.
        unsafe { (self.glx.glXGetCurrentContext)() }.cast()
    }

    fn destroy(&self, context: *mut c_void) {
        // SAFETY: the context is live, and its owner is being dropped.
        unsafe { (self.glx.glXDestroyContext)(self.display, context.cast()) }
    }

    fn function(&self, name: &str) -> *const c_void {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: the name ends in a NUL.
        let function = unsafe { (self.glx.glXGetProcAddress)(name.as_ptr().cast()) };
        function.map_or(ptr::null(), |function| function as _)
    }

    fn extensions(&self) -> String {
        // SAFETY: GLX returns null or a string that lives as long as the connection.
        unsafe {
            super::text((self.glx.glXQueryExtensionsString)(self.display, self.screen()).cast())
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // SAFETY: every context keeps its display alive, so none is left.
        unsafe { (self.xlib.XCloseDisplay)(self.display) };
    }
}
