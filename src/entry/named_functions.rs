//! Wraps those functions of a driver's extensions that sharing must see. Programs find them by name.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::sharing_table::FrontEnd;
use super::shim::shim;
use crate::cl::handle::{Context, Device, Handle, Kernel, Queue};
use crate::cl::sys::*;
use crate::cl::{Error, Events, Result, entry_points, list};
use crate::lock::Mutex;
use crate::sharing::{SharingState, api};

/// The queue that each command buffer was made for, by their addresses. PoCL 3.1 answers the query
/// for it wrongly. An entry stays until its address is reused.
static COMMAND_BUFFERS: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

/// The drivers' functions of one name. Our C function carries no state, so it stands for them all.
struct Target {
    /// The first that was found, and its name.
    first: OnceLock<(usize, CString)>,
    has_others: AtomicBool,
}

impl Target {
    const fn new() -> Self {
        Self {
            first: OnceLock::new(),
            has_others: AtomicBool::new(false),
        }
    }

    fn add(&self, name: &CStr, function: *mut c_void) {
        let (first, _) = self.first.get_or_init(|| (function as usize, name.into()));
        self.has_others
            .fetch_or(*first != function as usize, SeqCst);
    }

    /// The function of the queue's driver.
    ///
    /// # Safety
    /// `queue` is what the application has passed for one, and `F` is the function's type.
    unsafe fn for_queue<F>(&self, sharing: &SharingState, queue: cl_command_queue) -> Result<F> {
        // SAFETY: the caller's promise.
        unsafe {
            self.for_object(sharing, queue, || {
                (sharing.driver).value(Handle::<Queue>::from_raw(queue), CL_QUEUE_DEVICE)
            })
        }
    }

    /// # Safety
    /// As for [`Self::for_queue`].
    unsafe fn for_kernel<F>(&self, sharing: &SharingState, kernel: cl_kernel) -> Result<F> {
        let driver = &sharing.driver;
        // SAFETY: the caller's promise, and a kernel keeps its context alive.
        unsafe {
            self.for_object(sharing, kernel, || {
                let context: usize =
                    driver.value(Handle::<Kernel>::from_raw(kernel), CL_KERNEL_CONTEXT)?;
                let device = driver.first_device_of(Handle::<Context>::from_raw(context as _))?;
                Ok(device.raw() as usize)
            })
        }
    }

    /// # Safety
    /// `device` gives a device that `object` keeps alive, and `F` is the function's type.
    unsafe fn for_object<F>(
        &self,
        sharing: &SharingState,
        object: *mut c_void,
        device: impl FnOnce() -> Result<usize>,
    ) -> Result<F> {
        let lack = || {
            Error::new(
                CL_INVALID_OPERATION,
                "the object's driver lacks this function",
            )
        };
        let (first, name) = self.first.get().ok_or_else(lack)?;
        let (driver, mut address) = (&sharing.driver, *first as *mut c_void);
        // SAFETY: the caller's promise.
        unsafe {
            if self.has_others.load(SeqCst) && !object.is_null() {
                let platform = driver
                    .platform_of(Handle::<Device>::from_raw(device()? as _))?
                    .raw();
                address = driver
                    .table
                    .get_extension_function_address_for_platform(platform, name.as_ptr())?;
            }
            if address.is_null() {
                return Err(lack());
            }
            Ok(std::mem::transmute_copy(&address))
        }
    }
}

/// Null if there is none.
///
/// # Safety
/// `queues` is a counted array.
unsafe fn first_of(count: cl_uint, queues: *const cl_command_queue) -> cl_command_queue {
    // SAFETY: the caller's promise.
    let queues = unsafe { list(count, queues) }.unwrap_or_default();
    queues.first().copied().unwrap_or(null_mut())
}

fn checked(name: &'static str, code: cl_int) -> Result<()> {
    match code {
        CL_SUCCESS => Ok(()),
        _ => Err(Error::from_driver(code, name)),
    }
}

/// A closure that gives a command to the driver of `$queue`.
macro_rules! enqueue {
    ($sharing:ident, $queue:expr, $name:ident($($arg:ident: $Arg:ty),*)) => {
        |events: Events| {
            type Function =
                unsafe extern "C" fn($($Arg,)* cl_uint, *const cl_event, *mut cl_event) -> cl_int;
            let function: Function = TARGET.for_queue($sharing, $queue)?;
            let (count, waits, event) = events.raw();
            checked(stringify!($name), function($($arg,)* count, waits, event))
        }
    };
}

