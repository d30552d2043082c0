//! C arguments that many entry points have in common.

use std::ptr;

use super::handle::{Event, Handle};
use super::sys::*;
use super::{Result, ensure};

/// A counted C array. `None` if the count and the pointer disagree on whether there is one.
///
/// # Safety
/// A non-null `items` points to `count` values that outlive the slice.
pub unsafe fn list<'a, T>(count: cl_uint, items: *const T) -> Option<&'a [T]> {
    match (count, items.is_null()) {
        (0, true) => Some(&[]),
        // SAFETY: the caller's promise.
        (1.., false) => Some(unsafe { std::slice::from_raw_parts(items, count as usize) }),
        _ => None,
    }
}

/// A list of name and value pairs, with the zero that ends it. Empty for a null pointer.
///
/// # Safety
/// A non-null `properties` points to such a list, which outlives the slice.
pub unsafe fn property_list<'a, T: Default + PartialEq>(properties: *const T) -> &'a [T] {
    if properties.is_null() {
        return &[];
    }
    let mut end = 0;
    // SAFETY: every name before the zero is followed by a value and by another name.
    unsafe {
        while *properties.add(end) != T::default() {
            end += 2;
        }
        std::slice::from_raw_parts(properties, end + 1)
    }
}

/// The last three arguments of an enqueue call: what to wait for, and where its event goes.
#[derive(Clone, Copy)]
pub struct Events {
    count: cl_uint,
    waits: *const cl_event,
    event: *mut cl_event,
}

impl Events {
    /// No wait list, and no event.
    pub const NONE: Self = Self {
        count: 0,
        waits: ptr::null(),
        event: ptr::null_mut(),
    };

    /// # Safety
    /// Each pointer is null or valid as the API asks, for as long as the value is used.
    pub unsafe fn new(count: cl_uint, waits: *const cl_event, event: *mut cl_event) -> Self {
        Self {
            count,
            waits,
            event,
        }
    }

    pub fn raw(self) -> (cl_uint, *const cl_event, *mut cl_event) {
        (self.count, self.waits, self.event)
    }

    pub fn waits(&self) -> Result<&[cl_event]> {
        // SAFETY: promised to `new`.
        let waits = unsafe { list(self.count, self.waits) };
        ensure!(
            waits.is_some(),
            CL_INVALID_EVENT_WAIT_LIST,
            "the wait list is {:p} but its length is {}",
            self.waits,
            self.count
        );
        Ok(waits.unwrap_or_default())
    }

    pub fn wait_handles(&self) -> Result<&[Handle<'_, Event>]> {
        // SAFETY: promised to `new`.
        Ok(unsafe { Handle::from_raw_list(self.waits()?) })
    }

    /// Runs an enqueue call that gives the same event, and waits for `waits` instead.
    pub fn with_waits<T>(self, waits: &[Handle<Event>], enqueue: impl FnOnce(Self) -> T) -> T {
        enqueue(Self {
            count: waits.len() as cl_uint,
            waits: match waits {
                [] => ptr::null(),
                _ => waits.as_ptr().cast(),
            },
            ..self
        })
    }

    pub fn wants_event(&self) -> bool {
        !self.event.is_null()
    }

    /// Hands the caller the event that `make` gives, if the caller asked for one.
    pub fn give(&self, make: impl FnOnce() -> cl_event) {
        if self.wants_event() {
            // SAFETY: promised to `new`.
            unsafe { ptr::write(self.event, make()) };
        }
    }
}
