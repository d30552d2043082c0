//! The raw API: all of `cl-sys`, and what it lacks of OpenCL 2.1 to 3.0 and the extensions.

#![allow(non_camel_case_types)]

pub use cl_sys::*;

pub const CL_INVALID_SPEC_ID: cl_int = -71;
pub const CL_MAX_SIZE_RESTRICTION_EXCEEDED: cl_int = -72;
pub const CL_EGL_RESOURCE_NOT_ACQUIRED_KHR: cl_int = -1092;
pub const CL_INVALID_EGL_OBJECT_KHR: cl_int = -1093;

pub const CL_PLATFORM_NUMERIC_VERSION: cl_uint = 0x0906;
pub const CL_PLATFORM_EXTENSIONS_WITH_VERSION: cl_uint = 0x0907;
pub const CL_DEVICE_NUMERIC_VERSION: cl_uint = 0x105E;
pub const CL_DEVICE_EXTENSIONS_WITH_VERSION: cl_uint = 0x1060;
pub const CL_DEVICE_PCI_BUS_INFO_KHR: cl_uint = 0x410F;
pub const CL_MEM_SHARING_ROUTE_ZEGLASS: cl_uint = 0x5A47_0001;
pub const CL_MEM_SHARING_REASON_ZEGLASS: cl_uint = 0x5A47_0002;

pub const CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR: cl_command_type = 0x200D;
pub const CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR: cl_command_type = 0x202D;
pub const CL_COMMAND_RELEASE_EGL_OBJECTS_KHR: cl_command_type = 0x202E;
pub const CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR: cl_command_type = 0x202F;

pub const CL_SRGBA: cl_channel_order = 0x10C1;

pub type cl_mem_properties = cl_ulong;

#[link(name = "OpenCL")]
unsafe extern "system" {
    pub fn clCreateBufferWithProperties(
        context: cl_context,
        properties: *const cl_mem_properties,
        flags: cl_mem_flags,
        size: usize,
        host_ptr: *mut c_void,
        errcode_ret: *mut cl_int,
    ) -> cl_mem;
    pub fn clCreateImageWithProperties(
        context: cl_context,
        properties: *const cl_mem_properties,
        flags: cl_mem_flags,
        format: *const cl_image_format,
        description: *const cl_image_desc,
        host_ptr: *mut c_void,
        errcode_ret: *mut cl_int,
    ) -> cl_mem;
    pub fn clSetContextDestructorCallback(
        context: cl_context,
        notify: Option<extern "C" fn(cl_context, *mut c_void)>,
        user_data: *mut c_void,
    ) -> cl_int;
    pub fn clSetProgramSpecializationConstant(
        program: cl_program,
        id: cl_uint,
        size: usize,
        value: *const c_void,
    ) -> cl_int;
}

// Loaders need not export extension functions: get these from `Platform::function`.
pub type clCreateEventFromGLsyncKHR =
    unsafe extern "system" fn(cl_context, *const c_void, *mut cl_int) -> cl_event;
/// The context, the sync, its display.
pub type clCreateEventFromEGLSyncKHR =
    unsafe extern "system" fn(cl_context, *mut c_void, *mut c_void, *mut cl_int) -> cl_event;
/// The context, the display, the image, flags, properties.
pub type clCreateFromEGLImageKHR = unsafe extern "system" fn(
    cl_context,
    *mut c_void,
    *mut c_void,
    cl_mem_flags,
    *const isize,
    *mut cl_int,
) -> cl_mem;
pub type GetGlContextInfo =
    unsafe extern "system" fn(*const isize, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
/// Acquire or release, of GL, EGL or external memory objects.
pub type EnqueueObjects = unsafe extern "system" fn(
    cl_command_queue,
    cl_uint,
    *const cl_mem,
    cl_uint,
    *const cl_event,
    *mut cl_event,
) -> cl_int;
