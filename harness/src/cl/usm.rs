//! `cl_intel_unified_shared_memory`.

use std::ptr::{null, null_mut};

use bytemuck::Pod;

use super::sys::*;
use super::{Context, Device, Event, Kernel, Platform, Queue, Result, check, created, query};

pub const CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL: cl_uint = 0x4190;
pub const CL_MEM_ALLOC_FLAGS_INTEL: cl_uint = 0x4195;
pub const CL_MEM_TYPE_UNKNOWN_INTEL: cl_uint = 0x4196;
pub const CL_MEM_ALLOC_TYPE_INTEL: cl_uint = 0x419A;
pub const CL_MEM_ALLOC_BASE_PTR_INTEL: cl_uint = 0x419B;
pub const CL_MEM_ALLOC_SIZE_INTEL: cl_uint = 0x419C;
pub const CL_MEM_ALLOC_DEVICE_INTEL: cl_uint = 0x419D;
pub const CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL: cl_uint = 0x4200;
pub const CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL: cl_uint = 0x4202;
pub const CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL: cl_uint = 0x4203;
pub const CL_COMMAND_MEMFILL_INTEL: cl_uint = 0x4204;
pub const CL_COMMAND_MEMCPY_INTEL: cl_uint = 0x4205;
pub const CL_COMMAND_MIGRATEMEM_INTEL: cl_uint = 0x4206;
pub const CL_COMMAND_MEMADVISE_INTEL: cl_uint = 0x4207;

/// By its `CL_MEM_TYPE_*_INTEL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Host = 0x4197,
    Device = 0x4198,
    Shared = 0x4199,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Host, Self::Device, Self::Shared];
}

/// Calls the extension's function of this name.
macro_rules! call {
    ($usm:expr, $name:ident($($argument:expr => $Type:ty),*) -> $Return:ty) => {{
        let function: unsafe extern "system" fn($($Type),*) -> $Return =
            $usm.platform.function(stringify!($name)).unwrap();
        function($($argument),*)
    }};
}

/// As [`call`], without the queue and the last three arguments.
macro_rules! enqueue {
    ($usm:expr, $after:expr, $name:ident($($argument:expr => $Type:ty),*)) => {
        $usm.queue.enqueue(stringify!($name), $after, |count, waits, event| {
            call!($usm, $name($usm.queue.raw() => cl_command_queue, $($argument => $Type,)*
                count => cl_uint, waits => *const cl_event, event => *mut cl_event) -> cl_int)
        })
    };
}

/// The extension on one queue. An allocation is its address.
pub struct Usm<'a> {
    platform: Platform,
    context: &'a Context,
    device: Device,
    queue: &'a Queue,
}

impl<'a> Usm<'a> {
    pub fn new(context: &'a Context, queue: &'a Queue) -> Result<Self> {
        let device = context.device()?;
        Ok(Self {
            platform: device.platform()?,
            context,
            device,
            queue,
        })
    }

    pub fn allocate(&self, kind: Kind, size: usize) -> Result<usize> {
        self.allocate_with(kind, &[], size, 0)
    }

    /// `properties` are without their final zero.
    pub fn allocate_with(
        &self,
        kind: Kind,
        properties: &[u64],
        size: usize,
        alignment: cl_uint,
    ) -> Result<usize> {
        let ended = [properties, &[0]].concat();
        let list = if properties.is_empty() {
            null()
        } else {
            ended.as_ptr()
        };
        let (context, device) = (self.context.raw(), self.device.raw());
        macro_rules! allocate {
            ($name:ident $(, $device:ident)?) => {
                // SAFETY: the handles are live, and the list is ended.
                created(stringify!($name), |code| unsafe {
                    call!(self, $name(context => cl_context, $($device => cl_device_id,)?
                        list => *const u64, size => usize, alignment => cl_uint,
                        code => *mut cl_int) -> *mut c_void)
                })
            };
        }
        let pointer = match kind {
            Kind::Host => allocate!(clHostMemAllocINTEL),
            Kind::Device => allocate!(clDeviceMemAllocINTEL, device),
            Kind::Shared => allocate!(clSharedMemAllocINTEL, device),
        };
        Ok(pointer? as usize)
    }

    /// An allocation that holds `values`.
    pub fn allocate_from<T: Pod>(&self, kind: Kind, values: &[T]) -> Result<usize> {
        let (size, source) = (size_of_val(values), values.as_ptr() as usize);
        let address = self.allocate(kind, size)?;
        // SAFETY: both have this size, and the copy is waited for.
        unsafe { self.copy(address, source, size, &[]) }?.wait()?;
        Ok(address)
    }

