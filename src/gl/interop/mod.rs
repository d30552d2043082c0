//! Mesa's interop interface: which GPU a context is on, and its objects as DMA-BUFs.

use std::ffi::{CString, c_int};
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr::null_mut;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use crate::dmabuf::{DmaBuf, Modifier, PciAddress};
use crate::gl::error::{fault, require};
use crate::gl::sys::*;
use crate::gl::winsys::WindowSystem;
use crate::gl::winsys::symbols;
use crate::gl::{Current, Fault, Handle, Kind, Object, Result};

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

/// Only level 0 is ever asked for. Mesa answers for a raised base level with an error, where a
/// higher level of a texture that has no level 0 would crash it.
fn request(object: Object) -> mesa_glinterop_export_in {
    mesa_glinterop_export_in {
        version: 2,
        target: object.target.name,
        obj: object.name,
        miplevel: 0,
        access: MESA_GLINTEROP_ACCESS_READ_WRITE,
        out_driver_data_size: 0,
        out_driver_data: null_mut(),
    }
}

fn check(status: c_int, action: &str) -> Result<()> {
    match status {
        MESA_GLINTEROP_SUCCESS => Ok(()),
        MESA_GLINTEROP_INVALID_OBJECT | MESA_GLINTEROP_INVALID_MIP_LEVEL => Err(fault!(
            Object,
            "a shared GL object was deleted or has lost its storage"
        )),
        _ => Err(fault!(
            Resources,
            "Mesa could not {action} the object (interop status {status})"
        )),
    }
}

impl Current<'_> {
    fn interop(&self) -> Result<&Interop> {
        self.group
            .interop
            .as_ref()
            .ok_or_else(|| fault!(Operation, "the GL driver exports nothing"))
    }

    /// Makes the objects fit for another driver to read, which `glFlush` would not: only this
    /// resolves compression. Then waits until everything asked of this context is done.
    pub fn finish_for_export(&self, objects: impl Iterator<Item = Object>) -> Result<()> {
        let mut requests: SmallVec<[_; 16]> = objects.map(request).collect();
        if !requests.is_empty() {
            let interop = self.interop()?;
            // A fence descriptor would leak inside Mesa before 25.2.7, so none is asked for.
            let mut out = mesa_glinterop_flush_out {
                version: 1,
                sync: null_mut(),
                fence_fd: null_mut(),
            };
            let (display, count) = (interop.display.raw(), requests.len() as u32);
            // SAFETY: the context is current on this thread, and the arrays are as long as stated.
            let status = unsafe {
                (interop.flush_objects)(
                    display,
                    self.context.raw(),
                    count,
                    requests.as_mut_ptr(),
                    &mut out,
                )
            };
            check(status, "flush")?;
        }
        self.finish()
    }

    /// Exports an object that may never have been, and keeps this context's bindings to it good.
    /// Where that would move a buffer, `may_move` says whether no other context can have it bound.
    pub fn first_export(&self, object: Object, may_move: bool) -> Result<Export> {
        let quirks = self.group.quirks();
        let moves = match quirks.flush_moves_unexported().then(|| self.export(object)) {
            Some(Err(error)) if error.fault != Fault::Resources => return Err(error),
            Some(Err(_)) => {
                let is_safe = may_move && object.target.kind == Kind::Buffer;
                require!(
                    is_safe,
                    Operation,
                    "GL exports the object only after a flush that moves it, which would break its \
                     bindings"
                );
                true
            }
            Some(Ok(_)) => false,
            None => quirks.export_moves_storage(),
        };
        let export = self
            .finish_for_export([object].into_iter())
            .and_then(|()| self.export(object));
        if moves {
            self.refresh_bindings();
        }
        export
    }

    /// Finishes this context's work for objects that have been exported before, and gives the
    /// index and the new export of each whose storage `is_same` does not know.
    pub fn export_again(
        &self,
        objects: &[Object],
        may_move: bool,
        is_same: impl Fn(usize, &Export) -> bool,
    ) -> Result<Vec<(usize, Result<Export>)>> {
        let checks_first = self.group.quirks().flush_moves_unexported();
        let is_buffer =
            |object: &Object| matches!(object.target.kind, Kind::Buffer | Kind::TextureBuffer);
        if !checks_first {
            self.finish_for_export(objects.iter().copied())?;
        } else if objects.iter().any(is_buffer) {
            // A buffer's new storage is swapped in by the driver's thread, which an export does not
            // wait for.
            self.finish()?;
        }
        let is_new = |index: &usize| {
            !self
                .export(objects[*index])
                .is_ok_and(|export| is_same(*index, &export))
        };
        let new: Vec<_> = (0..objects.len()).filter(is_new).collect();
        if !new.is_empty() && !self.is_app_context() {
            self.group.has_stale_bindings.store(true, Ordering::SeqCst);
        }
        if checks_first {
            let pinned = objects
                .iter()
                .enumerate()
                .filter(|(index, _)| !new.contains(index));
            self.finish_for_export(pinned.map(|(_, object)| *object))?;
        }
        Ok(new
            .into_iter()
            .map(|index| (index, self.first_export(objects[index], may_move)))
            .collect())
    }

    fn export(&self, object: Object) -> Result<Export> {
        let interop = self.interop()?;
        let mut out = mesa_glinterop_export_out {
            version: 2,
            dmabuf_fd: -1,
            modifier: Modifier::INVALID.0,
            ..Default::default()
        };
        // SAFETY: the context is current on this thread, and both structures are as they state.
        let status = unsafe {
            (interop.export_object)(
                interop.display.raw(),
                self.context.raw(),
                &mut request(object),
                &mut out,
            )
        };
        check(status, "export")?;
        require!(
            out.dmabuf_fd >= 0,
            Resources,
            "Mesa had no descriptor left to export {object} with"
        );
        // SAFETY: the descriptor is ours to close.
        let memory = DmaBuf::new(unsafe { OwnedFd::from_raw_fd(out.dmabuf_fd) })
            .map_err(|error| fault!(Resources, "the export of {object} is unusable: {error}"))?;
        require!(
            out.version >= 2,
            Operation,
            "this Mesa is too old to describe what it exports"
        );
        let placement = Placement {
            internal_format: out.internal_format,
            buffer_offset: out.buf_offset as usize,
            buffer_size: out.buf_size as usize,
            size: [out.width, out.height, out.depth].map(|size| size as usize),
            row_pitch: out.stride as usize,
            modifier: Modifier(out.modifier),
            first_level: out.view_minlevel as usize,
            first_layer: out.view_minlayer as usize,
        };
        Ok(Export { memory, placement })
    }
}
