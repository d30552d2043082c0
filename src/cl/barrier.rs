//! The panic barrier, which stands at every entry point, callback and thread of the library.

use std::panic::{AssertUnwindSafe, catch_unwind};

use log::Level;

use super::sys::{CL_DEVICE_NOT_FOUND, CL_OUT_OF_RESOURCES};
use super::{Error, Result};
use crate::fork;

/// Runs `body`, and turns a panic into an error.
#[inline]
pub fn contain<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| {
        Err(Error::new(
            CL_OUT_OF_RESOURCES,
            "zeglass met a fault of its own; please report it",
        ))
    })
}

/// What a call does in the child of a `fork`. The list of entry points says which.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InChild {
    Answers,
    Ignores,
    Refuses,
}

/// Runs an entry point's `body` as [`reporting`] does, unless this is the child of a `fork`.
#[inline]
pub fn entry<T: Default>(
    name: &'static str,
    in_child: InChild,
    notify: impl FnOnce(&str),
    body: impl FnOnce() -> Result<T>,
) -> Result<T, i32> {
    match in_child {
        InChild::Ignores if fork::is_child() => Ok(T::default()),
        InChild::Refuses if fork::is_child() => Err(refuse_child(name)),
        _ => reporting(name, notify, body),
    }
}

/// Runs `body`. A failure is logged, and its message is given to `notify`.
#[inline]
pub fn reporting<T>(
    name: &'static str,
    notify: impl FnOnce(&str),
    body: impl FnOnce() -> Result<T>,
) -> Result<T, i32> {
    contain(body).map_err(|error| report(name, notify, error))
}

#[cold]
fn refuse_child(name: &'static str) -> i32 {
    let why = "OpenCL cannot be used in the child of a fork: make contexts after forking";
    report(name, |_| (), Error::new(CL_OUT_OF_RESOURCES, why))
}

#[cold]
fn report(name: &'static str, notify: impl FnOnce(&str), error: Error) -> i32 {
    if !error.is_handed_on(name) {
        let _ = contain(|| {
            let message = format!("{name}: {}: {error}", error.code_name());
            // Loaders ask every platform for every type of device, to sort them.
            let is_routine = error.code() == CL_DEVICE_NOT_FOUND && name == "clGetDeviceIDs";
            log::log!(
                if is_routine {
                    Level::Debug
                } else {
                    Level::Error
                },
                "{message}"
            );
            notify(&message);
            Ok(())
        });
    }
    error.code()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_a_sentence() {
        let mut heard = String::new();
        let result: Result<(), _> = entry(
            "clFlush",
            InChild::Refuses,
            |text| heard = text.into(),
            || panic!("bug"),
        );
        assert_eq!(result, Err(CL_OUT_OF_RESOURCES));
        assert!(
            heard.starts_with("clFlush: CL_OUT_OF_RESOURCES: "),
            "{heard}"
        );
    }
}
