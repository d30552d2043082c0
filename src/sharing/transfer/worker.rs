//! The thread on which a context's host tasks run.

use std::sync::mpsc;

use crate::cl::sys::*;
use crate::cl::{Error, Result, barrier};
use crate::lock::Mutex;

type Job = Box<dyn FnOnce() + Send>;

/// The thread starts on first need, and ends once this value and its jobs have gone.
#[derive(Default)]
pub struct Worker(Mutex<Option<Poster>>);

#[derive(Clone)]
pub struct Poster(mpsc::Sender<Job>);

impl Worker {
    pub fn poster(&self) -> Result<Poster> {
        let mut poster = self.0.lock();
        if let Some(poster) = &*poster {
            return Ok(poster.clone());
        }
        let (jobs, queue) = mpsc::channel();
        crate::thread::spawn("zeglass-copy", move || queue.into_iter().for_each(run)).map_err(
            |error| {
                let message = format!("no thread could be started for copies: {error}");
                Error::new(CL_OUT_OF_RESOURCES, message)
            },
        )?;
        Ok(poster.insert(Poster(jobs)).clone())
    }
}

fn run(job: Job) {
    let _ = barrier::contain(|| {
        job();
        Ok(())
    });
}

impl Poster {
    /// Jobs run in the order in which they are posted.
    pub fn post(&self, job: impl FnOnce() + Send + 'static) {
        let _ = self.0.send(Box::new(job));
    }
}
