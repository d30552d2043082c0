//! The commands that a queue has given to the device, which runs them in order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::super::memory::Slicer;
use super::super::{Context, Event, Ref};
use super::clock::{Clock, Stamps};
use super::encoder::{Encoder, Scratch};
use super::host_access::HostWrites;
use super::signal::{Signal, Signals, retry};
use super::transfer::Transfer;
use super::{Deferred, Work};
use crate::cl::Result;
use crate::ze;

/// A command's number in its timeline, from 1.
pub type Ticket = u64;

/// Transfers are held on the host while the commands in flight have more pinned memory than this.
const MAX_PINNED: usize = 256 << 20;

pub struct Timeline {
    /// Declared first: dropping it waits for the device to leave its lists.
    stream: ze::Stream,
    device: &'static ze::Device,
    signals: Signals,
    clock: Clock,
    /// Oldest first. The last has the ticket `last`.
    in_flight: VecDeque<InFlight>,
    last: Ticket,
    host_writes: HostWrites,
    slicer: Slicer,
    /// The bytes of scratch memory that the commands in flight have, and that all commands ever
    /// had.
    pinned: usize,
    ever_pinned: usize,
}

/// A command on the device, with everything that must live until it has run.
pub(super) struct InFlight {
    work: Work,
    event: Option<Ref<Event>>,
    /// Only commands that somebody may ask about have one.
    signal: Option<Arc<Signal>>,
    waits: Vec<Arc<Signal>>,
    scratch: Scratch,
    stamps: Option<Stamps>,
    /// Skipped unmaps, whose memory this or an earlier command may name.
    kept: Vec<Arc<Transfer>>,
    /// Part of it may have reached the device, but it is not to be completed.
    has_failed: bool,
}

impl InFlight {
    /// `waits` are signals of other timelines on the same device.
    pub fn new(work: Work, event: Option<Ref<Event>>, waits: Vec<Arc<Signal>>) -> Self {
        Self {
            work,
            event,
            signal: None,
            waits,
            scratch: Scratch::default(),
            stamps: None,
            kept: Vec::new(),
            has_failed: false,
        }
    }
}

impl Timeline {
    pub fn new(device: &'static ze::Device, priority: ze::Priority) -> Result<Self> {
        Ok(Self {
            stream: ze::Stream::new(device, priority)?,
            device,
            signals: Signals::new(device)?,
            clock: Clock::default(),
            in_flight: VecDeque::new(),
            last: 0,
            host_writes: HostWrites::default(),
            slicer: Slicer::default(),
            pinned: 0,
            ever_pinned: 0,
        })
    }

    pub(super) fn last(&self) -> Ticket {
        self.last
    }

    /// The ticket of the oldest command in flight, or the next ticket if there is none.
    pub(super) fn first(&self) -> Ticket {
        self.last + 1 - self.in_flight.len() as Ticket
    }

    /// Wraps round.
    pub(super) fn ever_pinned(&self) -> usize {
        self.ever_pinned
    }

    /// The driver reads what a kernel printed only once the whole timeline is idle, and all
    /// launches of a kernel print into one buffer. So nothing follows a command that prints.
    pub(super) fn is_printing(&self) -> bool {
        self.in_flight.back().is_some_and(|last| last.work.prints())
    }

    /// Runs `work` to its end, in a timeline that belongs to no queue.
    pub fn run(&mut self, context: &Context, work: Work, deferred: &mut Deferred) -> Result<()> {
        self.submit(context, InFlight::new(work, None, Vec::new()), deferred)?;
        self.settle(context, deferred)
    }

    /// Keeps `unmaps` until the commands so far have run.
    pub(super) fn keep(&mut self, unmaps: &mut Vec<Arc<Transfer>>, deferred: &mut Deferred) {
        match self.in_flight.back_mut() {
            Some(last) => last.kept.append(unmaps),
            None if unmaps.is_empty() => {}
            None => deferred.tasks().unneeded.append(unmaps),
        }
    }

