//! Events. A queue's lock may be held while an event's is taken, and never the other way round.

use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::queue::{Cause, Deferred, Dependent, Hold, Signal, Ticket, now};
use super::{Context, HandleType, Object, Queue, Ref};
use crate::cl::sys::*;
use crate::cl::{Error, Result, ensure};
use crate::exit;
use crate::lock::{Condvar, Mutex};

/// How often a sleeping waiter looks whether the process has begun to exit, and how long it then
/// goes on without progress.
const EXIT_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Runs with no lock held, on whichever thread changed the status, so it is never the application's
/// code. What it leaves in the deferred work is done next.
pub type Callback = Box<dyn FnOnce(Ref<Event>, cl_int, &mut Deferred) + Send>;

pub struct Event {
    /// Changes only under the lock of `state`, and only downwards.
    status: AtomicI32,
    state: Mutex<State>,
    changed: Condvar,
    /// Set before anybody else sees the event, if it waits for more than the device.
    hold: OnceLock<Arc<Hold>>,
    pub command_type: cl_command_type,
    pub is_profiled: bool,
    /// `None` for a user event.
    pub queue: Option<Ref<Queue>>,
    pub context: Ref<Context>,
}

#[derive(Default)]
struct State {
    /// Once the command is on the device.
    ticket: Option<Ticket>,
    /// While another queue may wait for the command on the device.
    signal: Option<Arc<Signal>>,
    /// Each with the status that it waits for.
    callbacks: Vec<(cl_int, Callback)>,
    /// The held commands that wait for it.
    dependents: Vec<Dependent>,
    /// It has to complete even if nobody waits.
    is_watched: bool,
    has_sleepers: bool,
    /// Queued, submitted, started and ended.
    times: [u64; 4],
    failure: Option<Error>,
}

/// How an event stands as the dependency of a command.
pub enum Readiness {
    Met,
    OnDevice(Arc<Signal>),
    Unmet,
    Failed,
}

