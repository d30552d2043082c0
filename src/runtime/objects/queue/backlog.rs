//! The commands that a queue holds on the host, and which of them may go next.
//!
//! A command is looked at when its turn comes, and again only when an event of its wait list has
//! news. So the work does not depend on how many other commands are held.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::super::event::Readiness;
use super::super::{Event, Object, Ref};
use super::hold::{Cause, Hold, QueueHolds};
use super::{Command, Deferred, Dependencies, Queue};

/// A held command's place in the order of enqueueing.
type Number = u64;

/// A held command, as an event of its wait list knows it.
#[derive(Clone)]
pub struct Dependent {
    pub(super) queue: Ref<Queue>,
    pub(super) number: Number,
}

struct HeldCommand {
    command: Command,
    stage: Stage,
    /// `None` if it waits only for devices and for tasks of our own.
    hold: Option<Arc<Hold>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// It follows a command that is still held.
    Behind,
    /// So many events at the start of its wait list are known to be met.
    Waiting(usize),
    Ready,
    /// An event of its wait list has failed.
    Failed,
}

#[derive(Default)]
pub(super) struct Backlog {
    commands: BTreeMap<Number, HeldCommand>,
    next: Number,
    /// The commands from this one on are behind `barrier`, or have not been looked at.
    unseen: Number,
    /// The oldest command that precedes all later ones, once it has been seen.
    barrier: Option<Number>,
    /// How many commands precede all later ones.
    barriers: usize,
    /// The commands that are ready or have failed.
    due: VecDeque<Number>,
    holds: QueueHolds,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    pub fn len(&self) -> usize {
        self.commands.len()
    }

    /// Whether a new command would follow one that is held.
    pub fn precedes(&self, order: Dependencies) -> bool {
        self.barriers > 0 || order.follows_all && !self.is_empty()
    }

    pub fn add(&mut self, command: Command) {
        let waits = command.waits.iter().filter_map(|event| event.hold());
        let hold = self.holds.add(command.order, waits);
        if let (Some(event), Some(hold)) = (&command.event, &hold) {
            event.set_hold(hold.clone());
        }
        self.barriers += usize::from(command.order.precedes_all);
        let held = HeldCommand {
            command,
            stage: Stage::Behind,
            hold,
        };
        self.commands.insert(self.next, held);
        self.next += 1;
    }

    /// The next command that waits for no event and no other held command, and whether it has
    /// failed. It stays the next until [`Self::take_due`].
    pub fn next_due(
        &mut self,
        queue: &Object<Queue>,
        deferred: &mut Deferred,
    ) -> Option<(&Command, bool)> {
        while self.due.is_empty() {
            let number = self.next_turn()?;
            self.begin_waiting(queue, number, deferred);
        }
        let held = &self.commands[self.due.front()?];
        Some((&held.command, held.stage == Stage::Failed))
    }

    pub fn take_due(&mut self) -> Option<Command> {
        let number = self.due.pop_front()?;
        self.remove(number)
    }

    /// Whatever it waits for.
    pub fn take_oldest(&mut self) -> Option<Command> {
        self.due.clear();
        self.remove(*self.commands.keys().next()?)
    }

    /// An event of the command's wait list has reached the device or has ended. News that is late
    /// or repeated does no harm.
    pub fn review(&mut self, queue: &Object<Queue>, number: Number, has_failed: bool) {
        let Some(held) = self.commands.get_mut(&number) else {
            return;
        };
        let Stage::Waiting(met) = held.stage else {
            return;
        };
        let is_unmet = |event: &Ref<Event>| matches!(event.readiness(queue), Readiness::Unmet);
        held.stage = match held.command.waits[met..].iter().position(is_unmet) {
            _ if has_failed => Stage::Failed,
            Some(more) => Stage::Waiting(met + more),
            None => Stage::Ready,
        };
        if !matches!(held.stage, Stage::Waiting(_)) {
            self.due.push_back(number);
        }
    }

    /// Reviews every command whose turn has come, since news may still be on its way from another
    /// thread. Gives the events that they were waiting for just before.
    pub fn review_all(&mut self, queue: &Object<Queue>) -> Vec<Ref<Event>> {
        let (mut awaited, mut reviews) = (Vec::new(), Vec::new());
        for (number, held) in self.commands.range(..self.unseen) {
            if let Stage::Waiting(_) = held.stage {
                let waits = held.command.waits.iter();
                awaited.extend(waits.clone().filter(|event| !event.has_ended()).cloned());
                reviews.push((*number, waits.clone().any(|event| event.has_failed())));
            }
        }
        for (number, has_failed) in reviews {
            self.review(queue, number, has_failed);
        }
        awaited
    }

    /// The events that commands wait for, of those commands that need nothing more of the
    /// application.
    pub fn awaited_without_application(&self) -> Vec<Ref<Event>> {
        let needs_application =
            |hold: &Hold| hold.has(Cause::UserEvent) || hold.has(Cause::FreeFunction);
        self.commands
            .values()
            .filter(|held| !held.hold.as_deref().is_some_and(needs_application))
            .flat_map(|held| &held.command.waits)
            .filter(|event| !event.has_ended())
            .cloned()
            .collect()
    }

    /// A command that was behind others, and is no longer.
    fn next_turn(&mut self) -> Option<Number> {
        while self.barrier.is_none()
            && let Some((&number, held)) = self.commands.range(self.unseen..).next()
        {
            self.unseen = number + 1;
            self.barrier = held.command.order.precedes_all.then_some(number);
            if !held.command.order.follows_all {
                return Some(number);
            }
        }
        let (number, oldest) = self.commands.first_key_value()?;
        (oldest.stage == Stage::Behind).then_some(*number)
    }

    fn begin_waiting(&mut self, queue: &Object<Queue>, number: Number, deferred: &mut Deferred) {
        let held = self.commands.get_mut(&number).expect("its turn has come");
        held.stage = Stage::Waiting(0);
        let mut has_failed = false;
        for event in &held.command.waits {
            match event.subscribe(queue, || Dependent {
                queue: queue.share(),
                number,
            }) {
                Readiness::Unmet if event.queue.is_some() => deferred.watch_event(event.clone()),
                Readiness::Failed => has_failed = true,
                _ => {}
            }
        }
        self.review(queue, number, has_failed);
    }

    fn remove(&mut self, number: Number) -> Option<Command> {
        let HeldCommand { command, hold, .. } = self.commands.remove(&number)?;
        if let Some(hold) = hold {
            hold.lift();
        }
        self.barriers -= usize::from(command.order.precedes_all);
        self.barrier.take_if(|barrier| *barrier == number);
        Some(command)
    }
}