    /// A command in flight that has to complete before `work` may be submitted.
    #[inline]
    pub(super) fn obstacle(&self, work: &Work) -> Option<Ticket> {
        if self.is_printing() {
            return Some(self.last);
        }
        if self.pinned > MAX_PINNED && matches!(work, Work::Transfer(_)) {
            return Some(self.first());
        }
        self.host_writes.obstacle(work.host_access()?)
    }

    /// Gives a command to the device. After a failure nothing of it is still running.
    pub(super) fn submit(
        &mut self,
        context: &Context,
        mut command: InFlight,
        deferred: &mut Deferred,
    ) -> Result<()> {
        if matches!(command.work, Work::Acquire) {
            self.stream.invalidate();
        }
        let is_profiled = command
            .event
            .as_ref()
            .is_some_and(|event| event.is_profiled);
        let is_marker = command.work.is_marker() && command.waits.is_empty() && !is_profiled;
        let is_release = matches!(command.work, Work::Release);
        if is_marker && (self.in_flight.is_empty() || command.event.is_none() && !is_release) {
            context.check_not_lost()?;
            command
                .event
                .iter()
                .for_each(|event| event.finish(Ok(None), deferred));
            return Ok(());
        }
        let outcome = context
            .check_not_lost()
            .and_then(|()| match self.in_flight.back() {
                Some(InFlight {
                    signal: Some(signal),
                    ..
                }) if is_marker && !is_release => {
                    command.signal = Some(signal.clone());
                    Ok(())
                }
                _ => self.encode(context, &mut command, is_profiled),
            });
        if outcome.is_err() {
            // The signal may or may not come, so it is only kept.
            command.waits.extend(command.signal.take());
            (command.event, command.has_failed) = (None, true);
        }
        self.record(command, deferred);
        outcome.inspect_err(|_| drop(self.settle(context, deferred)))
    }

    fn encode(
        &mut self,
        context: &Context,
        command: &mut InFlight,
        is_profiled: bool,
    ) -> Result<()> {
        if command.event.is_some() || matches!(command.work, Work::Release) || command.work.prints()
        {
            command.signal = Some(self.signals.take()?);
        }
        if is_profiled {
            command.stamps = Some(self.clock.stamps(self.device, &context.staging)?);
        }
        let signal = command.signal.as_deref().map(Signal::event);
        let (stream, device, staging) = (&mut self.stream, self.device, &context.staging);
        let mut encoder = Encoder {
            stream,
            device,
            staging,
            slicer: &mut self.slicer,
            scratch: &mut command.scratch,
        };
        // SAFETY: the command keeps all that is named here, and `submit` records it even on
        // failure.
        unsafe {
            for wait in &command.waits {
                encoder.stream.wait_for(wait.event())?;
            }
            if let Some((stamps, signal)) = command.stamps.as_ref().zip(signal) {
                encoder.stream.timestamp(stamps.start())?;
                command.work.encode(&mut encoder, None)?;
                encoder.stream.timestamp(stamps.end())?;
                encoder.stream.signal(signal)?;
            } else {
                command.work.encode(&mut encoder, signal)?;
            }
        }
        match signal {
            Some(_) => self.flush(context),
            None => Ok(()),
        }
    }

    fn record(&mut self, command: InFlight, deferred: &mut Deferred) {
        self.last += 1;
        if let Some(host_access) = command.work.host_access() {
            self.host_writes.add(self.last, host_access);
        }
        self.pinned += command.scratch.size;
        self.ever_pinned = self.ever_pinned.wrapping_add(command.scratch.size);
        if let Some(event) = &command.event {
            // Another queue may wait for the signal on the device only if that is all there is to
            // wait for.
            let signal = command
                .signal
                .clone()
                .filter(|_| self.host_writes.is_empty() && !command.work.prints());
            event.submitted(self.last, signal, deferred);
        }
        self.in_flight.push_back(command);
    }

