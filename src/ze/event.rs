//! Events that the device signals and the host waits for.

use std::sync::Arc;
use std::time::Duration;

use super::loader::{Owned, call, create, is_ready};
use super::sys::*;
use super::{Device, Result};

pub struct EventPool(Owned);

impl EventPool {
    pub fn new(device: &Device, count: u32) -> Result<Arc<Self>> {
        let flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
        let desc = ze_event_pool_desc_t {
            flags,
            count,
            ..Tagged::new()
        };
        let (context, mut devices) = (device.driver.context(), [device.raw]);
        // SAFETY: the pointers are to locals.
        let raw = unsafe {
            create!(
                zeEventPoolCreate(context, &desc, 1, devices.as_mut_ptr()),
                zeEventPoolDestroy
            )
        }?;
        Ok(Arc::new(Self(raw)))
    }
}

/// Has host scope: signalling it flushes the device's caches.
pub struct Event {
    raw: Owned,
    _pool: Arc<EventPool>,
}

impl Event {
    /// `index` is below the pool's count, and no other live event has it.
    pub fn new(pool: &Arc<EventPool>, index: u32) -> Result<Self> {
        let scope = ZE_EVENT_SCOPE_FLAG_HOST;
        let desc = ze_event_desc_t {
            index,
            signal: scope,
            wait: scope,
            ..Tagged::new()
        };
        // SAFETY: the descriptor outlives the call, and the pool outlives the event.
        let raw = unsafe { create!(zeEventCreate(pool.0.raw(), &desc), zeEventDestroy) }?;
        Ok(Self {
            raw,
            _pool: pool.clone(),
        })
    }

    /// False if the time ran out first.
    pub fn wait(&self, limit: Duration) -> Result<bool> {
        // SAFETY: the handle is live.
        is_ready(unsafe { call!(zeEventHostSynchronize(self.raw(), limit.as_nanos() as u64)) })
    }

    pub fn reset(&mut self) -> Result<()> {
        // SAFETY: the handle is live.
        unsafe { call!(zeEventHostReset(self.raw())) }
    }

    pub(super) fn raw(&self) -> Handle {
        self.raw.raw()
    }
}
