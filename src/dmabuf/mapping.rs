//! A DMA-BUF as host memory.

use std::io;
use std::ptr::null_mut;

use rustix::io::Errno;
use rustix::ioctl::{self, Setter, opcode};
use rustix::mm::{self, MapFlags, MremapFlags, ProtFlags};

use super::DmaBuf;

const DMA_BUF_IOCTL_SYNC: ioctl::Opcode = opcode::write::<u64>(b'b', 0);
const DMA_BUF_SYNC_RW: u64 = 3;
const DMA_BUF_SYNC_START: u64 = 0;
const DMA_BUF_SYNC_END: u64 = 4;

#[derive(Clone, Copy, Debug)]
pub enum CpuAccess {
    Begin,
    End,
}

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

/// Its address and size never change, whatever memory is put there.
pub struct Mapping {
    /// `None` once it is detached.
    memory: Option<DmaBuf>,
    address: usize,
    size: usize,
}

impl Mapping {
    pub fn new(memory: &DmaBuf) -> io::Result<Self> {
        let memory = memory.duplicate()?;
        let size = memory.size() as usize;
        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let start =
            unsafe { mm::mmap(null_mut(), size, READ_WRITE, MapFlags::SHARED, &memory, 0) }?;
        Ok(Self {
            memory: Some(memory),
            address: start as usize,
            size,
        })
    }

    /// Puts another DMA-BUF of the same size at this address.
    pub fn rebind(&mut self, memory: &DmaBuf) -> io::Result<()> {
        if memory.size() != self.size as u64 {
            return Err(io::Error::other("it has another size"));
        }
        self.replace_with(Self::new(memory)?)
    }

    /// Puts private memory at this address.
    pub fn detach(&mut self) -> io::Result<()> {
        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let start =
            unsafe { mm::mmap_anonymous(null_mut(), self.size, READ_WRITE, MapFlags::PRIVATE) }?;
        self.replace_with(Self {
            memory: None,
            address: start as usize,
            size: self.size,
        })
    }

    /// Moving the pages is one step, so the address is never without memory.
    fn replace_with(&mut self, mut new: Self) -> io::Result<()> {
        let (from, to) = (new.start().cast(), self.start().cast());
        // SAFETY: both ranges are ours and of one size, and nobody uses the new one yet.
        unsafe { mm::mremap_fixed(from, self.size, self.size, MremapFlags::MAYMOVE, to) }?;
        self.memory = new.memory.take();
        // Its address is free again, and must not be unmapped.
        std::mem::forget(new);
        Ok(())
    }

    pub fn start(&self) -> *mut u8 {
        self.address as *mut u8
    }

    /// Brackets the CPU's use of the memory, so that the exporter can keep caches coherent.
    pub fn synchronise(&self, access: CpuAccess) -> io::Result<()> {
        let Some(memory) = &self.memory else {
            return Ok(());
        };
        let flags = DMA_BUF_SYNC_RW
            | match access {
                CpuAccess::Begin => DMA_BUF_SYNC_START,
                CpuAccess::End => DMA_BUF_SYNC_END,
            };
        loop {
            // SAFETY: the request takes a pointer to these 64 bits.
            match unsafe { ioctl::ioctl(memory, Setter::<DMA_BUF_IOCTL_SYNC, u64>::new(flags)) } {
                Err(Errno::INTR | Errno::AGAIN) => {}
                // Memory that knows no such request has nothing to synchronise.
                Ok(()) | Err(Errno::NOTTY) => return Ok(()),
                Err(error) => return Err(error.into()),
            }
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and whoever used it has gone.
        let _ = unsafe { mm::munmap(self.start().cast(), self.size) };
    }
}
