//! The runtime as a driver: its dispatch table, and its extension functions by name.

use std::ffi::{c_char, c_void};

use super::shim::shim;
use crate::cl::sys::*;
use crate::cl::{Error, Result, entry_points};
use crate::runtime::{self, api};

fn not_offered<T>() -> Result<T> {
    Err(Error::new(
        CL_INVALID_OPERATION,
        "zeglass does not offer this extension",
    ))
}

macro_rules! slot {
    (runtime $child:ident $kind:ident $name:ident $function:ident $args:tt) => {
        shim!($kind $child $name $args => api::$function, runtime::notify)
    };
    (hooked $($row:tt)*) => { slot!(runtime $($row)*) };
    (watched $($row:tt)*) => { slot!(runtime $($row)*) };
    ($owner:ident $child:ident $kind:ident $name:ident
        $function:ident($($arg:ident: $Arg:ty),*)) => {
        shim!($kind $child $name($($arg: $Arg),*) => slot!(@ refuse $kind $($Arg),*),
            runtime::notify)
    };
    (@ refuse info $($Arg:ty),*) => { |$(_: $Arg,)* _| not_offered() };
    (@ refuse enqueue $($Arg:ty),*) => { |$(_: $Arg,)* _| not_offered() };
    (@ refuse $kind:ident $($Arg:ty),*) => { |$(_: $Arg),*| not_offered() };
}

macro_rules! offered {
    (runtime $($row:tt)*) => { Some(slot!(runtime $($row)*) as *mut c_void) };
    (watched $($row:tt)*) => { offered!(runtime $($row)*) };
    ($($row:tt)*) => { None };
}

macro_rules! tables {
    (dispatched [$($owner:ident $child:ident $kind:ident $name:ident $function:ident $args:tt;)*]
        by_name [$($x_owner:ident $x_child:ident $x_kind:ident $x_name:ident $x_function:ident
            $x_args:tt;)*]) => {
        /// Without sharing, which the ICD lays over it.
        pub static TABLE: cl_icd_dispatch = cl_icd_dispatch {
            $($name: Some(slot!($owner $child $kind $name $function $args)),)*
        };

        pub fn extension_function(name: &[u8]) -> Option<*mut c_void> {
            $(if name == stringify!($x_name).as_bytes() {
                return offered!($x_owner $x_child $x_kind $x_name $x_function $x_args);
            })*
            None
        }
    };
}
entry_points!(tables);
