//! Decides when a command may go to the device. The device never waits for the host, so a command
//! that does is held here.

use std::sync::Arc;

use smallvec::SmallVec;

use super::super::event::Readiness;
use super::super::{Event, Object, Ref};
use super::backlog::Backlog;
use super::timeline::{InFlight, Ticket, Timeline};
use super::{Deferred, Queue, Signal, Transfer, Work};
use crate::cl::sys::*;
use crate::cl::{Error, Result};

/// When nobody waits, finished commands are retired after this many more commands or newly taken
/// bytes, which bounds what they keep alive.
const RETIRE_INTERVAL: Ticket = 256;
const RETIRE_BYTES: usize = 16 << 20;

pub struct Command {
    pub work: Work,
    pub event: Option<Ref<Event>>,
    pub waits: SmallVec<[Ref<Event>; 2]>,
    pub order: Dependencies,
}

/// What an out-of-order queue keeps in order.
#[derive(Clone, Copy, Default)]
pub struct Dependencies {
    pub follows_all: bool,
    pub precedes_all: bool,
}

impl Dependencies {
    /// What an in-order queue makes of every command.
    pub(super) const IN_ORDER: Self = Self {
        follows_all: true,
        precedes_all: true,
    };
}

pub(super) struct Schedule {
    pub timeline: Timeline,
    pub held: Backlog,
    /// The watcher retires commands up to this one.
    pub wanted: Ticket,
    /// The watcher is to retire the held commands too, once they go.
    watches_held: bool,
    /// The driver has refused a held command, and no call has said so yet. Until one has, nothing
    /// more is submitted: it would work on what the refused command has left undone.
    pub refusal: Option<Error>,
    /// Skipped unmaps, whose memory a held command may name.
    kept: Vec<Arc<Transfer>>,
    /// The last ticket, and the bytes that had been taken, at the last [`Self::tidy`].
    tidied_at: (Ticket, usize),
}

enum Verdict {
    /// After these signals.
    Go(Vec<Arc<Signal>>),
    Hold,
    Fail,
}

impl Schedule {
    pub fn new(timeline: Timeline) -> Self {
        Self {
            timeline,
            held: Backlog::default(),
            wanted: 0,
            watches_held: false,
            refusal: None,
            kept: Vec::new(),
            tidied_at: (0, 0),
        }
    }

    pub fn has_held(&self) -> bool {
        !self.held.is_empty()
    }

    /// Fails only if the device is lost, or if the command could go to the device at once and it or
    /// a held one was refused.
    #[inline]
    pub fn admit(
        &mut self,
        queue: &Object<Queue>,
        mut command: Command,
        deferred: &mut Deferred,
    ) -> Result<()> {
        if queue.is_in_order() {
            command.order = Dependencies::IN_ORDER;
        }
        let is_behind = self.held.precedes(command.order);
        let verdict = if is_behind {
            Verdict::Hold
        } else {
            match judge(queue, &command) {
                Verdict::Go(_) if self.timeline.obstacle(&command.work).is_some() => Verdict::Hold,
                verdict => verdict,
            }
        };
        match verdict {
            Verdict::Go(waits) => {
                if let Some(refusal) = self.refusal.take() {
                    deferred.finished.push(command.work);
                    return Err(refusal);
                }
                // A refusal retires every command in flight, which held commands may have been
                // waiting for.
                self.submit(queue, command, waits, deferred)
                    .inspect_err(|_| self.pump(queue, deferred))?;
                if self.tidy(queue, deferred) && self.has_held() {
                    self.pump(queue, deferred);
                }
            }
            Verdict::Hold => {
                if let Err(lost) = queue.context.check_not_lost() {
                    deferred.finished.push(command.work);
                    return Err(lost);
                }
                self.held.add(command);
                if !is_behind {
                    self.pump(queue, deferred);
                }
            }
            Verdict::Fail => skip(command, failed_wait(), deferred),
        }
        Ok(())
    }

    /// Lets go of every held command that can go. On a lost device none ever can, so all fail.
    pub fn pump(&mut self, queue: &Object<Queue>, deferred: &mut Deferred) {
        let before = self.timeline.last();
        while queue.context.check_not_lost().is_ok() && self.let_one_go(queue, deferred) {}
        if let Err(lost) = queue.context.check_not_lost() {
            while let Some(command) = self.held.take_oldest() {
                skip(command, lost.clone(), deferred);
            }
        }
        if !self.has_held() {
            self.timeline.keep(&mut self.kept, deferred);
        }
        if self.timeline.last() > before {
            // The application's flush came while these were held.
            if let Err(error) = self.timeline.flush(&queue.context) {
                drop(self.timeline.retire(Err(error), deferred));
            }
            if self.watches_held {
                self.watch(queue, self.timeline.last(), deferred);
            }
        }
        self.watches_held &= self.has_held();
    }

    /// False if no held command can go. One that waits for a command in flight keeps the others
    /// back too, which would run after that command anyway.
    fn let_one_go(&mut self, queue: &Object<Queue>, deferred: &mut Deferred) -> bool {
        let Some((command, has_failed)) = self.held.next_due(queue, deferred) else {
            return false;
        };
        if !has_failed && let Some(ticket) = self.timeline.obstacle(&command.work) {
            self.watch(queue, ticket, deferred);
            return false;
        }
        let command = self.held.take_due().expect("it is due");
        match judge(queue, &command) {
            Verdict::Go(waits) if self.refusal.is_none() => {
                self.submit_held(queue, command, waits, deferred);
                self.tidy(queue, deferred);
            }
            _ => skip(command, failed_wait(), deferred),
        }
        true
    }

