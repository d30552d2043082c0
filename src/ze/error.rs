//! A failed Level Zero call.

use std::fmt;

use super::sys::*;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug)]
pub struct Error {
    pub call: &'static str,
    pub code: u32,
}

const MEANINGS: &[(u32, &str)] = &[
    (
        ZE_RESULT_ERROR_DEVICE_LOST,
        "the device hung, faulted or was removed",
    ),
    (
        ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET,
        "the device needs a reset",
    ),
    (
        ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
        "out of host memory or descriptors",
    ),
    (ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "out of device memory"),
    (
        ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
        "the module did not build",
    ),
    (
        ZE_RESULT_ERROR_MODULE_LINK_FAILURE,
        "the module did not link",
    ),
    (
        ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS,
        "permission denied",
    ),
    (
        ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE,
        "a library that the driver needs is missing",
    ),
    (
        ZE_RESULT_ERROR_UNINITIALIZED,
        "no driver is installed, or it found no GPU it may open",
    ),
    (
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "the driver or loader lacks this feature",
    ),
    (ZE_RESULT_ERROR_INVALID_ARGUMENT, "an argument was refused"),
    (
        ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
        "the size is not supported",
    ),
    (
        ZE_RESULT_ERROR_INVALID_ENUMERATION,
        "a flag or type was refused",
    ),
    (
        ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
        "the driver does not know a descriptor",
    ),
    (
        ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
        "the image format is not supported",
    ),
    (
        ZE_RESULT_ERROR_INVALID_NATIVE_BINARY,
        "the native code is not for this driver",
    ),
    (
        ZE_RESULT_ERROR_INVALID_KERNEL_NAME,
        "there is no such kernel",
    ),
    (
        ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION,
        "the work-group size was refused",
    ),
    (
        ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED,
        "the module has unresolved symbols",
    ),
    (ZE_RESULT_ERROR_UNKNOWN, "an unknown error"),
];

impl Error {
    pub fn is_device_loss(self) -> bool {
        matches!(
            self.code,
            ZE_RESULT_ERROR_DEVICE_LOST | ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET
        )
    }

    /// Also what a copy gives for host memory that the driver cannot pin.
    pub fn is_out_of_device_memory(self) -> bool {
        self.code == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
    }

    /// True if the driver will never do what was asked, as opposed to failing this once.
    pub fn is_refusal(self) -> bool {
        self.code >> 24 == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE >> 24
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} failed with {:#x}", self.call, self.code)?;
        match MEANINGS.iter().find(|(code, _)| *code == self.code) {
            Some((_, meaning)) => write!(out, ": {meaning}"),
            None => Ok(()),
        }
    }
}

/// `None` for a refusal.
pub(super) fn optional<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_refusal() => Ok(None),
        other => other.map(Some),
    }
}
