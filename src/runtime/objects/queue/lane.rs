//! The commands that a queue has given to the device, which runs them in order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::super::memory::Place;
use super::super::{Context, Event, Ref};
use super::clock::{Clock, Stamps};
use super::encoder::Encoder;
use super::signal::{Signal, Signals, insist};
use super::transfer::{Touch, Transfer};
use super::{Aftermath, Work};
use crate::cl::Result;
use crate::ze;

/// A command's number in its lane, from 1.
pub type Ticket = u64;

/// Transfers are held on the host while the flights have more pinned memory than this.
const MAX_PINNED: usize = 256 << 20;

pub struct Lane {
    /// Declared first: dropping it waits for the device to leave its lists.
    stream: ze::Stream,
    device: &'static ze::Device,
    signals: Signals,
    clock: Clock,
    /// Oldest first. The last has the ticket `last`.
    flights: VecDeque<Flight>,
    last: Ticket,
    /// Of the flights that write to memory that the application can address.
    host_writes: VecDeque<(Ticket, Touch)>,
    /// The bytes of scratch memory that the flights have, and that all flights ever had.
    pinned: usize,
    ever_pinned: usize,
}

/// A command on the device, with everything that must live until it has run.
pub(super) struct Flight {
    work: Work,
    event: Option<Ref<Event>>,
    /// Only commands that somebody may ask about have one.
    signal: Option<Arc<Signal>>,
    waits: Vec<Arc<Signal>>,
    scratch: Vec<Place>,
    stamps: Option<Stamps>,
    /// Skipped unmaps, whose memory this or an earlier flight may name.
    kept: Vec<Arc<Transfer>>,
    /// Part of it may have reached the device, but it is not to be completed.
    has_failed: bool,
}

impl Flight {
    /// `waits` are signals of other lanes on the same device.
    pub fn new(work: Work, event: Option<Ref<Event>>, waits: Vec<Arc<Signal>>) -> Self {
        Self {
            work,
            event,
            signal: None,
            waits,
            scratch: Vec::new(),
            stamps: None,
            kept: Vec::new(),
            has_failed: false,
        }
    }

    fn pinned(&self) -> usize {
        let size = |place: &Place| match place {
            Place::Memory(rows) => rows.memory.size(),
            Place::Image(..) => 0,
        };
        self.scratch.iter().map(size).sum()
    }
}

impl Lane {
    pub fn new(device: &'static ze::Device) -> Result<Self> {
        Ok(Self {
            stream: ze::Stream::new(device)?,
            device,
            signals: Signals::new(device)?,
            clock: Clock::default(),
            flights: VecDeque::new(),
            last: 0,
            host_writes: VecDeque::new(),
            pinned: 0,
            ever_pinned: 0,
        })
    }

    pub(super) fn last(&self) -> Ticket {
        self.last
    }

    /// The ticket of the oldest flight, or the next ticket if there is none.
    pub(super) fn first(&self) -> Ticket {
        self.last + 1 - self.flights.len() as Ticket
    }

    /// Wraps round.
    pub(super) fn ever_pinned(&self) -> usize {
        self.ever_pinned
    }

    /// The driver reads what a kernel printed only once the whole lane is idle, and all launches of
    /// a kernel print into one buffer. So nothing follows a flight that prints.
    pub(super) fn is_printing(&self) -> bool {
        self.flights.back().is_some_and(|last| last.work.prints())
    }

    /// Runs `work` to its end, in a lane that belongs to no queue.
    pub fn run(&mut self, context: &Context, work: Work, after: &mut Aftermath) -> Result<()> {
        self.submit(context, Flight::new(work, None, Vec::new()), after)?;
        self.settle(context, after)
    }

    /// Keeps `unmaps` until the flights so far have run.
    pub(super) fn keep(&mut self, unmaps: &mut Vec<Arc<Transfer>>, after: &mut Aftermath) {
        match self.flights.back_mut() {
            Some(last) => last.kept.append(unmaps),
            None => after.unneeded.append(unmaps),
        }
    }

    /// A flight that has to complete before `work` may be submitted.
    #[inline]
    pub(super) fn obstacle(&self, work: &Work) -> Option<Ticket> {
        if self.is_printing() {
            return Some(self.last);
        }
        if self.pinned > MAX_PINNED && matches!(work, Work::Transfer(_)) {
            return Some(self.first());
        }
        let touch = work.touch()?;
        let mut writes = self.host_writes.iter().rev();
        writes
            .find(|(_, earlier)| touch.must_follow(earlier))
            .map(|(ticket, _)| *ticket)
    }

    /// Gives a command to the device. After a failure nothing of it is still running.
    pub(super) fn submit(
        &mut self,
        context: &Context,
        mut flight: Flight,
        after: &mut Aftermath,
    ) -> Result<()> {
        if matches!(flight.work, Work::Acquire) {
            self.stream.invalidate();
        }
        let is_profiled = flight.event.as_ref().is_some_and(|event| event.is_profiled);
        let is_marker = flight.work.is_marker() && flight.waits.is_empty() && !is_profiled;
        let is_release = matches!(flight.work, Work::Release);
        if is_marker && (self.flights.is_empty() || flight.event.is_none() && !is_release) {
            context.check_not_lost()?;
            flight
                .event
                .iter()
                .for_each(|event| event.finish(Ok(None), after));
            return Ok(());
        }
        let outcome = context
            .check_not_lost()
            .and_then(|()| match self.flights.back() {
                Some(Flight {
                    signal: Some(signal),
                    ..
                }) if is_marker && !is_release => {
                    flight.signal = Some(signal.clone());
                    Ok(())
                }
                _ => self.encode(context, &mut flight, is_profiled),
            });
        if outcome.is_err() {
            // The signal may or may not come, so it is only kept.
            flight.waits.extend(flight.signal.take());
            (flight.event, flight.has_failed) = (None, true);
        }
        self.record(flight, after);
        outcome.inspect_err(|_| drop(self.settle(context, after)))
    }