    /// Fails only if the device is lost, as do the methods below.
    pub(super) fn flush(&mut self, context: &Context) -> Result<()> {
        // What was not sent before a loss names memory that has been freed since.
        context.check_not_lost()?;
        retry(context, || self.stream.flush())
    }

    /// The first signal that comes no earlier than the end of `ticket`, and its own ticket. One is
    /// appended if there is none. `None` if that command has been retired.
    pub(super) fn signal_after(
        &mut self,
        context: &Context,
        ticket: Ticket,
    ) -> Result<Option<(Ticket, Arc<Signal>)>> {
        let Some(index) = ticket
            .checked_sub(self.first())
            .filter(|_| ticket <= self.last)
        else {
            return Ok(None);
        };
        let mut later = self.in_flight.range(index as usize..).zip(ticket..);
        if let Some(found) =
            later.find_map(|(command, ticket)| Some((ticket, command.signal.clone()?)))
        {
            return Ok(Some(found));
        }
        context.check_not_lost()?;
        let signal = retry(context, || self.signals.take())?;
        if let Some(command) = self.in_flight.back_mut() {
            command.signal = Some(signal.clone());
        }
        // SAFETY: the last command keeps the signal.
        retry(context, || unsafe { self.stream.signal(signal.event()) })?;
        self.flush(context)?;
        Ok(Some((self.last, signal)))
    }

    /// The latest ticket that is known to have run, without waiting.
    pub(super) fn progress(&self, context: &Context) -> Result<Ticket> {
        let mut done = 0;
        for (command, ticket) in self.in_flight.iter().zip(self.first()..) {
            match &command.signal {
                Some(signal) if signal.wait_up_to(context, Duration::ZERO)? => done = ticket,
                Some(_) => break,
                None => {}
            }
        }
        Ok(done)
    }

    /// Waits for every command in flight, and retires it.
    fn settle(&mut self, context: &Context, deferred: &mut Deferred) -> Result<()> {
        let signal = self.signal_after(context, self.last);
        let outcome =
            signal.and_then(|signal| signal.map_or(Ok(()), |(_, signal)| signal.wait(context)));
        self.retire(outcome.map(|()| self.last), deferred)
    }

    /// Completes the commands in flight up to a ticket, or fails all of them.
    pub(super) fn retire(
        &mut self,
        through: Result<Ticket>,
        deferred: &mut Deferred,
    ) -> Result<()> {
        let last = *through.as_ref().unwrap_or(&self.last);
        let count = (last + 1).saturating_sub(self.first()) as usize;
        if through.is_err() && count > 0 {
            // A device that was only given up on still runs what it has. A lost one answers at
            // once.
            let _ = self.stream.synchronize();
        }
        if self.is_printing()
            && last >= self.last
            && through.is_ok()
            && let Err(error) = self.stream.synchronize()
        {
            log::warn!("what a kernel printed may be late: {error}");
        }
        self.host_writes.retire(last);
        for command in self.in_flight.drain(..count) {
            if let (Work::Transfer(transfer), Ok(_), false) =
                (&command.work, &through, command.has_failed)
            {
                transfer.complete();
            }
            if let Some(event) = &command.event {
                let times = |stamps: &Stamps| {
                    let [start, end] = self.clock.read(self.device, stamps);
                    [stamps.submitted, start, end]
                };
                event.finish(
                    through.clone().map(|_| command.stamps.as_ref().map(times)),
                    deferred,
                );
            }
            self.pinned -= command.scratch.size;
            if !command.kept.is_empty() {
                deferred.tasks().unneeded.extend(command.kept);
            }
            deferred.finished.push(command.work);
        }
        if self.in_flight.is_empty() {
            self.slicer = Slicer::default();
        }
        if let (Err(error), 1..) = (&through, count) {
            deferred.tasks().failures.push(error.clone());
        }
        through.map(drop)
    }
}
