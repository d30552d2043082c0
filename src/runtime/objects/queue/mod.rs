//! Command queues.
//!
//! A command passes through the [`schedule`], which holds it while it depends on the host, into the
//! [`timeline`], which is the device's side. Whoever waits does so on the device itself, and
//! retires what has run. The [`watcher`] stands in when something is due and nobody waits.

mod backlog;
mod clock;
mod deferred;
mod encoder;
mod hold;
mod host_access;
mod schedule;
mod signal;
mod timeline;
mod transfer;
mod watcher;
mod work;

use std::sync::atomic::{AtomicU64, Ordering};

pub use backlog::Dependent;
pub use clock::now;
pub use deferred::Deferred;
pub use hold::{Cause, Hold};
use schedule::Schedule;
pub use schedule::{Command, Dependencies};
pub use signal::Signal;
use signal::WAIT_SLICE;
pub use timeline::{Ticket, Timeline};
pub use transfer::{Latch, Transfer};
use watcher::Watcher;
pub use work::{Launch, Work};

use super::{Context, Device, Event, HandleType, Object, Ref};
use crate::cl::sys::*;
use crate::cl::{Error, Result};
use crate::lock::Mutex;
use crate::thread::{self, Role};
use crate::{callbacks, exit};

pub struct Queue {
    schedule: Mutex<Schedule>,
    watcher: Watcher,
    flags: AtomicU64,
    /// As the application gave them.
    pub properties: Vec<cl_queue_properties>,
    pub device: Ref<Device>,
    pub context: Ref<Context>,
}

impl HandleType for Queue {
    const NAME: &'static str = "command queue";
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

impl Queue {
    pub const SUPPORTED_FLAGS: cl_command_queue_properties =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

    pub fn new(
        context: &Object<Context>,
        device: &Object<Device>,
        flags: cl_command_queue_properties,
        priority: crate::ze::Priority,
        properties: &[cl_queue_properties],
    ) -> Result<Ref<Self>> {
        let queue = Object::new(Self {
            schedule: Mutex::new(Schedule::new(Timeline::new(device.ze, priority)?)),
            watcher: Watcher::default(),
            flags: AtomicU64::new(flags),
            properties: properties.into(),
            device: device.share(),
            context: context.share(),
        });
        context.add_queue(&queue);
        Ok(queue)
    }

    pub fn flags(&self) -> cl_command_queue_properties {
        self.flags.load(Ordering::Relaxed)
    }

    pub fn set_flags(&self, flags: cl_command_queue_properties) {
        self.flags.store(flags, Ordering::Relaxed);
    }

    fn is_in_order(&self) -> bool {
        self.flags() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }
}

impl Object<Queue> {
    /// Never waits for the device, unless the device refuses the command.
    #[inline]
    pub fn enqueue(&self, command: Command) -> Result<()> {
        self.scheduling(|schedule, deferred| schedule.admit(self, command, deferred))
    }

    /// Has the application's function `free` run on the callback thread as the start of `command`,
    /// so that what waits for the one waits for the other.
    pub fn enqueue_free_function(
        &self,
        mut command: Command,
        free: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        let due = Event::of_command(self, CL_COMMAND_MARKER);
        self.enqueue(Command {
            work: Work::Nothing,
            event: Some(due.clone()),
            waits: std::mem::take(&mut command.waits),
            order: command.order,
        })?;
        let hold = Hold::new(Some(Cause::FreeFunction), due.hold());
        let done = Event::of_host(&self.context, hold);
        command.waits.push(done.clone());
        self.enqueue(command)?;
        let run = move |_, status, deferred: &mut _| {
            if status == CL_COMPLETE {
                callbacks::post(move || {
                    free();
                    drop(done.set_by_user(CL_COMPLETE));
                });
            } else {
                let error = Error::new(status, "what the command waited for has failed");
                done.finish(Err(error), deferred);
            }
        };
        due.on(CL_COMPLETE, Box::new(run));
        Ok(())
    }

    pub fn flush(&self) -> Result<()> {
        self.scheduling(|schedule, deferred| {
            schedule
                .timeline
                .flush(&self.context)
                .or_else(|lost| schedule.retire(self, Err(lost), deferred))
        })
    }

    pub fn finish(&self) -> Result<()> {
        let waited = self.wait_for_all();
        self.schedule.lock().refusal.take().map_or(waited, Err)
    }

    fn wait_for_all(&self) -> Result<()> {
        if self.schedule.lock().has_held() {
            let event = Event::of_command(self, CL_COMMAND_MARKER);
            let order = Dependencies {
                follows_all: true,
                precedes_all: false,
            };
            self.enqueue(Command {
                work: Work::Nothing,
                event: Some(event.clone()),
                waits: <_>::default(),
                order,
            })?;
            return event.wait();
        }
        self.wait_for_in_flight()
    }

