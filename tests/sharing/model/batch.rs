//! Enqueues the frames of a batch, one call of one track at a time.

use std::collections::VecDeque;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};

use super::HEIGHT;
use super::commands::{Chain, HostMemory};
use super::plan::{Batch, Command, Frame, Gate, Kind, OUT_OF_ORDER};
use super::world::{Device, Model, Share};
use crate::fixture::*;

#[derive(Clone, Copy)]
enum Call {
    Acquire,
    Command(Command),
    Release,
}

struct Track {
    calls: VecDeque<(Frame, Call)>,
    /// The latest command, unless it is to fail.
    last: Option<cl::Event>,
    /// The latest command of a frame that is to fail.
    last_cancelled: Option<cl::Event>,
}

impl Track {
    fn new(batch: &Batch, index: usize) -> Self {
        let rows = HEIGHT / batch.tracks.len();
        // A copy that another track is writing to cannot be loaded with what this one has written
        // through a second share.
        let only_share = (batch.tracks.len() > 1).then(|| batch.tracks[index][0].shares[0]);
        let mut calls = VecDeque::new();
        for frame in &batch.tracks[index] {
            let frame = Frame {
                queue: possible_queue(frame, index),
                gate: possible_gate(frame),
                shares: only_share.map_or(frame.shares, |share| [share; 2]),
                ..frame.clone()
            };
            let commands = frame.commands.iter().map(|command| {
                let row = index * rows + command.row % rows;
                Call::Command(Command { row, ..*command })
            });
            let all = [Call::Acquire]
                .into_iter()
                .chain(commands)
                .chain([Call::Release]);
            calls.extend(all.map(|call| (frame.clone(), call)));
        }
        Self {
            calls,
            last: None,
            last_cancelled: None,
        }
    }
}

/// Out of order, PoCL 3.1 lets a barrier with a wait list overtake an earlier barrier, so only
/// events order the frames there.
fn possible_queue(frame: &Frame, track: usize) -> usize {
    match frame.queue {
        OUT_OF_ORDER if track > 0 && rig() != Rig::Soft => 0,
        queue => queue,
    }
}

fn possible_gate(frame: &Frame) -> Gate {
    match frame.gate {
        Gate::FailsAcquire if !can_fail_events() => Gate::DelaysAcquire,
        // Out of order, it may fail before the frame's commands have run.
        Gate::FailsRelease if !can_fail_events() || frame.queue == OUT_OF_ORDER => {
            Gate::DelaysRelease
        }
        gate => gate,
    }
}

struct Run<'a> {
    device: &'a Device,
    shares: &'a [Share],
    model: &'a mut Model,
    host: HostMemory,
    /// The user events that are unset, each with the status that it is to get.
    gates: Vec<(cl::Event, cl_int)>,
    /// The commands that no call has waited for, and whether each is to succeed.
    awaited: Vec<(cl::Event, bool)>,
    must_wait: bool,
    /// Held round all calls, and taken by every callback.
    lock: Arc<Mutex<()>>,
    called: Sender<()>,
    callbacks: usize,
}

/// GL may use the objects once this returns.
pub fn run(batch: &Batch, device: &Device, shares: &[Share], model: &mut Model) {
    let (lock, (called, calls)) = (Arc::new(Mutex::new(())), channel());
    let mut run = Run {
        device,
        shares,
        model,
        host: HostMemory::default(),
        gates: Vec::new(),
        awaited: Vec::new(),
        must_wait: !batch.is_gl_current,
        lock: Arc::clone(&lock),
        called,
        callbacks: 0,
    };
    let guard = lock.lock().unwrap();
    let track = |index| Track::new(batch, index);
    let mut tracks: Vec<_> = (0..batch.tracks.len()).map(track).collect();
    for turn in batch.turns.iter().cycle() {
        let index = turn % tracks.len();
        run.make_call(&mut tracks[index]);
        tracks.retain(|track| !track.calls.is_empty());
        if tracks.is_empty() {
            break;
        }
    }
    run.finish();
    drop(guard);
    for _ in 0..run.callbacks {
        calls.recv_timeout(support::PATIENCE).unwrap();
    }
    run.host.check_reads();
}