    fn encode(&mut self, context: &Context, flight: &mut Flight, is_profiled: bool) -> Result<()> {
        if flight.event.is_some() || matches!(flight.work, Work::Release) || flight.work.prints() {
            flight.signal = Some(self.signals.take()?);
        }
        if is_profiled {
            flight.stamps = Some(self.clock.stamps(self.device, &context.staging)?);
        }
        let signal = flight.signal.as_deref().map(Signal::event);
        let (stream, device, staging) = (&mut self.stream, self.device, &context.staging);
        let mut encoder = Encoder {
            stream,
            device,
            staging,
            scratch: &mut flight.scratch,
        };
        // SAFETY: the flight keeps all that is named here, and `submit` records it even on failure.
        unsafe {
            for wait in &flight.waits {
                encoder.stream.wait_for(wait.event())?;
            }
            if let Some((stamps, signal)) = flight.stamps.as_ref().zip(signal) {
                encoder.stream.timestamp(stamps.start())?;
                flight.work.encode(&mut encoder, None)?;
                encoder.stream.timestamp(stamps.end())?;
                encoder.stream.signal(signal)?;
            } else {
                flight.work.encode(&mut encoder, signal)?;
            }
        }
        match signal {
            Some(_) => self.flush(context),
            None => Ok(()),
        }
    }

    fn record(&mut self, flight: Flight, after: &mut Aftermath) {
        self.last += 1;
        if let Some(touch) = flight.work.touch().filter(|touch| touch.is_write()) {
            self.host_writes.push_back((self.last, touch.clone()));
        }
        self.pinned += flight.pinned();
        self.ever_pinned = self.ever_pinned.wrapping_add(flight.pinned());
        if let Some(event) = &flight.event {
            // Another queue may wait for the signal on the device only if that is all there is to
            // wait for.
            let signal = flight
                .signal
                .clone()
                .filter(|_| self.host_writes.is_empty() && !flight.work.prints());
            event.submitted(self.last, signal, after);
        }
        self.flights.push_back(flight);
    }

    /// Fails only if the device is lost, as do the methods below.
    pub(super) fn flush(&mut self, context: &Context) -> Result<()> {
        // What was not sent before a loss names memory that has been freed since.
        context.check_not_lost()?;
        insist(context, || self.stream.flush())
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
        let mut later = self.flights.range(index as usize..).zip(ticket..);
        if let Some(found) =
            later.find_map(|(flight, ticket)| Some((ticket, flight.signal.clone()?)))
        {
            return Ok(Some(found));
        }
        context.check_not_lost()?;
        let signal = insist(context, || self.signals.take())?;
        if let Some(flight) = self.flights.back_mut() {
            flight.signal = Some(signal.clone());
        }
        // SAFETY: the last flight keeps the signal.
        insist(context, || unsafe { self.stream.signal(signal.event()) })?;
        self.flush(context)?;
        Ok(Some((self.last, signal)))
    }

    /// The latest ticket that is known to have run, without waiting.
    pub(super) fn progress(&self, context: &Context) -> Result<Ticket> {
        let mut done = 0;
        for (flight, ticket) in self.flights.iter().zip(self.first()..) {
            match &flight.signal {
                Some(signal) if signal.wait_up_to(context, Duration::ZERO)? => done = ticket,
                Some(_) => break,
                None => {}
            }
        }
        Ok(done)
    }

    /// Waits for every flight, and retires it.
    fn settle(&mut self, context: &Context, after: &mut Aftermath) -> Result<()> {
        let signal = self.signal_after(context, self.last);
        let outcome =
            signal.and_then(|signal| signal.map_or(Ok(()), |(_, signal)| signal.wait(context)));
        self.retire(outcome.map(|()| self.last), after)
    }

    /// Completes the flights up to a ticket, or fails all of them.
    pub(super) fn retire(&mut self, through: Result<Ticket>, after: &mut Aftermath) -> Result<()> {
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
        while self
            .host_writes
            .front()
            .is_some_and(|(ticket, _)| *ticket <= last)
        {
            self.host_writes.pop_front();
        }
        for flight in self.flights.drain(..count) {
            if let (Work::Transfer(transfer), Ok(_), false) =
                (&flight.work, &through, flight.has_failed)
            {
                transfer.complete();
            }
            if let Some(event) = &flight.event {
                let times = |stamps: &Stamps| {
                    let [start, end] = self.clock.read(self.device, stamps);
                    [stamps.submitted, start, end]
                };
                event.finish(
                    through.clone().map(|_| flight.stamps.as_ref().map(times)),
                    after,
                );
            }
            self.pinned -= flight.pinned();
            after.unneeded.extend(flight.kept);
            after.finished.push(flight.work);
        }
        if count > 0 {
            after.failures.extend(through.clone().err());
        }
        through.map(drop)
    }
}
