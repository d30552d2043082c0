//! What all OpenCL objects have in common: reference counts and info queries.

use std::ptr;

use bytemuck::Pod;

use super::sys::{c_void, cl_int, cl_uint};
use super::{Result, check};

/// Asks a `clGet*Info` function for the size of its answer, then for the answer.
pub fn query<T: Pod>(
    call: &'static str,
    ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<T>> {
    let mut size = 0;
    check(call, ask(0, ptr::null_mut(), &raw mut size))?;
    assert_eq!(size % size_of::<T>(), 0, "{call} answers with {size} bytes");
    let mut values = vec![T::zeroed(); size / size_of::<T>()];
    if size > 0 {
        check(call, ask(size, values.as_mut_ptr().cast(), ptr::null_mut()))?;
    }
    Ok(values)
}

pub(super) fn text(bytes: &[u8]) -> String {
    let end = bytes.iter().position(|byte| *byte == 0);
    String::from_utf8_lossy(&bytes[..end.unwrap_or(bytes.len())]).into_owned()
}

pub(super) fn single<T: Pod>(values: &[T], name: cl_uint) -> T {
    assert_eq!(
        values.len(),
        1,
        "the answer to query {name:#x} has the wrong size"
    );
    values[0]
}

/// The object's `clGet*Info`. Ask for a handle as a `usize`.
pub trait Info {
    fn info_list<T: Pod>(&self, name: cl_uint) -> Result<Vec<T>>;

    fn info<T: Pod>(&self, name: cl_uint) -> Result<T> {
        Ok(single(&self.info_list(name)?, name))
    }

    fn info_text(&self, name: cl_uint) -> Result<String> {
        Ok(text(&self.info_list(name)?))
    }
}

/// A count and a pointer, null when the list is empty, as OpenCL wants them.
pub(super) fn list<T>(items: &[T]) -> (cl_uint, *const T) {
    match items {
        [] => (0, ptr::null()),
        _ => (items.len() as cl_uint, items.as_ptr()),
    }
}

macro_rules! handle {
    ($name:ident, $raw:ident $(, $info:ident)?) => {
        #[derive(Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub(super) $crate::cl::sys::$raw);

        // SAFETY: OpenCL objects belong to no thread.
        unsafe impl Send for $name {}
        // SAFETY: the API is thread-safe. Racing on one kernel's arguments is the exception, and
        // gives wrong arguments.
        unsafe impl Sync for $name {}

        impl $name {
            pub fn raw(&self) -> $crate::cl::sys::$raw {
                self.0
            }

            /// Takes over one reference.
            ///
            /// # Safety
            /// `raw` is a live handle of this kind.
            pub unsafe fn from_raw(raw: $crate::cl::sys::$raw) -> Self {
                Self(raw)
            }
        }

        $(impl $crate::cl::Info for $name {
            fn info_list<T: bytemuck::Pod>(&self, name: u32) -> $crate::cl::Result<Vec<T>> {
                // SAFETY: the handle is live, and `query` passes a buffer of the size it states.
                $crate::cl::query(stringify!($info), |size, value, size_ret| unsafe {
                    $crate::cl::sys::$info(self.0, name, size, value, size_ret)
                })
            }
        })?
    };
    ($name:ident, $raw:ident, $info:ident, $retain:ident, $release:ident) => {
        handle!($name, $raw, $info);

        impl Clone for $name {
            fn clone(&self) -> Self {
                // SAFETY: the handle is live.
                let code = unsafe { $crate::cl::sys::$retain(self.0) };
                assert_eq!(code, 0, stringify!($retain));
                Self(self.0)
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this value owns one reference.
                let code = unsafe { $crate::cl::sys::$release(self.0) };
                assert!(code == 0 || std::thread::panicking(), "{}: {code}", stringify!($release));
            }
        }
    };
}

/// Calls an entry point that returns its code.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cl::check(stringify!($function), $crate::cl::sys::$function($($argument),*))
    };
}

/// Calls an entry point that returns an object; the last argument is left out.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cl::created(stringify!($function), |code| {
            $crate::cl::sys::$function($($argument,)* code)
        })
    };
}

pub(super) use {call, create, handle};
