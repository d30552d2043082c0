//! The switches and counters of the software Level Zero device, from inside the process.

use std::ffi::{CString, c_char, c_long};

fn function<T: Copy>(name: &[u8]) -> T {
    // SAFETY: the rig's driver has these functions with the types given below, and stays loaded.
    unsafe {
        let library = libloading::Library::new(std::env::var_os("ZE_ENABLE_ALT_DRIVERS").unwrap());
        *std::mem::ManuallyDrop::new(library.unwrap())
            .get(name)
            .unwrap()
    }
}

/// Sets `SOFTZE_<name>` from now on.
pub fn device_switch(name: &str, value: impl ToString) {
    let set: extern "C" fn(*const c_char, *const c_char) = function(b"softze_set");
    let (name, value) = (
        CString::new(name).unwrap(),
        CString::new(value.to_string()).unwrap(),
    );
    set(name.as_ptr(), value.as_ptr());
}

pub fn device_count(name: &str) -> c_long {
    let count: extern "C" fn(*const c_char) -> c_long = function(b"softze_count");
    let name = CString::new(name).unwrap();
    count(name.as_ptr())
}
