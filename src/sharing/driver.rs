//! Calls into the driver beneath: the runtime, or whatever the loader has below the layer.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use crate::cl::sys::*;
use crate::cl::{Error, Events, Info, Result, entry_points};
use crate::dmabuf::PciAddress;

#[derive(Clone, Copy)]
pub struct Driver(pub(super) &'static cl_icd_dispatch);

#[inline]
fn checked<T>(name: &'static str, code: cl_int, value: T) -> Result<T> {
    if code == CL_SUCCESS {
        Ok(value)
    } else {
        Err(Error::from_driver(code, name))
    }
}

macro_rules! method {
    (status $($row:tt)*) => {
        method!(@ () [] |name, call| checked(name, call(), ()), [] $($row)*);
    };
    (void $($row:tt)*) => {};
    (pointer $($row:tt)*) => { method!(@ *mut c_void [] |_name, call| Ok(call()), [] $($row)*); };
    (info $($row:tt)*) => {
        method!(@ () [out: Info] |name, call| {
            let (capacity, value, size) = out.raw();
            checked(name, call(capacity, value, size), ())
        }, [capacity value size] $($row)*);
    };
    (enqueue $($row:tt)*) => {
        method!(@ () [events: Events] |name, call| {
            let (count, waits, event) = events.raw();
            checked(name, call(count, waits, event), ())
        }, [count waits event] $($row)*);
    };
    (handle $($row:tt)*) => {
        method!(@ *mut c_void [] |name, call| {
            let mut code = CL_SUCCESS;
            let handle = call(&raw mut code);
            checked(name, code, handle)
        }, [code] $($row)*);
    };
    (map $($row:tt)*) => {
        method!(@ *mut c_void [events: Events] |name, call| {
            let ((count, waits, event), mut code) = (events.raw(), CL_SUCCESS);
            let pointer = call(count, waits, event, &raw mut code);
            checked(name, code, pointer)
        }, [count waits event code] $($row)*);
    };
    (@ $Return:ty [$($bundle:ident: $Bundle:ty)?] |$label:ident, $call:ident| $body:expr,
        [$($more:ident)*] $name:ident $function:ident($($arg:ident: $Arg:ty),*)) => {
        #[inline]
        pub unsafe fn $function(self, $($arg: $Arg,)* $($bundle: $Bundle)?) -> Result<$Return> {
            let $label = stringify!($name);
            let function = self.0.$name.ok_or(Error::from_driver(CL_INVALID_OPERATION, $label))?;
            // SAFETY: the caller passes what the OpenCL API asks for.
            let $call = |$($more),*| unsafe { function($($arg,)* $($more),*) };
            $body
        }
    };
}

macro_rules! methods {
    ($($owner:ident $kind:ident $name:ident $function:ident $args:tt;)*) => {
        /// Each entry point, under the contract of its C namesake.
        #[allow(dead_code, reason = "made for the whole API, of which sharing calls a part")]
        impl Driver {
            $(method!($kind $name $function $args);)*
        }
    };
}
entry_points!(methods);

/// One of the `get_*_info` methods.
pub type Query = unsafe fn(Driver, *mut c_void, cl_uint, Info) -> Result<()>;

/// The driver checks the handles that these are given.
impl Driver {
    /// `T` must be the query's own type, which any bits are a value of.
    pub fn value<T: Copy>(self, query: Query, handle: *mut c_void, name: cl_uint) -> Result<T> {
        let mut value = MaybeUninit::<T>::zeroed();
        // SAFETY: there is room for a `T`, and whatever is written there is one.
        unsafe {
            query(
                self,
                handle,
                name,
                Info::new(size_of::<T>(), value.as_mut_ptr().cast(), null_mut()),
            )?;
            Ok(value.assume_init())
        }
    }

    /// As [`Self::value`], for a query that answers with an array.
    pub fn values<T: Copy>(
        self,
        query: Query,
        handle: *mut c_void,
        name: cl_uint,
    ) -> Result<Vec<T>> {
        let mut size = 0;
        // SAFETY: the vector has room for `size` bytes, and whatever is written there is valid.
        unsafe {
            query(self, handle, name, Info::new(0, null_mut(), &mut size))?;
            let mut values = vec![std::mem::zeroed::<T>(); size.div_ceil(size_of::<T>())];
            if size > 0 {
                query(
                    self,
                    handle,
                    name,
                    Info::new(size, values.as_mut_ptr().cast(), null_mut()),
                )?;
            }
            Ok(values)
        }
    }

    pub fn text(self, query: Query, handle: *mut c_void, name: cl_uint) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.values(query, handle, name)?)
            .trim_end_matches('\0')
            .into())
    }

    pub fn devices_of(self, context: cl_context) -> Result<Vec<cl_device_id>> {
        self.values(Self::get_context_info, context, CL_CONTEXT_DEVICES)
    }

    pub fn context_of(self, queue: cl_command_queue) -> Result<cl_context> {
        self.value(Self::get_command_queue_info, queue, CL_QUEUE_CONTEXT)
    }

    pub fn platform_of(self, device: cl_device_id) -> Result<cl_platform_id> {
        self.value(Self::get_device_info, device, CL_DEVICE_PLATFORM)
    }

    pub fn platform_text(self, context: cl_context, name: cl_platform_info) -> Result<String> {
        let device = self
            .devices_of(context)?
            .first()
            .copied()
            .unwrap_or(null_mut());
        self.text(Self::get_platform_info, self.platform_of(device)?, name)
    }

    /// Empty for a platform without devices.
    pub fn all_devices(self, platform: cl_platform_id) -> Vec<cl_device_id> {
        // SAFETY: `counted` passes what the call asks for.
        counted(null_mut(), |capacity, items, count| unsafe {
            self.get_device_ids(platform, CL_DEVICE_TYPE_ALL, capacity, items, count)
        })
        .unwrap_or_default()
    }

    pub fn has_extension(self, device: cl_device_id, wanted: &str) -> bool {
        let names = self.text(Self::get_device_info, device, CL_DEVICE_EXTENSIONS);
        names.is_ok_and(|names| names.split_whitespace().any(|name| name == wanted))
    }

    pub fn has_images(self, device: cl_device_id) -> bool {
        self.value(Self::get_device_info, device, CL_DEVICE_IMAGE_SUPPORT)
            .is_ok_and(|has: cl_bool| has != CL_FALSE)
    }

    pub fn is_cpu(self, device: cl_device_id) -> bool {
        let kind = self.value::<cl_device_type>(Self::get_device_info, device, CL_DEVICE_TYPE);
        kind.is_ok_and(|kind| kind & CL_DEVICE_TYPE_CPU != 0)
    }

    pub fn pci_address(self, device: cl_device_id) -> Option<PciAddress> {
        let ask = || {
            self.value(Self::get_device_info, device, CL_DEVICE_PCI_BUS_INFO_KHR)
                .ok()
        };
        let [domain, bus, device, function] = self
            .has_extension(device, "cl_khr_pci_bus_info")
            .then(ask)??;
        Some(PciAddress {
            domain,
            bus,
            device,
            function,
        })
    }
}

/// The answer of a call that takes a capacity, an array and a place for the count.
pub fn counted<T: Copy>(
    blank: T,
    call: impl Fn(cl_uint, *mut T, *mut cl_uint) -> Result<()>,
) -> Result<Vec<T>> {
    let mut count = 0;
    call(0, null_mut(), &mut count)?;
    let mut items = vec![blank; count as usize];
    if count > 0 {
        call(count, items.as_mut_ptr(), null_mut())?;
    }
    Ok(items)
}
