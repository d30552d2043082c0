//! What has to wait until no lock is held: whatever runs a hook, posts a callback or locks
//! another queue.

use std::sync::Arc;

use smallvec::SmallVec;

use super::super::event::Callback;
use super::super::{Context, Event, Object, Ref};
use super::{Dependent, Queue, Transfer, Work};
use crate::cl::Error;
use crate::cl::sys::cl_int;

#[derive(Default)]
#[must_use]
pub struct Deferred {
    /// Dropping these may run destructor hooks.
    pub(super) finished: SmallVec<[Work; 2]>,
    /// Most commands leave none.
    tasks: Option<Box<Tasks>>,
}

#[derive(Default)]
pub struct Tasks {
    pub(super) unneeded: Vec<Arc<Transfer>>,
    /// A command of any queue that was to come first may still name their memory by its address.
    pub(super) skipped_unmaps: Vec<Arc<Transfer>>,
    pub callbacks: Vec<(Ref<Event>, Callback, cl_int)>,
    /// Held commands, each with the new status of an event that it waits for.
    pub news: Vec<(Dependent, cl_int)>,
    /// Queues with held commands that may be able to go now.
    unblocked: Vec<Ref<Queue>>,
    /// Events that have to complete without anybody waiting for them.
    awaited: Vec<Ref<Event>>,
    /// Queues whose watcher has something to wait for.
    pub(super) watched: Vec<Ref<Queue>>,
    /// Failures that no call can return.
    pub(super) failures: Vec<Error>,
}

impl Deferred {
    pub fn tasks(&mut self) -> &mut Tasks {
        self.tasks.get_or_insert_default()
    }

    /// Has `event` complete even if nobody waits for it.
    pub fn watch_event(&mut self, event: Ref<Event>) {
        self.tasks().awaited.push(event);
    }

    #[inline]
    pub fn run(&mut self, context: &Object<Context>) {
        self.note_loss(context);
        if self.tasks.is_some() {
            self.follow_up(context);
        }
        self.finished.clear();
    }

    #[inline]
    fn note_loss(&mut self, context: &Object<Context>) {
        if context.take_news_of_loss() {
            self.tasks().unblocked.extend(context.queues());
        }
    }

    /// A list of work, and not recursion, because a chain of events can be of any length.
    fn follow_up(&mut self, context: &Object<Context>) {
        let mut unneeded = Vec::new();
        while let Some(mut tasks) = self.tasks.take() {
            unneeded.append(&mut tasks.unneeded);
            tasks.run(context, self);
            self.note_loss(context);
        }
    }
}

impl Tasks {
    /// What they give rise to goes into `deferred`.
    fn run(mut self, context: &Object<Context>, deferred: &mut Deferred) {
        // All the news comes first, so that the commands which it lets go are sent together.
        for (Dependent { queue, number }, status) in self.news {
            (queue.schedule.lock().held).review(&queue, number, status < 0);
            if !self.unblocked.last().is_some_and(|last| last.is(&queue)) {
                self.unblocked.push(queue);
            }
        }
        for queue in self.unblocked {
            queue.pump(deferred);
        }
        if !self.skipped_unmaps.is_empty() {
            for queue in context.queues() {
                (queue.schedule.lock()).keep(&queue, &self.skipped_unmaps, deferred);
            }
        }
        for event in self.awaited {
            event.watch();
        }
        for queue in self.watched {
            queue.watcher.wake(&queue);
        }
        for error in self.failures {
            let message = format!("a command failed: {}: {error}", error.code_name());
            log::error!("{message}");
            context.post_notification(message);
        }
        for (event, callback, status) in self.callbacks {
            callback(event, status, deferred);
        }
    }
}
