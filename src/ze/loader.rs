//! Opens the Level Zero loader, and calls it.

use std::path::Path;
use std::sync::OnceLock;

use super::sys::*;
use super::{Error, Result};
use crate::{exit, settings};

static FUNCTIONS: OnceLock<Functions> = OnceLock::new();

pub fn open() -> Result<(), String> {
    let default = Path::new("libze_loader.so.1");
    let path = settings::get().ze_loader.as_deref().unwrap_or(default);
    // SAFETY: the loader's initialisers ask nothing of their caller.
    let library = unsafe { libloading::Library::new(path.as_os_str()) }.map_err(|error| {
        let cause = std::error::Error::source(&error).map_or(error.to_string(), <_>::to_string);
        format!(
            "the Level Zero loader {} cannot be opened: {cause}",
            path.display()
        )
    })?;
    // SAFETY: the library is leaked below, since its drivers start threads.
    FUNCTIONS.get_or_init(|| unsafe { Functions::resolve(&library) });
    std::mem::forget(library);
    Ok(())
}

#[inline]
pub fn functions() -> Option<&'static Functions> {
    FUNCTIONS.get()
}

#[inline]
pub fn check(call: &'static str, code: Option<u32>) -> Result<()> {
    match code.unwrap_or(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) {
        ZE_RESULT_SUCCESS => Ok(()),
        code => Err(Error { call, code }),
    }
}

/// Calls a Level Zero function. It is as unsafe as that function is.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::ze::loader::check(
            stringify!($name),
            $crate::ze::loader::functions().and_then(|all| all.$name).map(|f| f($($argument),*)),
        )
    };
}

/// Calls a function whose last parameter receives a handle, and owns that handle.
macro_rules! create {
    ($name:ident($($argument:expr),*), $destroy:ident) => {{
        let mut raw = $crate::ze::sys::Handle::NULL;
        $crate::ze::loader::call!($name($($argument,)* &mut raw)).map(|()| {
            $crate::ze::loader::Owned::new(raw, |raw| $crate::ze::loader::call!($destroy(raw)))
        })
    }};
}
pub(super) use {call, create};

/// A handle that is destroyed with this value.
pub struct Owned {
    raw: Handle,
    destroy: fn(Handle) -> Result<()>,
}

impl Owned {
    pub fn new(raw: Handle, destroy: fn(Handle) -> Result<()>) -> Self {
        Self { raw, destroy }
    }

    pub fn raw(&self) -> Handle {
        self.raw
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        dispose(|| (self.destroy)(self.raw));
    }
}

/// Runs a call that frees something. Nobody is left to hear of a failure, so it is tried twice.
pub fn dispose(free: impl Fn() -> Result<()>) {
    let Some(_hold) = exit::hold() else { return };
    let outcome = free().or_else(|error| {
        if error.is_device_loss() {
            Ok(())
        } else {
            free()
        }
    });
    if let Err(error) = outcome {
        log::warn!("{error}");
    }
}

/// Runs the two calls of a query that first counts and then fills.
pub fn list<T: Clone>(blank: T, query: impl Fn(&mut u32, *mut T) -> Result<()>) -> Result<Vec<T>> {
    let mut count = 0;
    query(&mut count, std::ptr::null_mut())?;
    let mut items = vec![blank; count as usize];
    if count > 0 {
        query(&mut count, items.as_mut_ptr())?;
    }
    items.truncate(count as usize);
    Ok(items)
}

/// The text in a fixed-size C array.
pub fn text(array: &[std::ffi::c_char]) -> String {
    let bytes: Vec<_> = array
        .iter()
        .map(|c| *c as u8)
        .take_while(|c| *c != 0)
        .collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Turns "not ready" into `false`.
pub fn is_ready(answer: Result<()>) -> Result<bool> {
    match answer {
        Err(error) if error.code == ZE_RESULT_NOT_READY => Ok(false),
        other => other.map(|()| true),
    }
}
