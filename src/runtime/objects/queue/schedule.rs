//! Decides when a command may go to the device. The device never waits for the host, so a command
//! that does is held here.

use std::collections::VecDeque;
use std::sync::Arc;

use smallvec::SmallVec;

use super::super::event::Readiness;
use super::super::{Event, Object, Ref};
use super::hold::{Cause, Hold, QueueHolds};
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

struct HeldCommand {
    command: Command,
    /// `None` if it waits only for devices and for tasks of our own.
    hold: Option<Arc<Hold>>,
}

pub(super) struct Schedule {
    pub timeline: Timeline,
    /// Oldest first.
    held: VecDeque<HeldCommand>,
    holds: QueueHolds,
    /// How many held commands precede all later commands.
    barriers: usize,
    /// The watcher retires commands up to this one.
    pub wanted: Ticket,
    /// The watcher is to retire the held commands too, once they go.
    watches_held: bool,
    /// The driver has refused a held command, and no call has said so yet. Until one has, nothing
    /// more is submitted: it would work on what the refused command has left undone.
    pub refusal: Option<Error>,
    /// Skipped unmaps, whose memory a held command may name.
    kept: Vec<Arc<Transfer>>,
    /// The bytes that had been taken at the last [`Self::tidy`].
    tidied_at: usize,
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
            held: VecDeque::new(),
            holds: QueueHolds::default(),
            barriers: 0,
            wanted: 0,
            watches_held: false,
            refusal: None,
            kept: Vec::new(),
            tidied_at: 0,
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
        command: Command,
        deferred: &mut Deferred,
    ) -> Result<()> {
        let is_behind = self.has_held()
            && (self.barriers > 0 || command.order.follows_all || queue.is_in_order());
        let verdict = if is_behind {
            Verdict::Hold
        } else {
            self.judge(queue, &command, deferred)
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
                self.tidy(queue, deferred);
            }
            Verdict::Hold => {
                if let Err(lost) = queue.context.check_not_lost() {
                    deferred.finished.push(command.work);
                    return Err(lost);
                }
                self.hold_back(queue, command);
            }
            Verdict::Fail => skip(command, failed_wait(), deferred),
        }
        Ok(())
    }

    fn hold_back(&mut self, queue: &Object<Queue>, command: Command) {
        let order = if queue.is_in_order() {
            Dependencies::IN_ORDER
        } else {
            command.order
        };
        let waits = command.waits.iter().filter_map(|event| event.hold());
        let hold = self.holds.add(order, waits);
        if let (Some(event), Some(hold)) = (&command.event, &hold) {
            event.set_hold(hold.clone());
        }
        self.barriers += usize::from(command.order.precedes_all);
        self.held.push_back(HeldCommand { command, hold });
    }

    /// Lets go of every held command that can go. On a lost device none ever can, so all fail.
    pub fn pump(&mut self, queue: &Object<Queue>, deferred: &mut Deferred) {
        let (mut index, before) = (0, self.timeline.last());
        let mut held = std::mem::take(&mut self.held);
        while let Some(HeldCommand { command, .. }) = held.get(index) {
            let (order, lost) = (command.order, queue.context.check_not_lost().err());
            let verdict = match lost {
                Some(_) => Verdict::Fail,
                None if index > 0 && order.follows_all => Verdict::Hold,
                None => self.judge(queue, command, deferred),
            };
            if matches!(verdict, Verdict::Hold) {
                if self.timeline.is_printing() {
                    self.watch(queue, self.timeline.last(), deferred);
                    break;
                }
                if order.precedes_all || queue.is_in_order() {
                    break;
                }
                index += 1;
                continue;
            }
            let HeldCommand { command, hold } =
                held.remove(index).expect("it has just been judged");
            if let Some(hold) = hold {
                hold.lift();
            }
            self.barriers -= usize::from(order.precedes_all);
            match verdict {
                Verdict::Go(waits) if self.refusal.is_none() => {
                    self.submit_held(queue, command, waits, deferred);
                    if self.refusal.is_some() {
                        // As in `admit`.
                        index = 0;
                    }
                }
                _ => skip(command, lost.unwrap_or_else(failed_wait), deferred),
            }
        }
        self.held = held;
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
            deferred.watched.push(queue.share());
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
        let unordered = if queue.is_in_order() { 1 } else { usize::MAX };
        loop {
            let waits = self
                .held
                .iter()
                .take(unordered)
                .flat_map(|held| &held.command.waits);
            let awaited = waits.filter(|event| !event.has_ended()).cloned().collect();
            let count = self.held.len();
            self.pump(queue, deferred);
            if self.held.len() == count {
                return awaited;
            }
        }
    }

    /// The events that held commands wait for, of those commands that need nothing more of the
    /// application.
    pub fn awaited_without_application(&self) -> Vec<Ref<Event>> {
        let needs_application =
            |hold: &Hold| hold.has(Cause::UserEvent) || hold.has(Cause::FreeFunction);
        self.held
            .iter()
            .filter(|held| !held.hold.as_deref().is_some_and(needs_application))
            .flat_map(|held| &held.command.waits)
            .filter(|event| !event.has_ended())
            .cloned()
            .collect()
    }

    fn judge(
        &mut self,
        queue: &Object<Queue>,
        command: &Command,
        deferred: &mut Deferred,
    ) -> Verdict {
        let mut signals = Vec::new();
        let mut unmet = None;
        for event in &command.waits {
            match event.readiness(queue) {
                Readiness::Met => {}
                Readiness::OnDevice(signal) => signals.push(signal),
                Readiness::Failed => return Verdict::Fail,
                Readiness::Unmet => unmet = Some(event),
            }
        }
        if let Some(event) = unmet {
            deferred.awaited.push(event.clone());
        } else if let Some(ticket) = self.timeline.obstacle(&command.work) {
            self.watch(queue, ticket, deferred);
        } else {
            return Verdict::Go(signals);
        }
        Verdict::Hold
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
            deferred.failures.push(error);
        }
    }

    /// Never waits for the device.
    fn tidy(&mut self, queue: &Object<Queue>, deferred: &mut Deferred) {
        let last = self.timeline.last();
        let taken = queue
            .context
            .allocated()
            .wrapping_add(self.timeline.ever_pinned());
        if last.is_multiple_of(RETIRE_INTERVAL)
            || taken.wrapping_sub(self.tidied_at) >= RETIRE_BYTES
        {
            self.tidied_at = taken;
            let signalled = self.timeline.signal_after(&queue.context, last);
            let progress = signalled.and_then(|_| self.timeline.progress(&queue.context));
            drop(self.retire(queue, progress, deferred));
        }
    }
}

fn skip(command: Command, error: Error, deferred: &mut Deferred) {
    if let Some(event) = &command.event {
        event.finish(Err(error), deferred);
    }
    match command.work {
        Work::Transfer(transfer) if transfer.is_unmap() => {
            deferred.skipped_unmaps.push(transfer.into())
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
