//! The driver's answers about its objects.

use std::ffi::c_void;
use std::ptr::null_mut;

use bytemuck::Pod;

use super::{Driver, Table};
use crate::cl::handle::{Context, Device, Event, Handle, Id, Kernel, Mem, Platform, Queue};
use crate::cl::sys::*;
use crate::cl::{Error, ImageFormat, Info, Result};
use crate::dmabuf::PciAddress;

/// A type of object that has a `clGet*Info` call.
pub trait Queried {
    const QUERY: unsafe fn(Table, *mut c_void, cl_uint, Info) -> Result<()>;
}

macro_rules! queried {
    ($($Kind:ty: $query:ident;)*) => {$(
        impl Queried for $Kind {
            const QUERY: unsafe fn(Table, *mut c_void, cl_uint, Info) -> Result<()> = Table::$query;
        }
    )*};
}

queried! {
    Platform: get_platform_info;
    Device: get_device_info;
    Context: get_context_info;
    Queue: get_command_queue_info;
    Mem: get_mem_object_info;
    Kernel: get_kernel_info;
    Event: get_event_info;
}

fn value_from<T: Pod>(query: impl FnOnce(Info) -> Result<()>) -> Result<T> {
    let mut value = T::zeroed();
    // SAFETY: there is room for a `T`, and any bits are one.
    query(unsafe { Info::new(size_of::<T>(), (&raw mut value).cast(), null_mut()) })?;
    Ok(value)
}

/// The answer of a call that takes a capacity, an array and a place for the count.
fn counted<T: Pod>(call: impl Fn(cl_uint, *mut T, *mut cl_uint) -> Result<()>) -> Result<Vec<T>> {
    let mut count = 0;
    call(0, null_mut(), &mut count)?;
    let mut items = vec![T::zeroed(); count as usize];
    if count > 0 {
        call(count, items.as_mut_ptr(), null_mut())?;
    }
    Ok(items)
}

/// # Safety
/// As for [`Handle::from_raw`], of each.
unsafe fn handles<'a, K>(addresses: Vec<usize>) -> Vec<Handle<'a, K>> {
    // SAFETY: the caller's promise.
    let typed = |address| unsafe { Handle::from_raw(address as *mut c_void) };
    addresses.into_iter().map(typed).collect()
}

impl Driver {
    #[inline]
    pub fn value<T: Pod, K: Queried>(&self, handle: Handle<K>, name: cl_uint) -> Result<T> {
        // SAFETY: the handle is of the query's type.
        value_from(|out| unsafe { K::QUERY(self.table, handle.raw(), name, out) })
    }

    /// As [`Self::value`], for a query that answers with an array.
    pub fn values<T: Pod, K: Queried>(&self, handle: Handle<K>, name: cl_uint) -> Result<Vec<T>> {
        let mut size = 0;
        // SAFETY: the vector has room for `size` bytes, and any bits are values of `T`.
        unsafe {
            let ask = |out| K::QUERY(self.table, handle.raw(), name, out);
            ask(Info::new(0, null_mut(), &mut size))?;
            let mut values = vec![T::zeroed(); size.div_ceil(size_of::<T>())];
            if size > 0 {
                ask(Info::new(size, values.as_mut_ptr().cast(), null_mut()))?;
            }
            Ok(values)
        }
    }

    pub fn image_value<T: Pod>(&self, image: Handle<Mem>, name: cl_image_info) -> Result<T> {
        // SAFETY: the driver checks that it is an image.
        value_from(|out| unsafe { self.table.get_image_info(image.raw(), name, out) })
    }

    pub fn text<K: Queried>(&self, handle: Handle<K>, name: cl_uint) -> Result<String> {
        let bytes = self.values(handle, name)?;
        Ok(String::from_utf8_lossy(&bytes)
            .trim_end_matches('\0')
            .into())
    }

    /// As [`Self::value`], for a query that answers with a handle.
    #[inline]
    pub fn id<T, K: Queried>(&self, handle: Handle<K>, name: cl_uint) -> Result<Id<T>> {
        let address: usize = self.value(handle, name)?;
        Ok(Id::of(address as *mut c_void))
    }

