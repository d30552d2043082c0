//! A DMA-BUF as host memory.

use std::io;

use rustix::io::Errno;
use rustix::ioctl::{self, Setter, opcode};
use rustix::mm::{self, MapFlags, ProtFlags};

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

pub struct Mapping {
    memory: DmaBuf,
    address: usize,
}

impl Mapping {
    pub fn new(memory: &DmaBuf) -> io::Result<Self> {
        let (memory, access) = (memory.duplicate()?, ProtFlags::READ | ProtFlags::WRITE);
        // SAFETY: the kernel chooses the address, so nothing is replaced.
        let start = unsafe {
            mm::mmap(
                std::ptr::null_mut(),
                memory.size() as usize,
                access,
                MapFlags::SHARED,
                &memory,
                0,
            )
        }?;
        Ok(Self {
            memory,
            address: start as usize,
        })
    }

    pub fn start(&self) -> *mut u8 {
        self.address as *mut u8
    }

    /// Brackets the CPU's use of the memory, so that the exporter can keep caches coherent.
    pub fn synchronise(&self, access: CpuAccess) -> io::Result<()> {
        let flags = DMA_BUF_SYNC_RW
            | match access {
                CpuAccess::Begin => DMA_BUF_SYNC_START,
                CpuAccess::End => DMA_BUF_SYNC_END,
            };
        loop {
            // SAFETY: the request takes a pointer to these 64 bits.
            match unsafe {
                ioctl::ioctl(&self.memory, Setter::<DMA_BUF_IOCTL_SYNC, u64>::new(flags))
            } {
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
        let _ = unsafe { mm::munmap(self.start().cast(), self.memory.size() as usize) };
    }
}
