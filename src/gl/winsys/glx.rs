//! The GLX binding.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering};

use x11_dl::glx::arb::{GLX_CONTEXT_MAJOR_VERSION_ARB, GLX_CONTEXT_MINOR_VERSION_ARB};
use x11_dl::glx::{GLX_FBCONFIG_ID, GLX_SCREEN};

use super::symbols::{self, function_table};
use super::x_errors::Request;
use super::xlib::Connection;
use super::{Handle, WindowSystem, attribute_lists};
use crate::gl::Result;
use crate::gl::context::share_group::Member;
use crate::gl::error::fault;
use crate::gl::interop::Interop;

const GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB: c_int = 0x8256;
const GLX_LOSE_CONTEXT_ON_RESET_ARB: c_int = 0x8252;
const GLX_CONTEXT_OPENGL_NO_ERROR_ARB: c_int = 0x31B3;

type Raw = *mut c_void;
type CreateContext = unsafe extern "C" fn(Raw, Raw, Raw, c_int, *const c_int) -> Raw;

function_table! {
    struct Functions {
        glXGetProcAddressARB(*const c_char) -> Raw;
        glXQueryExtensionsString(Raw, c_int) -> *const c_char;
        glXQueryContext(Raw, Raw, c_int, &mut c_int) -> c_int;
        glXGetCurrentContext() -> Raw;
        glXChooseFBConfig(Raw, c_int, *const c_int, &mut c_int) -> *mut Raw;
        glXMakeContextCurrent(Raw, c_ulong, c_ulong, Raw) -> c_int;
        glXDestroyContext(Raw, Raw);
    }
}

/// Only `current` and `function` may be called once the display has been closed.
pub struct Glx {
    glx: Functions,
    x: Connection,
    /// Of the context last found to be live.
    screen: AtomicI32,
}

impl Glx {
    pub fn open(display: Handle) -> Result<Self> {
        let find = |name: &CStr| symbols::find(&[c"libGLX.so.0", c"libGL.so.1"], name);
        // SAFETY: a symbol of that name is GLX's function.
        let glx = unsafe { Functions::load(find) }
            .map_err(|name| fault!(Context, "the process has not loaded GLX: {name} is missing"))?;
        let x = Connection::open(display)?;
        Ok(Self {
            glx,
            screen: x.default_screen().into(),
            x,
        })
    }

    fn display(&self) -> Raw {
        self.x.display.raw()
    }

    fn query(&self, context: Handle, name: c_int) -> Option<c_int> {
        let mut value = 0;
        // SAFETY: the display is open, and glvnd looks the context up before it follows it.
        let query = || unsafe {
            (self.glx.glXQueryContext)(self.display(), context.raw(), name, &mut value)
        };
        (self.x.trapping_errors(Request::QueryContext, query) == 0).then_some(value)
    }

    /// The first configuration that has the attributes of this terminated list.
    fn config(&self, wanted: &[c_int]) -> Option<Raw> {
        let (screen, mut count) = (self.screen.load(Ordering::Relaxed), 0);
        // SAFETY: the display is open. The answer holds `count` entries and is ours to free.
        unsafe {
            let configs =
                (self.glx.glXChooseFBConfig)(self.display(), screen, wanted.as_ptr(), &mut count);
            let first = configs.as_ref().filter(|_| count > 0).copied();
            self.x.free(configs.cast());
            first
        }
    }
}

impl WindowSystem for Glx {
    fn is_context(&self, context: Handle) -> bool {
        let screen = self.query(context, GLX_SCREEN);
        screen
            .inspect(|screen| self.screen.store(*screen, Ordering::Relaxed))
            .is_some()
    }

    fn current(&self) -> Option<Handle> {
        // SAFETY: takes no argument.
        Handle::live(unsafe { (self.glx.glXGetCurrentContext)() })
    }

    fn function(&self, name: &CStr) -> Raw {
        // SAFETY: the name is a C string.
        unsafe { (self.glx.glXGetProcAddressARB)(name.as_ptr()) }
    }

    fn interop(&self) -> Option<Interop> {
        // SAFETY: the display is open, and the answer is null or a C string.
        let advertised = unsafe {
            let list = (self.glx.glXQueryExtensionsString)(
                self.display(),
                self.screen.load(Ordering::Relaxed),
            );
            symbols::lists(list, "GLX_MESA_gl_interop")
        };
        advertised.then(|| Interop::load(self, self.x.display, "glX"))?
    }

    fn create(&self, share: Option<Handle>) -> Option<Handle> {
        let share = share?;
        let own = self
            .query(share, GLX_FBCONFIG_ID)
            .and_then(|id| self.config(&[GLX_FBCONFIG_ID, id, 0]));
        let config = own.or_else(|| self.config(&[0]))?;
        // SAFETY: that is the function's type.
        let create: CreateContext =
            unsafe { symbols::function(self.function(c"glXCreateContextAttribsARB")) }?;
        let (major, minor) = (GLX_CONTEXT_MAJOR_VERSION_ARB, GLX_CONTEXT_MINOR_VERSION_ARB);
        let versions: &[&[c_int]] = &[&[major, 3], &[major, 3, minor, 2]];
        let robust = [
            GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB,
            GLX_LOSE_CONTEXT_ON_RESET_ARB,
        ];
        let unchecked = [GLX_CONTEXT_OPENGL_NO_ERROR_ARB, 1];
        let mut lists = attribute_lists(versions, &robust, &unchecked, 0);
        self.x.trapping_errors(Request::CreateContextAttribs, || {
            lists.find_map(|list| {
                // SAFETY: the display is open, the context is live and the list is terminated.
                Handle::live(unsafe {
                    create(self.display(), config, share.raw(), 1, list.as_ptr())
                })
            })
        })
    }

    fn make_current(&self, context: Option<Handle>) -> bool {
        let context = context.map_or(null_mut(), Handle::raw);
        // SAFETY: the display is open, and the context is null or our own.
        self.x
            .trapping_errors(Request::MakeContextCurrent, || unsafe {
                (self.glx.glXMakeContextCurrent)(self.display(), 0, 0, context) != 0
            })
    }

    fn destroy(&self, context: Handle) {
        self.make_current(None);
        // SAFETY: the display is open, and the context is our own.
        self.x.trapping_errors(Request::DestroyContext, || unsafe {
            (self.glx.glXDestroyContext)(self.display(), context.raw())
        });
    }

    fn is_thread_safe(&self) -> bool {
        self.x.has_locks()
    }

    fn can_be_locked(&self) -> bool {
        true
    }

    fn close_with_display(&self, member: Member) -> bool {
        self.x.close_with_display(member)
    }
}
