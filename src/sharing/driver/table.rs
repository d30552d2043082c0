//! A driver's dispatch table, with a method for each entry point.

use std::ffi::{c_char, c_void};

use crate::cl::sys::*;
use crate::cl::{Error, Events, Info, Result, entry_points};

#[derive(Clone, Copy)]
pub struct Table(pub &'static cl_icd_dispatch);

#[inline]
fn checked<T>(name: &'static str, code: cl_int, value: T) -> Result<T> {
    if code == CL_SUCCESS {
        Ok(value)
    } else {
        Err(Error::from_driver(code, name))
    }
}

macro_rules! method {
    (status $($row:tt)*) => {
        method!(@ () [] |name, call| checked(name, call(), ()), [] $($row)*);
    };
    (void $($row:tt)*) => {};
    (pointer $($row:tt)*) => { method!(@ *mut c_void [] |_name, call| Ok(call()), [] $($row)*); };
    (info $($row:tt)*) => {
        method!(@ () [out: Info] |name, call| {
            let (capacity, value, size) = out.raw();
            checked(name, call(capacity, value, size), ())
        }, [capacity value size] $($row)*);
    };
    (enqueue $($row:tt)*) => {
        method!(@ () [events: Events] |name, call| {
            let (count, waits, event) = events.raw();
            checked(name, call(count, waits, event), ())
        }, [count waits event] $($row)*);
    };
    (handle $($row:tt)*) => {
        method!(@ *mut c_void [] |name, call| {
            let mut code = CL_SUCCESS;
            let handle = call(&raw mut code);
            checked(name, code, handle)
        }, [code] $($row)*);
    };
    (map $($row:tt)*) => {
        method!(@ *mut c_void [events: Events] |name, call| {
            let ((count, waits, event), mut code) = (events.raw(), CL_SUCCESS);
            let pointer = call(count, waits, event, &raw mut code);
            checked(name, code, pointer)
        }, [count waits event code] $($row)*);
    };
    (@ $Return:ty [$($bundle:ident: $Bundle:ty)?] |$label:ident, $call:ident| $body:expr,
        [$($more:ident)*] $name:ident $function:ident($($arg:ident: $Arg:ty),*)) => {
        #[inline]
        pub unsafe fn $function(self, $($arg: $Arg,)* $($bundle: $Bundle)?) -> Result<$Return> {
            let $label = stringify!($name);
            let function = self.0.$name.ok_or(Error::from_driver(CL_INVALID_OPERATION, $label))?;
            // SAFETY: the caller passes what the OpenCL API asks for.
            let $call = |$($more),*| unsafe { function($($arg,)* $($more),*) };
            $body
        }
    };
}

macro_rules! methods {
    (dispatched [$($owner:ident $child:ident $kind:ident $name:ident $function:ident $args:tt;)*]
        by_name $by_name:tt) => {
        /// Each entry point, under the contract of its C namesake.
        #[allow(dead_code, reason = "made for the whole API, of which sharing calls a part")]
        #[allow(clippy::missing_safety_doc)]
        impl Table {
            $(method!($kind $name $function $args);)*
        }
    };
}
entry_points!(methods);