/// What our C function for a row calls.
macro_rules! body {
    (recorded handle $name:ident($count:ident: $Count:ty, $queues:ident: $Queues:ty,
        $properties:ident: $Properties:ty)) => {
        |sharing: &SharingState, $count, $queues, $properties| {
            type Function =
                unsafe extern "C" fn($Count, $Queues, $Properties, *mut cl_int) -> *mut c_void;
            let (queue, mut code) = (first_of($count, $queues), CL_SUCCESS);
            let function: Function = TARGET.for_queue(sharing, queue)?;
            let buffer = function($count, $queues, $properties, &mut code);
            checked(stringify!($name), code)?;
            COMMAND_BUFFERS.lock().insert(buffer as usize, queue as usize);
            Ok(buffer)
        }
    };
    (recorded enqueue $name:ident($count:ident: $Count:ty, $queues:ident: $Queues:ty,
        $buffer:ident: $Buffer:ty)) => {
        |sharing: &SharingState, $count, $queues: $Queues, $buffer: $Buffer, events| {
            let mut queue = first_of($count, $queues);
            if queue.is_null() {
                let recorded = COMMAND_BUFFERS.lock().get(&($buffer as usize)).copied();
                queue = recorded.unwrap_or(0) as cl_command_queue;
            }
            let enqueue =
                enqueue!(sharing, queue, $name($count: $Count, $queues: $Queues, $buffer: $Buffer));
            api::opaque_command(sharing, queue, events, enqueue)
        }
    };
    (watched status $name:ident($kernel:ident: $Kernel:ty, $index:ident: $Index:ty,
        $pointer:ident: $Pointer:ty)) => {
        |sharing: &SharingState, $kernel, $index, $pointer| {
            type Function = unsafe extern "C" fn($Kernel, $Index, $Pointer) -> cl_int;
            let function: Function = TARGET.for_kernel(sharing, $kernel)?;
            checked(stringify!($name), function($kernel, $index, $pointer))?;
            api::note_pointer_argument(sharing, $kernel, $index);
            Ok(())
        }
    };
    ($owner:ident enqueue $name:ident($queue:ident: $Queue:ty $(, $arg:ident: $Arg:ty)*)) => {
        |sharing: &SharingState, $queue, $($arg,)* events| {
            let enqueue = enqueue!(sharing, $queue, $name($queue: $Queue $(, $arg: $Arg)*));
            api::command(sharing, $queue, events, enqueue)
        }
    };
}

/// Our function for a row, which from now on stands for `$function` too.
macro_rules! wrapper {
    (recorded $($row:tt)*) => { wrapper!(@ notify_queue recorded $($row)*) };
    (watched $($row:tt)*) => { wrapper!(@ notify watched $($row)*) };
    ($owner:ident enqueue $($row:tt)*) => { wrapper!(@ notify_queue $owner enqueue $($row)*) };
    (@ $notify:ident $owner:ident $kind:ident $child:ident $name:ident $args:tt $wanted:ident
        $function:ident) => {{
        static TARGET: Target = Target::new();
        TARGET.add($wanted, $function);
        let wrapper = shim!($kind $child $name $args => body!($owner $kind $name $args),
            D::$notify, <D> D::sharing());
        Some(wrapper as *mut c_void)
    }};
    ($($row:tt)*) => { None };
}

macro_rules! wrappers {
    (dispatched $dispatched:tt by_name
        [$($owner:ident $child:ident $kind:ident $name:ident $function:ident $args:tt;)*]) => {
        fn wrapper<D: FrontEnd>(wanted: &CStr, function: *mut c_void) -> Option<*mut c_void> {
            $(if wanted.to_bytes() == stringify!($name).as_bytes() {
                return wrapper!($owner $kind $child $name $args wanted function);
            })*
            None
        }
    };
}
entry_points!(wrappers);

/// What the application is given for a function of the driver's.
///
/// # Safety
/// `function` is what a driver has given for `name`.
pub unsafe fn wrap_function<D: FrontEnd>(name: &CStr, function: *mut c_void) -> *mut c_void {
    if let Some(wrapper) = wrapper::<D>(name, function) {
        return wrapper;
    }
    // The second makes images over a buffer, through which that can be written unseen.
    if (name.to_bytes().starts_with(b"clEnqueue") || name == c"clCreateImageWithPropertiesINTEL")
        && let Some(shadow) = D::sharing().driver.shadow()
    {
        log::info!("{name:?} is unknown, so every frame counts as writing to all its objects");
        shadow.note_unknown_function();
    }
    function
}
