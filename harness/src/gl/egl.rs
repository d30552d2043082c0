//! EGL: displays with no window system, images and fences.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::os::fd::IntoRawFd;
use std::path::Path;
use std::ptr;
use std::sync::OnceLock;

use khronos_egl as egl;

use super::context::{Api, Binding, Context};
use crate::Result;

const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;
const PLATFORM_DEVICE: egl::Enum = 0x313F;
const PLATFORM_GBM: egl::Enum = 0x31D7;

/// The whole EGL API, opened on first use.
pub fn egl_api() -> Result<&'static egl::DynamicInstance<egl::EGL1_5>> {
    static API: OnceLock<Result<egl::DynamicInstance<egl::EGL1_5>, String>> = OnceLock::new();
    let api = API.get_or_init(|| {
        // SAFETY: the system's libEGL is EGL.
        unsafe { egl::DynamicInstance::<egl::EGL1_5>::load_required() }
            .map_err(|error| format!("cannot load libEGL.so.1: {error}"))
    });
    Ok(api.as_ref().map_err(String::as_str)?)
}

fn failed(call: &'static str) -> impl Fn(egl::Error) -> crate::Error {
    move |error| format!("{call}: {error:?}").into()
}

pub(super) struct Display {
    api: &'static egl::DynamicInstance<egl::EGL1_5>,
    display: egl::Display,
}

// SAFETY: EGL displays may be used from any thread.
unsafe impl Send for Display {}
// SAFETY: as above.
unsafe impl Sync for Display {}

impl Display {
    pub fn surfaceless() -> Result<Self> {
        Self::open(PLATFORM_SURFACELESS, ptr::null_mut())
    }

    pub fn device(index: usize) -> Result<Self> {
        type QueryDevices = unsafe extern "system" fn(i32, *mut *mut c_void, *mut i32) -> u32;
        let query = egl_api()?.get_proc_address("eglQueryDevicesEXT");
        let query = query.ok_or("EGL cannot list devices")?;
        let (mut devices, mut count) = ([ptr::null_mut(); 32], 0);
        // SAFETY: that is the function's type, and there is room for as many as are asked for.
        unsafe {
            let query: QueryDevices = std::mem::transmute(query);
            query(devices.len() as i32, devices.as_mut_ptr(), &raw mut count);
        }
        let device = devices[..count as usize].get(index);
        Self::open(
            PLATFORM_DEVICE,
            *device.ok_or(format!("EGL has no device {index}"))?,
        )
    }

    /// The display is never terminated, so the library, the node and the device stay open too.
    pub fn gbm(node: &Path) -> Result<Self> {
        let file = File::options().read(true).write(true).open(node);
        let file = file.map_err(|error| format!("cannot open {}: {error}", node.display()))?;
        // SAFETY: the system's libgbm is GBM, and that is the function's type.
        let device = unsafe {
            let library = Box::leak(Box::new(libloading::Library::new("libgbm.so.1")?));
            let create =
                library.get::<unsafe extern "C" fn(c_int) -> *mut c_void>(b"gbm_create_device")?;
            create(file.into_raw_fd())
        };
        if device.is_null() {
            return Err(format!("GBM has no driver for {}", node.display()).into());
        }
        Self::open(PLATFORM_GBM, device)
    }

    fn open(platform: egl::Enum, native: *mut c_void) -> Result<Self> {
        let api = egl_api()?;
        // SAFETY: each caller passes the kind of native display that its platform takes.
        let display = unsafe { api.get_platform_display(platform, native, &[egl::ATTRIB_NONE]) }
            .map_err(failed("eglGetPlatformDisplay"))?;
        api.initialize(display).map_err(failed("eglInitialize"))?;
        Ok(Self { api, display })
    }

    fn bind(&self, api: Api) -> Result<()> {
        let api = if api == Api::Es {
            egl::OPENGL_ES_API
        } else {
            egl::OPENGL_API
        };
        self.api.bind_api(api).map_err(failed("eglBindAPI"))
    }
}

