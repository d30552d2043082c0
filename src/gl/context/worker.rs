//! The thread that a context of ours works on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::gl::Result;
use crate::gl::error::fault;
use crate::{exit, fork};

type Job = Box<dyn FnOnce() + Send>;

enum Message {
    Job(Job),
    WhenIdle(Duration, Job),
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

    /// Has `job` run once there has been no other for `pause`. It replaces an earlier such job.
    pub fn when_idle(&self, pause: Duration, job: impl FnOnce() + Send + 'static) {
        self.send(Message::WhenIdle(pause, Box::new(job)));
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

fn work(queue: &mpsc::Receiver<Message>) {
    let run = |job: Job| drop(catch_unwind(AssertUnwindSafe(job)));
    let mut when_idle: Option<(Duration, Job)> = None;
    loop {
        let message = match &when_idle {
            Some((pause, _)) => queue.recv_timeout(*pause),
            None => queue.recv().map_err(RecvTimeoutError::from),
        };
        match message {
            Ok(Message::Job(job)) => run(job),
            Ok(Message::WhenIdle(pause, job)) => when_idle = Some((pause, job)),
            Err(RecvTimeoutError::Timeout) => {
                if let Some((_, job)) = when_idle.take() {
                    run(job);
                }
            }
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.jobs = None;
        if !self.is_this_thread() {
            let _ = self.thread.take().map(JoinHandle::join);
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
