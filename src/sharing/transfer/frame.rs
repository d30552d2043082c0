//! Enqueues one acquire or release.
//!
//! If no object needs the host, it is a single barrier or marker. Otherwise it is two commands with
//! the host's step between them.

use std::sync::Arc;

use super::SharedObject;
use super::boundary::{BARRIER, Boundary, Call, Enqueued, MARKER, Start, Wanted};
use super::ownership::Purpose;
use super::progress::Progress;
use super::step::{Step, WrittenBack};
use crate::cl::handle::{Event, Handle, Mem};
use crate::cl::scheduler::HeldBy;
use crate::cl::sys::*;
use crate::cl::{Error, Result};
use crate::dmabuf::CpuAccess;
use crate::sharing::Few;
use crate::sharing::driver::Owned;
use crate::sharing::producers::{self, Caller, SyncPoint};

pub struct Frame<'a> {
    pub call: Call<'a>,
    pub objects: &'a [Arc<SharedObject>],
    /// The application's context on this thread, if its work is ordered with the command.
    pub caller: Option<&'a Caller<'a>>,
}

impl Frame<'_> {
    pub fn acquire(&self) -> Result<Enqueued> {
        let mut checks = Few::new();
        for object in self.objects {
            checks.push(object.retry_and_check());
        }
        let (findings, gl_work) = producers::synchronise(self.caller, &checks)?;
        for finding in findings {
            self.objects[finding.index].follow(finding.export)?;
        }
        let scheduler = self.call.driver().scheduler();
        let is_ahead =
            (self.call.waits.iter()).any(|event| scheduler.held_by(*event) == HeldBy::UserEvent);
        let (mut step, mut imports) = (Step::default(), Few::new());
        for object in self.objects {
            let mut state = object.state.lock();
            state.acquires += 1;
            state.is_acquired_ahead = is_ahead;
            let is_import = state.connection.link.store_is_import();
            drop(state);
            if object.is_tracked() {
                let (ownership, queue) = (&object.storage.ownership, self.call.queue.id());
                let acquire = (ownership.lock()).acquire(object.member, queue, Purpose::Acquire);
                step.add_load(object, acquire);
                self.note_unseen_writes(object);
            }
            if is_import && self.call.works_on_host() {
                step.add_bracket(object, CpuAccess::Begin);
            }
            if is_import {
                imports.push(object.store());
            }
        }
        let enqueued = self.enqueue_acquire(step, &imports, gl_work);
        enqueued.inspect_err(|_| self.cancel_acquire())
    }

    fn cancel_acquire(&self) {
        for object in self.objects {
            let mut state = object.state.lock();
            state.acquires = state.acquires.saturating_sub(1);
            drop(state);
            if object.is_tracked() {
                object
                    .storage
                    .ownership
                    .lock()
                    .cancel_acquire(object.member, self.call.queue.id());
            }
        }
    }

    fn enqueue_acquire(
        &self,
        step: Step,
        imports: &[Handle<Mem>],
        gl_work: SyncPoint,
    ) -> Result<Enqueued> {
        let last = Boundary::Acquire(imports);
        let is_ready = self.call.waits.is_empty() && matches!(gl_work, SyncPoint::Signalled);
        if step.is_empty() || (is_ready && !step.may_copy()) {
            self.run_in_line(step)?;
            if let Some(fence) = self.event_of(gl_work)? {
                self.call.enqueue(BARRIER, &[fence.handle()], Wanted::No)?;
            }
            return Ok(Enqueued {
                event: self
                    .call
                    .enqueue(last, self.call.waits, self.call.wanted())?,
                start: None,
            });
        }

        let start = self.call.enqueue_start(BARRIER, &step)?;
        // GL must not pull an object from under its copy, so a caller that can use GL waits for it.
        if !(self.is_awaited() && step.may_copy() && self.call.held_by(&start) == HeldBy::Nothing) {
            let fence = self.event_of(gl_work)?;
            let task_done = self
                .call
                .hand_to_worker(&start, fence.as_ref(), step, last)?;
            return Ok(Enqueued {
                event: task_done,
                start: Some(start.event),
            });
        }
        gl_work.wait()?;
        // If that has failed, so does the second command.
        let _ = self.call.wait_for_start(&start);
        self.run_in_line(step)?;
        self.call.enqueue_end(last, start)
    }

    #[inline]
    pub fn release(&self) -> Result<Enqueued> {
        let is_sampled_in_place = |object: &Arc<SharedObject>| {
            object.description.image().is_some() && object.link().gl_writes_store()
        };
        if !(self.call.transfers.quirks.keeps_sampler_cache
            && self.objects.iter().any(is_sampled_in_place))
        {
            return self.enqueue_release();
        }
        let emptied = self.call.empty_sampler_cache()?;
        let waits = &[emptied.handle()];
        let call = Call { waits, ..self.call };
        Frame { call, ..*self }.enqueue_release()
    }

    fn enqueue_release(&self) -> Result<Enqueued> {
        self.call.transfers.misuse.note_release();
        let (mut step, mut imports) = (Step::default(), Few::new());
        for object in self.objects {
            let mut state = object.state.lock();
            let is_import = state.connection.link.store_is_import();
            let was_acquired_ahead = std::mem::take(&mut state.is_acquired_ahead);
            drop(state);
            if was_acquired_ahead {
                self.warn_of_new_storage(object);
            }
            if is_import && self.call.works_on_host() {
                step.add_bracket(object, CpuAccess::End);
            }
            if object.is_tracked() {
                self.note_unseen_writes(object);
                let ownership = object.storage.ownership.lock();
                if ownership.is_copy(object.member) && ownership.is_held(object.member) {
                    step.add_write_back(object);
                }
            }
            if is_import {
                imports.push(object.store());
            }
        }
        let is_awaited = self.release_is_awaited();
        let first = Boundary::Release(&imports);
        if step.is_empty() && !is_awaited {
            let event = self
                .call
                .enqueue(first, self.call.waits, self.call.wanted())?;
            self.note_release(Outcome::Unknown);
            return Ok(Enqueued { event, start: None });
        }

        let start = self.call.enqueue_start(first, &step)?;
        // Later GL commands of this thread must see the result.
        if is_awaited && self.call.held_by(&start) != HeldBy::UserEvent {
            return self.release_in_line(start, step);
        }
        if is_awaited {
            log::warn!(
                "the release depends on a user event that is still unset, so it cannot wait: \
                 wait for its event before GL uses the objects"
            );
        }
        let enqueued = match step.is_empty() {
            true => start.into_only_command(),
            false => Enqueued {
                event: self.call.hand_to_worker(&start, None, step, MARKER)?,
                start: Some(start.event),
            },
        };
        self.note_release(Outcome::Unknown);
        Ok(enqueued)
    }

    fn release_in_line(&self, start: Start, step: Step) -> Result<Enqueued> {
        let waited = self.call.wait_for_start(&start);
        self.note_release(match waited {
            Ok(()) => Outcome::Finished,
            Err(_) => Outcome::Unknown,
        });
        let may_copy = step.may_copy();
        let outcome = self.run_in_line(step).and(waited);
        outcome.map_err(|error| match error.code() {
            CL_INVALID_GL_OBJECT => error,
            _ => Error::new(
                CL_OUT_OF_RESOURCES,
                format!("the release, or a command before it, failed: {error}"),
            ),
        })?;
        match may_copy && self.call.wants_event {
            true => self.call.enqueue_end(MARKER, start),
            false => Ok(start.into_only_command()),
        }
    }

    #[inline]
    fn note_release(&self, outcome: Outcome) {
        for object in self.objects {
            let mut state = object.state.lock();
            state.acquires = state.acquires.saturating_sub(1);
            state.may_be_busy = outcome == Outcome::Unknown;
            drop(state);
            if object.is_tracked() {
                object
                    .storage
                    .ownership
                    .lock()
                    .release(object.member, self.call.queue.id());
            }
        }
    }

    /// Where commands can be enqueued out of sight, any of them may write anything, from the
    /// acquire to the release.
    fn note_unseen_writes(&self, object: &SharedObject) {
        let misses_commands = self
            .call
            .driver()
            .shadow()
            .is_some_and(|shadow| shadow.misses_commands());
        let mut ownership = object.storage.ownership.lock();
        if misses_commands && object.may_be_written_by_kernels() && ownership.is_held(object.member)
        {
            let (queue, whole) = (self.call.queue.id(), object.description.stored.whole());
            ownership.write(object.member, queue, whole, Arc::new(Progress::done()));
        }
    }

    /// A zero-copy object is checked as its acquire is enqueued, and its commands are then bound to
    /// that storage.
    #[cold]
    fn warn_of_new_storage(&self, object: &SharedObject) {
        if !log::log_enabled!(log::Level::Warn) {
            return;
        }
        let check = [object.check()];
        let has_moved = check[0].imported.is_some()
            && producers::synchronise(self.caller, &check)
                .is_ok_and(|(findings, _)| findings.iter().any(|finding| finding.export.is_ok()));
        if has_moved {
            log::warn!(
                "{} was given new storage after its acquire was enqueued, and that frame uses the \
                 old: enqueue the acquire after GL has replaced the storage",
                object.producer
            );
        }
    }

    #[inline]
    fn run_in_line(&self, step: Step) -> Result<()> {
        if step.is_empty() {
            return Ok(());
        }
        let mut written_back = WrittenBack::new();
        let outcome = step.run_and_wait(self.call.shared_queue, &mut written_back);
        if let Some(caller) = self.caller.filter(|_| !written_back.is_empty()) {
            caller.refresh_after_copy(written_back.iter().map(|object| &*object.producer));
        }
        outcome
    }

    #[inline]
    fn event_of(&self, point: SyncPoint) -> Result<Option<Owned<Event>>> {
        match point {
            SyncPoint::Signalled => Ok(None),
            pending => self.call.transfers.event_at(pending).map(Some),
        }
    }

    fn release_is_awaited(&self) -> bool {
        let transfers = self.call.transfers;
        let is_of_gl = || (self.objects.first()).is_some_and(|object| object.gl_name.is_some());
        self.is_awaited()
            || transfers.quirks.release_always_waits
                && transfers.consumer.native.is_some()
                && transfers.policy.implicit_sync
                && is_of_gl()
    }

    fn is_awaited(&self) -> bool {
        self.caller.is_some() && self.call.transfers.policy.implicit_sync
    }
}

/// What is known of a frame's commands as its release returns.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Finished,
    Unknown,
}