fn context(raw: *mut c_void) -> Option<egl::Context> {
    // SAFETY: EGL checks handles before it uses them.
    (!raw.is_null()).then(|| unsafe { egl::Context::from_ptr(raw) })
}

fn attributes(api: Api, robust: bool) -> Vec<egl::Int> {
    const ROBUST_ACCESS_EXT: egl::Int = 0x30BF;
    const RESET_NOTIFICATION_STRATEGY_EXT: egl::Int = 0x3138;
    let desktop = |profile| {
        vec![
            egl::CONTEXT_MINOR_VERSION,
            2,
            egl::CONTEXT_OPENGL_PROFILE_MASK,
            profile,
        ]
    };
    let mut list = match api {
        Api::Core => desktop(egl::CONTEXT_OPENGL_CORE_PROFILE_BIT),
        Api::Compatibility => desktop(egl::CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT),
        Api::Es => Vec::new(),
    };
    if robust {
        // Older Mesa takes only the extension's names on OpenGL ES.
        let (access, strategy) = match api {
            Api::Es => (ROBUST_ACCESS_EXT, RESET_NOTIFICATION_STRATEGY_EXT),
            _ => (
                egl::CONTEXT_OPENGL_ROBUST_ACCESS,
                egl::CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
            ),
        };
        list.extend([access, 1, strategy, egl::LOSE_CONTEXT_ON_RESET]);
    }
    list.extend([egl::CONTEXT_MAJOR_VERSION, 3, egl::NONE]);
    list
}

impl Binding for Display {
    fn raw(&self) -> *mut c_void {
        self.display.as_ptr()
    }

    fn create(&self, api: Api, robust: bool, share: *mut c_void) -> Result<*mut c_void> {
        self.bind(api)?;
        let kind = if api == Api::Es {
            egl::OPENGL_ES3_BIT
        } else {
            egl::OPENGL_BIT
        };
        let wanted = [egl::SURFACE_TYPE, 0, egl::RENDERABLE_TYPE, kind, egl::NONE];
        let config = self.api.choose_first_config(self.display, &wanted);
        let config = config
            .map_err(failed("eglChooseConfig"))?
            .ok_or("EGL has no config")?;
        let made = self.api.create_context(
            self.display,
            config,
            context(share),
            &attributes(api, robust),
        );
        Ok(made.map_err(failed("eglCreateContext"))?.as_ptr())
    }

    fn make_current(&self, raw: *mut c_void, api: Api) -> Result<()> {
        self.bind(api)?;
        self.api
            .make_current(self.display, None, None, context(raw))
            .map_err(failed("eglMakeCurrent"))
    }

    fn current(&self) -> *mut c_void {
        self.api
            .get_current_context()
            .map_or(ptr::null_mut(), |context| context.as_ptr())
    }

    fn destroy(&self, raw: *mut c_void) {
        // This fails only on a terminated display, which has destroyed its contexts.
        let _ = context(raw).map(|context| self.api.destroy_context(self.display, context));
    }

    fn function(&self, name: &str) -> *const c_void {
        self.api
            .get_proc_address(name)
            .map_or(ptr::null(), |function| function as _)
    }

    fn terminate(&self) {
        // This fails only on a handle that is no display.
        let _ = self.api.terminate(self.display);
    }

    fn extensions(&self) -> String {
        let all = self.api.query_string(Some(self.display), egl::EXTENSIONS);
        all.map(|all| all.to_string_lossy().into_owned())
            .unwrap_or_default()
    }
}

