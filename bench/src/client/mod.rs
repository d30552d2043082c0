//! The application that is measured. It is the same on every stack, and knows only the public APIs.

mod amounts;
mod backlog;
mod callgrind;
mod frames;
mod memory;
mod plain;
mod renewed;
mod scene;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

pub use backlog::Backlog;

use crate::protocol::{Request, Workload};

/// A workload that has been set up.
trait Job {
    /// Gives the time of the part that counts.
    fn step(&mut self) -> Result<Duration>;

    /// Fails if the steps did not do their work.
    fn check(&mut self) -> Result<()> {
        Ok(())
    }
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}

fn prepare(workload: Workload) -> Result<Box<dyn Job>> {
    let mut job: Box<dyn Job> = match workload {
        Workload::Shared(frame) => Box::new(frames::Shared::new(frame)?),
        Workload::ByHand(object, access) => Box::new(frames::ByHand::new(object, access)?),
        Workload::FirstFrame(object) => Box::new(frames::First::new(object)?),
        Workload::SharedAnew(width, height) => Box::new(renewed::SharedAnew::new(width, height)?),
        Workload::Resized { is_shared } => Box::new(renewed::Resized::new(is_shared)?),
        Workload::Egl {
            made,
            keeps_another,
        } => Box::new(renewed::EglFrames::new(made, keeps_another)?),
        Workload::Backlog(backlog, count) => Box::new(frames::Held::new(backlog, count)?),
        Workload::Launches(count) => Box::new(plain::Launches::new(count)?),
        Workload::PlainCalls => Box::new(plain::Calls::new()?),
        Workload::Build { is_cached } => Box::new(plain::Build::new(is_cached)?),
    };
    // The first step may compile, so it does not count towards the warm-up.
    job.step()?;
    let start = Instant::now();
    for _ in (1..99).take_while(|_| start.elapsed() < Duration::from_millis(50)) {
        job.step()?;
    }
    Ok(job)
}

fn time(job: &mut dyn Job, steps: u32) -> Result<f64> {
    // Another client has just had the caches.
    (0..steps.div_ceil(4).min(steps - 1)).try_for_each(|_| job.step().map(drop))?;
    let total = (0..steps).map(|_| job.step()).sum::<Result<Duration>>()?;
    Ok(total.as_secs_f64() / f64::from(steps))
}

/// Answers requests until standard input ends.
pub fn serve() -> Result<()> {
    let mut job: Option<Box<dyn Job>> = None;
    let check = |job: Option<Box<dyn Job>>| job.map_or(Ok(()), |mut job| job.check());
    for line in std::io::stdin().lines() {
        let answer = match serde_json::from_str(&line?)? {
            Request::Prepare(workload) => {
                check(job.take())?;
                job = Some(prepare(workload)?);
                0.0
            }
            Request::Time(steps) => time(job.as_deref_mut().context("no workload")?, steps)?,
            Request::Count(steps) => {
                let job = job.as_deref_mut().context("no workload")?;
                callgrind::count(|| (0..steps).try_for_each(|_| job.step().map(drop)))?;
                0.0
            }
            Request::Take(amount) => amounts::take(amount)?,
        };
        println!("{answer}");
    }
    check(job)
}
