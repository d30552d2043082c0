//! The profiling clock, and the device's timestamps on it.

use rustix::time::{ClockId, clock_gettime};

use super::super::memory::{Extent, Pitches, Rows, StagingPool};
use crate::ze;

/// The two clocks drift, so they are compared again after this many nanoseconds.
const MAX_AGE: u64 = 100_000_000;
const STAMPS_SIZE: usize = size_of::<[u64; 2]>();

/// Nanoseconds on the clock that host and device times are both given on.
pub fn now() -> u64 {
    let time = clock_gettime(ClockId::MonotonicRaw);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// One moment on both clocks.
#[derive(Clone, Copy, Default)]
struct Moment {
    host: u64,
    ticks: u64,
}

#[derive(Default)]
pub(super) struct Clock {
    compared: Moment,
    unused: Option<Rows>,
    last_end: u64,
}

/// Where the device writes the start and end of one command.
pub(super) struct Stamps {
    rows: Rows,
    compared: Moment,
    pub submitted: u64,
}

impl Stamps {
    pub fn start(&self) -> usize {
        self.rows.address()
    }

    pub fn end(&self) -> usize {
        self.start() + size_of::<u64>()
    }
}

impl Clock {
    pub fn stamps(&mut self, device: &ze::Device, staging: &StagingPool) -> ze::Result<Stamps> {
        let submitted = now();
        if submitted - self.compared.host > MAX_AGE {
            self.compared = Moment {
                host: submitted,
                ticks: device.ticks()?,
            };
        }
        let rows = match self
            .unused
            .take()
            .filter(|rows| rows.capacity() >= STAMPS_SIZE)
        {
            Some(rows) => rows,
            None => staging.take(Extent::bytes(STAMPS_SIZE))?,
        };
        self.unused = Some(rows.at(STAMPS_SIZE, Pitches::default()));
        Ok(Stamps {
            rows,
            compared: self.compared,
            submitted,
        })
    }

    /// The start and end of a finished command. Commands are read in the order that they ran in.
    pub fn read(&mut self, device: &ze::Device, stamps: &Stamps) -> [u64; 2] {
        // SAFETY: this is host memory, and the device has finished with it.
        let [start, end] = unsafe { (stamps.start() as *const [u64; 2]).read_volatile() };
        let mask = u64::MAX >> (64 - device.properties.core.timestampValidBits.clamp(32, 64));
        let between = |from: u64, to: u64| match to.wrapping_sub(from) & mask {
            backwards if backwards > mask / 2 => 0,
            ticks => (ticks as f64 * device.properties.nanoseconds_per_tick) as u64,
        };
        let began = stamps
            .compared
            .host
            .saturating_add(between(stamps.compared.ticks, start));
        let began = began.min(now()).max(stamps.submitted).max(self.last_end);
        self.last_end = began.saturating_add(between(start, end));
        [began, self.last_end]
    }
}
