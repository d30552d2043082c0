//! DMA-BUFs as device memory.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::c_void;
use std::os::fd::{AsFd, IntoRawFd};

use super::loader::call;
use super::memory::MemorySource;
use super::sys::*;
use super::{Device, Error, Memory, Result};
use crate::dmabuf::{DmaBuf, Inode};
use crate::lock::Mutex;

/// A device's imports. Each DMA-BUF is imported once and counted, because on runtime 22.43
/// freeing one of two imports breaks the other.
#[derive(Default)]
pub(super) struct Imports(Mutex<HashMap<Inode, Import>>);

struct Import {
    address: usize,
    users: usize,
}

impl Imports {
    /// `free` runs under the lock, so that it cannot overtake a new import of the same memory.
    pub fn release(&self, inode: Inode, free: impl FnOnce()) {
        let mut imports = self.0.lock();
        if let Entry::Occupied(mut entry) = imports.entry(inode) {
            entry.get_mut().users -= 1;
            if entry.get().users == 0 {
                entry.remove();
                free();
            }
        }
    }
}

impl Memory {
    /// The whole of `source`. No descriptor stays open for it.
    pub fn import(device: &'static Device, source: &DmaBuf) -> Result<Self> {
        let size = source.size() as usize;
        let mut imports = device.imports.0.lock();
        let import = match imports.entry(source.inode()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let address = with_temp_fd(source, |chain| {
                    let desc = ze_device_mem_alloc_desc_t {
                        pNext: chain,
                        ..Tagged::new()
                    };
                    let (context, mut address) = (device.driver.context(), std::ptr::null_mut());
                    // SAFETY: the descriptors outlive the call.
                    unsafe {
                        call!(zeMemAllocDevice(
                            context,
                            &desc,
                            size,
                            0,
                            device.raw,
                            &mut address
                        ))
                    }?;
                    Ok(address as usize)
                })?;
                entry.insert(Import { address, users: 0 })
            }
        };
        import.users += 1;
        Ok(Self {
            device,
            address: import.address,
            size,
            origin: MemorySource::Import(source.inode()),
        })
    }
}

/// Gives `import` a `ze_external_memory_import_fd_t` with a descriptor of its own, and closes that
/// descriptor unless the driver did.
///
/// Runtime 26.27 closes it for buffers and 22.43 does not, both close it for images, and a failed
/// call may do either. Looking afterwards is right for those and for the versions between them.
/// The look could be fooled only by the same DMA-BUF being opened under the same number meanwhile,
/// so loans take turns, and use a number far above those that other threads are being given.
pub(super) fn with_temp_fd<T>(
    source: &DmaBuf,
    import: impl FnOnce(*const c_void) -> Result<T>,
) -> Result<T> {
    const HIGH_NUMBER: i32 = 960;
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let duplicate = |lowest| rustix::io::fcntl_dupfd_cloexec(source.as_fd(), lowest);
    let fd = duplicate(HIGH_NUMBER)
        .or_else(|_| duplicate(3))
        .map_err(|_| Error {
            call: "duplicating a DMA-BUF descriptor",
            code: ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
        })?;
    let fd = fd.into_raw_fd();
    let lent = identity(fd);
    let flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
    let desc = ze_external_memory_import_fd_t {
        flags,
        fd,
        ..Tagged::new()
    };
    let result = import((&raw const desc).cast());
    if lent.is_some() && identity(fd) == lent {
        // SAFETY: it is still the descriptor made above.
        unsafe { libc::close(fd) };
    }
    result
}

/// `None` if the number is not open.
fn identity(fd: i32) -> Option<(u64, u64)> {
    // SAFETY: `stat` is plain data, and `fstat` takes any number.
    unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        (libc::fstat(fd, &mut status) == 0).then_some((status.st_dev, status.st_ino))
    }
}
