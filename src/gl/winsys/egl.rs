//! The EGL binding.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use khronos_egl as egl;

use super::symbols::{self, function_table};
use super::{Handle, WindowSystem};
use crate::gl::Result;
use crate::gl::error::{fault, require};
use crate::gl::interop::Interop;

const EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT: i32 = 0x3138;
const EGL_CONTEXT_OPENGL_NO_ERROR_KHR: i32 = 0x31B3;

type Raw = *mut c_void;

function_table! {
    struct Functions {
        eglGetProcAddress(*const c_char) -> Raw;
        eglQueryString(Raw, i32) -> *const c_char;
        eglQueryContext(Raw, Raw, i32, &mut i32) -> u32;
        eglGetCurrentContext() -> Raw;
        eglQueryAPI() -> u32;
        eglBindAPI(u32) -> u32;
        eglChooseConfig(Raw, *const i32, &mut Raw, i32, &mut i32) -> u32;
        eglCreateContext(Raw, Raw, Raw, *const i32) -> Raw;
        eglMakeCurrent(Raw, Raw, Raw, Raw) -> u32;
        eglDestroyContext(Raw, Raw) -> u32;
        eglReleaseThread() -> u32;
    }
}

function_table! {
    struct FenceFunctions {
        eglGetSyncAttribKHR(Raw, Raw, i32, &mut i32) -> u32;
        eglWaitSyncKHR(Raw, Raw, i32) -> i32;
    }
}

/// EGL checks every handle that it is given, so no call here can go wrong for a stale one.
pub struct Egl {
    egl: Functions,
    display: Handle,
}

impl Egl {
    pub fn open(display: Handle) -> Result<Self> {
        // SAFETY: a symbol of that name is EGL's function.
        let egl = unsafe { Functions::load(|name| symbols::find(&[c"libEGL.so.1"], name)) }
            .map_err(|name| fault!(Context, "the process has not loaded EGL: {name} is missing"))?;
        // SAFETY: EGL checks the handle.
        let version = unsafe { (egl.eglQueryString)(display.raw(), egl::VERSION) };
        require!(
            !version.is_null(),
            Context,
            "{display} is not an initialised EGL display"
        );
        Ok(Self { egl, display })
    }

    fn has(&self, extension: &str) -> bool {
        // SAFETY: EGL checks the handle, and answers with null or a C string.
        unsafe {
            symbols::lists(
                (self.egl.eglQueryString)(self.display.raw(), egl::EXTENSIONS),
                extension,
            )
        }
    }

    fn query(&self, context: Handle, name: i32) -> Option<i32> {
        let mut value = 0;
        // SAFETY: EGL checks the handles.
        let known = unsafe {
            (self.egl.eglQueryContext)(self.display.raw(), context.raw(), name, &mut value)
        };
        (known != 0).then_some(value)
    }

    /// Null stands for no configuration, where the display allows that.
    fn config(&self, api: u32) -> Raw {
        let (mut config, mut count) = (null_mut(), 0);
        if !self.has("EGL_KHR_no_config_context") {
            let bit = if api == egl::OPENGL_API {
                egl::OPENGL_BIT
            } else {
                egl::OPENGL_ES3_BIT
            };
            let wanted = [egl::RENDERABLE_TYPE, bit, egl::SURFACE_TYPE, 0, egl::NONE];
            // SAFETY: the list is terminated, and there is room for the one answer asked for.
            unsafe {
                (self.egl.eglChooseConfig)(
                    self.display.raw(),
                    wanted.as_ptr(),
                    &mut config,
                    1,
                    &mut count,
                )
            };
        }
        config
    }

    /// The reset strategy and the no-error flag must match the share group's and cannot be asked
    /// for, so each combination is tried.
    fn create_for(&self, api: u32, share: Raw) -> Option<Handle> {
        let (major, minor) = (egl::CONTEXT_MAJOR_VERSION, egl::CONTEXT_MINOR_VERSION);
        let (versions, reset): (&[&[i32]], _) = match api {
            egl::OPENGL_API => (
                &[&[major, 3], &[major, 3, minor, 2]],
                egl::CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
            ),
            _ => (
                &[&[major, 3, minor, 1]],
                EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
            ),
        };
        let robust = [reset, egl::LOSE_CONTEXT_ON_RESET];
        let unchecked = [EGL_CONTEXT_OPENGL_NO_ERROR_KHR, 1];
        let config = self.config(api);
        // SAFETY: takes no pointer.
        if unsafe { (self.egl.eglBindAPI)(api) } == 0 {
            return None;
        }
        crate::gl::winsys::attribute_lists(versions, &robust, &unchecked, egl::NONE).find_map(
            |list| {
                // SAFETY: EGL checks the handles, and the list is terminated.
                Handle::live(unsafe {
                    (self.egl.eglCreateContext)(self.display.raw(), config, share, list.as_ptr())
                })
            },
        )
    }
}

impl WindowSystem for Egl {
    fn is_context(&self, context: Handle) -> bool {
        let api = self.query(context, egl::CONTEXT_CLIENT_TYPE);
        api.is_some_and(|api| [egl::OPENGL_API, egl::OPENGL_ES_API].contains(&(api as u32)))
    }

    fn current(&self) -> Option<Handle> {
        // SAFETY: takes no argument.
        Handle::live(unsafe { (self.egl.eglGetCurrentContext)() })
    }

    fn function(&self, name: &CStr) -> Raw {
        // SAFETY: the name is a C string.
        unsafe { (self.egl.eglGetProcAddress)(name.as_ptr()) }
    }

    fn interop(&self) -> Option<Interop> {
        self.has("EGL_MESA_gl_interop")
            .then(|| Interop::load(self, self.display, "egl"))?
    }

    fn create(&self, share: Option<Handle>) -> Option<Handle> {
        // SAFETY: takes no argument.
        let bound = unsafe { (self.egl.eglQueryAPI)() };
        let created = match share {
            Some(share) => self.create_for(
                self.query(share, egl::CONTEXT_CLIENT_TYPE)? as u32,
                share.raw(),
            ),
            None => [egl::OPENGL_API, egl::OPENGL_ES_API]
                .into_iter()
                .find_map(|api| self.create_for(api, null_mut())),
        };
        // SAFETY: takes no pointer.
        unsafe { (self.egl.eglBindAPI)(bound) };
        created
    }

    fn make_current(&self, context: Option<Handle>) -> bool {
        let context = context.map_or(null_mut(), Handle::raw);
        // SAFETY: EGL checks the handles.
        unsafe {
            (self.egl.eglMakeCurrent)(self.display.raw(), null_mut(), null_mut(), context) != 0
        }
    }

    fn destroy(&self, context: Handle) {
        // SAFETY: EGL checks the handles.
        unsafe {
            (self.egl.eglDestroyContext)(self.display.raw(), context.raw());
            (self.egl.eglReleaseThread)();
        }
    }

    fn wait_for_fence(&self, fence: Handle) -> bool {
        // SAFETY: `eglGetProcAddress` gives null or the function of that name.
        let Ok(egl) = (unsafe { FenceFunctions::load(|name| self.function(name)) }) else {
            return false;
        };
        let (display, fence, mut condition) = (self.display.raw(), fence.raw(), 0);
        // SAFETY: EGL checks the handles. Only a fence has a condition; a reusable sync, which may
        // never be signalled, has none.
        unsafe {
            self.has("EGL_KHR_wait_sync")
                && (egl.eglGetSyncAttribKHR)(display, fence, egl::SYNC_CONDITION, &mut condition)
                    != 0
                && (egl.eglWaitSyncKHR)(display, fence, 0) != 0
        }
    }
}
