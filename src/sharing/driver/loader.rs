//! The other platforms of the process, which the ICD can only see as an application does.

use std::sync::OnceLock;

use libloading::os::unix::{Library, RTLD_LAZY};

use super::Driver;
use crate::cl::sys::*;

impl Driver {
    /// The loader's queries about platforms and devices, and no other call. `None` if the process
    /// has not loaded the system's loader. It must not be used while the loader starts.
    pub fn through_loader() -> Option<Self> {
        static TABLE: OnceLock<Option<cl_icd_dispatch>> = OnceLock::new();
        TABLE.get_or_init(queries).as_ref().map(Self::foreign)
    }
}

fn queries() -> Option<cl_icd_dispatch> {
    // SAFETY: `RTLD_NOLOAD` runs no initialiser, and the library is never closed. A table of zeros
    // is empty, and each function has the type of its slot.
    unsafe {
        let loader = Library::open(Some("libOpenCL.so.1"), libc::RTLD_NOLOAD | RTLD_LAZY).ok()?;
        let loader = std::mem::ManuallyDrop::new(loader);
        Some(cl_icd_dispatch {
            clGetPlatformIDs: *loader.get(b"clGetPlatformIDs").ok()?,
            clGetDeviceIDs: *loader.get(b"clGetDeviceIDs").ok()?,
            clGetDeviceInfo: *loader.get(b"clGetDeviceInfo").ok()?,
            ..std::mem::zeroed()
        })
    }
}
