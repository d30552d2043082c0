//! The queues on which shared objects have been acquired.

use std::sync::Arc;

use super::ContextRecord;
use super::handle_map::HandleMap;
use crate::cl::handle::{Id, Queue};
use crate::sharing::transfer::SharedQueue;

pub struct QueueRecord {
    pub context: Arc<ContextRecord>,
    pub shared: Arc<SharedQueue>,
}

struct Entry {
    record: Arc<QueueRecord>,
    /// Retains less releases since the record was made.
    retains: usize,
}

/// Nothing tells when a queue is destroyed. A record goes with the first release that no later
/// retain has answered for, which is no later than the last, and is made again if it is needed.
pub struct Queues(HandleMap<Queue, Entry>);

impl Queues {
    pub const fn new() -> Self {
        Self(HandleMap::new())
    }

    #[inline]
    pub fn get(&self, queue: Id<Queue>) -> Option<Arc<QueueRecord>> {
        self.0.read(queue, |entry| Arc::clone(&entry.record))
    }

    pub fn add(&self, queue: Id<Queue>, record: Arc<QueueRecord>) {
        self.0.insert(queue, Entry { record, retains: 0 });
    }

    #[inline]
    pub fn retained(&self, queue: Id<Queue>) {
        self.0.update(queue, |entry| entry.retains += 1);
    }

    /// Called before the driver hears of the release.
    #[inline]
    pub fn released(&self, queue: Id<Queue>) {
        let may_be_last = |entry: &mut Entry| {
            let retains = entry.retains;
            entry.retains = retains.saturating_sub(1);
            retains == 0
        };
        if self.0.update(queue, may_be_last) == Some(true) {
            self.0.remove(queue);
        }
    }
}
