//! `mesa_glinterop.h`.

use std::ffi::{c_int, c_uint, c_void};

use super::GLsync;

pub const MESA_GLINTEROP_SUCCESS: c_int = 0;
pub const MESA_GLINTEROP_OUT_OF_RESOURCES: c_int = 1;
pub const MESA_GLINTEROP_OUT_OF_HOST_MEMORY: c_int = 2;
pub const MESA_GLINTEROP_INVALID_OBJECT: c_int = 8;
pub const MESA_GLINTEROP_INVALID_MIP_LEVEL: c_int = 9;
pub const MESA_GLINTEROP_ACCESS_READ_WRITE: u32 = 0;

#[repr(C)]
pub struct mesa_glinterop_device_info {
    pub version: u32,
    pub pci_segment_group: u32,
    pub pci_bus: u32,
    pub pci_device: u32,
    pub pci_function: u32,
    pub vendor_id: u32,
    pub device_id: u32,
    pub driver_data_size: u32,
    pub driver_data: *mut c_void,
    pub device_uuid: [u8; 16],
}

#[repr(C)]
pub struct mesa_glinterop_export_in {
    pub version: u32,
    pub target: u32,
    pub obj: u32,
    pub miplevel: u32,
    pub access: u32,
    pub out_driver_data_size: u32,
    pub out_driver_data: *mut c_void,
}

#[repr(C)]
#[derive(Default)]
pub struct mesa_glinterop_export_out {
    pub version: u32,
    pub dmabuf_fd: c_int,
    pub internal_format: u32,
    pub buf_offset: isize,
    pub buf_size: isize,
    pub view_minlevel: u32,
    pub view_numlevels: u32,
    pub view_minlayer: u32,
    pub view_numlayers: u32,
    pub out_driver_data_written: u32,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub stride: u32,
    pub modifier: u64,
}

#[repr(C)]
pub struct mesa_glinterop_flush_out {
    pub version: u32,
    pub sync: *mut GLsync,
    pub fence_fd: *mut c_int,
}

// Each takes the display and the context first.
pub type QueryDeviceInfo =
    unsafe extern "C" fn(*mut c_void, *mut c_void, *mut mesa_glinterop_device_info) -> c_int;
pub type ExportObject = unsafe extern "C" fn(
    *mut c_void,
    *mut c_void,
    *mut mesa_glinterop_export_in,
    *mut mesa_glinterop_export_out,
) -> c_int;
pub type FlushObjects = unsafe extern "C" fn(
    *mut c_void,
    *mut c_void,
    c_uint,
    *mut mesa_glinterop_export_in,
    *mut mesa_glinterop_flush_out,
) -> c_int;
