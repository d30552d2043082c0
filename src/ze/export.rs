//! Device memory as DMA-BUFs.

use std::os::fd::BorrowedFd;
use std::ptr::null_mut;

use super::import::SharedFd;
use super::loader::call;
use super::sys::*;
use super::{Device, Error, Memory, Result};
use crate::dmabuf::DmaBuf;

impl Memory {
    /// New memory of the device, and its DMA-BUF. While the memory lives, an import of that DMA-BUF
    /// is this very allocation.
    pub fn exported(device: &'static Device, size: usize) -> Result<(Self, DmaBuf)> {
        let flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
        let memory = Self::on_device_for_export(device, size, 0, Some(flags))?;
        let mut export = ze_external_memory_export_fd_t {
            flags,
            fd: -1,
            ..Tagged::new()
        };
        let mut properties = ze_memory_allocation_properties_t {
            pNext: (&raw mut export).cast(),
            ..Tagged::new()
        };
        let (context, address) = (device.driver.context(), memory.address as _);
        // SAFETY: the memory is live, and both structures outlive the call.
        unsafe {
            call!(zeMemGetAllocProperties(
                context,
                address,
                &mut properties,
                null_mut()
            ))
        }?;
        let failure = |call, code| Error { call, code };
        if export.fd < 0 {
            return Err(failure(
                "exporting device memory",
                ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            ));
        }
        let drivers = SharedFd::new(export.fd);
        // SAFETY: the driver keeps it open until the memory is freed.
        let fd = unsafe { BorrowedFd::borrow_raw(export.fd) };
        let own = rustix::io::fcntl_dupfd_cloexec(fd, 3);
        match own.map_err(Into::into).and_then(DmaBuf::new) {
            Ok(dma_buf) => Ok((memory.into_import(dma_buf.inode(), drivers), dma_buf)),
            Err(_) => {
                drop(memory);
                drop(drivers);
                Err(failure(
                    "duplicating a DMA-BUF descriptor",
                    ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
                ))
            }
        }
    }
}
