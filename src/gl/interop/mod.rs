//! Mesa's interop interface: which GPU a context is on, and its objects as DMA-BUFs.

mod export;

use std::ffi::CString;
use std::ptr::null_mut;

use crate::dmabuf::{DmaBuf, Modifier, PciAddress};
use crate::gl::Handle;
use crate::gl::sys::*;
use crate::gl::winsys::{WindowSystem, symbols};

pub struct Interop {
    display: Handle,
    query_device_info: QueryDeviceInfo,
    export_object: ExportObject,
    flush_objects: FlushObjects,
}

pub struct Export {
    pub memory: DmaBuf,
    pub placement: Placement,
}

/// What an export says of the object in the DMA-BUF. Of an image, it describes level 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    pub internal_format: u32,
    pub buffer_offset: usize,
    pub buffer_size: usize,
    pub size: [usize; 3],
    pub row_pitch: usize,
    pub modifier: Modifier,
    /// Above zero for a view that starts inside another texture.
    pub first_level: usize,
    pub first_layer: usize,
}

impl Interop {
    /// `prefix` is what the binding's functions start with.
    pub fn load(window_system: &dyn WindowSystem, display: Handle, prefix: &str) -> Option<Self> {
        let find = |name| {
            let name = CString::new(format!("{prefix}GLInterop{name}MESA"));
            name.map_or(null_mut(), |name| window_system.function(&name))
        };
        // SAFETY: those are the functions' types.
        unsafe {
            Some(Self {
                display,
                query_device_info: symbols::function(find("QueryDeviceInfo"))?,
                export_object: symbols::function(find("ExportObject"))?,
                flush_objects: symbols::function(find("FlushObjects"))?,
            })
        }
    }

    /// This call alone reads no state of the context, which must be live but need not be current.
    pub fn pci_address(&self, context: Handle) -> Option<PciAddress> {
        // SAFETY: all zeros is a valid value. Version 4 would leave the address out.
        let mut info = mesa_glinterop_device_info {
            version: 3,
            ..unsafe { std::mem::zeroed() }
        };
        // SAFETY: the handles are live, and `info` is of the version that it states.
        let status =
            unsafe { (self.query_device_info)(self.display.raw(), context.raw(), &mut info) };
        if status != MESA_GLINTEROP_SUCCESS {
            return None;
        }
        address_in_intel_uuid(info.device_uuid).or(Some(PciAddress {
            domain: info.pci_segment_group,
            bus: info.pci_bus,
            device: info.pci_device,
            function: info.pci_function,
        }))
    }
}

/// Mesa 25's iris reports 00:02.0 for every GPU, but Intel's drivers keep the address in the UUID.
fn address_in_intel_uuid(uuid: [u8; 16]) -> Option<PciAddress> {
    let is_intel = uuid[..2] == 0x8086_u16.to_le_bytes() && uuid[11..15] == [0; 4];
    is_intel.then(|| PciAddress {
        domain: u16::from_le_bytes([uuid[6], uuid[7]]).into(),
        bus: uuid[8].into(),
        device: uuid[9].into(),
        function: uuid[10].into(),
    })
}