/// Finishes the current EGL context's work, and runs `job` with desktop GL in its share group.
/// Mesa allows that beside OpenGL ES, which reads few formats back.
pub fn with_desktop_gl<T: Send>(job: impl FnOnce() -> T + Send) -> Result<T> {
    let api = egl_api()?;
    let (Some(display), Some(share)) = (api.get_current_display(), api.get_current_context())
    else {
        return Err("no EGL context is current".into());
    };
    let (display, share) = (Display { api, display }, share.as_ptr() as usize);
    super::finish();
    let beside = || -> Result<T> {
        let context = display.create(Api::Compatibility, false, share as *mut c_void)?;
        display.make_current(context, Api::Compatibility)?;
        let value = job();
        display.make_current(ptr::null_mut(), Api::Compatibility)?;
        display.destroy(context);
        Ok(value)
    };
    std::thread::scope(|scope| scope.spawn(beside).join()).map_err(|_| "the job panicked")?
}

/// The API and the handle behind an EGL display.
fn parts(
    display: &super::Display,
) -> Result<(&'static egl::DynamicInstance<egl::EGL1_5>, egl::Display)> {
    // SAFETY: EGL checks handles before it uses them.
    Ok((egl_api()?, unsafe { egl::Display::from_ptr(display.raw()) }))
}

/// An `EGLImage`, destroyed on drop.
pub struct EglImage {
    display: super::Display,
    image: egl::Image,
}

impl EglImage {
    /// One level of a 2D texture.
    pub fn of_texture(context: &Context, name: u32, level: i32) -> Result<Self> {
        let level = [egl::GL_TEXTURE_LEVEL as egl::Attrib, level as egl::Attrib];
        Self::new(context, egl::GL_TEXTURE_2D as egl::Enum, name, &level)
    }

    pub fn of_renderbuffer(context: &Context, name: u32) -> Result<Self> {
        Self::new(context, egl::GL_RENDERBUFFER as egl::Enum, name, &[])
    }

    /// `target` is one of the `EGL_GL_*` targets, and `more` holds names and values in turn.
    pub fn new(
        owner: &Context,
        target: egl::Enum,
        name: u32,
        more: &[egl::Attrib],
    ) -> Result<Self> {
        let (api, display) = parts(owner.display())?;
        let list = [
            more,
            &[egl::IMAGE_PRESERVED as egl::Attrib, 1, egl::ATTRIB_NONE],
        ]
        .concat();
        // SAFETY: the context is live, and for these targets a client buffer is a GL name.
        let (raw, buffer) = unsafe {
            (
                egl::Context::from_ptr(owner.raw()),
                egl::ClientBuffer::from_ptr(name as usize as _),
            )
        };
        let image = api
            .create_image(display, raw, target, buffer, &list)
            .map_err(failed("eglCreateImage"))?;
        Ok(Self {
            display: owner.display().clone(),
            image,
        })
    }

    pub fn raw(&self) -> *mut c_void {
        self.image.as_ptr()
    }

    pub fn display(&self) -> &super::Display {
        &self.display
    }
}

impl Drop for EglImage {
    fn drop(&mut self) {
        let _ = parts(&self.display).map(|(api, display)| api.destroy_image(display, self.image));
    }
}

/// An `EGL_SYNC_FENCE` behind the current context's work so far, destroyed on drop.
pub struct EglFence {
    display: super::Display,
    sync: egl::Sync,
}

impl EglFence {
    pub fn new(on: &super::Display) -> Result<Self> {
        let (api, display) = parts(on)?;
        // SAFETY: the attribute list is empty.
        let sync =
            unsafe { api.create_sync(display, egl::SYNC_FENCE as egl::Enum, &[egl::ATTRIB_NONE]) };
        Ok(Self {
            display: on.clone(),
            sync: sync.map_err(failed("eglCreateSync"))?,
        })
    }

    pub fn raw(&self) -> *mut c_void {
        self.sync.as_ptr()
    }

    pub fn display(&self) -> &super::Display {
        &self.display
    }
}

impl Drop for EglFence {
    fn drop(&mut self) {
        // SAFETY: the sync belongs to this display.
        let _ = parts(&self.display)
            .map(|(api, display)| unsafe { api.destroy_sync(display, self.sync) });
    }
}
