//! Allocations that a device can address.

use std::ptr::null_mut;

use super::loader::{call, dispose};
use super::sys::*;
use super::{Device, Result};
use crate::dmabuf::Inode;

/// Freed on drop, so whoever submits work on it keeps it until that work is done.
pub struct Memory {
    pub(super) device: &'static Device,
    pub(super) address: usize,
    pub(super) size: usize,
    pub(super) origin: MemorySource,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MemorySource {
    Device,
    Host,
    Shared,
    /// The application's own pages.
    Adopted,
    Import(Inode),
}

impl Memory {
    /// The alignment of every allocation: that of the largest OpenCL C type.
    pub const ALIGNMENT: usize = 128;

    /// Memory of the device, which the host cannot touch.
    pub fn on_device(device: &'static Device, size: usize) -> Result<Self> {
        Self::on_device_aligned(device, size, 0)
    }

    pub fn on_device_aligned(
        device: &'static Device,
        size: usize,
        alignment: usize,
    ) -> Result<Self> {
        Self::on_device_for_export(device, size, alignment, None)
    }

    /// `export` is the kind of handle that the memory will be asked for.
    pub(super) fn on_device_for_export(
        device: &'static Device,
        size: usize,
        alignment: usize,
        export: Option<u32>,
    ) -> Result<Self> {
        Self::allocate(device, size, MemorySource::Device, |chain, address| {
            let export = export.map(|flags| ze_external_memory_export_desc_t {
                pNext: chain,
                flags,
                ..Tagged::new()
            });
            let desc = ze_device_mem_alloc_desc_t {
                pNext: export
                    .as_ref()
                    .map_or(chain, |first| std::ptr::from_ref(first).cast()),
                ..Tagged::new()
            };
            let context = device.driver.context();
            // SAFETY: the descriptors outlive the call.
            unsafe {
                call!(zeMemAllocDevice(
                    context,
                    &desc,
                    size,
                    alignment.max(Self::ALIGNMENT),
                    device.raw,
                    address
                ))
            }
        })
    }

    /// Pinned host memory, at the same address for the host and every device of the driver.
    pub fn on_host(device: &'static Device, size: usize, alignment: usize) -> Result<Self> {
        Self::allocate(device, size, MemorySource::Host, |chain, address| {
            let desc = ze_host_mem_alloc_desc_t {
                pNext: chain,
                ..Tagged::new()
            };
            let alignment = alignment.max(Self::ALIGNMENT);
            // SAFETY: the descriptors outlive the call.
            unsafe {
                call!(zeMemAllocHost(
                    device.driver.context(),
                    &desc,
                    size,
                    alignment,
                    address
                ))
            }
        })
    }

    /// Memory that the driver moves between the host and the device. On a discrete GPU it learns of
    /// the host's accesses from `SIGSEGV`, so only the application's own code may touch it.
    pub fn shared(device: &'static Device, size: usize, alignment: usize) -> Result<Self> {
        Self::allocate(device, size, MemorySource::Shared, |chain, address| {
            let desc = ze_device_mem_alloc_desc_t {
                pNext: chain,
                ..Tagged::new()
            };
            // SAFETY: the descriptors outlive the call.
            unsafe {
                call!(zeMemAllocShared(
                    device.driver.context(),
                    &desc,
                    &ze_host_mem_alloc_desc_t::new(),
                    size,
                    alignment.max(Self::ALIGNMENT),
                    device.raw,
                    address
                ))
            }
        })
    }

    fn allocate(
        device: &'static Device,
        size: usize,
        origin: MemorySource,
        allocate: impl FnOnce(*const std::ffi::c_void, *mut *mut std::ffi::c_void) -> Result<()>,
    ) -> Result<Self> {
        let flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;
        let relaxed = ze_relaxed_allocation_limits_exp_desc_t {
            flags,
            ..Tagged::new()
        };
        let is_large = size as u64 > device.properties.core.maxMemAllocSize;
        let mut address = null_mut();
        allocate(
            if is_large {
                (&raw const relaxed).cast()
            } else {
                std::ptr::null()
            },
            &mut address,
        )?;
        Ok(Self {
            device,
            address: address as usize,
            size,
            origin,
        })
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn is_on_host(&self) -> bool {
        matches!(self.origin, MemorySource::Host | MemorySource::Adopted)
    }

    /// Whether the application can use the address on the host.
    pub fn has_host_address(&self) -> bool {
        self.is_on_host() || self.origin == MemorySource::Shared
    }

    /// The `ZE_KERNEL_INDIRECT_ACCESS_FLAG_*` that lets a kernel follow a pointer to it.
    pub fn indirect_access_flag(&self) -> u32 {
        match self.origin {
            MemorySource::Host | MemorySource::Adopted => ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST,
            MemorySource::Shared => ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED,
            MemorySource::Device | MemorySource::Import(_) => ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE,
        }
    }

    pub(super) fn free(&self) {
        // SAFETY: only `drop` gets here, once for each allocation.
        dispose(|| unsafe { call!(zeMemFree(self.device.driver.context(), self.address as _)) });
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        match self.origin {
            MemorySource::Import(inode) => self.device.imports.release(inode, || self.free()),
            MemorySource::Adopted => self.free_adopted(),
            MemorySource::Device | MemorySource::Host | MemorySource::Shared => self.free(),
        }
    }
}
