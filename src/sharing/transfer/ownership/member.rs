//! The acquires of one memory object, and the writes to it.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{Acquire, AcquireId, Purpose};
use crate::sharing::region::{Region, Regions};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pending,
    Done,
    Failed,
}

/// A command, as far as its progress is known.
pub trait Tracked: Clone {
    fn status(&self) -> Status;
}

/// The fewest commands that are worth settling only to free them.
const CROWD: usize = 64;

struct Write<T> {
    region: Region,
    command: T,
}

/// A queue on which more acquires have been enqueued than releases.
struct Holder<Q> {
    queue: Q,
    count: usize,
    latest: Acquire,
}

pub(super) struct Member<Q, T> {
    pub is_copy: bool,
    /// The version of GL's storage that the copy has. `None` if it has not been loaded.
    pub loaded: Option<u64>,
    /// Oldest first.
    holders: SmallVec<[Holder<Q>; 1]>,
    /// The acquires that have yet to run, each with the writes that are behind it.
    waiting: BTreeMap<AcquireId, Vec<Write<T>>>,
    waiting_writes: usize,
    /// Acquires less releases, as they run.
    holds: usize,
    /// The same for implicit frames. The end of one that is abandoned may come before its start.
    pub implicit_holds: isize,
    /// Writes that are behind no acquire, and so may be running now.
    running: Vec<Write<T>>,
    written: Regions,
    /// How many commands were left when they were last settled.
    left_unsettled: usize,
}

impl<Q, T> Default for Member<Q, T> {
    fn default() -> Self {
        Self {
            is_copy: false,
            loaded: None,
            holders: SmallVec::new(),
            waiting: BTreeMap::new(),
            waiting_writes: 0,
            holds: 0,
            implicit_holds: 0,
            running: Vec::new(),
            written: Regions::default(),
            left_unsettled: 0,
        }
    }
}

impl<Q: Copy + Eq, T: Tracked> Member<Q, T> {
    pub fn is_held(&self) -> bool {
        !self.holders.is_empty()
    }

    /// Whether an acquire of the application's has run, and its release has not.
    pub fn is_acquired(&self) -> bool {
        self.holds > 0
    }

    /// Whether its writes count. Between frames a copy has nothing that GL lacks.
    fn is_in_frame(&self) -> bool {
        self.is_acquired() || self.implicit_holds > 0 || !self.is_copy
    }

    pub fn is_being_written(&self) -> bool {
        self.is_in_frame() && !self.running.is_empty()
    }

    pub fn has_written(&self) -> bool {
        !self.written.is_empty()
    }

    pub fn has_writes(&self) -> bool {
        self.waiting_writes > 0 || self.is_being_written() || self.has_written()
    }

    pub fn is_idle(&self) -> bool {
        !self.is_held()
            && self.holds == 0
            && self.implicit_holds == 0
            && self.waiting.is_empty()
            && !self.has_writes()
    }

    /// Whether a command on the queue might run before an acquire or refresh that is waiting. It
    /// is only sure to follow the acquires of its own queue.
    pub fn may_be_overtaken(&self, queue: Q) -> bool {
        match self.holders.iter().find(|holder| holder.queue == queue) {
            Some(Holder { latest, .. }) => {
                latest.purpose != Purpose::Acquire && self.waiting.contains_key(&latest.id)
            }
            None => !self.waiting.is_empty(),
        }
    }

    pub fn acquire(&mut self, queue: Q, acquire: Acquire) {
        match self.holders.iter_mut().find(|holder| holder.queue == queue) {
            Some(holder) => {
                holder.count += 1;
                holder.latest = acquire;
            }
            None => self.holders.push(Holder {
                queue,
                count: 1,
                latest: acquire,
            }),
        }
        self.waiting.insert(acquire.id, Vec::new());
    }

    /// Any queue may release what another has acquired.
    pub fn release(&mut self, queue: Q) {
        let own = self.holders.iter().position(|holder| holder.queue == queue);
        let index = own.unwrap_or(0);
        if let Some(holder) = self.holders.get_mut(index) {
            holder.count -= 1;
            if holder.count == 0 {
                self.holders.remove(index);
            }
        }
    }

    pub fn begin_hold(&mut self) {
        self.holds += 1;
    }

    /// A write that is still pending belongs to a later frame, if to any.
    pub fn end_hold(&mut self) {
        self.holds = self.holds.saturating_sub(1);
        self.forget_writes_between_frames();
    }

    pub fn end_implicit_hold(&mut self) {
        self.implicit_holds -= 1;
        self.forget_writes_between_frames();
    }

    fn forget_writes_between_frames(&mut self) {
        if !self.is_in_frame() {
            self.written = Regions::default();
        }
    }

    /// The acquire has run, or never will.
    pub fn start(&mut self, acquire: AcquireId) {
        let mut writes = self.waiting.remove(&acquire).unwrap_or_default();
        self.waiting_writes -= writes.len();
        self.running.append(&mut writes);
    }

    /// True if no acquire that has yet to run is known to come before the command.
    pub fn write(&mut self, queue: Q, region: Region, command: T) -> bool {
        let write = Write { region, command };
        let acquire = self.acquire_before(queue);
        match acquire.and_then(|acquire| self.waiting.get_mut(&acquire)) {
            Some(behind) => {
                behind.push(write);
                self.waiting_writes += 1;
                false
            }
            None => {
                self.running.push(write);
                true
            }
        }
    }

    /// The acquire that a command follows. On a queue that is no holder it may follow any, and the
    /// safe guess is the one that lets it run soonest.
    fn acquire_before(&self, queue: Q) -> Option<AcquireId> {
        let holders = || self.holders.iter();
        let own = holders().find(|holder| holder.queue == queue);
        let started = || holders().find(|holder| !self.waiting.contains_key(&holder.latest.id));
        Some(own.or_else(started).or(self.holders.first())?.latest.id)
    }

    pub fn running(&self) -> impl Iterator<Item = &T> {
        self.running.iter().map(|write| &write.command)
    }

    /// Doubling the mark keeps the cost of settling in proportion to the commands.
    pub fn is_crowded(&self) -> bool {
        self.running.len() >= CROWD.max(2 * self.left_unsettled)
    }

    /// Forgets the writes that have ended, but for the regions of those that count.
    pub fn settle(&mut self) {
        let counts = self.is_in_frame();
        self.running.retain(|write| {
            let status = write.command.status();
            if status == Status::Done && counts {
                self.written.add(write.region);
            }
            status == Status::Pending
        });
        self.left_unsettled = self.running.len();
    }

    pub fn take_written(&mut self) -> Regions {
        std::mem::take(&mut self.written)
    }

    /// A command that seems to be running counts too, since a driver may be slow to say that it has
    /// ended. It stays noted, for the release that really follows it.
    pub fn take_for_release(&mut self) -> Regions {
        let mut regions = self.take_written();
        if self.is_in_frame() {
            for write in &self.running {
                regions.add(write.region);
            }
        }
        regions
    }
}
