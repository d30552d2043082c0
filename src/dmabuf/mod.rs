//! DMA-BUF descriptors, and plain facts about the memory behind them.

mod headroom;
mod layout;
mod mapping;
mod pci;

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

pub use headroom::descriptors_are_short;
pub use layout::{Layout, Modifier};
pub use mapping::{CpuAccess, Mapping};
pub use pci::PciAddress;

/// Equal for two descriptors of the same memory, for as long as either is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inode {
    device: u64,
    number: u64,
}

/// An open DMA-BUF.
#[derive(Debug)]
pub struct DmaBuf {
    fd: OwnedFd,
    inode: Inode,
    size: u64,
}

impl DmaBuf {
    pub fn new(fd: OwnedFd) -> io::Result<Self> {
        let status = rustix::fs::fstat(&fd)?;
        let size = match status.st_size {
            // Before Linux 5.3 only seeking tells the size.
            0 => rustix::fs::seek(&fd, rustix::fs::SeekFrom::End(0))?,
            size => size as u64,
        };
        let inode = Inode {
            device: status.st_dev,
            number: status.st_ino,
        };
        let memory = Self { fd, inode, size };
        // With the number of a standard stream it would receive whatever the host prints.
        if memory.fd.as_raw_fd() < 3 {
            memory.duplicate()
        } else {
            Ok(memory)
        }
    }

    pub fn inode(&self) -> Inode {
        self.inode
    }

    /// Of the whole allocation, which may hold more than the object that was exported.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Another close-on-exec descriptor, never one of the three standard ones.
    pub fn duplicate(&self) -> io::Result<Self> {
        let fd = rustix::io::fcntl_dupfd_cloexec(&self.fd, 3)?;
        Ok(Self { fd, ..*self })
    }

    pub fn into_fd(self) -> OwnedFd {
        self.fd
    }
}

impl AsFd for DmaBuf {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}
