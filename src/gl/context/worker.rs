//! The thread that a context of ours works on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::gl::Result;
use crate::gl::error::fault;
use crate::{exit, fork};

type Job = Box<dyn FnOnce() + Send>;

enum Message {
    Job(Job),
    Timer(Timer),
}

struct Timer {
    due: Instant,
    job: Box<dyn FnMut() -> Option<Duration> + Send>,
}

pub struct Worker {
    jobs: Option<mpsc::Sender<Message>>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn start(name: &str) -> Result<Self> {
        fork::watch();
        let (jobs, queue) = mpsc::channel();
        let thread = crate::thread::spawn(name, move || work(&queue)).map_err(|error| {
            fault!(Resources, "no thread could be started for GL work: {error}")
        })?;
        Ok(Self {
            jobs: Some(jobs),
            thread: Some(thread),
        })
    }

    pub fn is_this_thread(&self) -> bool {
        use std::os::unix::thread::JoinHandleExt;
        // SAFETY: takes no argument.
        let this = unsafe { libc::pthread_self() };
        self.thread
            .as_ref()
            .is_some_and(|thread| thread.as_pthread_t() == this)
    }

    /// Has `job` run later.
    pub fn post(&self, job: impl FnOnce() + Send + 'static) {
        self.send(Message::Job(Box::new(job)));
    }

    /// Has `job` run after `delay`, and again after each delay that it gives. It replaces an earlier
    /// such job.
    pub fn set_timer(
        &self,
        delay: Duration,
        job: impl FnMut() -> Option<Duration> + Send + 'static,
    ) {
        self.send(Message::Timer(Timer {
            due: Instant::now() + delay,
            job: Box::new(job),
        }));
    }

    fn send(&self, message: Message) {
        if let Some(jobs) = &self.jobs {
            let _ = jobs.send(message);
        }
    }

    /// Runs `job` after those already posted, and waits for it.
    pub fn call<T: Send>(&self, job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if self.is_this_thread() {
            return job();
        }
        let (reply, answer) = mpsc::sync_channel(1);
        let mut job = Some(job);
        let pending = &mut job;
        let job: Box<dyn FnOnce() + Send + '_> = Box::new(move || {
            if let Some(job) = pending.take() {
                let _ = reply.send(job());
            }
        });
        // SAFETY: only the lifetime changes. This function returns once `reply` has sent or has
        // been dropped, and by then the job has let go of everything that it borrowed.
        self.post(unsafe { std::mem::transmute::<Box<dyn FnOnce() + Send + '_>, Job>(job) });
        answer
            .recv()
            .unwrap_or_else(|_| Err(fault!(Resources, "GL work met a fault of zeglass's own")))
    }
}

impl Timer {
    /// Gives the timer back if its job asks to run again.
    fn run(mut self) -> Option<Self> {
        let delay = catch_unwind(AssertUnwindSafe(&mut self.job)).unwrap_or(None)?;
        self.due = Instant::now() + delay;
        Some(self)
    }
}

fn work(queue: &mpsc::Receiver<Message>) {
    let mut timer: Option<Timer> = None;
    loop {
        if let Some(due) = timer.take_if(|timer| timer.due <= Instant::now()) {
            timer = due.run();
        }
        let message = match &timer {
            Some(timer) => queue.recv_timeout(timer.due.saturating_duration_since(Instant::now())),
            None => queue.recv().map_err(RecvTimeoutError::from),
        };
        match message {
            Ok(Message::Job(job)) => drop(catch_unwind(AssertUnwindSafe(job))),
            Ok(Message::Timer(new)) => timer = Some(new),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.jobs = None;
        if !self.is_this_thread()
            && let Some(thread) = self.thread.take()
        {
            crate::thread::wait_for_end(thread);
        }
    }
}

/// What a worker holds while it is inside GL.
pub fn enter_gl() -> Result<exit::Hold> {
    // GL has registered its own exit handlers by now.
    static WATCH: Once = Once::new();
    WATCH.call_once(exit::watch);
    exit::hold().ok_or_else(|| fault!(Context, "the process is exiting"))
}
