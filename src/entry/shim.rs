//! The C side of an entry point.

use std::ffi::c_void;

use crate::cl::sys::*;

/// Makes the `extern "C"` function for one row of `entry_points!`. It calls `$call` with the
/// arguments, behind the panic barrier, and on failure `$notify` with the first argument and the
/// message. A front end's shim is generic over its front end `$D`, and gives both calls `$lead`
/// first.
/// If `$direct` gives a function, that is called instead.
macro_rules! shim {
    (status $($row:tt)*) => { shim!(@ [] [] cl_int, status() $($row)*) };
    (void $($row:tt)*) => { shim!(@ [] [] (), void() $($row)*) };
    (pointer $($row:tt)*) => { shim!(@ [] [] *mut c_void, handle(std::ptr::null_mut()) $($row)*) };
    (handle $($row:tt)*) => { shim!(@ [code: *mut cl_int] [] *mut c_void, handle(code) $($row)*) };
    (info $($row:tt)*) => {
        shim!(@ [capacity: usize, value: *mut c_void, size: *mut usize]
            [$crate::cl::Info::new(capacity, value, size)] cl_int, status() $($row)*)
    };
    (enqueue $($row:tt)*) => {
        shim!(@ [count: cl_uint, waits: *const cl_event, event: *mut cl_event]
            [$crate::cl::Events::new(count, waits, event)] cl_int, status() $($row)*)
    };
    (map $($row:tt)*) => {
        shim!(@ [count: cl_uint, waits: *const cl_event, event: *mut cl_event, code: *mut cl_int]
            [$crate::cl::Events::new(count, waits, event)] *mut c_void, handle(code) $($row)*)
    };
    (@ [$($more:ident: $More:ty),*] [$($bundle:expr)?] $Return:ty, $finish:ident($($code:expr)?)
        $child:ident $name:ident($($arg:ident: $Arg:ty),*) => $call:expr,
        $notify:path $(, <$D:ident> $lead:expr $(, $direct:expr)?)?) => {{
        #[allow(unused_imports, unused_unsafe, clippy::redundant_closure_call)]
        #[inline(never)]
        unsafe extern "C" fn guarded$(<$D: $crate::entry::sharing_table::FrontEnd>)?(
            $($arg: $Arg,)* $($more: $More),*
        ) -> $Return {
            use $crate::entry::shim::Subject;
            let subject = None$(.or($arg.subject()))*.unwrap_or(std::ptr::null_mut());
            let result = $crate::cl::barrier::entry(
                stringify!($name),
                $crate::entry::shim::in_child!($child),
                // SAFETY: the subject is null or a handle that the caller has passed.
                |message| unsafe { $notify($($lead,)? subject, message) },
                // SAFETY: the caller passes what the OpenCL API asks for, and `$call` asks no more.
                || unsafe { $call($($lead,)? $($arg,)* $($bundle)?) },
            );
            // SAFETY: as above, `errcode_ret` is null or writable.
            unsafe { $crate::entry::shim::$finish(result $(, $code)?) }
        }
        #[allow(clippy::unnecessary_literal_unwrap)]
        unsafe extern "C" fn shim$(<$D: $crate::entry::sharing_table::FrontEnd>)?(
            $($arg: $Arg,)* $($more: $More),*
        ) -> $Return {
            type Function = unsafe extern "C" fn($($Arg,)* $($More),*) -> $Return;
            let direct = None::<Function>$($(.or($direct))?)?;
            // SAFETY: both have the contract of this function.
            unsafe { direct.unwrap_or(guarded$(::<$D>)?)($($arg,)* $($more),*) }
        }
        shim$(::<$D>)?
    }};
}

macro_rules! in_child {
    (answers) => {
        $crate::cl::barrier::InChild::Answers
    };
    (ignores) => {
        $crate::cl::barrier::InChild::Ignores
    };
    (refuses) => {
        $crate::cl::barrier::InChild::Refuses
    };
}
pub(super) use {in_child, shim};

/// Finds the handle that a call is about, whose context hears of a failure.
pub trait Subject: Sized {
    fn subject(&self) -> Option<*mut c_void>;
}

impl<T: 'static> Subject for T {
    #[inline(always)]
    fn subject(&self) -> Option<*mut c_void> {
        // Only a first argument is ever a handle; any other type ends the search with null.
        let handle = (self as &dyn std::any::Any).downcast_ref();
        Some(handle.copied().unwrap_or(std::ptr::null_mut()))
    }
}

#[inline]
pub fn status(result: Result<(), cl_int>) -> cl_int {
    result.err().unwrap_or(CL_SUCCESS)
}

#[inline]
pub fn void(_: Result<(), cl_int>) {}

/// # Safety
/// `code` is null or writable.
#[inline]
pub unsafe fn handle(result: Result<*mut c_void, cl_int>, code: *mut cl_int) -> *mut c_void {
    if !code.is_null() {
        // SAFETY: the caller's promise.
        unsafe { code.write(status(result.map(drop))) };
    }
    result.unwrap_or(std::ptr::null_mut())
}
