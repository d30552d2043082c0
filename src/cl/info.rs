//! The answer to a `clGet*Info` query.

use std::ffi::c_void;

use super::sys::*;
use super::{Result, ensure};

/// The last three arguments of a query.
#[derive(Clone, Copy)]
pub struct Info {
    capacity: usize,
    value: *mut c_void,
    size: *mut usize,
}

impl Info {
    /// # Safety
    /// `value` is null or has room for `capacity` bytes, and `size` is null or writable, for as
    /// long as the result is used.
    pub unsafe fn new(capacity: usize, value: *mut c_void, size: *mut usize) -> Self {
        Self {
            capacity,
            value,
            size,
        }
    }

    pub fn raw(self) -> (usize, *mut c_void, *mut usize) {
        (self.capacity, self.value, self.size)
    }

    pub fn value<T: Copy>(self, value: T) -> Result<()> {
        self.slice(&[value])
    }

    pub fn flag(self, value: bool) -> Result<()> {
        self.value(cl_bool::from(value))
    }

    pub fn text(self, text: impl AsRef<[u8]>) -> Result<()> {
        self.joined(text.as_ref(), &[0])
    }

    pub fn slice<T: Copy>(self, values: &[T]) -> Result<()> {
        self.joined(values, &[])
    }

    fn joined<T: Copy>(self, values: &[T], end: &[u8]) -> Result<()> {
        let size = size_of_val(values) + end.len();
        if !self.value.is_null() {
            ensure!(
                self.capacity >= size,
                CL_INVALID_VALUE,
                "the answer takes {size} bytes but there is room for {}",
                self.capacity
            );
            // SAFETY: promised to `new`. Bytes are copied, since `value` need not be aligned.
            unsafe {
                self.value
                    .copy_from(values.as_ptr().cast(), size_of_val(values));
                self.value
                    .add(size_of_val(values))
                    .copy_from(end.as_ptr().cast(), end.len());
            }
        }
        if !self.size.is_null() {
            // SAFETY: promised to `new`.
            unsafe { self.size.write(size) };
        }
        Ok(())
    }
}

/// An entry of a `*_WITH_VERSION` list.
pub fn name_version(name: &str, version: cl_version) -> cl_name_version {
    let mut entry = cl_name_version {
        version,
        name: [0; CL_NAME_VERSION_MAX_NAME_SIZE],
    };
    for (to, from) in entry.name[..CL_NAME_VERSION_MAX_NAME_SIZE - 1]
        .iter_mut()
        .zip(name.bytes())
    {
        *to = from as _;
    }
    entry
}
