//! Command queues.
//!
//! A command passes through the [`schedule`], which holds it while it depends on the host, into the
//! [`lane`], which is the device's side. Whoever waits does so on the device itself, and retires
//! what has run. The [`watcher`] stands in when something is due and nobody waits.

mod aftermath;
mod clock;
mod encoder;
mod lane;
mod schedule;
mod signal;
mod transfer;
mod watcher;
mod work;

use std::sync::atomic::{AtomicU64, Ordering};

pub use aftermath::Aftermath;
pub use clock::now;
pub use lane::{Lane, Ticket};
use schedule::Schedule;
pub use schedule::{Command, Order};
pub use signal::Signal;
pub use transfer::{Latch, Transfer};
use watcher::Watcher;
pub use work::{Launch, Work};

use super::{Context, Device, Event, Kind, Object, Ref};
use crate::cl::sys::*;
use crate::cl::{Error, Result};
use crate::lock::Mutex;

pub struct Queue {
    schedule: Mutex<Schedule>,
    watcher: Watcher,
    flags: AtomicU64,
    /// As the application gave them.
    pub properties: Vec<cl_queue_properties>,
    pub device: Ref<Device>,
    pub context: Ref<Context>,
}

impl Kind for Queue {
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
        properties: &[cl_queue_properties],
    ) -> Result<Ref<Self>> {
        let queue = Object::new(Self {
            schedule: Mutex::new(Schedule::new(Lane::new(device.ze)?)),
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
        self.scheduling(|schedule, after| schedule.admit(self, command, after))
    }

    /// Has `task` run on the host as the start of `command`, so that what waits for the one waits
    /// for the other.
    pub fn enqueue_task(
        &self,
        mut command: Command,
        task: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        let due = Event::of_command(self, CL_COMMAND_MARKER);
        let done = Event::of_user(&self.context);
        self.enqueue(Command {
            work: Work::Nothing,
            event: Some(due.clone()),
            waits: std::mem::replace(&mut command.waits, [done.clone()].into_iter().collect()),
            order: command.order,
        })?;
        self.enqueue(command)?;
        let run = move |_, status, after: &mut _| {
            let outcome = if status == CL_COMPLETE {
                task();
                Ok(None)
            } else {
                Err(Error::new(status, "what the command waited for has failed"))
            };
            done.finish(outcome, after);
        };
        due.on(CL_COMPLETE, Box::new(run));
        Ok(())
    }

    pub fn flush(&self) -> Result<()> {
        self.scheduling(|schedule, after| {
            schedule
                .lane
                .flush(&self.context)
                .or_else(|lost| schedule.retire(self, Err(lost), after))
        })
    }

    pub fn finish(&self) -> Result<()> {
        let waited = self.wait_for_all();
        self.schedule.lock().refusal.take().map_or(waited, Err)
    }

    fn wait_for_all(&self) -> Result<()> {
        if self.schedule.lock().has_held() {
            let event = Event::of_command(self, CL_COMMAND_MARKER);
            let order = Order {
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
        self.drain()
    }

    /// Waits for the commands that are on the device. Since those depend on nothing that the host
    /// does, this cannot deadlock.
    pub fn drain(&self) -> Result<()> {
        let last = self.schedule.lock().lane.last();
        self.wait_until(last)?;
        self.context.check_not_lost()
    }

    /// The application has let go. Waiting here means that a program which releases everything and
    /// exits leaves no thread of ours inside the driver.
    pub fn abandon(&self) {
        // A command that was held only for one on the device goes when that has run.
        let last = || self.schedule.lock().lane.last();
        let mut drained = 0;
        while drained < last() {
            drained = last();
            drop(self.wait_until(drained));
        }
        self.watch_all();
    }

    /// Retires what has run, without waiting.
    pub fn poll(&self) {
        drop(self.scheduling(|schedule, after| {
            schedule.retire(self, schedule.lane.progress(&self.context), after)
        }));
    }

    /// Has every command so far retired as soon as it has run.
    pub(super) fn watch_all(&self) {
        self.poll();
        self.scheduling(|schedule, after| schedule.watch_all(self, after));
    }

    pub(super) fn watch_until(&self, ticket: Ticket) {
        self.scheduling(|schedule, after| schedule.watch(self, ticket, after));
    }

    pub(super) fn wait_until(&self, ticket: Ticket) -> Result<()> {
        let signal = self
            .schedule
            .lock()
            .lane
            .signal_after(&self.context, ticket);
        let Some(signal) = signal.transpose() else {
            return Ok(());
        };
        let through =
            signal.and_then(|(ticket, signal)| signal.wait(&self.context).map(|()| ticket));
        self.scheduling(|schedule, after| schedule.retire(self, through, after))
    }

    fn pump(&self, after: &mut Aftermath) {
        self.schedule.lock().pump(self, after);
    }

    /// The watcher's work.
    fn attend(&self) {
        let next = || {
            let schedule = self.schedule.lock();
            Some(schedule.lane.first()).filter(|first| *first <= schedule.wanted)
        };
        while let Some(ticket) = next() {
            drop(self.wait_until(ticket));
        }
    }

    #[inline]
    fn scheduling<T>(&self, body: impl FnOnce(&mut Schedule, &mut Aftermath) -> T) -> T {
        let mut after = Aftermath::default();
        let result = body(&mut self.schedule.lock(), &mut after);
        after.run(&self.context);
        result
    }
}
