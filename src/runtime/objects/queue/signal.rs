//! Level Zero events, pooled.

use std::sync::Arc;
use std::time::Duration;

use super::super::Context;
use crate::cl::sys::CL_OUT_OF_RESOURCES;
use crate::cl::{Error, Result};
use crate::lock::Mutex;
use crate::ze;

const POOL_SIZE: u32 = 64;

/// Intel's driver looks for a hang only after half a second in one wait.
pub(super) const WAIT_SLICE: Duration = Duration::from_secs(1);

/// Milliseconds before each new attempt at a step that has failed.
const PAUSES: [u64; 4] = [0, 2, 20, 200];

pub(super) struct Signals {
    device: &'static ze::Device,
    used: Arc<Mutex<Vec<ze::Event>>>,
    pool: Arc<ze::EventPool>,
    next_index: u32,
}

/// Goes back to its pool when no command or waiter has it any more.
pub struct Signal {
    event: Option<ze::Event>,
    home: Arc<Mutex<Vec<ze::Event>>>,
}

impl Signals {
    pub fn new(device: &'static ze::Device) -> ze::Result<Self> {
        Ok(Self {
            device,
            used: Arc::default(),
            pool: ze::EventPool::new(device, POOL_SIZE)?,
            next_index: 0,
        })
    }

    pub fn take(&mut self) -> ze::Result<Arc<Signal>> {
        let used = self.used.lock().pop();
        let event = match used {
            Some(mut event) => event.reset().map(|()| event)?,
            None => self.create()?,
        };
        Ok(Arc::new(Signal {
            event: Some(event),
            home: self.used.clone(),
        }))
    }

    fn create(&mut self) -> ze::Result<ze::Event> {
        if self.next_index == POOL_SIZE {
            (self.pool, self.next_index) = (ze::EventPool::new(self.device, POOL_SIZE)?, 0);
        }
        let event = ze::Event::new(&self.pool, self.next_index)?;
        self.next_index += 1;
        Ok(event)
    }
}

impl Signal {
    pub(super) fn event(&self) -> &ze::Event {
        self.event.as_ref().expect("only `drop` takes the event")
    }

    /// Fails only if the device is lost.
    pub(super) fn wait(&self, context: &Context) -> Result<()> {
        while !self.wait_up_to(context, WAIT_SLICE)? {}
        Ok(())
    }

    pub(super) fn wait_up_to(&self, context: &Context, limit: Duration) -> Result<bool> {
        context.check_not_lost()?;
        retry(context, || self.event().wait(limit))
    }
}

impl Drop for Signal {
    fn drop(&mut self) {
        self.home.lock().extend(self.event.take());
    }
}

/// Runs a step without which nobody can learn when commands end. Giving up while the device still
/// runs them would free their memory, so a step is repeated, and its failure counts as device loss.
pub(super) fn retry<T>(context: &Context, mut step: impl FnMut() -> ze::Result<T>) -> Result<T> {
    let mut outcome = step();
    for pause in PAUSES {
        if !outcome.as_ref().is_err_and(|error| !error.is_device_loss()) {
            break;
        }
        std::thread::sleep(Duration::from_millis(pause));
        outcome = step();
    }
    outcome.map_err(|error| {
        context.mark_lost();
        Error::new(CL_OUT_OF_RESOURCES, format!("the device was lost: {error}"))
    })
}
