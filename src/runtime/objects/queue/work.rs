//! What a command asks of the device.

use std::sync::Arc;

use super::super::BoundMemory;
use super::encoder::Encoder;
use super::host_access::HostAccess;
use super::transfer::Transfer;
use crate::cl::Result;
use crate::ze;

/// A kernel with the arguments and sizes that it had when it was enqueued.
pub trait Launch: Send + Sync {
    /// Appends the launch, which signals `signal` when it ends. This may run long after the
    /// enqueue, on any thread, and runs under the queue's lock.
    ///
    /// # Safety
    /// `self` and `signal` are kept until the launch has run.
    unsafe fn append(&self, stream: &mut ze::Stream, signal: Option<&ze::Event>) -> Result<()>;

    fn bindings(&self) -> &[BoundMemory];

    /// Whether the kernel calls `printf`.
    fn prints(&self) -> bool;
}

pub enum Work {
    Nothing,
    /// Later commands see what others have written to imported memory.
    Acquire,
    /// Earlier commands' writes reach memory.
    Release,
    Launch(Arc<dyn Launch>),
    Transfer(Box<Transfer>),
}

impl From<Transfer> for Work {
    fn from(transfer: Transfer) -> Self {
        Self::Transfer(Box::new(transfer))
    }
}

impl Work {
    pub(super) fn is_marker(&self) -> bool {
        matches!(self, Self::Nothing | Self::Acquire | Self::Release)
    }

    pub(super) fn prints(&self) -> bool {
        matches!(self, Self::Launch(launch) if launch.prints())
    }

    pub(super) fn host_access(&self) -> Option<&HostAccess> {
        match self {
            Self::Transfer(transfer) => transfer.host_access.as_ref(),
            _ => None,
        }
    }

    /// Appends the work, and has `signal` signalled after it.
    ///
    /// # Safety
    /// `self`, `signal` and the encoder's scratch memory are kept until the work has run.
    pub(super) unsafe fn encode(
        &mut self,
        encoder: &mut Encoder,
        mut signal: Option<&ze::Event>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Nothing | Self::Acquire | Self::Release => {}
                Self::Transfer(transfer) => transfer.encode(encoder)?,
                Self::Launch(launch) => {
                    let mirrors = || launch.bindings().iter().filter_map(BoundMemory::mirror);
                    let mut is_last = true;
                    for mirror in mirrors() {
                        encoder.copy(mirror.original, &mirror.copy, mirror.extent)?;
                        is_last &= !mirror.is_written;
                    }
                    if launch.bindings().iter().any(BoundMemory::is_image) {
                        encoder.stream.prepare_sampling()?;
                    }
                    launch.append(encoder.stream, signal.take_if(|_| is_last))?;
                    for mirror in mirrors().filter(|mirror| mirror.is_written) {
                        encoder.copy(&mirror.copy, mirror.original, mirror.extent)?;
                    }
                }
            }
            Ok(signal.map_or(Ok(()), |signal| encoder.stream.signal(signal))?)
        }
    }
}
