//! An OpenCL error code, with a message for the person who must fix it.

use std::fmt;

use super::sys::{self, cl_int};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Error {
    code: cl_int,
    cause: Cause,
}

#[derive(Clone, Debug)]
enum Cause {
    Message(Box<str>),
    /// The driver beneath refused this entry point, and has said what it had to say.
    Driver(&'static str),
}

impl Error {
    #[cold]
    pub fn new(code: cl_int, message: impl Into<String>) -> Self {
        Self {
            code,
            cause: Cause::Message(message.into().into()),
        }
    }

    pub fn from_driver(code: cl_int, entry_point: &'static str) -> Self {
        Self {
            code,
            cause: Cause::Driver(entry_point),
        }
    }

    pub fn code(&self) -> cl_int {
        self.code
    }

    /// The same cause, for an entry point whose specification names another code for it.
    pub fn with_code(self, code: cl_int) -> Self {
        Self { code, ..self }
    }

    /// True if this is only the driver's own answer to `entry_point`, handed on.
    pub fn is_handed_on(&self, entry_point: &str) -> bool {
        matches!(self.cause, Cause::Driver(name) if name == entry_point)
    }

    pub fn code_name(&self) -> String {
        let known = NAMES.iter().find(|(code, _)| *code == self.code);
        known.map_or_else(
            || format!("error {}", self.code),
            |(_, name)| (*name).to_owned(),
        )
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.cause {
            Cause::Message(message) => out.write_str(message),
            Cause::Driver(name) => {
                write!(out, "the driver refused {name} with {}", self.code_name())
            }
        }
    }
}

/// Returns an error: `bail!(CL_INVALID_VALUE, "the size is {size}")`.
macro_rules! bail {
    ($code:expr, $($message:tt)+) => {
        return Err($crate::cl::Error::new($code, format!($($message)+)))
    };
}

/// Returns an error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $code:expr, $($message:tt)+) => {
        if !$condition {
            $crate::cl::bail!($code, $($message)+);
        }
    };
}

/// Pairs each constant with its name.
macro_rules! named {
    ($($name:ident)*) => { &[$((sys::$name, stringify!($name))),*] };
}
pub(crate) use {bail, ensure, named};

const NAMES: &[(cl_int, &str)] = named! {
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
