//! Decides when a command may go to the device. The device never waits for the host, so a command
//! that does is held here.

use std::collections::VecDeque;
use std::sync::Arc;

use smallvec::SmallVec;

use super::super::event::Readiness;
use super::super::{Event, Object, Ref};
use super::lane::{Flight, Lane, Ticket};
use super::{Aftermath, Queue, Signal, Work};
use crate::cl::sys::*;
use crate::cl::{Error, Result};

/// Finished commands are retired this often when nobody waits, which bounds what they keep alive.
const RETIRE_INTERVAL: Ticket = 256;

pub struct Command {
    pub work: Work,
    pub event: Option<Ref<Event>>,
    pub waits: SmallVec<[Ref<Event>; 2]>,
    pub order: Order,
}

/// What an out-of-order queue keeps in order.
#[derive(Clone, Copy, Default)]
pub struct Order {
    pub follows_all: bool,
    pub precedes_all: bool,
}

pub(super) struct Schedule {
    pub lane: Lane,
    /// Oldest first.
    held: VecDeque<Command>,
    /// How many of them precede all later commands.
    barriers: usize,
    /// The watcher retires commands up to this one.
    pub wanted: Ticket,
    /// The watcher is to retire the held commands too, once they go.
    watches_held: bool,
    /// The driver has refused a held command, and no call has said so yet. Until one has, nothing
    /// more is submitted: it would work on what the refused command has left undone.
    pub refusal: Option<Error>,
}

enum Verdict {
    /// After these signals.
    Go(Vec<Arc<Signal>>),
    Hold,
    Fail,
}

impl Schedule {
    pub fn new(lane: Lane) -> Self {
        Self {
            lane,
            held: VecDeque::new(),
            barriers: 0,
            wanted: 0,
            watches_held: false,
            refusal: None,
        }
    }

    pub fn has_held(&self) -> bool {
        !self.held.is_empty()
    }

    /// Fails only if the command could go to the device at once, and it or a held one was refused.
    #[inline]
    pub fn admit(
        &mut self,
        queue: &Object<Queue>,
        command: Command,
        after: &mut Aftermath,
    ) -> Result<()> {
        let is_behind = self.has_held()
            && (self.barriers > 0 || command.order.follows_all || queue.is_in_order());
        let verdict = if is_behind {
            Verdict::Hold
        } else {
            self.judge(queue, &command, after)
        };
        match verdict {
            Verdict::Go(waits) => {
                if let Some(refusal) = self.refusal.take() {
                    after.finished.push(command.work);
                    return Err(refusal);
                }
                self.submit(queue, command, waits, after)?;
                self.tidy(queue, after);
            }
            Verdict::Hold => {
                self.barriers += usize::from(command.order.precedes_all);
                self.held.push_back(command);
            }
            Verdict::Fail => fail(command, after),
        }
        Ok(())
    }

    /// Lets go of every held command that can go.
    pub fn pump(&mut self, queue: &Object<Queue>, after: &mut Aftermath) {
        let (mut index, before) = (0, self.lane.last());
        while let Some(command) = self.held.remove(index) {
            let order = command.order;
            let verdict = if index > 0 && order.follows_all {
                Verdict::Hold
            } else {
                self.judge(queue, &command, after)
            };
            match verdict {
                Verdict::Hold => {
                    self.held.insert(index, command);
                    if order.precedes_all || queue.is_in_order() {
                        break;
                    }
                    index += 1;
                    continue;
                }
                Verdict::Go(_) if self.refusal.is_some() => fail(command, after),
                Verdict::Go(waits) => {
                    let event = command.event.clone();
                    if let Err(error) = self.submit(queue, command, waits, after) {
                        event
                            .iter()
                            .for_each(|event| event.finish(Err(error.clone()), after));
                        let earlier = format!("an earlier command of the queue failed: {error}");
                        self.refusal = Some(Error::new(error.code(), earlier));
                        after.failures.push(error);
                    }
                }
                Verdict::Fail => fail(command, after),
            }
            self.barriers -= usize::from(order.precedes_all);
        }
        if self.lane.last() > before {
            // The application's flush came while these were held.
            if let Err(error) = self.lane.flush(&queue.context) {
                drop(self.lane.retire(Err(error), after));
            }
            if self.watches_held {
                self.watch(queue, self.lane.last(), after);
            }
        }
        self.watches_held &= self.has_held();
    }

    /// Completes the commands up to a ticket, or fails all that are on the device.
    pub fn retire(
        &mut self,
        queue: &Object<Queue>,
        through: Result<Ticket>,
        after: &mut Aftermath,
    ) -> Result<()> {
        let outcome = self.lane.retire(through, after);
        if self.has_held() {
            self.pump(queue, after);
        }
        outcome
    }

    pub fn watch(&mut self, queue: &Object<Queue>, ticket: Ticket, after: &mut Aftermath) {
        if ticket > self.wanted && ticket >= self.lane.first() {
            self.wanted = ticket;
            after.watched.push(queue.share());
        }
    }

    pub fn watch_all(&mut self, queue: &Object<Queue>, after: &mut Aftermath) {
        self.watches_held = self.has_held();
        self.watch(queue, self.lane.last(), after);
    }

    fn judge(
        &mut self,
        queue: &Object<Queue>,
        command: &Command,
        after: &mut Aftermath,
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
            after.awaited.push(event.clone());
        } else if let Some(ticket) = self.lane.obstacle(&command.work) {
            self.watch(queue, ticket, after);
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
        after: &mut Aftermath,
    ) -> Result<()> {
        self.lane.submit(
            &queue.context,
            Flight::new(command.work, command.event, waits),
            after,
        )
    }

    /// Never waits for the device, as collecting what a kernel printed would.
    fn tidy(&mut self, queue: &Object<Queue>, after: &mut Aftermath) {
        let last = self.lane.last();
        if last.is_multiple_of(RETIRE_INTERVAL) && !self.lane.is_printing() {
            let signalled = self.lane.signal_after(&queue.context, last);
            let progress = signalled.and_then(|_| self.lane.progress(&queue.context));
            drop(self.retire(queue, progress, after));
        }
    }
}

fn fail(command: Command, after: &mut Aftermath) {
    let error = Error::new(
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        "an event in the wait list failed",
    );
    command
        .event
        .iter()
        .for_each(|event| event.finish(Err(error.clone()), after));
    after.finished.push(command.work);
}
