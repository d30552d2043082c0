//! Lays sharing over a driver's dispatch table. Both front ends are made this way.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use super::shim::shim;
use crate::cl::sys::*;
use crate::cl::{Result, entry_points};
use crate::sharing::{SharingState, api};

/// Ties C functions, which carry no state, to one front end.
pub trait FrontEnd {
    fn sharing() -> &'static SharingState;

    /// A function of the driver's own extensions, or null.
    ///
    /// # Safety
    /// The platform, if there is one, is null or a handle.
    unsafe fn driver_function(platform: Option<cl_platform_id>, name: &CStr)
    -> Result<*mut c_void>;

    /// Hears the message of a failed call, with the handle that the call was about.
    fn notify(sharing: &SharingState, handle: *mut c_void, message: &str) {
        api::notify(sharing, handle, message);
    }

    fn notify_queue(sharing: &SharingState, queue: cl_command_queue, message: &str) {
        api::notify_queue(sharing, queue, message);
    }
}

/// The function for one row, or `None` where the driver's own stands.
macro_rules! slot {
    (absent $($row:tt)*) => { None };
    (runtime enqueue $($row:tt)*) => { slot!(@ command enqueue $($row)*) };
    (runtime map $($row:tt)*) => { slot!(@ command map $($row)*) };
    (runtime $($row:tt)*) => { None };
    (front_end $kind:ident $name:ident $function:ident $args:tt) => {
        Some(shim!($kind $name $args => $function::<D>, D::notify, <D> D::sharing()))
    };
    ($owner:ident enqueue $name:ident $function:ident $args:tt) => {
        Some(shim!(enqueue $name $args => api::$function, D::notify_queue, <D> D::sharing()))
    };
    ($owner:ident map $name:ident $function:ident $args:tt) => {
        Some(shim!(map $name $args => api::$function, D::notify_queue, <D> D::sharing()))
    };
    ($owner:ident $kind:ident $name:ident $function:ident $args:tt) => {
        Some(shim!($kind $name $args => api::$function, D::notify, <D> D::sharing()))
    };
    (@ command $kind:ident $name:ident
        $function:ident($queue:ident: $Queue:ty $(, $arg:ident: $Arg:ty)*)) => {
        Some(shim!($kind $name($queue: $Queue $(, $arg: $Arg)*) =>
            |sharing: &SharingState, queue, $($arg,)* events| {
                api::command(sharing, queue, events, || sharing.driver.$function(queue, $($arg,)* events))
            },
            D::notify_queue, <D> D::sharing()))
    };
}

macro_rules! by_name {
    (sharing $table:ident.$name:ident) => {
        $table.$name.map(|function| function as *mut c_void)
    };
    ($owner:ident $table:ident.$name:ident) => {
        None
    };
}

macro_rules! tables {
    ($($owner:ident $kind:ident $name:ident $function:ident $args:tt;)*) => {
        /// `driver`, with our function in every slot that sharing has a say in.
        pub const fn over<D: FrontEnd>(driver: &cl_icd_dispatch) -> cl_icd_dispatch {
            let ours = cl_icd_dispatch { $($name: slot!($owner $kind $name $function $args),)* };
            cl_icd_dispatch {
                $($name: if ours.$name.is_some() { ours.$name } else { driver.$name },)*
            }
        }

        /// A function of the GL and EGL extensions.
        fn sharing_function<D: FrontEnd>(wanted: &[u8]) -> Option<*mut c_void> {
            let table = const { over::<D>(&EMPTY) };
            $(if wanted == stringify!($name).as_bytes() {
                return by_name!($owner table.$name);
            })*
            None
        }

        pub const EMPTY: cl_icd_dispatch = cl_icd_dispatch { $($name: None,)* };
    };
}
entry_points!(tables);

unsafe fn function<D: FrontEnd>(
    platform: Option<cl_platform_id>,
    name: *const c_char,
) -> Result<*mut c_void> {
    if name.is_null() {
        return Ok(null_mut());
    }
    // SAFETY: the caller passes a C string, and a platform that is null or a handle.
    unsafe {
        let name = CStr::from_ptr(name);
        sharing_function::<D>(name.to_bytes())
            .map_or_else(|| D::driver_function(platform, name), Ok)
    }
}

unsafe fn get_extension_function_address<D: FrontEnd>(
    _: &SharingState,
    name: *const c_char,
) -> Result<*mut c_void> {
    // SAFETY: the same contract.
    unsafe { function::<D>(None, name) }
}

unsafe fn get_extension_function_address_for_platform<D: FrontEnd>(
    sharing: &SharingState,
    platform: cl_platform_id,
    name: *const c_char,
) -> Result<*mut c_void> {
    // Only a platform can say what its name is.
    sharing.driver.text(
        crate::sharing::Driver::get_platform_info,
        platform,
        CL_PLATFORM_NAME,
    )?;
    // SAFETY: the same contract.
    unsafe { function::<D>(Some(platform), name) }
}