    /// Completes the commands up to a ticket, or fails all that are on the device.
    pub fn retire(
        &mut self,
        queue: &Object<Queue>,
        through: Result<Ticket>,
        deferred: &mut Deferred,
    ) -> Result<()> {
        let outcome = self.timeline.retire(through, deferred);
        if self.has_held() {
            self.pump(queue, deferred);
        }
        outcome
    }

    pub fn watch(&mut self, queue: &Object<Queue>, ticket: Ticket, deferred: &mut Deferred) {
        if ticket > self.wanted && ticket >= self.timeline.first() {
            self.wanted = ticket;
            deferred.tasks().watched.push(queue.share());
        }
    }

    pub fn watch_all(&mut self, queue: &Object<Queue>, deferred: &mut Deferred) {
        self.watches_held = self.has_held();
        self.watch(queue, self.timeline.last(), deferred);
    }

    /// Keeps `unmaps` until the commands so far have run, and no longer.
    pub fn keep(
        &mut self,
        queue: &Object<Queue>,
        unmaps: &[Arc<Transfer>],
        deferred: &mut Deferred,
    ) {
        self.kept.extend_from_slice(unmaps);
        if !self.has_held() {
            self.timeline.keep(&mut self.kept, deferred);
        }
        self.watch_all(queue, deferred);
    }

    /// The oldest command in flight, if the watcher is to retire it.
    pub fn next_wanted(&self) -> Option<Ticket> {
        Some(self.timeline.first()).filter(|first| *first <= self.wanted)
    }

    /// The next command in flight to retire for the sake of the held commands.
    pub fn obstacle(&self) -> Option<Ticket> {
        self.next_wanted().filter(|_| self.has_held())
    }

    /// Lets go of what can go, and gives the events that the rest were then waiting for.
    pub fn awaited(&mut self, queue: &Object<Queue>, deferred: &mut Deferred) -> Vec<Ref<Event>> {
        self.pump(queue, deferred);
        loop {
            let awaited = self.held.review_all(queue);
            let count = self.held.len();
            self.pump(queue, deferred);
            if self.held.len() == count {
                return awaited;
            }
        }
    }

    #[inline]
    fn submit(
        &mut self,
        queue: &Object<Queue>,
        command: Command,
        waits: Vec<Arc<Signal>>,
        deferred: &mut Deferred,
    ) -> Result<()> {
        self.timeline.submit(
            &queue.context,
            InFlight::new(command.work, command.event, waits),
            deferred,
        )
    }

    fn submit_held(
        &mut self,
        queue: &Object<Queue>,
        command: Command,
        waits: Vec<Arc<Signal>>,
        deferred: &mut Deferred,
    ) {
        let event = command.event.clone();
        if let Err(error) = self.submit(queue, command, waits, deferred) {
            if let Some(event) = event {
                event.finish(Err(error.clone()), deferred);
            }
            let earlier = format!("an earlier command of the queue failed: {error}");
            self.refusal = Some(Error::new(error.code(), earlier));
            deferred.tasks().failures.push(error);
        }
    }

    /// Retires what has run, if it is time to, and says whether it was. Never waits for the device.
    #[inline]
    fn tidy(&mut self, queue: &Object<Queue>, deferred: &mut Deferred) -> bool {
        let last = self.timeline.last();
        let taken = (queue.context.allocated()).wrapping_add(self.timeline.ever_pinned());
        let is_time = last - self.tidied_at.0 >= RETIRE_INTERVAL
            || taken.wrapping_sub(self.tidied_at.1) >= RETIRE_BYTES;
        if is_time {
            self.tidied_at = (last, taken);
            let signalled = self.timeline.signal_after(&queue.context, last);
            let progress = signalled.and_then(|_| self.timeline.progress(&queue.context));
            drop(self.timeline.retire(progress, deferred));
        }
        is_time
    }
}

/// By the wait list alone.
#[inline]
fn judge(queue: &Object<Queue>, command: &Command) -> Verdict {
    let (mut signals, mut is_unmet) = (Vec::new(), false);
    for event in &command.waits {
        match event.readiness(queue) {
            Readiness::Met => {}
            Readiness::OnDevice(signal) => signals.push(signal),
            Readiness::Failed => return Verdict::Fail,
            Readiness::Unmet => is_unmet = true,
        }
    }
    match is_unmet {
        true => Verdict::Hold,
        false => Verdict::Go(signals),
    }
}

fn skip(command: Command, error: Error, deferred: &mut Deferred) {
    if let Some(event) = &command.event {
        event.finish(Err(error), deferred);
    }
    match command.work {
        Work::Transfer(transfer) if transfer.is_unmap() => {
            deferred.tasks().skipped_unmaps.push(transfer.into())
        }
        work => deferred.finished.push(work),
    }
}

fn failed_wait() -> Error {
    Error::new(
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        "an event in the wait list failed",
    )
}
