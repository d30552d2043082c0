//! Declarations of GL and of Mesa's interop interface, under their C names.
#![allow(non_camel_case_types, non_snake_case)]

mod constants;
mod functions;
mod interop;

use std::ffi::c_void;

pub use constants::*;
pub use functions::{Functions, Gl};
pub use interop::*;

pub type GLenum = u32;
pub type GLsync = *mut c_void;
