//! What can go wrong on the GL side.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Not a live display and context, or one that cannot be shared with.
    Context,
    /// No such object, or one without usable storage.
    Object,
    MipLevel,
    Format,
    /// A valid object that cannot be shared, or a call that GL refused.
    Operation,
    Resources,
    HostMemory,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub fault: Fault,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

/// Makes an error: `fault!(Object, "{name} is not a buffer")`.
macro_rules! fault {
    ($fault:ident, $($message:tt)+) => {
        $crate::gl::Error { fault: $crate::gl::Fault::$fault, message: format!($($message)+) }
    };
}

/// Returns an error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::gl::error::fault!($($error)+));
        }
    };
}
pub(super) use {fault, require};
