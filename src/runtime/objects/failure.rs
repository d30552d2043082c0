//! Level Zero's failures as OpenCL's.

use crate::cl::Error;
use crate::cl::sys::*;
use crate::ze::{self, sys::ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY};

impl From<ze::Error> for Error {
    fn from(error: ze::Error) -> Self {
        let code = match error.code {
            ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY => CL_OUT_OF_HOST_MEMORY,
            _ => CL_OUT_OF_RESOURCES,
        };
        Self::new(code, error.to_string())
    }
}
