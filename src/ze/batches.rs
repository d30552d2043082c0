//! Regular command lists, filled, sent and reused in turn.

use std::collections::VecDeque;

use super::loader::{Owned, call, create, is_ready};
use super::sys::*;
use super::{Device, Result};

/// More lists than this are not kept for reuse.
const MAX_SPARE: usize = 8;

pub(super) struct Batches {
    device: &'static Device,
    current: Option<Batch>,
    /// Oldest first.
    sent: VecDeque<Batch>,
    /// Declared last, so that it outlives its fences.
    queue: Owned,
}

struct Batch {
    list: Owned,
    fence: Owned,
    /// Stays set if sending fails, so that the next call tries again.
    is_closed: bool,
}

impl Batches {
    pub fn new(device: &'static Device, desc: &ze_command_queue_desc_t) -> Result<Self> {
        let context = device.driver.context();
        // SAFETY: the descriptor outlives the call.
        let queue = unsafe {
            create!(
                zeCommandQueueCreate(context, device.raw, desc),
                zeCommandQueueDestroy
            )
        }?;
        Ok(Self {
            device,
            current: None,
            sent: VecDeque::new(),
            queue,
        })
    }

    /// The list to append to.
    pub fn open(&mut self) -> Result<Handle> {
        match &self.current {
            Some(batch) if !batch.is_closed => return Ok(batch.list.raw()),
            _ => self.send()?,
        }
        let batch = match self.reuse()? {
            Some(batch) => batch,
            None => self.create()?,
        };
        Ok(self.current.insert(batch).list.raw())
    }

    pub fn send(&mut self) -> Result<()> {
        let Some(batch) = &mut self.current else {
            return Ok(());
        };
        let mut list = batch.list.raw();
        // SAFETY: the handles are live, and the list is not running.
        unsafe {
            if !batch.is_closed {
                call!(zeCommandListClose(list))?;
                batch.is_closed = true;
            }
            call!(zeCommandQueueExecuteCommandLists(
                self.queue.raw(),
                1,
                &mut list,
                batch.fence.raw()
            ))?;
        }
        self.sent.extend(self.current.take());
        Ok(())
    }

    /// Waits for the lists that were sent.
    pub fn synchronize(&mut self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { call!(zeCommandQueueSynchronize(self.queue.raw(), u64::MAX)) }
    }

    fn reuse(&mut self) -> Result<Option<Batch>> {
        while self.is_done(MAX_SPARE)? {
            self.sent.pop_front();
        }
        let Some(mut batch) = self.is_done(0)?.then(|| self.sent.pop_front()).flatten() else {
            return Ok(None);
        };
        // SAFETY: the fence says that the device has finished with both.
        unsafe {
            call!(zeCommandListReset(batch.list.raw()))?;
            call!(zeFenceReset(batch.fence.raw()))?;
        }
        batch.is_closed = false;
        Ok(Some(batch))
    }

    fn is_done(&self, index: usize) -> Result<bool> {
        self.sent.get(index).map_or(Ok(false), |batch| {
            // SAFETY: the handle is live.
            is_ready(unsafe { call!(zeFenceQueryStatus(batch.fence.raw())) })
        })
    }

    fn create(&self) -> Result<Batch> {
        let ordinal = self.device.properties.compute_ordinal;
        let desc = ze_command_list_desc_t {
            commandQueueGroupOrdinal: ordinal,
            ..Tagged::new()
        };
        let (context, device) = (self.device.driver.context(), self.device.raw);
        // SAFETY: the descriptors outlive the calls.
        unsafe {
            Ok(Batch {
                list: create!(
                    zeCommandListCreate(context, device, &desc),
                    zeCommandListDestroy
                )?,
                fence: create!(
                    zeFenceCreate(self.queue.raw(), &ze_fence_desc_t::new()),
                    zeFenceDestroy
                )?,
                is_closed: false,
            })
        }
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        // A list's last event is signalled a little before the device leaves the list.
        super::loader::dispose(|| {
            // SAFETY: the handle is live.
            unsafe { call!(zeCommandQueueSynchronize(self.queue.raw(), u64::MAX)) }
        });
    }
}
