//! Platforms and devices.

use std::ffi::CString;
use std::ptr;

use super::handle::handle;
use super::sys::{self, c_void, cl_device_type, cl_int, cl_uint};
use super::{Error, Info, Result, check};

handle!(Platform, cl_platform_id, clGetPlatformInfo);
handle!(Device, cl_device_id, clGetDeviceInfo);

impl Copy for Platform {}
impl Clone for Platform {
    fn clone(&self) -> Self {
        *self
    }
}

impl Copy for Device {}
impl Clone for Device {
    fn clone(&self) -> Self {
        *self
    }
}

/// Runs `clGetPlatformIDs` or `clGetDeviceIDs`, for which `none` is not an error.
fn enumerate(
    call: &'static str,
    none: cl_int,
    ask: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int,
) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    let code = ask(0, ptr::null_mut(), &raw mut count);
    if code == none || (code == sys::CL_SUCCESS && count == 0) {
        return Ok(Vec::new());
    }
    check(call, code)?;
    let mut handles = vec![ptr::null_mut(); count as usize];
    check(call, ask(count, handles.as_mut_ptr(), ptr::null_mut()))?;
    Ok(handles)
}

fn lists(extensions: Result<String>, name: &str) -> bool {
    extensions.is_ok_and(|all| all.split_whitespace().any(|one| one == name))
}

impl Platform {
    pub fn all() -> Result<Vec<Self>> {
        let none = sys::CL_PLATFORM_NOT_FOUND_KHR;
        // SAFETY: `enumerate` passes room for as many handles as it asks for.
        let handles = enumerate("clGetPlatformIDs", none, |count, out, count_ret| unsafe {
            sys::clGetPlatformIDs(count, out, count_ret)
        })?;
        Ok(handles.into_iter().map(Self).collect())
    }

    /// The platform that most applications take.
    pub fn first() -> Result<Self> {
        let none = || Error::new("clGetPlatformIDs", sys::CL_PLATFORM_NOT_FOUND_KHR);
        Self::all()?.first().copied().ok_or_else(none)
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        self.devices_of_type(sys::CL_DEVICE_TYPE_ALL)
    }

    pub fn devices_of_type(&self, kind: cl_device_type) -> Result<Vec<Device>> {
        // PoCL 3.1 finds no device for one thread while another is asking for the first time.
        static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let none = sys::CL_DEVICE_NOT_FOUND;
        // SAFETY: `enumerate` passes room for as many handles as it asks for.
        let handles = enumerate("clGetDeviceIDs", none, |count, out, count_ret| unsafe {
            sys::clGetDeviceIDs(self.0, kind, count, out, count_ret)
        })?;
        Ok(handles.into_iter().map(Device).collect())
    }

    pub fn name(&self) -> Result<String> {
        self.info_text(sys::CL_PLATFORM_NAME)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        lists(self.info_text(sys::CL_PLATFORM_EXTENSIONS), name)
    }

    /// An extension function. One that the platform lacks gives `CL_INVALID_OPERATION`.
    ///
    /// # Safety
    /// `F` is the function's pointer type.
    pub unsafe fn function<F: Copy>(&self, name: &'static str) -> Result<F> {
        const { assert!(size_of::<F>() == size_of::<*mut c_void>()) };
        let missing = || Error::new(name, sys::CL_INVALID_OPERATION);
        let symbol = CString::new(name).map_err(|_| missing())?;
        // SAFETY: the platform is live and the name ends in a NUL.
        let address =
            unsafe { sys::clGetExtensionFunctionAddressForPlatform(self.0, symbol.as_ptr()) };
        if address.is_null() {
            return Err(missing());
        }
        // SAFETY: the caller vouches for the type.
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }
}

impl Device {
    /// The first device of the first platform.
    pub fn first() -> Result<Self> {
        let none = || Error::new("clGetDeviceIDs", sys::CL_DEVICE_NOT_FOUND);
        Platform::first()?
            .devices()?
            .first()
            .copied()
            .ok_or_else(none)
    }

    pub fn platform(&self) -> Result<Platform> {
        Ok(Platform(self.info::<usize>(sys::CL_DEVICE_PLATFORM)? as _))
    }

    pub fn name(&self) -> Result<String> {
        self.info_text(sys::CL_DEVICE_NAME)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        lists(self.info_text(sys::CL_DEVICE_EXTENSIONS), name)
    }
}