    /// Waits for the commands that are on the device.
    fn wait_for_in_flight(&self) -> Result<()> {
        let last = self.schedule.lock().timeline.last();
        self.wait_until(last)?;
        self.context.check_not_lost()
    }

    /// Waits for every command that needs nothing but devices, so this cannot deadlock.
    pub fn drain(&self) -> Result<()> {
        loop {
            let blockers = self.blockers();
            if blockers.is_empty() {
                return self.wait_for_in_flight();
            }
            for (queue, ticket) in blockers {
                queue.wait_until(ticket)?;
            }
        }
    }

    /// Commands in flight that held commands wait for, themselves or through those held in other
    /// queues. They may have been retired by now.
    fn blockers(&self) -> Vec<(Ref<Queue>, Ticket)> {
        let (mut queues, mut visited, mut events) = (vec![self.share()], 0, Vec::new());
        while let Some(queue) = queues.get(visited).cloned() {
            visited += 1;
            let (awaited, obstacle) = queue.scheduling(|schedule, deferred| {
                (schedule.awaited(&queue, deferred), schedule.obstacle())
            });
            if let Some(ticket) = obstacle {
                return vec![(queue, ticket)];
            }
            for other in awaited.iter().filter_map(|event| event.queue.as_ref()) {
                if !queues.iter().any(|known| known.is(other)) {
                    queues.push(other.clone());
                }
            }
            events.extend(awaited);
        }
        let in_flight = |event: &Ref<Event>| event.queue.clone().zip(event.ticket());
        events.iter().filter_map(in_flight).collect()
    }

    /// Does one step of the watcher's work for the held commands. False if there is none.
    pub(super) fn retire_an_obstacle(&self) -> bool {
        let ticket = self.schedule.lock().obstacle();
        ticket.is_some_and(|ticket| self.wait_until(ticket).is_ok())
    }

    /// Waits for every command that needs nothing more of the application, which has released the
    /// queue. Programs take that release for a `clFinish`, and may exit next.
    pub fn wait_and_abandon(&self) {
        // A thread or hook of our own may be the one that has to end a host event.
        if thread::role() != Role::Internal && !exit::has_begun() {
            let awaited = self.schedule.lock().held.awaited_without_application();
            awaited.iter().for_each(|event| drop(event.wait()));
        }
        drop(self.drain());
        self.watch_all();
    }

    /// Retires what has run, without waiting.
    pub fn poll(&self) {
        drop(self.scheduling(|schedule, deferred| {
            schedule.retire(self, schedule.timeline.progress(&self.context), deferred)
        }));
    }

    /// Has every command so far retired as soon as it has run.
    pub(super) fn watch_all(&self) {
        self.poll();
        self.scheduling(|schedule, deferred| schedule.watch_all(self, deferred));
    }

    pub(super) fn watch_until(&self, ticket: Ticket) {
        self.scheduling(|schedule, deferred| schedule.watch(self, ticket, deferred));
    }

    pub(super) fn wait_until(&self, ticket: Ticket) -> Result<()> {
        self.retire_after(ticket, |signal| signal.wait(&self.context).map(|()| true))
    }

    /// Retires the commands up to `ticket`, unless `wait` says that their signal has not come.
    fn retire_after(
        &self,
        ticket: Ticket,
        wait: impl FnOnce(&Signal) -> Result<bool>,
    ) -> Result<()> {
        let signal = self
            .schedule
            .lock()
            .timeline
            .signal_after(&self.context, ticket);
        let through = match signal {
            Ok(None) => return Ok(()),
            Ok(Some((ticket, signal))) => match wait(&signal) {
                Ok(false) => return Ok(()),
                outcome => outcome.map(|_| ticket),
            },
            Err(lost) => Err(lost),
        };
        self.scheduling(|schedule, deferred| schedule.retire(self, through, deferred))
    }

    fn pump(&self, deferred: &mut Deferred) {
        self.schedule.lock().pump(self, deferred);
    }

    /// One step of the watcher's work, which takes a second at most. False if there is none.
    pub(super) fn wait_a_while_for_wanted(&self) -> bool {
        let Some(ticket) = self.schedule.lock().next_wanted() else {
            return false;
        };
        drop(self.retire_after(ticket, |signal| {
            signal.wait_up_to(&self.context, WAIT_SLICE)
        }));
        true
    }

    #[inline]
    fn scheduling<T>(&self, body: impl FnOnce(&mut Schedule, &mut Deferred) -> T) -> T {
        let mut deferred = Deferred::default();
        let result = body(&mut self.schedule.lock(), &mut deferred);
        deferred.run(&self.context);
        result
    }
}
