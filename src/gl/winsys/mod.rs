//! GLX and EGL behind one trait.

pub mod egl;
mod glx;
pub mod symbols;
mod x_errors;
mod xlib;

use std::ffi::{CStr, c_void};
use std::fmt;

use self::egl::Egl;
use self::glx::Glx;
use crate::dmabuf::PciAddress;
use crate::gl::Object;
use crate::gl::Result;
use crate::gl::context::share_group::Member;
use crate::gl::error::fault;
use crate::gl::interop::Interop;
use crate::gl::sys::Functions;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Egl,
    Glx,
}

/// A display, context, image or sync of the application's. It may name nothing at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle(pub usize);

impl Handle {
    pub fn of(pointer: *mut c_void) -> Self {
        Self(pointer as usize)
    }

    pub(in crate::gl) fn live(pointer: *mut c_void) -> Option<Self> {
        (!pointer.is_null()).then(|| Self::of(pointer))
    }

    pub(in crate::gl) fn raw(self) -> *mut c_void {
        self.0 as *mut c_void
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:#x}", self.0)
    }
}

/// The GL context that an application has named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AppContext {
    pub api: Api,
    pub display: Handle,
    pub context: Handle,
}

impl AppContext {
    /// The EGL context of the calling thread.
    pub fn current_on_egl() -> Option<Self> {
        let (display, context) = egl::current()?;
        Some(Self {
            api: Api::Egl,
            display,
            context,
        })
    }

    /// The binding of the display, once both handles are known to be live.
    pub(in crate::gl) fn open(self) -> Result<Box<dyn WindowSystem>> {
        let window_system: Box<dyn WindowSystem> = match self.api {
            Api::Egl => Box::new(Egl::open(self.display)?),
            Api::Glx => Box::new(Glx::open(self.display)?),
        };
        if !window_system.is_context(self.context) {
            let Self {
                context, display, ..
            } = self;
            return Err(fault!(
                Context,
                "{context} is not a live GL context of display {display}"
            ));
        }
        Ok(window_system)
    }

    /// The GPU behind the context, if its driver says.
    pub fn pci_address(self) -> Result<Option<PciAddress>> {
        let interop = self.open()?.interop();
        Ok(interop.and_then(|interop| interop.pci_address(self.context)))
    }
}

/// A display, and GL's functions as it hands them out.
pub struct Binding {
    pub window_system: Box<dyn WindowSystem>,
    pub functions: Functions,
}

impl Binding {
    pub fn load(window_system: Box<dyn WindowSystem>) -> Result<Self> {
        // SAFETY: the window system gives null or the function of that name.
        let functions = unsafe { Functions::load(|name| window_system.function(name)) }
            .map_err(|name| fault!(Context, "the GL driver has no {name}"))?;
        Ok(Self {
            window_system,
            functions,
        })
    }
}

/// The DRM format of an image's storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fourcc {
    Code(u32),
    /// The driver has no code for the format.
    None,
    /// The driver could not be asked.
    Unknown,
}

/// One display of a window-system binding.
pub trait WindowSystem: Send + Sync {
    fn is_context(&self, context: Handle) -> bool;

    /// False also where the binding does not say.
    fn is_es(&self, _context: Handle) -> bool {
        false
    }

    /// The context that is current on this thread, of any display.
    fn current(&self) -> Option<Handle>;

    /// The address of a GL function, or null.
    fn function(&self, name: &CStr) -> *mut c_void;

    /// `None` unless the display advertises it: an old Mesa hands out stubs that report success.
    fn interop(&self) -> Option<Interop>;

    /// Makes a context in the share group of `share`, or else in its own.
    fn create(&self, share: Option<Handle>) -> Option<Handle>;

    /// Makes the smallest surface, for a context that the driver will not make current without one.
    fn create_pbuffer(&self, context: Handle) -> Option<Handle>;

    fn make_current(&self, context: Handle, pbuffer: Option<Handle>) -> bool;

    /// Leaves this thread with no context.
    fn clear_current(&self);

    /// Where the display [can be locked](Self::can_be_locked), any thread may call once the context
    /// is not current. Elsewhere only its own thread may, which loses all that it has of the binding.
    fn destroy(&self, context: Handle, pbuffer: Option<Handle>);

    /// Has the group closed just before the display is. False if the binding gives no such warning.
    fn close_with_display(&self, _member: Member) -> bool {
        false
    }

    /// Whether a thread of ours may use the display while the application's threads run on.
    fn is_thread_safe(&self) -> bool {
        true
    }

    /// Whether the application can lock the display, and so stall other threads that use it.
    fn can_be_locked(&self) -> bool {
        false
    }

    /// Whether a fence of the binding's own is signalled. `None` if it is not one.
    fn is_signalled(&self, _fence: Handle) -> Option<bool> {
        None
    }

    /// Has the current context's later work wait for such a fence. False if it is not one.
    fn queue_wait(&self, _fence: Handle) -> bool {
        false
    }

    /// Whether GL objects can lie on images that were imported in a format of their own.
    fn has_images(&self) -> bool {
        false
    }

    /// An EGL image of level 0. `context` is ours, and current.
    fn create_image(&self, _context: Handle, _object: Object) -> Option<Handle> {
        None
    }

    fn destroy_image(&self, _image: Handle) {}

    /// Asks Mesa about an object that has been exported. `context` is ours, and current.
    fn fourcc(&self, _context: Handle, _object: Object) -> Fourcc {
        Fourcc::Unknown
    }
}

/// The attributes with which a context of ours is asked for, in a binding's own terms.
struct Attributes<'a> {
    /// The likeliest first.
    versions: &'a [&'a [i32]],
    loses_context_on_reset: [i32; 2],
    robust_access: [i32; 2],
    no_error: [i32; 2],
    end: i32,
}

impl Attributes<'_> {
    /// The lists to try. The reset strategy and the no-error flag must match the share group's and
    /// cannot be asked for, and a driver may take that strategy only with robust access.
    fn lists(&self) -> Vec<Vec<i32>> {
        let with_access = [self.loses_context_on_reset, self.robust_access].concat();
        let mut lists = Vec::new();
        for version in self.versions {
            for no_error in [&[][..], &self.no_error] {
                for robustness in [&[][..], &self.loses_context_on_reset, &with_access] {
                    lists.push([version, robustness, no_error, &[self.end]].concat());
                }
            }
        }
        lists
    }
}

/// The configurations that exist, each once and in the same order.
fn distinct(configs: impl IntoIterator<Item = Option<Handle>>) -> Vec<Handle> {
    let mut distinct = Vec::new();
    for config in configs.into_iter().flatten() {
        if !distinct.contains(&config) {
            distinct.push(config);
        }
    }
    distinct
}
