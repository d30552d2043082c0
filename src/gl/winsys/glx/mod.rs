//! The GLX binding.

mod create;

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};

use x11_dl::glx::{GLX_PBUFFER_HEIGHT, GLX_PBUFFER_WIDTH, GLX_SCREEN};

use self::create::Recipe;
use super::symbols::{self, function_table};
use super::x_errors::Request;
use super::xlib::Connection;
use super::{Handle, WindowSystem};
use crate::gl::Result;
use crate::gl::context::share_group::Member;
use crate::gl::error::fault;
use crate::gl::interop::Interop;

type Raw = *mut c_void;

function_table! {
    struct Functions {
        glXGetProcAddressARB(*const c_char) -> Raw;
        glXQueryExtensionsString(Raw, c_int) -> *const c_char;
        glXQueryContext(Raw, Raw, c_int, &mut c_int) -> c_int;
        glXGetCurrentContext() -> Raw;
        glXChooseFBConfig(Raw, c_int, *const c_int, &mut c_int) -> *mut Raw;
        glXGetFBConfigAttrib(Raw, Raw, c_int, &mut c_int) -> c_int;
        glXCreateNewContext(Raw, Raw, c_int, Raw, c_int) -> Raw;
        glXCreatePbuffer(Raw, Raw, *const c_int) -> c_ulong;
        glXDestroyPbuffer(Raw, c_ulong);
        glXMakeContextCurrent(Raw, c_ulong, c_ulong, Raw) -> c_int;
        glXDestroyContext(Raw, Raw);
    }
}

/// Only `current` and `function` may be called once the display has been closed.
///
/// The application may hold `XLockDisplay` while it waits for a thread of ours. So changing the current
/// context takes no lock of Xlib's, unless the driver does.
pub struct Glx {
    glx: Functions,
    x: Connection,
    /// Of the context last found to be live.
    screen: AtomicI32,
    /// How our first context was made.
    recipe: OnceLock<Recipe>,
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
            recipe: OnceLock::new(),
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
        if let Some(recipe) = self.recipe.get() {
            let create = || self.create_by(recipe, share);
            return self.x.trapping_errors(recipe.request(), create);
        }
        let (recipe, context) = self.find_recipe(share)?;
        self.recipe.get_or_init(|| recipe);
        Some(context)
    }

    fn create_pbuffer(&self, _context: Handle) -> Option<Handle> {
        let config = self.recipe.get()?.config;
        let size = [GLX_PBUFFER_WIDTH, 1, GLX_PBUFFER_HEIGHT, 1, 0];
        // SAFETY: the display is open, the configuration is its own and the list is terminated.
        let create =
            || unsafe { (self.glx.glXCreatePbuffer)(self.display(), config.raw(), size.as_ptr()) };
        let pbuffer = self.x.trapping_errors(Request::CreatePbuffer, create);
        (pbuffer != 0).then_some(Handle(pbuffer as usize))
    }

    fn make_current(&self, context: Handle, pbuffer: Option<Handle>) -> bool {
        let drawable = pbuffer.map_or(0, |pbuffer| pbuffer.0 as c_ulong);
        // SAFETY: the display is open, and the context is null or our own.
        let make_current = || unsafe {
            (self.glx.glXMakeContextCurrent)(self.display(), drawable, drawable, context.raw()) != 0
        };
        self.x
            .trapping_errors_of_this_thread(Request::MakeContextCurrent, make_current)
    }

    fn clear_current(&self) {
        self.make_current(Handle(0), None);
    }

    fn destroy(&self, context: Handle, pbuffer: Option<Handle>) {
        // SAFETY: the display is open, and the context is our own.
        self.x.trapping_errors(Request::DestroyContext, || unsafe {
            (self.glx.glXDestroyContext)(self.display(), context.raw())
        });
        if let Some(pbuffer) = pbuffer {
            // SAFETY: the display is open, and the pbuffer is our own.
            self.x.trapping_errors(Request::DestroyPbuffer, || unsafe {
                (self.glx.glXDestroyPbuffer)(self.display(), pbuffer.0 as c_ulong)
            });
        }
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
