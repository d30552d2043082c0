//! The EGL binding.

mod create;

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use khronos_egl as egl;

use super::symbols::{self, function_table};
use super::{Fourcc, Handle, WindowSystem};
use crate::gl::error::{fault, require};
use crate::gl::interop::Interop;
use crate::gl::{Kind, Object, Result, Target};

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
        eglCreatePbufferSurface(Raw, Raw, *const i32) -> Raw;
        eglDestroySurface(Raw, Raw) -> u32;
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

    fn image_functions(&self) -> Option<ImageFunctions> {
        // SAFETY: `eglGetProcAddress` gives null or the function of that name.
        unsafe { ImageFunctions::load(|name| self.function(name)) }.ok()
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
        let created = self.create_context(share);
        // SAFETY: takes no pointer.
        unsafe { (self.egl.eglBindAPI)(bound) };
        created
    }

    fn create_pbuffer(&self, context: Handle) -> Option<Handle> {
        let config = self.config_of(context).or_else(|| {
            let api = self.query(context, egl::CONTEXT_CLIENT_TYPE)?;
            self.config_for(api as u32, egl::PBUFFER_BIT)
        })?;
        let size = [egl::WIDTH, 1, egl::HEIGHT, 1, egl::NONE];
        // SAFETY: EGL checks the handles, and the list is terminated.
        Handle::live(unsafe {
            (self.egl.eglCreatePbufferSurface)(self.display.raw(), config.raw(), size.as_ptr())
        })
    }

    fn make_current(&self, context: Handle, pbuffer: Option<Handle>) -> bool {
        let surface = pbuffer.map_or(null_mut(), Handle::raw);
        // SAFETY: EGL checks the handles.
        unsafe {
            (self.egl.eglMakeCurrent)(self.display.raw(), surface, surface, context.raw()) != 0
        }
    }

    fn clear_current(&self) {
        self.make_current(Handle(0), None);
    }

    fn destroy(&self, context: Handle, pbuffer: Option<Handle>) {
        // SAFETY: EGL checks the handles.
        unsafe {
            if let Some(pbuffer) = pbuffer {
                (self.egl.eglDestroySurface)(self.display.raw(), pbuffer.raw());
            }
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

    fn create_image(&self, context: Handle, object: Object) -> Option<Handle> {
        let source = match (object.target.kind, object.target.face()) {
            (Kind::Renderbuffer, _) => egl::GL_RENDERBUFFER,
            (Kind::Texture3d, _) => egl::GL_TEXTURE_3D,
            (_, Some(face)) => egl::GL_TEXTURE_CUBE_MAP_POSITIVE_X + face as i32,
            _ if object.target == Target::TEXTURE_2D => egl::GL_TEXTURE_2D,
            _ => return None,
        };
        let create = self.image_functions()?.eglCreateImageKHR;
        let (display, name) = (self.display.raw(), object.name as usize as Raw);
        let attributes = [egl::IMAGE_PRESERVED, 1, egl::NONE];
        // SAFETY: EGL checks the handles, and the list is terminated.
        Handle::live(unsafe {
            create(
                display,
                context.raw(),
                source as u32,
                name,
                attributes.as_ptr(),
            )
        })
    }

    fn destroy_image(&self, image: Handle) {
        if let Some(egl) = self.image_functions() {
            // SAFETY: EGL checks the handles.
            unsafe { (egl.eglDestroyImageKHR)(self.display.raw(), image.raw()) };
        }
    }

    /// Mesa answers this query also where it does not offer `EGL_MESA_image_dma_buf_export`. Only
    /// that extension's other function needs the driver's help.
    fn fourcc(&self, context: Handle, object: Object) -> Fourcc {
        let (Some(egl), Some(image)) = (self.image_functions(), self.create_image(context, object))
        else {
            return Fourcc::Unknown;
        };
        let (query, mut code) = (egl.eglExportDMABUFImageQueryMESA, 0);
        // SAFETY: EGL checks the handles, and null asks for no answer.
        let has_code = unsafe {
            query(
                self.display.raw(),
                image.raw(),
                &mut code,
                null_mut(),
                null_mut(),
            )
        };
        self.destroy_image(image);
        match has_code {
            0 => Fourcc::None,
            _ => Fourcc::Code(code),
        }
    }
}
