//! The panic barrier, which stands at every entry point, callback and thread of the library.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::sys::CL_OUT_OF_RESOURCES;
use super::{Error, Result};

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

/// Runs an entry point's `body`. A failure is logged and its sentence is given to `notify`.
#[inline]
pub fn entry<T>(
    name: &'static str,
    notify: impl FnOnce(&str),
    body: impl FnOnce() -> Result<T>,
) -> Result<T, i32> {
    contain(body).map_err(|error| report(name, notify, error))
}

#[cold]
fn report(name: &'static str, notify: impl FnOnce(&str), error: Error) -> i32 {
    if !error.is_handed_on(name) {
        let _ = contain(|| {
            let sentence = format!("{name}: {}: {error}", error.code_name());
            log::error!("{sentence}");
            notify(&sentence);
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
        let result: Result<(), _> = entry("clFlush", |text| heard = text.into(), || panic!("bug"));
        assert_eq!(result, Err(CL_OUT_OF_RESOURCES));
        assert!(
            heard.starts_with("clFlush: CL_OUT_OF_RESOURCES: "),
            "{heard}"
        );
    }
}
