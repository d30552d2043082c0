//! What a held command waits for on the host, itself or through the commands before it.
//!
//! Each [`Hold`] counts its inputs that still have a cause, and tells its dependents when a count
//! comes to zero. So asking costs nothing, and each edge is followed once for each cause.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::lock::Mutex;

#[derive(Clone, Copy)]
pub enum Cause {
    /// A GL or EGL fence.
    Fence,
    /// The application's function for `clEnqueueSVMFree`, which runs on the callback thread.
    FreeFunction,
    /// One of the application's user events.
    UserEvent,
}

const CAUSES: [Cause; 3] = [Cause::Fence, Cause::FreeFunction, Cause::UserEvent];

/// Its lock is taken last, and never together with another hold's.
#[derive(Default)]
pub struct Hold(Mutex<[Count; CAUSES.len()]>);

#[derive(Default)]
struct Count {
    remaining: usize,
    dependents: SmallVec<[Arc<Hold>; 1]>,
}

impl Hold {
    /// A hold that has `cause` until it is lifted, and those of `inputs` for as long as they do.
    /// `None` if that is nothing.
    pub fn new<'a>(
        cause: Option<Cause>,
        inputs: impl IntoIterator<Item = &'a Arc<Self>>,
    ) -> Option<Arc<Self>> {
        let mut inputs = inputs.into_iter().peekable();
        if cause.is_none() && inputs.peek().is_none() {
            return None;
        }
        let hold = Arc::new(Self::default());
        if let Some(cause) = cause {
            hold.0.lock()[cause as usize].remaining = 1;
        }
        for input in inputs {
            for cause in CAUSES {
                hold.inherit(input, cause);
            }
        }
        (!hold.is_lifted()).then_some(hold)
    }

    fn inherit(self: &Arc<Self>, input: &Self, cause: Cause) {
        if !input.has(cause) {
            return;
        }
        // Counted first, because another thread may lift the input at any moment.
        self.0.lock()[cause as usize].remaining += 1;
        let mut counts = input.0.lock();
        if counts[cause as usize].remaining > 0 {
            counts[cause as usize].dependents.push(self.clone());
        } else {
            drop(counts);
            self.0.lock()[cause as usize].remaining -= 1;
        }
    }

    pub fn has(&self, cause: Cause) -> bool {
        self.0.lock()[cause as usize].remaining > 0
    }

    pub fn is_lifted(&self) -> bool {
        self.0.lock().iter().all(|count| count.remaining == 0)
    }

    /// The event has ended or the command has left, whatever its inputs still wait for.
    pub fn lift(&self) {
        let counts = std::mem::take(&mut *self.0.lock());
        for (index, count) in counts.into_iter().enumerate() {
            // A list of work, and not recursion, because a chain can be of any length.
            let mut to_tell = count.dependents;
            while let Some(dependent) = to_tell.pop() {
                let count = &mut dependent.0.lock()[index];
                count.remaining = count.remaining.saturating_sub(1);
                if count.remaining == 0 {
                    to_tell.append(&mut count.dependents);
                }
            }
        }
    }
}

impl Drop for Hold {
    /// Takes a chain apart without recursion.
    fn drop(&mut self) {
        self.lift();
    }
}

/// The holds that a new command of a queue may inherit from the earlier ones.
#[derive(Default)]
pub struct QueueHolds {
    /// Of the last command that precedes all later ones.
    barrier: Option<Arc<Hold>>,
    /// Of the last command that follows all earlier ones, and of those after it.
    since_marker: Vec<Arc<Hold>>,
}

impl QueueHolds {
    /// The hold of a command that is held behind the earlier ones and `waits`.
    pub fn add<'a>(
        &mut self,
        order: super::Dependencies,
        waits: impl Iterator<Item = &'a Arc<Hold>>,
    ) -> Option<Arc<Hold>> {
        let mut inputs: SmallVec<[_; 4]> = waits.cloned().collect();
        if order.follows_all {
            inputs.extend(self.since_marker.drain(..));
        } else {
            inputs.extend(self.barrier.clone());
        }
        let hold = Hold::new(None, &inputs);
        if order.precedes_all {
            self.barrier = hold.clone();
        }
        if self.since_marker.len() == self.since_marker.capacity() {
            self.since_marker.retain(|hold| !hold.is_lifted());
            self.since_marker.reserve(self.since_marker.len());
        }
        self.since_marker.extend(hold.clone());
        hold
    }
}

#[cfg(test)]
mod tests {
    use super::super::Dependencies;
    use super::*;

    const FREE: Dependencies = Dependencies {
        follows_all: false,
        precedes_all: false,
    };
    const MARKER: Dependencies = Dependencies {
        follows_all: true,
        precedes_all: false,
    };

    fn source(cause: Cause) -> Arc<Hold> {
        Hold::new(Some(cause), []).unwrap()
    }

    #[test]
    fn each_cause_lasts_until_all_of_its_sources_are_lifted() {
        let sources = [Cause::UserEvent, Cause::UserEvent, Cause::Fence].map(source);
        let joined = Hold::new(None, &sources).unwrap();
        let last = Hold::new(None, [&joined]).unwrap();
        sources[1].lift();
        assert!(last.has(Cause::UserEvent));
        sources[0].lift();
        assert!(!last.has(Cause::UserEvent) && last.has(Cause::Fence));
        sources[2].lift();
        assert!(last.is_lifted() && Hold::new(None, [&last]).is_none());
    }

    #[test]
    fn a_skipped_command_passes_nothing_on() {
        let (unset, other) = (source(Cause::UserEvent), source(Cause::UserEvent));
        let skipped = Hold::new(None, [&unset]).unwrap();
        let next = Hold::new(None, [&skipped]).unwrap();
        let both = Hold::new(None, [&skipped, &other]).unwrap();
        skipped.lift();
        assert!(next.is_lifted());
        unset.lift();
        assert!(both.has(Cause::UserEvent));
    }

    #[test]
    fn out_of_order_only_markers_and_what_follows_a_barrier_inherit() {
        let (mut queue, user) = (QueueHolds::default(), source(Cause::UserEvent));
        assert!(queue.add(FREE, [&user].into_iter()).is_some());
        assert!(queue.add(FREE, [].into_iter()).is_none());
        assert!(queue.add(MARKER, [].into_iter()).is_some());
        assert!(queue.add(FREE, [].into_iter()).is_none());
        assert!(queue.add(Dependencies::IN_ORDER, [].into_iter()).is_some());
        assert!(queue.add(FREE, [].into_iter()).is_some());
        user.lift();
        assert!(queue.add(MARKER, [].into_iter()).is_none());
    }

    #[test]
    fn a_long_chain_is_lifted_and_dropped_on_a_small_stack() {
        let chain = |first: &Arc<Hold>| {
            (0..100_000).fold(first.clone(), |last, _| Hold::new(None, [&last]).unwrap())
        };
        let first = source(Cause::UserEvent);
        let last = chain(&first);
        first.lift();
        assert!(last.is_lifted());
        drop(chain(&source(Cause::Fence)));
    }
}