impl HandleType for Event {
    const NAME: &'static str = "event";
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl Event {
    pub fn of_user(context: &Object<Context>) -> Ref<Self> {
        Self::of_host(context, Hold::new(Some(Cause::UserEvent), []))
    }

    /// A user event whose setter waits for the causes of `hold`.
    pub fn of_host(context: &Object<Context>, hold: Option<Arc<Hold>>) -> Ref<Self> {
        let event = Self::new(context, None, CL_COMMAND_USER, CL_SUBMITTED);
        if let Some(hold) = hold {
            event.set_hold(hold);
        }
        event
    }

    pub fn of_command(queue: &Object<Queue>, command_type: cl_command_type) -> Ref<Self> {
        Self::new(&queue.context, Some(queue.share()), command_type, CL_QUEUED)
    }

    fn new(
        context: &Object<Context>,
        queue: Option<Ref<Queue>>,
        command_type: cl_command_type,
        status: cl_int,
    ) -> Ref<Self> {
        let is_profiled = queue
            .as_ref()
            .is_some_and(|queue| queue.flags() & CL_QUEUE_PROFILING_ENABLE != 0);
        let times = [if is_profiled { now() } else { 0 }; 4];
        Object::new(Self {
            status: AtomicI32::new(status),
            state: Mutex::new(State {
                times,
                ..State::default()
            }),
            changed: Condvar::new(),
            hold: OnceLock::new(),
            command_type,
            is_profiled,
            queue,
            context: context.share(),
        })
    }

    pub fn hold(&self) -> Option<&Arc<Hold>> {
        self.hold.get()
    }

    pub(super) fn set_hold(&self, hold: Arc<Hold>) {
        self.hold.get_or_init(|| hold);
    }

    /// As last seen.
    fn status(&self) -> cl_int {
        self.status.load(Ordering::Acquire)
    }

    pub(super) fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    pub(super) fn has_failed(&self) -> bool {
        self.status() < CL_COMPLETE
    }

    /// Asks the device first.
    pub fn poll(&self) -> cl_int {
        if let (Some(queue), CL_SUBMITTED) = (&self.queue, self.status()) {
            queue.poll();
        }
        self.status()
    }

    /// Queued, submitted, started and ended.
    pub fn times(&self) -> Option<[u64; 4]> {
        (self.is_profiled && self.poll() == CL_COMPLETE).then(|| self.state.lock().times)
    }

    /// Fails as the command did.
    pub fn wait(&self) -> Result<()> {
        let mut state = self.state.lock();
        // A held command may be waiting only for commands in flight to retire, and the watcher may
        // be busy.
        let mut may_help = true;
        while !self.has_ended() {
            state = match (&self.queue, state.ticket) {
                (Some(queue), Some(ticket)) => {
                    drop(state);
                    drop(queue.wait_until(ticket));
                    self.state.lock()
                }
                (Some(queue), None) if may_help => {
                    drop(state);
                    may_help = queue.retire_an_obstacle();
                    self.state.lock()
                }
                _ if exit::has_begun() => {
                    drop(state);
                    self.wait_during_exit()?;
                    self.state.lock()
                }
                _ => {
                    state.has_sleepers = true;
                    self.changed.wait_timeout(state, EXIT_CHECK_INTERVAL)
                }
            };
        }
        state.failure.clone().map_or(Ok(()), Err)
    }

    /// An exit handler may wait, or join a thread that does, when our own threads have stopped. The
    /// waiter then does the watchers' work, and gives up on what only the other threads could end.
    fn wait_during_exit(&self) -> Result<()> {
        let mut last_progress = Instant::now();
        while !self.has_ended() && self.ticket().is_none() {
            let mut may_go_on = self.hold().is_some_and(|hold| hold.has(Cause::UserEvent));
            for queue in self.context.queues() {
                may_go_on |= queue.wait_a_while_for_wanted();
            }
            if may_go_on {
                last_progress = Instant::now();
            }
            ensure!(
                last_progress.elapsed() < EXIT_CHECK_INTERVAL,
                CL_OUT_OF_RESOURCES,
                "the process is exiting, and the command waits for work that is no longer done"
            );
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    /// Makes sure that the event completes even if nobody waits for it.
    pub(super) fn watch(&self) {
        let mut state = self.state.lock();
        state.is_watched = true;
        if let Some((queue, ticket)) = self.queue.as_ref().zip(state.ticket) {
            drop(state);
            queue.watch_until(ticket);
        }
    }

    /// Its command's ticket, once that has gone to the device.
    pub(super) fn ticket(&self) -> Option<Ticket> {
        self.state.lock().ticket
    }

    pub(super) fn readiness(&self, waiter: &Object<Queue>) -> Readiness {
        self.readiness_in(&self.state.lock(), waiter)
    }

    /// As [`Self::readiness`]. If that is unmet, `dependent` gets news when the event's command
    /// reaches the device and when it ends.
    pub(super) fn subscribe(
        &self,
        waiter: &Object<Queue>,
        dependent: impl FnOnce() -> Dependent,
    ) -> Readiness {
        let mut state = self.state.lock();
        let readiness = self.readiness_in(&state, waiter);
        if matches!(readiness, Readiness::Unmet) {
            state.dependents.push(dependent());
        }
        readiness
    }

    fn readiness_in(&self, state: &State, waiter: &Object<Queue>) -> Readiness {
        match (self.status(), &self.queue, &state.signal) {
            (CL_COMPLETE, ..) => Readiness::Met,
            (..CL_COMPLETE, ..) => Readiness::Failed,
            (CL_SUBMITTED, Some(queue), _) if queue.is(waiter) => Readiness::Met,
            (_, Some(queue), Some(signal)) if queue.device.is(&waiter.device) => {
                Readiness::OnDevice(signal.clone())
            }
            _ => Readiness::Unmet,
        }
    }
}

impl Object<Event> {
    /// Calls `callback` once the status has come down to `trigger`, which may be now.
    pub fn on(&self, trigger: cl_int, callback: Callback) {
        let mut deferred = Deferred::default();
        let mut state = self.state.lock();
        if self.status() <= trigger {
            self.call_back(trigger, callback, &mut deferred);
        } else {
            state.callbacks.push((trigger, callback));
            deferred.watch_event(self.share());
        }
        drop(state);
        deferred.run(&self.context);
    }

    pub fn set_by_user(&self, status: cl_int) -> Result<()> {
        let mut deferred = Deferred::default();
        let mut state = self.state.lock();
        ensure!(
            !self.has_ended(),
            CL_INVALID_OPERATION,
            "the user event has been set already"
        );
        let failure = || {
            Error::new(
                status,
                format!("the application set a user event to {status}"),
            )
        };
        state.failure = (status < CL_COMPLETE).then(failure);
        self.advance(&mut state, status, &mut deferred);
        drop(state);
        deferred.run(&self.context);
        Ok(())
    }

    pub(super) fn submitted(
        &self,
        ticket: Ticket,
        signal: Option<Arc<Signal>>,
        deferred: &mut Deferred,
    ) {
        let mut state = self.state.lock();
        (state.ticket, state.signal) = (Some(ticket), signal);
        if state.is_watched {
            deferred.watch_event(self.share());
        }
        self.advance(&mut state, CL_SUBMITTED, deferred);
    }

    /// Ends the command, with the times of its submission, start and end if it was profiled.
    pub(super) fn finish(&self, outcome: Result<Option<[u64; 3]>>, deferred: &mut Deferred) {
        let mut state = self.state.lock();
        if let Ok(Some(times)) = &outcome {
            state.times[1..].copy_from_slice(times);
        }
        (state.signal, state.failure) = (None, outcome.err());
        let status = state.failure.as_ref().map_or(CL_COMPLETE, Error::code);
        self.advance(&mut state, status, deferred);
    }

    fn advance(&self, state: &mut State, status: cl_int, deferred: &mut Deferred) {
        if let (Some(hold), ..=CL_COMPLETE) = (self.hold(), status) {
            hold.lift();
        }
        self.status.store(status, Ordering::Release);
        if !state.callbacks.is_empty() || !state.dependents.is_empty() {
            self.announce(state, status, deferred);
        }
        if std::mem::take(&mut state.has_sleepers) {
            self.changed.notify_all();
        }
    }

    fn announce(&self, state: &mut State, status: cl_int, deferred: &mut Deferred) {
        state.callbacks.sort_by_key(|(trigger, _)| -trigger);
        let due = (state.callbacks).extract_if(.., |(trigger, _)| status <= *trigger);
        for (trigger, callback) in due {
            self.call_back(trigger, callback, deferred);
        }
        let dependents = match status {
            ..=CL_COMPLETE => std::mem::take(&mut state.dependents),
            _ => state.dependents.clone(),
        };
        for dependent in dependents {
            deferred.tasks().news.push((dependent, status));
        }
    }

    fn call_back(&self, trigger: cl_int, callback: Callback, deferred: &mut Deferred) {
        let reported = if self.has_failed() {
            self.status()
        } else {
            trigger
        };
        (deferred.tasks().callbacks).push((self.share(), callback, reported));
    }
}