impl Run<'_> {
    fn make_call(&mut self, track: &mut Track) {
        let (frame, call) = track.calls.pop_front().unwrap();
        let is_cancelled = frame.gate == Gate::FailsAcquire;
        match call {
            Call::Acquire => {
                let gate = self.gate(frame.gate, Gate::DelaysAcquire, Gate::FailsAcquire);
                let waits: Vec<_> = track.last.iter().chain(&gate).collect();
                let queue = &self.device.queues[frame.queue];
                let acquired = Some(queue.acquire(&self.objects(&frame), &waits).unwrap());
                match is_cancelled {
                    true => track.last_cancelled = acquired,
                    false => track.last = acquired,
                }
            }
            Call::Command(command) if is_cancelled => {
                if !matches!(command.kind, Kind::Map) {
                    self.enqueue(&frame, command, track.last_cancelled.as_mut().unwrap());
                }
            }
            Call::Command(command) => self.enqueue(&frame, command, track.last.as_mut().unwrap()),
            Call::Release => self.release(&frame, track),
        }
    }

    fn enqueue(&mut self, frame: &Frame, command: Command, last: &mut cl::Event) {
        if matches!(command.kind, Kind::Map) {
            self.open_gates();
        }
        let before = (self.model.clone(), self.host.reads());
        let shares = [0, 1].map(|side| &self.shares[frame.shares[side ^ command.side]]);
        let mut chain = Chain {
            device: self.device,
            queue: &self.device.queues[frame.queue],
            last,
            model: self.model,
            host: &mut self.host,
        };
        chain.enqueue(command, shares);
        if frame.gate == Gate::FailsAcquire {
            *self.model = before.0;
            self.host.expect_nothing_from(before.1);
        }
    }

    fn release(&mut self, frame: &Frame, track: &mut Track) {
        let gate = self.gate(frame.gate, Gate::DelaysRelease, Gate::FailsRelease);
        let cancelled = track.last_cancelled.take();
        let last = cancelled.as_ref().or(track.last.as_ref());
        let waits: Vec<_> = last.into_iter().chain(&gate).collect();
        let queue = &self.device.queues[frame.queue];
        let released = match queue.release(&self.objects(frame), &waits) {
            // It has waited, and found the failure.
            Err(error) if cancelled.is_some() && error.code == CL_OUT_OF_RESOURCES => return,
            released => released.unwrap(),
        };
        queue.flush().unwrap();
        if frame.has_callback {
            let (lock, called) = (Arc::clone(&self.lock), self.called.clone());
            let callback = move |_| {
                drop(lock.lock());
                let _ = called.send(());
            };
            released.on(CL_COMPLETE, callback).unwrap();
            self.callbacks += 1;
        }
        let succeeds = !matches!(frame.gate, Gate::FailsAcquire | Gate::FailsRelease);
        if succeeds {
            track.last = Some(released.clone());
        }
        // A release may fail before the commands ahead of it have ended.
        if frame.gate == Gate::FailsRelease {
            self.awaited.push((track.last.clone().unwrap(), true));
        }
        if self.must_wait {
            self.awaited.push((released, succeeds));
        }
    }

    fn objects(&self, frame: &Frame) -> Vec<&Mem> {
        let mut shares = frame.shares.to_vec();
        shares.dedup();
        let both = |share: usize| [&self.shares[share].buffer, &self.shares[share].image];
        shares.into_iter().flat_map(both).collect()
    }

    /// A new user event, if `gate` is one of the two.
    fn gate(&mut self, gate: Gate, delays: Gate, fails: Gate) -> Option<cl::Event> {
        if gate != delays && gate != fails {
            return None;
        }
        let event = self.device.context.user_event().unwrap();
        let status = if gate == fails { -1 } else { CL_COMPLETE };
        self.gates.push((event.clone(), status));
        self.must_wait = true;
        Some(event)
    }

    /// The newest goes first, so that queues run in another order than they were filled in.
    fn open_gates(&mut self) {
        while let Some((gate, status)) = self.gates.pop() {
            gate.set_status(status).unwrap();
        }
    }

    fn finish(&mut self) {
        self.open_gates();
        for (event, succeeds) in &self.awaited {
            assert_eq!(event.wait().is_ok(), *succeeds);
        }
    }
}
