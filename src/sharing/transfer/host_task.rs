//! Runs a step between two commands of a queue, without anybody waiting for it.
//!
//! The step runs even if what it waited for has failed, and only its event tells of that. A command
//! that runs all the same then finds and leaves what it would on `zero-copy`.

use std::sync::Arc;

use super::step::{Step, WrittenBack};
use super::worker::Poster;
use super::{SharedQueue, Transfers};
use crate::cl::handle::{Event, Handle};
use crate::cl::scheduler::HostWork;
use crate::cl::sys::*;
use crate::cl::{Error, Result};
use crate::exit;
use crate::lock::Mutex;
use crate::sharing::driver::{Completion, WaitList};

pub struct HostTask<'a> {
    transfers: &'a Transfers,
    awaited: WaitList<'a>,
    poster: Poster,
    task: Task,
}

/// If it is dropped, its step is abandoned before its event fails.
struct Task {
    step: Step,
    queue: Arc<SharedQueue>,
    completion: Completion,
}

/// Counts the awaited events as they end.
struct Countdown {
    left: usize,
    has_failed: bool,
    task: Option<Task>,
    poster: Poster,
}

impl<'a> HostTask<'a> {
    pub fn new(
        transfers: &'a Transfers,
        queue: &Arc<SharedQueue>,
        awaited: WaitList<'a>,
        mut step: Step,
    ) -> Result<Self> {
        step.retain_stores()?;
        let poster = transfers.worker.poster()?;
        let completion = transfers.completion(HostWork::After(awaited))?;
        Ok(Self {
            transfers,
            awaited,
            poster,
            task: Task {
                step,
                queue: Arc::clone(queue),
                completion,
            },
        })
    }

    /// What the second command is to wait for.
    pub fn event(&self) -> Handle<'_, Event> {
        self.task.completion.event()
    }

    pub fn start(self) -> Result<()> {
        let countdown = Arc::new(Mutex::new(Countdown {
            left: self.awaited.len(),
            has_failed: false,
            task: Some(self.task),
            poster: self.poster,
        }));
        let scheduler = self.transfers.driver().scheduler();
        for event in self.awaited {
            let counted = Arc::clone(&countdown);
            let hook = Box::new(move |status| counted.lock().count(status));
            if let Err(error) = scheduler.when_ended(*event, hook) {
                let task = countdown.lock().task.take();
                drop(task);
                return Err(error);
            }
        }
        Ok(())
    }
}

impl Countdown {
    fn count(&mut self, status: cl_int) {
        self.left -= 1;
        self.has_failed |= status != CL_COMPLETE;
        if self.left == 0
            && let Some(task) = self.task.take()
        {
            let has_failed = self.has_failed;
            self.poster.post(move || task.run(has_failed));
        }
    }
}

impl Task {
    fn run(self, follows_failure: bool) {
        let Self {
            step,
            queue,
            completion,
        } = self;
        let Some(_not_exiting) = exit::hold() else {
            // Even releasing its objects would enter the driver.
            std::mem::forget((step, queue));
            return;
        };
        let mut written_back = WrittenBack::new();
        let outcome = step.run_and_wait(&queue, &mut written_back);
        drop(queue);
        // Whoever is woken by the event may then be the last to hold the objects.
        for object in written_back {
            object.producer.gl_object().note_copy_by_other_thread();
        }
        completion.complete(match follows_failure {
            true => Err(Error::new(
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "a command before it failed",
            )),
            false => outcome,
        });
    }
}
