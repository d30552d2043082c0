//! Knows which commands wait for a user event that is still unset.
//!
//! A release must not wait for such a command, since its own thread may set the event next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::cl::sys::*;
use crate::lock::Mutex;

/// How a command stands to the others of its queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// It follows all before it, and all later ones follow it.
    Serial,
    Free,
    /// Without a wait list it follows all before it.
    Marker,
    /// As a marker, and all later commands follow it.
    Barrier,
}

/// What one unset user event holds up. The driver keeps each of these handles alive meanwhile.
#[derive(Default)]
struct Held {
    events: BTreeSet<usize>,
    /// Each queue with a command that is held, and whether all its later commands are.
    queues: BTreeMap<usize, bool>,
}

pub struct UserEvents {
    unset: Mutex<BTreeMap<usize, Held>>,
    any: AtomicBool,
}

impl UserEvents {
    pub const fn new() -> Self {
        Self {
            unset: Mutex::new(BTreeMap::new()),
            any: AtomicBool::new(false),
        }
    }

    #[inline]
    pub fn any_unset(&self) -> bool {
        self.any.load(SeqCst)
    }

    pub fn created(&self, event: cl_event) {
        let mut unset = self.unset.lock();
        unset.insert(
            event as usize,
            Held {
                events: [event as usize].into(),
                ..Held::default()
            },
        );
        self.any.store(true, SeqCst);
    }

    /// It has been set, or nobody is left who could set it.
    pub fn ended(&self, event: cl_event, failed: bool) {
        let mut unset = self.unset.lock();
        if let Some(ended) = unset.remove(&(event as usize)).filter(|_| failed) {
            // The commands that it held have failed, and their handles may be reused.
            unset
                .values_mut()
                .for_each(|held| held.events.retain(|event| !ended.events.contains(event)));
        }
        self.any.store(!unset.is_empty(), SeqCst);
    }

    /// Notes a command, and says whether it is held up.
    pub fn enqueued(
        &self,
        queue: cl_command_queue,
        order: Order,
        waits: &[cl_event],
        event: Option<cl_event>,
    ) -> bool {
        let follows_all = order == Order::Serial || (order != Order::Free && waits.is_empty());
        let mut is_held = false;
        for held in self.unset.lock().values_mut() {
            let by_queue = held
                .queues
                .get(&(queue as usize))
                .is_some_and(|all_later| *all_later || follows_all);
            if by_queue
                || waits
                    .iter()
                    .any(|event| held.events.contains(&(*event as usize)))
            {
                *held.queues.entry(queue as usize).or_default() |=
                    matches!(order, Order::Serial | Order::Barrier);
                held.events.extend(event.map(|event| event as usize));
                is_held = true;
            }
        }
        is_held
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn handles() -> [cl_event; 4] {
        [8, 16, 24, 32].map(|address| address as cl_event)
    }

    #[test]
    fn a_hold_spreads_through_events_and_queues_until_the_event_is_set() {
        let ([user, first, queue, other], tracker) = (handles(), UserEvents::new());
        tracker.created(user);
        assert!(!tracker.enqueued(queue, Order::Serial, &[], None));
        assert!(tracker.enqueued(queue, Order::Serial, &[user], Some(first)));
        assert!(!tracker.enqueued(other, Order::Serial, &[], None));
        assert!(tracker.enqueued(other, Order::Serial, &[first], None));
        assert!(tracker.enqueued(other, Order::Serial, &[], None));
        tracker.ended(user, false);
        assert!(!tracker.any_unset() && !tracker.enqueued(other, Order::Serial, &[first], None));
    }

    #[test]
    fn out_of_order_only_markers_and_barriers_follow_a_held_command() {
        let ([user, done, queue, _], tracker) = (handles(), UserEvents::new());
        tracker.created(user);
        assert!(tracker.enqueued(queue, Order::Free, &[user], None));
        assert!(!tracker.enqueued(queue, Order::Marker, &[done], None));
        assert!(tracker.enqueued(queue, Order::Marker, &[], None));
        assert!(!tracker.enqueued(queue, Order::Free, &[], None));
        assert!(tracker.enqueued(queue, Order::Barrier, &[], None));
        assert!(tracker.enqueued(queue, Order::Free, &[], None));
    }
}