    pub fn platforms(&self) -> Result<Vec<Handle<'static, Platform>>> {
        // SAFETY: `counted` passes what the call asks for, and platforms are never destroyed.
        unsafe {
            let list = |capacity, items: *mut usize, count| {
                self.table.get_platform_ids(capacity, items.cast(), count)
            };
            Ok(handles(counted(list)?))
        }
    }

    /// Empty for a platform without such devices.
    pub fn devices(
        &self,
        platform: Handle<Platform>,
        kind: cl_device_type,
    ) -> Vec<Handle<'static, Device>> {
        // SAFETY: `counted` passes what the call asks for, and root devices are never destroyed.
        unsafe {
            let list = |capacity, items: *mut usize, count| {
                self.table
                    .get_device_ids(platform.raw(), kind, capacity, items.cast(), count)
            };
            handles(counted(list).unwrap_or_default())
        }
    }

    pub fn devices_of<'a>(&self, context: Handle<'a, Context>) -> Result<Vec<Handle<'a, Device>>> {
        // SAFETY: a context keeps its devices alive.
        Ok(unsafe { handles(self.values(context, CL_CONTEXT_DEVICES)?) })
    }

    pub fn first_device_of<'a>(&self, context: Handle<'a, Context>) -> Result<Handle<'a, Device>> {
        let first = self.devices_of(context)?.first().copied();
        first.ok_or_else(|| Error::new(CL_INVALID_CONTEXT, "the context has no device"))
    }

    pub fn device_of<'a>(&self, queue: Handle<'a, Queue>) -> Result<Handle<'a, Device>> {
        let address: usize = self.value(queue, CL_QUEUE_DEVICE)?;
        // SAFETY: a queue keeps its device alive.
        Ok(unsafe { Handle::from_raw(address as *mut c_void) })
    }

    pub fn platform_of(&self, device: Handle<Device>) -> Result<Handle<'static, Platform>> {
        let address: usize = self.value(device, CL_DEVICE_PLATFORM)?;
        // SAFETY: platforms are never destroyed.
        Ok(unsafe { Handle::from_raw(address as *mut c_void) })
    }

    pub fn has_extension(&self, device: Handle<Device>, wanted: &str) -> bool {
        let names = self.text(device, CL_DEVICE_EXTENSIONS);
        names.is_ok_and(|names| names.split_whitespace().any(|name| name == wanted))
    }

    /// Intel's runtime imports them without listing `cl_khr_external_memory_dma_buf`.
    pub fn imports_dma_bufs(&self, device: Handle<Device>) -> bool {
        let types = || self.values(device, CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR);
        self.has_extension(device, "cl_khr_external_memory")
            && types().is_ok_and(|types| types.contains(&CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR))
    }

    pub fn has_images(&self, device: Handle<Device>) -> bool {
        let has = self.value(device, CL_DEVICE_IMAGE_SUPPORT);
        has.is_ok_and(|has: cl_bool| has != CL_FALSE)
    }

    pub fn is_cpu(&self, device: Handle<Device>) -> bool {
        let kind = self.value(device, CL_DEVICE_TYPE);
        kind.is_ok_and(|kind: cl_device_type| kind & CL_DEVICE_TYPE_CPU != 0)
    }

    pub fn pci_address(&self, device: Handle<Device>) -> Option<PciAddress> {
        if !self.has_extension(device, "cl_khr_pci_bus_info") {
            return None;
        }
        let [domain, bus, device, function] =
            self.value(device, CL_DEVICE_PCI_BUS_INFO_KHR).ok()?;
        Some(PciAddress {
            domain,
            bus,
            device,
            function,
        })
    }

    pub fn image_formats(
        &self,
        context: Handle<Context>,
        flags: cl_mem_flags,
        kind: cl_mem_object_type,
    ) -> Result<Vec<ImageFormat>> {
        // SAFETY: `counted` passes what the call asks for, and a format is two such numbers.
        let formats = counted(|capacity, items: *mut [cl_uint; 2], count| unsafe {
            self.table.get_supported_image_formats(
                context.raw(),
                flags,
                kind,
                capacity,
                items.cast(),
                count,
            )
        })?;
        let typed = |[order, data_type]: [cl_uint; 2]| ImageFormat::new(order, data_type);
        Ok(formats.into_iter().map(typed).collect())
    }

    pub fn has_property(
        &self,
        queue: Handle<Queue>,
        property: cl_command_queue_properties,
    ) -> bool {
        let properties = self.value(queue, CL_QUEUE_PROPERTIES);
        properties.is_ok_and(|properties: cl_command_queue_properties| properties & property != 0)
    }

    /// Whether a kernel's argument is a read-only image or a pointer to constant memory. Many
    /// drivers answer only for programs that were built with `-cl-kernel-arg-info`.
    pub fn only_reads(&self, kernel: Handle<Kernel>, index: cl_uint) -> Result<bool> {
        let ask = |name| {
            // SAFETY: the driver checks the index.
            value_from::<cl_uint>(|out| unsafe {
                self.table
                    .get_kernel_arg_info(kernel.raw(), index, name, out)
            })
        };
        Ok(
            ask(CL_KERNEL_ARG_ACCESS_QUALIFIER)? == CL_KERNEL_ARG_ACCESS_READ_ONLY
                || ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)? == CL_KERNEL_ARG_ADDRESS_CONSTANT,
        )
    }
}
