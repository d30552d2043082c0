//! Intel's unified shared memory (USM), on Level Zero's three kinds of allocation.

use std::sync::Arc;

use super::super::{Context, Device, Ref};
use crate::cl::sys::*;
use crate::cl::{Result, ensure};
use crate::ze::{self, sys::*};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UsmKind {
    Host,
    Device,
    Shared,
}

/// What the application has asked for.
#[derive(Clone)]
pub struct Usm {
    pub kind: UsmKind,
    pub device: Option<Ref<Device>>,
    /// They are hints, and are only reported back.
    pub flags: cl_mem_alloc_flags_intel,
}

impl Device {
    /// `ZE_MEMORY_ACCESS_CAP_FLAG_*`.
    pub fn usm_capabilities(&self, kind: UsmKind) -> u32 {
        let access = &self.ze.properties.access;
        match kind {
            UsmKind::Host => access.hostAllocCapabilities,
            UsmKind::Device => access.deviceAllocCapabilities,
            UsmKind::Shared => access.sharedSingleDeviceAllocCapabilities,
        }
    }

    pub fn has_usm(&self, kind: UsmKind) -> bool {
        self.usm_capabilities(kind) & ZE_MEMORY_ACCESS_CAP_FLAG_RW != 0
    }
}

impl Context {
    /// The kind of Level Zero allocation behind `kind`. As with memory objects, what several
    /// devices must reach lies on the host.
    fn usm_backing(&self, kind: UsmKind) -> UsmKind {
        match self.only_device() {
            Some(_) => kind,
            None => UsmKind::Host,
        }
    }

    pub fn has_usm(&self, kind: UsmKind) -> bool {
        let backing = self.usm_backing(kind);
        self.devices.iter().any(|device| device.has_usm(backing))
    }

    /// The `ZE_KERNEL_INDIRECT_ACCESS_FLAG_*` that reaches every allocation of this kind.
    pub fn indirect_access_flag(&self, kind: UsmKind) -> u32 {
        match self.usm_backing(kind) {
            UsmKind::Host => ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST,
            UsmKind::Device => ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE,
            UsmKind::Shared => ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED,
        }
    }

    pub fn allocate_usm(&self, usm: Usm, size: usize, alignment: usize) -> Result<usize> {
        let allocate = match self.usm_backing(usm.kind) {
            UsmKind::Host => ze::Memory::on_host,
            UsmKind::Device => ze::Memory::on_device_aligned,
            UsmKind::Shared => ze::Memory::shared,
        };
        let shortage = match usm.kind {
            UsmKind::Host => CL_OUT_OF_HOST_MEMORY,
            UsmKind::Device | UsmKind::Shared => CL_OUT_OF_RESOURCES,
        };
        let memory = self
            .allocate(size, || allocate(self.devices[0].ze, size, alignment))
            .map_err(|error| error.with_code(shortage))?;
        ensure!(
            memory.address().is_multiple_of(alignment.max(1)),
            CL_INVALID_VALUE,
            "the driver does not align this memory to {alignment} bytes"
        );
        Ok(self.svm.insert(memory, Some(usm)))
    }

    /// Waits for the commands that may use an allocation which has been removed. Those that are
    /// held by a user event are waited for only if one of them names it, since the caller may be
    /// the one who will set the event.
    pub fn wait_for_users_of(&self, memory: &Arc<ze::Memory>) -> Result<()> {
        let is_named = || Arc::strong_count(memory) > 1;
        if is_named() || self.svm.epochs.any_is_held() {
            // A lost device fails the commands' events, and not the free.
            self.queues().iter().for_each(|queue| drop(queue.drain()));
        }
        if is_named() {
            self.queues().iter().try_for_each(|queue| queue.finish())?;
        }
        Ok(())
    }
}
