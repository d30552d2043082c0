//! OpenCL error codes and their names.

use std::fmt;

use super::sys::{self, cl_int};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    pub code: cl_int,
    /// The entry point that failed.
    pub call: &'static str,
    /// The build log, if a build failed.
    pub log: String,
}

impl Error {
    pub fn new(call: &'static str, code: cl_int) -> Self {
        Self {
            code,
            call,
            log: String::new(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}: {} ({})",
            self.call,
            code_name(self.code),
            self.code
        )?;
        if !self.log.is_empty() {
            write!(out, "\n{}", self.log)?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

pub fn check(call: &'static str, code: cl_int) -> Result<()> {
    match code {
        sys::CL_SUCCESS => Ok(()),
        _ => Err(Error::new(call, code)),
    }
}

/// Runs an entry point that returns a pointer and reports through its last argument.
pub fn created<T>(
    call: &'static str,
    create: impl FnOnce(*mut cl_int) -> *mut T,
) -> Result<*mut T> {
    // No driver returns this, so a code that was never written shows.
    let mut code = cl_int::MIN;
    let made = create(&raw mut code);
    check(call, code)?;
    assert!(!made.is_null(), "{call} reported success and returned null");
    Ok(made)
}

/// The code that a call returned, `CL_SUCCESS` included.
pub fn code_of<T>(result: Result<T>) -> cl_int {
    result.map_or_else(|error| error.code, |_| sys::CL_SUCCESS)
}

pub fn code_name(code: cl_int) -> &'static str {
    let known = NAMES.iter().find(|(known, _)| *known == code);
    known.map_or("an unspecified code", |(_, name)| name)
}

macro_rules! named {
    ($($name:ident)*) => { &[$((sys::$name, stringify!($name))),*] };
}

const NAMES: &[(cl_int, &str)] = named! {
    CL_SUCCESS
    CL_DEVICE_NOT_FOUND CL_DEVICE_NOT_AVAILABLE CL_COMPILER_NOT_AVAILABLE
    CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY
    CL_PROFILING_INFO_NOT_AVAILABLE CL_MEM_COPY_OVERLAP CL_IMAGE_FORMAT_MISMATCH
    CL_IMAGE_FORMAT_NOT_SUPPORTED CL_BUILD_PROGRAM_FAILURE CL_MAP_FAILURE
    CL_MISALIGNED_SUB_BUFFER_OFFSET CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    CL_COMPILE_PROGRAM_FAILURE CL_LINKER_NOT_AVAILABLE CL_LINK_PROGRAM_FAILURE
    CL_DEVICE_PARTITION_FAILED CL_KERNEL_ARG_INFO_NOT_AVAILABLE CL_INVALID_VALUE
    CL_INVALID_DEVICE_TYPE CL_INVALID_PLATFORM CL_INVALID_DEVICE CL_INVALID_CONTEXT
    CL_INVALID_QUEUE_PROPERTIES CL_INVALID_COMMAND_QUEUE CL_INVALID_HOST_PTR CL_INVALID_MEM_OBJECT
    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE CL_INVALID_SAMPLER CL_INVALID_BINARY
    CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM CL_INVALID_PROGRAM_EXECUTABLE CL_INVALID_KERNEL_NAME
    CL_INVALID_KERNEL_DEFINITION CL_INVALID_KERNEL CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE
    CL_INVALID_ARG_SIZE CL_INVALID_KERNEL_ARGS CL_INVALID_WORK_DIMENSION CL_INVALID_WORK_GROUP_SIZE
    CL_INVALID_WORK_ITEM_SIZE CL_INVALID_GLOBAL_OFFSET CL_INVALID_EVENT_WAIT_LIST CL_INVALID_EVENT
    CL_INVALID_OPERATION CL_INVALID_GL_OBJECT CL_INVALID_BUFFER_SIZE CL_INVALID_MIP_LEVEL
    CL_INVALID_GLOBAL_WORK_SIZE CL_INVALID_PROPERTY CL_INVALID_IMAGE_DESCRIPTOR
    CL_INVALID_COMPILER_OPTIONS CL_INVALID_LINKER_OPTIONS CL_INVALID_DEVICE_PARTITION_COUNT
    CL_INVALID_PIPE_SIZE CL_INVALID_DEVICE_QUEUE CL_INVALID_SPEC_ID CL_MAX_SIZE_RESTRICTION_EXCEEDED
    CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR CL_PLATFORM_NOT_FOUND_KHR
    CL_EGL_RESOURCE_NOT_ACQUIRED_KHR CL_INVALID_EGL_OBJECT_KHR
};
