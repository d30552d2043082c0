//! DMA-BUFs as device memory.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::c_void;
use std::os::fd::{AsFd, IntoRawFd};
use std::sync::{Arc, Weak};

use super::loader::call;
use super::memory::MemorySource;
use super::sys::*;
use super::{Device, Error, Image, ImageDesc, Memory, Result};
use crate::dmabuf::{DmaBuf, Inode, Layout};
use crate::lock::Mutex;

/// A device's imports. Each DMA-BUF is imported once and counted, because on runtime 22.43
/// freeing one of two imports breaks the other.
#[derive(Default)]
pub(super) struct Imports(Mutex<HashMap<Inode, Import>>);

struct Import {
    address: usize,
    size: usize,
    users: usize,
    /// Set if the memory is the device's own. Runtime 26.27 closes this descriptor as it frees the
    /// memory, and 22.43 never does.
    export: Option<SharedFd>,
    /// The images on its descriptor.
    images: Vec<(ImageDesc, Layout, Weak<Image>)>,
}

impl Imports {
    /// `free` runs under the lock, so that it cannot overtake a new import of the same memory.
    pub fn release(&self, inode: Inode, free: impl FnOnce()) {
        let mut imports = self.0.lock();
        if let Entry::Occupied(mut entry) = imports.entry(inode) {
            entry.get_mut().users -= 1;
            if entry.get().users == 0 {
                free();
                entry.remove();
            }
        }
    }

    /// The image that is on this memory already, or else the one that `create` makes. Equal images
    /// are one, because on xe destroying either of two unbinds the memory under the other's kernels.
    pub fn image(
        &self,
        inode: Inode,
        (desc, layout): (ImageDesc, Layout),
        create: impl FnOnce() -> Result<Image>,
    ) -> Result<Arc<Image>> {
        let known = self.0.lock().get(&inode).and_then(|import| {
            let mut images = import.images.iter();
            let (.., image) = images.rfind(|known| (known.0, known.1) == (desc, layout))?;
            image.upgrade()
        });
        if let Some(image) = known {
            return Ok(image);
        }
        let image = Arc::new(create()?);
        if let Some(import) = self.0.lock().get_mut(&inode) {
            import.images.retain(|(.., image)| image.strong_count() > 0);
            import.images.push((desc, layout, Arc::downgrade(&image)));
        }
        Ok(image)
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
                entry.insert(Import {
                    address,
                    size,
                    users: 0,
                    export: None,
                    images: Vec::new(),
                })
            }
        };
        import.users += 1;
        Ok(Self {
            device,
            address: import.address,
            size: import.size,
            origin: MemorySource::Import(source.inode()),
        })
    }

    /// Counts memory that has just been exported as the first import of its DMA-BUF.
    pub(super) fn into_import(mut self, inode: Inode, export: SharedFd) -> Self {
        let import = Import {
            address: self.address,
            size: self.size,
            users: 1,
            export: Some(export),
            images: Vec::new(),
        };
        self.device.imports.0.lock().insert(inode, import);
        self.origin = MemorySource::Import(inode);
        self
    }

    /// Whether the device has allocated it and given it out as a DMA-BUF.
    pub(super) fn is_exported(&self) -> bool {
        let MemorySource::Import(inode) = self.origin else {
            return false;
        };
        let imports = self.device.imports.0.lock();
        imports
            .get(&inode)
            .is_some_and(|import| import.export.is_some())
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
    let _lent = SharedFd::new(fd);
    let flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
    let desc = ze_external_memory_import_fd_t {
        flags,
        fd,
        ..Tagged::new()
    };
    import((&raw const desc).cast())
}

/// A descriptor that the driver may close. If it has not, dropping this does.
pub(super) struct SharedFd {
    fd: i32,
    identity: Option<(u64, u64)>,
}

impl SharedFd {
    pub fn new(fd: i32) -> Self {
        Self {
            fd,
            identity: identity(fd),
        }
    }
}

impl Drop for SharedFd {
    fn drop(&mut self) {
        if self.identity.is_some() && identity(self.fd) == self.identity {
            // SAFETY: it is still the same descriptor, and the driver has done with it.
            unsafe { libc::close(self.fd) };
        }
    }
}

/// `None` if the number is not open.
fn identity(fd: i32) -> Option<(u64, u64)> {
    // SAFETY: `stat` is plain data, and `fstat` takes any number.
    unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        (libc::fstat(fd, &mut status) == 0).then_some((status.st_dev, status.st_ino))
    }
}
