//! The thread that a context of ours works on.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Once, mpsc};
use std::thread::JoinHandle;

use crate::gl::Result;
use crate::gl::error::fault;
use crate::{exit, fork};

type Job = Box<dyn FnOnce() + Send>;

pub struct Worker {
    jobs: Option<mpsc::Sender<Job>>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn start(name: &str) -> Result<Self> {
        fork::watch();
        let (jobs, queue) = mpsc::channel::<Job>();
        let work = move || {
            queue
                .into_iter()
                .for_each(|job| drop(catch_unwind(AssertUnwindSafe(job))))
        };
        let thread = crate::thread::spawn(name, work).map_err(|error| {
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
        if let Some(jobs) = &self.jobs {
            let _ = jobs.send(Box::new(job));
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
