//! Lays sharing over a driver's dispatch table. Both front ends are made this way.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use super::named_functions::wrap_function;
use super::shim::shim;
use crate::cl::handle::{Handle, Platform};
use crate::cl::sys::*;
use crate::cl::{Result, entry_points};
use crate::exit;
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

    /// Hears the message of a failed call.
    ///
    /// # Safety
    /// `handle` is null or what the application has passed as the call's first argument.
    unsafe fn notify(sharing: &SharingState, handle: *mut c_void, message: &str) {
        api::notify(sharing, handle, message);
    }

    /// # Safety
    /// As for [`Self::notify`].
    unsafe fn notify_queue(sharing: &SharingState, queue: cl_command_queue, message: &str) {
        // SAFETY: the caller's promise.
        unsafe { api::notify_queue(sharing, queue, message) };
    }
}

/// The state, for a call that the application has made.
#[inline]
fn called<D: FrontEnd>() -> &'static SharingState {
    exit::note_call();
    D::sharing()
}

/// The driver's own function, for as long as the process has shared nothing.
macro_rules! direct {
    ($name:ident) => {
        D::sharing()
            .table_while_unused()
            .filter(|_| !exit::has_begun())
            .and_then(|table| table.$name)
    };
}

/// The function for one row, or `None` where the driver's own stands.
macro_rules! slot {
    (absent $($row:tt)*) => { None };
    (runtime $child:ident enqueue $name:ident
        $function:ident($queue:ident: $Queue:ty $(, $arg:ident: $Arg:ty)*)) => {
        slot!(@ enqueue $child $name($queue: $Queue $(, $arg: $Arg)*) =>
            |sharing: &SharingState, queue, $($arg,)* events| {
                let table = sharing.driver.table;
                api::command(sharing, queue, events, |events| {
                    table.$function(queue, $($arg,)* events)
                })
            },
            notify_queue, direct!($name))
    };
    (runtime $($row:tt)*) => { None };
    (front_end $child:ident $kind:ident $name:ident $function:ident $args:tt) => {
        slot!(@ $kind $child $name $args => $function::<D>, notify)
    };
    (watched $child:ident $kind:ident $name:ident $function:ident $args:tt) => {
        slot!(@ api $kind $child $name $args $function, direct!($name))
    };
    ($owner:ident $child:ident $kind:ident $name:ident $function:ident $args:tt) => {
        slot!(@ api $kind $child $name $args $function)
    };
    (@ api enqueue $child:ident $name:ident $args:tt $function:ident $(, $direct:expr)?) => {
        slot!(@ enqueue $child $name $args => api::$function, notify_queue $(, $direct)?)
    };
    (@ api map $child:ident $name:ident $args:tt $function:ident $(, $direct:expr)?) => {
        slot!(@ map $child $name $args => api::$function, notify_queue $(, $direct)?)
    };
    (@ api $kind:ident $child:ident $name:ident $args:tt $function:ident $(, $direct:expr)?) => {
        slot!(@ $kind $child $name $args => api::$function, notify $(, $direct)?)
    };
    (@ $kind:ident $child:ident $name:ident $args:tt => $call:expr, $notify:ident
        $(, $direct:expr)?) => {
        Some(shim!($kind $child $name $args => $call, D::$notify, <D> called::<D>() $(, $direct)?))
    };
}

/// A function of ours that lies in a slot.
struct Dispatched {
    address: *mut c_void,
    /// It is of the GL and EGL extensions, so it needs no namesake in the driver.
    is_sharing: bool,
}

macro_rules! tables {
    (dispatched [$($owner:ident $child:ident $kind:ident $name:ident $function:ident $args:tt;)*]
        by_name $by_name:tt) => {
        /// `driver`, with our function in every slot that sharing has a say in.
        pub const fn over<D: FrontEnd>(driver: &cl_icd_dispatch) -> cl_icd_dispatch {
            let ours = cl_icd_dispatch {
                $($name: slot!($owner $child $kind $name $function $args),)*
            };
            cl_icd_dispatch {
                $($name: if ours.$name.is_some() { ours.$name } else { driver.$name },)*
            }
        }

        fn dispatched<D: FrontEnd>(wanted: &[u8]) -> Option<Dispatched> {
            let table = const { over::<D>(&EMPTY) };
            $(if wanted == stringify!($name).as_bytes() {
                return table.$name.map(|function| Dispatched {
                    address: function as *mut c_void,
                    is_sharing: stringify!($owner) == "sharing",
                });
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
        let ours = dispatched::<D>(name.to_bytes());
        if let Some(ours) = ours.as_ref().filter(|ours| ours.is_sharing) {
            return Ok(ours.address);
        }
        let own = D::driver_function(platform, name)?;
        Ok(match ours {
            _ if own.is_null() => own,
            // A driver may hand out its core functions by name too.
            Some(ours) if D::sharing().driver.shadow().is_some() => ours.address,
            _ => wrap_function::<D>(name, own),
        })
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
    // SAFETY: the same contract.
    unsafe {
        // Only a platform can say what its name is.
        let handle = Handle::<Platform>::from_raw(platform);
        sharing.driver.text(handle, CL_PLATFORM_NAME)?;
        function::<D>(Some(platform), name)
    }
}
