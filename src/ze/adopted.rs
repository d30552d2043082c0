//! Pages of the application's that a device uses where they are.

use std::ops::Range;
use std::ptr::null_mut;
use std::sync::LazyLock;

use rangemap::RangeSet;

use super::loader::call;
use super::memory::MemorySource;
use super::sys::*;
use super::{Device, Memory, Result};
use crate::lock::RwLock;

const PAGE: usize = 4096;

/// The device sees a page at the host's own address, so it can be in one allocation only.
static ADOPTED: LazyLock<RwLock<RangeSet<usize>>> = LazyLock::new(|| RwLock::new(RangeSet::new()));

impl Device {
    /// Intel's runtime can from 25.40.
    pub fn can_adopt_memory(&self) -> bool {
        (self.driver).has_extension("ZE_extension_external_memmap_sysmem")
    }
}

impl Memory {
    /// The whole pages that hold `bytes`. `None` if the driver knows any of them already.
    ///
    /// # Safety
    /// The device [can](Device::can_adopt_memory), and the pages are private and writable memory
    /// of the process for as long as commands use the result.
    pub unsafe fn adopt(device: &'static Device, bytes: Range<usize>) -> Result<Option<Self>> {
        let pages = bytes.start / PAGE * PAGE..bytes.end.next_multiple_of(PAGE);
        let mut adopted = ADOPTED.write();
        if adopted.overlaps(&pages) || is_allocation(device, bytes.start)? {
            return Ok(None);
        }
        let mapping = ze_external_memmap_sysmem_ext_desc_t {
            pSystemMemory: pages.start as _,
            size: pages.len() as u64,
            ..Tagged::new()
        };
        let desc = ze_host_mem_alloc_desc_t {
            pNext: (&raw const mapping).cast(),
            ..Tagged::new()
        };
        let (context, mut address) = (device.driver.context(), null_mut());
        // SAFETY: the caller's promise, and the descriptors outlive the call.
        unsafe {
            call!(zeMemAllocHost(
                context,
                &desc,
                pages.len(),
                PAGE,
                &mut address
            ))
        }?;
        let memory = Self {
            device,
            address: address as usize,
            size: pages.len(),
            origin: MemorySource::Adopted,
        };
        adopted.insert(memory.address..memory.address + memory.size);
        drop(adopted);
        Ok(Some(memory).filter(|memory| memory.address == pages.start))
    }

    pub fn is_any_adopted(bytes: Range<usize>) -> bool {
        !bytes.is_empty() && ADOPTED.read().overlaps(&bytes)
    }

    pub(super) fn free_adopted(&self) {
        let mut adopted = ADOPTED.write();
        self.free();
        adopted.remove(self.address..self.address + self.size);
    }
}

fn is_allocation(device: &Device, address: usize) -> Result<bool> {
    let mut properties = ze_memory_allocation_properties_t::new();
    let (context, address) = (device.driver.context(), address as _);
    // SAFETY: any address may be asked about, and the structure outlives the call.
    unsafe {
        call!(zeMemGetAllocProperties(
            context,
            address,
            &mut properties,
            null_mut()
        ))
    }?;
    Ok(properties.r#type != ZE_MEMORY_TYPE_UNKNOWN)
}
