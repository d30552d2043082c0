//! Reference-counted objects, and the handles that the application knows them by.

use std::ffi::c_void;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};

static DISPATCH: OnceLock<usize> = OnceLock::new();

pub fn set_dispatch(table: &'static cl_icd_dispatch) {
    DISPATCH.get_or_init(|| std::ptr::from_ref(table) as usize);
}

fn dispatch() -> usize {
    DISPATCH.get().copied().unwrap_or(0)
}

/// A type that handles can name.
pub trait HandleType: Sized {
    /// For messages.
    const NAME: &'static str;
    /// The error for a handle of another type. No two types share one, so it is the tag too.
    const INVALID: cl_int;
}

/// What a handle points to.
#[repr(C)]
pub struct Object<T> {
    header: Header,
    value: T,
}

#[repr(C)]
struct Header {
    /// Where the loader looks.
    dispatch: usize,
    tag: cl_int,
    /// The application's references, which together hold one count of the `Arc`.
    references: AtomicU32,
}

/// A reference of the runtime's own, which the application's count does not show.
pub type Ref<T> = Arc<Object<T>>;

impl<T: HandleType> Object<T> {
    /// The application has no reference until [`Self::hand_out`].
    pub fn new(value: T) -> Ref<T> {
        let header = Header {
            dispatch: dispatch(),
            tag: T::INVALID,
            references: AtomicU32::new(0),
        };
        Arc::new(Self { header, value })
    }

    /// The object behind a handle. Null handles, other drivers' and those of other types are
    /// refused, and so are released ones until their memory is reused.
    ///
    /// # Safety
    /// `handle` is null or some driver's handle, and stays live for `'a`.
    #[inline]
    pub unsafe fn get<'a>(handle: *mut c_void) -> Result<&'a Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::find(handle) }.ok_or_else(|| Self::invalid(handle))
    }

    /// # Safety
    /// As for [`Self::get`].
    #[inline]
    pub unsafe fn find<'a>(handle: *mut c_void) -> Option<&'a Self> {
        let header = handle.cast::<Header>();
        // SAFETY: every driver's objects start with a table pointer. The rest is read only if
        // the object is ours.
        unsafe {
            let is_ours =
                !header.is_null() && header.is_aligned() && (*header).dispatch == dispatch();
            (is_ours && (*header).tag == T::INVALID).then(|| &*handle.cast())
        }
    }

    #[cold]
    fn invalid(handle: *mut c_void) -> Error {
        Error::new(
            T::INVALID,
            format!("{handle:p} is not a live zeglass {}", T::NAME),
        )
    }

    /// Gives the application one more reference.
    pub fn hand_out(&self) -> *mut c_void {
        if self.header.references.fetch_add(1, Ordering::Relaxed) == 0 {
            std::mem::forget(self.share());
        }
        self.handle()
    }

    /// Takes one reference from the application. If that was its last, the result is what kept the
    /// object alive for it.
    ///
    /// # Safety
    /// As for [`Self::get`].
    pub unsafe fn release(handle: *mut c_void) -> Result<Option<Ref<T>>> {
        // SAFETY: the caller's promise.
        let references = &unsafe { Self::get(handle) }?.header.references;
        let before =
            references.fetch_update(Ordering::AcqRel, Ordering::Relaxed, |n| n.checked_sub(1));
        ensure!(
            before.is_ok(),
            T::INVALID,
            "the {} {handle:p} has been released already",
            T::NAME
        );
        // SAFETY: this takes over the count that `hand_out` forgot.
        Ok((before == Ok(1)).then(|| unsafe { Arc::from_raw(handle.cast()) }))
    }
}

impl<T> Object<T> {
    /// For queries: the application gets no reference with it.
    pub fn handle(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    pub fn share(&self) -> Ref<T> {
        // SAFETY: `new` is the only way to make an object, and puts it in an `Arc`.
        unsafe {
            Arc::increment_strong_count(self);
            Arc::from_raw(self)
        }
    }

    pub fn reference_count(&self) -> cl_uint {
        self.header.references.load(Ordering::Relaxed)
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl Drop for Header {
    fn drop(&mut self) {
        // SAFETY: the field is ours. The write is volatile because only stale handles read it.
        unsafe { (&raw mut self.tag).write_volatile(0) };
    }
}
