//! The part of the Level Zero ABI that zeglass uses.
#![allow(non_camel_case_types, non_snake_case)]

/// Any `ze_*_handle_t`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handle(usize);

impl Handle {
    pub const NULL: Self = Self(0);

    /// As the value of a kernel argument.
    pub fn bits(self) -> usize {
        self.0
    }
}

/// A structure that starts with `stype` and `pNext`.
pub trait Tagged: Copy {
    /// Zero but for its `stype`.
    fn new() -> Self;
}

macro_rules! tagged {
    ($($structure:ident = $tag:ident;)*) => {$(
        impl Tagged for $structure {
            fn new() -> Self {
                // SAFETY: every field is a number, a pointer or an array of them.
                Self { stype: $tag, ..unsafe { std::mem::zeroed() } }
            }
        }
    )*};
}

mod constants;
mod functions;
mod structures;

pub use constants::*;
pub use functions::Functions;
pub use structures::*;
