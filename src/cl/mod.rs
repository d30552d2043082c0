//! What both sides of the OpenCL API share: errors, argument bundles and the `Importer` trait.

mod arguments;
pub mod barrier;
mod entry_points;
mod error;
pub mod extensions;
pub mod handle;
mod image;
mod importer;
mod info;
pub mod scheduler;

pub use arguments::{Events, list, property_list};
pub(crate) use entry_points::entry_points;
pub use error::{Error, Result};
pub(crate) use error::{bail, ensure};
pub use image::{ImageFormat, ImageShape, Multisample};
pub use importer::{Importer, KeptImport};
pub use info::{Info, name_version};

/// The OpenCL types and constants.
pub mod sys {
    use std::ffi::{c_char, c_void};

    pub use opencl_sys::cl_egl::*;
    pub use opencl_sys::cl_icd::cl_icd_dispatch;
    pub use opencl_sys::*;

    // Of `cl_khr_gl_depth_images`, which `opencl-sys` lacks.
    pub const CL_DEPTH_STENCIL: cl_channel_order = 0x10BE;
    pub const CL_UNORM_INT24: cl_channel_type = 0x10DF;

    // Of `cl_ext_float_atomics`, likewise.
    pub const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
    pub const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
    pub const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;

    // Our own queries of `clGetMemObjectInfo`, which give text. They start with "ZG", far above
    // the values that Khronos hands out.
    pub const CL_MEM_SHARING_ROUTE_ZEGLASS: cl_mem_info = 0x5A47_0001;
    pub const CL_MEM_SHARING_REASON_ZEGLASS: cl_mem_info = 0x5A47_0002;

    pub type ContextNotify =
        Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;
    /// Takes the context, memory object or program that it is about.
    pub type ObjectCallback = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;
    pub type EventCallback = Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>;
    pub type NativeKernel = Option<unsafe extern "C" fn(*mut c_void)>;
    pub type SvmFree =
        Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void)>;
}
