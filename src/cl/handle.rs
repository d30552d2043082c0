//! Typed OpenCL handles. In C every `cl_*` handle is the same pointer type.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

pub enum Platform {}
pub enum Device {}
pub enum Context {}
pub enum Queue {}
pub enum Mem {}
pub enum Kernel {}
pub enum Event {}

/// A handle that may be given to its driver for as long as `'a` lasts.
#[repr(transparent)]
pub struct Handle<'a, K>(*mut c_void, PhantomData<&'a K>);

// SAFETY: a handle is only ever given to its driver, and OpenCL lets any thread do that. The calls
// that are not thread-safe, those that set a kernel's arguments, are never made with one.
unsafe impl<K> Send for Handle<'_, K> {}
// SAFETY: as above.
unsafe impl<K> Sync for Handle<'_, K> {}

impl<'a, K> Handle<'a, K> {
    /// # Safety
    /// Throughout `'a` it is live, or is an application's argument that the driver will check.
    pub unsafe fn from_raw(raw: *mut c_void) -> Self {
        Self(raw, PhantomData)
    }

    /// # Safety
    /// As for [`Self::from_raw`], of each.
    pub unsafe fn from_raw_list(raw: &'a [*mut c_void]) -> &'a [Self] {
        // SAFETY: a handle is laid out as its pointer is.
        unsafe { std::slice::from_raw_parts(raw.as_ptr().cast(), raw.len()) }
    }

    pub fn raw(self) -> *mut c_void {
        self.0
    }

    pub fn id(self) -> Id<K> {
        Id::of(self.0)
    }
}

impl<K> Clone for Handle<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Handle<'_, K> {}

impl<K> PartialEq for Handle<'_, K> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// A reference that a driver has just handed out, and that somebody must release.
#[must_use]
pub struct NewReference<K>(*mut c_void, PhantomData<K>);

impl<K> NewReference<K> {
    /// # Safety
    /// The reference is the caller's to give away.
    pub unsafe fn from_raw(raw: *mut c_void) -> Self {
        Self(raw, PhantomData)
    }

    pub fn into_raw(self) -> *mut c_void {
        self.0
    }
}

/// The address of a handle, as a key. No call can be made with it, so it may outlive the object.
pub struct Id<K>(usize, PhantomData<fn() -> K>);

impl<K> Id<K> {
    pub fn of(raw: *mut c_void) -> Self {
        Self(raw as usize, PhantomData)
    }

    pub fn address(self) -> usize {
        self.0
    }
}

impl<K> Clone for Id<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Id<K> {}

impl<K> PartialEq for Id<K> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<K> Eq for Id<K> {}

impl<K> std::hash::Hash for Id<K> {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        hasher.write_usize(self.0);
    }
}

impl<K> fmt::Debug for Id<K> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:#x}", self.0)
    }
}
