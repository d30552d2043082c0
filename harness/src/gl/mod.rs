//! Headless GL contexts, and the GL objects that can be shared. No GL library is linked: each is
//! opened on first use, privately, as toolkits do.
//!
//! Objects work on whichever context is current, and are deleted with their share group unless
//! `delete` is called first. [`raw`] is the whole GL API, usable once a context has been made.

mod context;
mod egl;
mod glx;
pub mod legacy;
mod objects;
mod program;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

pub use ::gl as raw;
pub use context::{Api, Context, Display, Platform};
pub use egl::{EglFence, EglImage, egl_api, with_desktop_gl};
pub use objects::{Buffer, Fence, Framebuffer, Renderbuffer, Texture, Transfer};
pub use program::Program;

/// Opens EGL and GL in the global scope, where alone Intel's driver and rusticl look for them.
pub fn load_globally() -> Result<(), libloading::Error> {
    for name in ["libEGL.so.1", "libOpenGL.so.0"] {
        // SAFETY: their initialisers ask nothing of the caller, and they stay loaded.
        std::mem::forget(unsafe { Library::open(Some(name), RTLD_NOW | RTLD_GLOBAL) }?);
    }
    Ok(())
}

/// Takes the current context's error flag.
pub fn error() -> u32 {
    // SAFETY: the call takes no argument.
    unsafe { raw::GetError() }
}

pub fn flush() {
    // SAFETY: the call takes no argument.
    unsafe { raw::Flush() }
}

pub fn finish() {
    // SAFETY: the call takes no argument.
    unsafe { raw::Finish() }
}

/// The first value of a piece of state.
pub fn integer(name: u32) -> i32 {
    let mut values = [0; 256];
    // SAFETY: the longest answer is the list of compressed formats, which is shorter than this.
    unsafe { raw::GetIntegerv(name, values.as_mut_ptr()) };
    values[0]
}

/// `GL_VENDOR`, `GL_RENDERER` or `GL_VERSION`; empty without a current context.
pub fn string(name: u32) -> String {
    // SAFETY: GL returns null or a static string.
    unsafe { text(raw::GetString(name)) }
}

pub fn has_extension(name: &str) -> bool {
    let count = integer(raw::NUM_EXTENSIONS) as u32;
    // SAFETY: GL returns null or a static string.
    (0..count).any(|index| unsafe { text(raw::GetStringi(raw::EXTENSIONS, index)) } == name)
}

/// Whether the current context is OpenGL ES.
pub fn is_es() -> bool {
    string(raw::VERSION).starts_with("OpenGL ES")
}

/// # Safety
/// `start` is null or a C string.
unsafe fn text(start: *const u8) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: as the caller promises.
    unsafe { std::ffi::CStr::from_ptr(start.cast()) }
        .to_string_lossy()
        .into_owned()
}