    pub fn free(&self, address: usize) -> Result<()> {
        // SAFETY: the context is live.
        check("clMemFreeINTEL", unsafe {
            call!(self, clMemFreeINTEL(self.context.raw() => cl_context, address => usize) -> cl_int)
        })
    }

    pub fn wait_and_free(&self, address: usize) -> Result<()> {
        // SAFETY: the context is live.
        check("clMemBlockingFreeINTEL", unsafe {
            call!(self, clMemBlockingFreeINTEL(self.context.raw() => cl_context,
                address => usize) -> cl_int)
        })
    }

    pub fn info<T: Pod>(&self, address: usize, name: cl_uint) -> Result<T> {
        // SAFETY: the context is live, and `query` passes a buffer of the size it states.
        let values = query("clGetMemAllocInfoINTEL", |size, value, size_ret| unsafe {
            call!(self, clGetMemAllocInfoINTEL(self.context.raw() => cl_context, address => usize,
                name => cl_uint, size => usize, value => *mut c_void,
                size_ret => *mut usize) -> cl_int)
        })?;
        Ok(super::handle::single(&values, name))
    }

    pub fn set_argument(&self, kernel: &Kernel, index: cl_uint, address: usize) -> Result<()> {
        // SAFETY: the kernel is live.
        check("clSetKernelArgMemPointerINTEL", unsafe {
            call!(self, clSetKernelArgMemPointerINTEL(kernel.raw() => cl_kernel, index => cl_uint,
                address => usize) -> cl_int)
        })
    }

    /// It does not block.
    ///
    /// # Safety
    /// Memory that is not the extension's has `size` bytes until the copy is complete.
    pub unsafe fn copy(
        &self,
        to: usize,
        from: usize,
        size: usize,
        after: &[&Event],
    ) -> Result<Event> {
        // SAFETY: the caller's promise.
        unsafe {
            enqueue!(self, after, clEnqueueMemcpyINTEL(CL_FALSE => cl_bool, to => usize,
                from => usize, size => usize))
        }
    }

    pub fn read<T: Pod>(&self, address: usize, count: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); count];
        let (to, size) = (values.as_mut_ptr() as usize, size_of_val(&values[..]));
        // SAFETY: the call blocks, and the vector has this size.
        check("clEnqueueMemcpyINTEL", unsafe {
            call!(self, clEnqueueMemcpyINTEL(self.queue.raw() => cl_command_queue,
                CL_TRUE => cl_bool, to => usize, address => usize, size => usize, 0 => cl_uint,
                null() => *const cl_event, null_mut() => *mut cl_event) -> cl_int)
        })?;
        Ok(values)
    }

    pub fn fill<T: Pod>(
        &self,
        to: usize,
        pattern: T,
        size: usize,
        after: &[&Event],
    ) -> Result<Event> {
        // SAFETY: the pattern has this size.
        unsafe {
            enqueue!(self, after, clEnqueueMemFillINTEL(to => usize, &raw const pattern => *const T,
                size_of::<T>() => usize, size => usize))
        }
    }

    pub fn set_bytes(&self, to: usize, value: cl_int, size: usize) -> Result<Event> {
        // SAFETY: the queue is live.
        unsafe {
            enqueue!(self, &[], clEnqueueMemsetINTEL(to => usize, value => cl_int, size => usize))
        }
    }

    pub fn migrate(&self, address: usize, size: usize, flags: cl_bitfield) -> Result<Event> {
        // SAFETY: the queue is live.
        unsafe {
            enqueue!(self, &[], clEnqueueMigrateMemINTEL(address => usize, size => usize,
                flags => cl_bitfield))
        }
    }

    pub fn advise(&self, address: usize, size: usize) -> Result<Event> {
        // SAFETY: the queue is live.
        unsafe {
            enqueue!(self, &[], clEnqueueMemAdviseINTEL(address => usize, size => usize,
                0 => cl_uint))
        }
    }
}

impl Kernel {
    /// `clSetKernelExecInfo`.
    pub fn set_exec_info<T: Pod>(&self, name: cl_uint, values: &[T]) -> Result<()> {
        let (size, values) = (size_of_val(values), values.as_ptr().cast());
        // SAFETY: the size is the slice's.
        check("clSetKernelExecInfo", unsafe {
            clSetKernelExecInfo(self.raw(), name, size, values)
        })
    }
}
