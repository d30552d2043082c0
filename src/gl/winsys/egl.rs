//! The EGL binding.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use khronos_egl as egl;

use super::symbols::{self, function_table};
use super::{Fourcc, Handle, WindowSystem, attribute_lists};
use crate::gl::error::{fault, require};
use crate::gl::interop::Interop;
use crate::gl::{Kind, Object, Result, Target};

const EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT: i32 = 0x3138;
const EGL_CONTEXT_OPENGL_NO_ERROR_KHR: i32 = 0x31B3;

type Raw = *mut c_void;

function_table! {
    struct Functions {
        eglGetProcAddress(*const c_char) -> Raw;
        eglQueryString(Raw, i32) -> *const c_char;
        eglQueryContext(Raw, Raw, i32, &mut i32) -> u32;
        eglGetCurrentContext() -> Raw;
        eglGetCurrentDisplay() -> Raw;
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

function_table! {
    struct ImageFunctions {
        eglCreateImageKHR(Raw, Raw, u32, Raw, *const i32) -> Raw;
        eglDestroyImageKHR(Raw, Raw) -> u32;
        eglExportDMABUFImageQueryMESA(Raw, Raw, &mut u32, *mut i32, *mut u64) -> u32;
    }
}

/// What to ask of a context of ours.
#[derive(Clone, Copy)]
struct Request {
    api: u32,
    /// Attribute lists, the likeliest first.
    versions: &'static [&'static [i32]],
    reset_strategy: i32,
}

const MAJOR: i32 = egl::CONTEXT_MAJOR_VERSION;
const MINOR: i32 = egl::CONTEXT_MINOR_VERSION;
const PROFILE: i32 = egl::CONTEXT_OPENGL_PROFILE_MASK;
const COMPATIBILITY_PROFILE: i32 = egl::CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT;

const DESKTOP: Request = Request {
    api: egl::OPENGL_API,
    versions: &[&[MAJOR, 3], &[MAJOR, 3, MINOR, 2]],
    reset_strategy: egl::CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
};
/// With the legacy formats, which OpenGL ES has and the core profile lacks.
const COMPATIBILITY: Request = Request {
    versions: &[&[MAJOR, 3, MINOR, 2, PROFILE, COMPATIBILITY_PROFILE]],
    ..DESKTOP
};
const ES_3_1: Request = Request {
    api: egl::OPENGL_ES_API,
    versions: &[&[MAJOR, 3, MINOR, 1]],
    reset_strategy: EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
};
const ES_3_0: Request = Request {
    versions: &[&[MAJOR, 3]],
    ..ES_3_1
};
const ES_2_0: Request = Request {
    versions: &[&[MAJOR, 2]],
    ..ES_3_1
};

fn find_functions() -> Result<Functions> {
    // SAFETY: a symbol of that name is EGL's function.
    unsafe { Functions::load(|name| symbols::find(&[c"libEGL.so.1"], name)) }
        .map_err(|name| fault!(Context, "the process has not loaded EGL: {name} is missing"))
}

/// The display and context of the calling thread.
pub fn current() -> Option<(Handle, Handle)> {
    let egl = find_functions().ok()?;
    // SAFETY: neither takes an argument.
    let (display, context) =
        unsafe { ((egl.eglGetCurrentDisplay)(), (egl.eglGetCurrentContext)()) };
    Handle::live(display).zip(Handle::live(context))
}

/// EGL checks every handle that it is given, so no call here can go wrong for a stale one.
pub struct Egl {
    egl: Functions,
    display: Handle,
}

impl Egl {
    pub fn open(display: Handle) -> Result<Self> {
        let egl = find_functions()?;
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

    fn is_mesa(&self) -> bool {
        // SAFETY: EGL checks the handle, and answers with null or a C string.
        unsafe {
            symbols::lists(
                (self.egl.eglQueryString)(self.display.raw(), egl::VENDOR),
                "Mesa",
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
    fn create_for(&self, request: Request, share: Raw) -> Option<Handle> {
        let robust = [request.reset_strategy, egl::LOSE_CONTEXT_ON_RESET];
        let unchecked = [EGL_CONTEXT_OPENGL_NO_ERROR_KHR, 1];
        let config = self.config(request.api);
        // SAFETY: takes no pointer.
        if unsafe { (self.egl.eglBindAPI)(request.api) } == 0 {
            return None;
        }
        attribute_lists(request.versions, &robust, &unchecked, egl::NONE).find_map(|list| {
            // SAFETY: EGL checks the handles, and the list is terminated.
            Handle::live(unsafe {
                (self.egl.eglCreateContext)(self.display.raw(), config, share, list.as_ptr())
            })
        })
    }

    /// Mesa lets desktop GL share with OpenGL ES, which reads few formats back and before 3.1 cannot
    /// be asked for a texture's size. Failing that, the context is one that can at least tell its
    /// version for the refusal.
    fn create_beside_es(&self, share: Raw) -> Option<Handle> {
        let (es, desktop) = match self.create_for(ES_3_1, share) {
            Some(es) if self.is_mesa() => (es, COMPATIBILITY),
            Some(es) => return Some(es),
            None => match self.create_for(ES_3_0, share) {
                Some(es) => (es, DESKTOP),
                None => return self.create_for(ES_2_0, share),
            },
        };
        let Some(desktop) = self.create_for(desktop, share) else {
            return Some(es);
        };
        // SAFETY: EGL checks the handles.
        unsafe { (self.egl.eglDestroyContext)(self.display.raw(), es.raw()) };
        Some(desktop)
    }

    fn fence_functions(&self) -> Option<FenceFunctions> {
        // SAFETY: `eglGetProcAddress` gives null or the function of that name.
        let functions = unsafe { FenceFunctions::load(|name| self.function(name)) };
        functions.ok().filter(|_| self.has("EGL_KHR_wait_sync"))
    }
}

impl WindowSystem for Egl {
    fn is_context(&self, context: Handle) -> bool {
        let api = self.query(context, egl::CONTEXT_CLIENT_TYPE);
        api.is_some_and(|api| [egl::OPENGL_API, egl::OPENGL_ES_API].contains(&(api as u32)))
    }

    fn is_es(&self, context: Handle) -> bool {
        self.query(context, egl::CONTEXT_CLIENT_TYPE) == Some(egl::OPENGL_ES_API as i32)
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
            Some(share) => match self.query(share, egl::CONTEXT_CLIENT_TYPE)? as u32 {
                egl::OPENGL_API => self.create_for(DESKTOP, share.raw()),
                _ => self.create_beside_es(share.raw()),
            },
            None => [DESKTOP, ES_3_1]
                .into_iter()
                .find_map(|request| self.create_for(request, null_mut())),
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

    fn is_signalled(&self, fence: Handle) -> Option<bool> {
        let egl = self.fence_functions()?;
        let ask = |name| {
            let mut value = 0;
            // SAFETY: EGL checks the handles.
            let known = unsafe {
                (egl.eglGetSyncAttribKHR)(self.display.raw(), fence.raw(), name, &mut value)
            };
            (known != 0).then_some(value)
        };
        // Only a fence has a condition; a reusable sync, which may never be signalled, has none.
        ask(egl::SYNC_CONDITION)?;
        Some(ask(egl::SYNC_STATUS)? == egl::SIGNALED)
    }

    fn queue_wait(&self, fence: Handle) -> bool {
        self.fence_functions().is_some_and(|egl| {
            // SAFETY: EGL checks the handles.
            unsafe { (egl.eglWaitSyncKHR)(self.display.raw(), fence.raw(), 0) != 0 }
        })
    }

    fn has_images(&self) -> bool {
        true
    }

    /// Mesa answers this query also where it does not offer `EGL_MESA_image_dma_buf_export`. Only
    /// that extension's other function needs the driver's help.
    fn fourcc(&self, context: Handle, object: Object) -> Fourcc {
        let source = match object.target.kind {
            Kind::Renderbuffer => egl::GL_RENDERBUFFER,
            Kind::Texture3d => egl::GL_TEXTURE_3D,
            _ if object.target == Target::TEXTURE_2D => egl::GL_TEXTURE_2D,
            _ if object.target.face().is_some() => egl::GL_TEXTURE_CUBE_MAP_POSITIVE_X,
            _ => return Fourcc::Unknown,
        };
        // SAFETY: `eglGetProcAddress` gives null or the function of that name.
        let Ok(egl) = (unsafe { ImageFunctions::load(|name| self.function(name)) }) else {
            return Fourcc::Unknown;
        };
        let display = self.display.raw();
        let name = object.name as usize as Raw;
        let attributes = [egl::IMAGE_PRESERVED, 1, egl::NONE];
        let mut code = 0;
        // SAFETY: EGL checks the handles, the list is terminated, and null asks for no answer.
        let has_code = unsafe {
            let image = (egl.eglCreateImageKHR)(
                display,
                context.raw(),
                source as u32,
                name,
                attributes.as_ptr(),
            );
            if image.is_null() {
                return Fourcc::Unknown;
            }
            let has_code = (egl.eglExportDMABUFImageQueryMESA)(
                display,
                image,
                &mut code,
                null_mut(),
                null_mut(),
            );
            (egl.eglDestroyImageKHR)(display, image);
            has_code != 0
        };
        if has_code {
            Fourcc::Code(code)
        } else {
            Fourcc::None
        }
    }
}
