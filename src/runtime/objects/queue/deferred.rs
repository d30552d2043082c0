//! What has to wait until no lock is held: whatever runs a hook, posts a callback or locks
//! another queue.

use std::sync::Arc;

use smallvec::SmallVec;

use super::super::event::Callback;
use super::super::{Context, Event, Object, Ref};
use super::{Queue, Transfer, Work};
use crate::cl::Error;
use crate::cl::sys::cl_int;

#[derive(Default)]
#[must_use]
pub struct Deferred {
    /// Dropping these may run destructor hooks.
    pub(super) finished: SmallVec<[Work; 4]>,
    pub(super) unneeded: Vec<Arc<Transfer>>,
    /// A command of any queue that was to come first may still name their memory by its address.
    pub(super) skipped_unmaps: Vec<Arc<Transfer>>,
    pub callbacks: Vec<(Ref<Event>, Callback, cl_int)>,
    /// Queues with held commands that may be able to go now.
    pub unblocked: Vec<Ref<Queue>>,
    /// Events that have to complete without anybody waiting for them.
    pub awaited: Vec<Ref<Event>>,
    /// Queues whose watcher has something to wait for.
    pub(super) watched: Vec<Ref<Queue>>,
    /// Failures that no call can return.
    pub(super) failures: Vec<Error>,
}

impl Deferred {
    #[inline]
    pub fn run(&mut self, context: &Object<Context>) {
        if context.take_news_of_loss() {
            self.unblocked.extend(context.queues());
        }
        // Most commands leave nothing to do.
        while !(self.callbacks.is_empty()
            && self.unblocked.is_empty()
            && self.skipped_unmaps.is_empty()
            && self.awaited.is_empty()
            && self.watched.is_empty()
            && self.failures.is_empty())
        {
            self.follow_up(context);
        }
        self.finished.clear();
        self.unneeded.clear();
    }

    /// A list of work, and not recursion, because a chain of events can be of any length.
    fn follow_up(&mut self, context: &Object<Context>) {
        while let Some(queue) = self.unblocked.pop() {
            queue.pump(self);
        }
        let unmaps = std::mem::take(&mut self.skipped_unmaps);
        if !unmaps.is_empty() {
            for queue in context.queues() {
                queue.schedule.lock().keep(&queue, &unmaps, self);
            }
        }
        self.awaited.drain(..).for_each(|event| event.watch());
        self.watched
            .drain(..)
            .for_each(|queue| queue.watcher.wake(&queue));
        for error in self.failures.drain(..) {
            let message = format!("a command failed: {}: {error}", error.code_name());
            log::error!("{message}");
            context.post_notification(message);
        }
        for (event, callback, status) in std::mem::take(&mut self.callbacks) {
            callback(event, status, self);
        }
        if context.take_news_of_loss() {
            self.unblocked.extend(context.queues());
        }
    }
}
