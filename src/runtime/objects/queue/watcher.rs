//! The thread that waits for a queue's commands when no caller does: for callbacks, and for held
//! commands. It starts on first need and leaves when it has been idle for a while. Once the process
//! exits it does nothing more.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::super::Ref;
use super::Queue;
use crate::cl::barrier::contain;
use crate::exit;
use crate::lock::{Condvar, Mutex};

const IDLE_LIMIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Watcher(Arc<Wakeup>);

#[derive(Default)]
struct Wakeup {
    state: Mutex<State>,
    woken: Condvar,
}

#[derive(Default)]
struct State {
    /// The thread has the queue only while there is work, so that an idle queue can be dropped.
    job: Option<Ref<Queue>>,
    /// The process that has the thread, since a fork leaves it behind.
    running_in: Option<u32>,
    is_dismissed: bool,
}

impl Watcher {
    pub fn wake(&self, queue: &Ref<Queue>) {
        let process = Some(std::process::id());
        let mut state = self.0.state.lock();
        if state.running_in != process {
            let wakeup = self.0.clone();
            if let Err(error) = crate::thread::spawn("zeglass-queue", move || wakeup.serve()) {
                drop(state);
                log::warn!("no thread can be started, so this one waits for the device: {error}");
                while queue.wait_a_while_for_wanted() {}
                return;
            }
            state.running_in = process;
        }
        state.job = Some(queue.clone());
        drop(state);
        self.0.woken.notify_all();
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.state.lock().is_dismissed = true;
        self.0.woken.notify_all();
    }
}

impl Wakeup {
    fn serve(&self) {
        while let Some(queue) = self.next_job() {
            let Some(_hold) = exit::hold() else {
                // Dropping the last reference would call the driver.
                std::mem::forget(queue);
                continue;
            };
            let _ = contain(move || {
                while !exit::has_begun() && queue.wait_a_while_for_wanted() {}
                Ok(())
            });
        }
    }

    fn next_job(&self) -> Option<Ref<Queue>> {
        let idle_since = Instant::now();
        let mut state = self.state.lock();
        while state.job.is_none() && !state.is_dismissed && idle_since.elapsed() < IDLE_LIMIT {
            state = self.woken.wait_timeout(state, IDLE_LIMIT);
        }
        if state.job.is_none() {
            state.running_in = None;
        }
        state.job.take()
    }
}
