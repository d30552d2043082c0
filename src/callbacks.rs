//! The thread that runs the application's callbacks, and does nothing else.
//!
//! A callback may take any lock of the application's, so it must not run inside an unrelated call,
//! inside another callback, or on a thread that commands depend on. The thread starts on first need
//! and leaves when it has been idle for a while.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use crate::lock::{Condvar, Mutex};
use crate::thread::{self, Role};
use crate::{exit, fork};

/// Longer than a frame, so that a program with a callback in each frame keeps its thread.
const IDLE_LIMIT: Duration = Duration::from_millis(100);

type Job = Box<dyn FnOnce() + Send>;

struct State {
    /// Oldest first.
    jobs: VecDeque<Job>,
    /// The process that has the thread, since a fork leaves it behind.
    running_in: Option<u32>,
}

static STATE: Mutex<State> = Mutex::new(State {
    jobs: VecDeque::new(),
    running_in: None,
});
static POSTED: Condvar = Condvar::new();

/// Has `job` run on the callback thread, after those already posted.
///
/// Once the process exits, jobs run only if the application still makes calls.
pub fn post(job: impl FnOnce() + Send + 'static) {
    if fork::is_child() {
        return std::mem::forget(job);
    }
    let process = std::process::id();
    let mut state = STATE.lock();
    let before = state.running_in.replace(process);
    if before.is_some_and(|parent| parent != process) {
        std::mem::forget(std::mem::take(&mut state.jobs));
    }
    state.jobs.push_back(Box::new(job));
    drop(state);
    if before == Some(process) {
        POSTED.notify_all();
    } else if let Err(error) = thread::spawn("zeglass-notify", || serve(IDLE_LIMIT)) {
        log::warn!("no thread can be started, so this one runs the callbacks: {error}");
        serve(Duration::ZERO);
    }
}

/// Runs `job` at once if the application itself has made this call, and posts it otherwise: on a
/// thread of ours, inside another callback, and inside [`thread::run_as`].
pub fn run_unless_on_our_thread(job: impl FnOnce() + Send + 'static) {
    if thread::role() == Role::Application {
        run(job);
    } else {
        post(job);
    }
}

fn run(job: impl FnOnce()) {
    let _ = catch_unwind(AssertUnwindSafe(|| thread::run_as(Role::Callback, job)));
}

fn serve(idle_limit: Duration) {
    while let Some(job) = wait_for_job(idle_limit) {
        match exit::hold() {
            Some(_hold) => run(job),
            None => {
                exit::wait_for_call();
                run(job);
            }
        }
    }
}

fn wait_for_job(idle_limit: Duration) -> Option<Job> {
    let idle_since = Instant::now();
    let mut state = STATE.lock();
    while state.jobs.is_empty() && idle_since.elapsed() < idle_limit {
        state = POSTED.wait_timeout(state, idle_limit);
    }
    if state.jobs.is_empty() {
        state.running_in = None;
    }
    state.jobs.pop_front()
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    #[test]
    fn jobs_run_in_order_and_a_panic_ends_only_its_own() {
        let (send, heard) = channel();
        for number in 0..100 {
            let send = send.clone();
            post(move || {
                send.send(number).unwrap();
                assert_ne!(number, 50);
            });
        }
        drop(send);
        assert!(heard.iter().eq(0..100));
    }

    #[test]
    fn a_job_is_run_at_once_but_never_inside_another() {
        let (send, heard) = channel();
        run_unless_on_our_thread(move || {
            send.send(std::thread::current().id()).unwrap();
            run_unless_on_our_thread(move || send.send(std::thread::current().id()).unwrap());
        });
        assert_eq!(heard.try_recv(), Ok(std::thread::current().id()));
        assert_ne!(heard.recv().unwrap(), std::thread::current().id());
    }
}
