//! The checks, and the worker that runs them.

use anyhow::Result;
use harness::cl::sys;
use harness::gl::{Api, Buffer};
use harness::matrix::{self, Case, Outcome, Runner};
use serde::{Deserialize, Serialize};

use crate::session::{Session, WindowSystem};
use crate::worker;

pub enum Check {
    Buffer,
    Image(Case),
    /// Many frames on the same objects, which shows a cache that was not flushed.
    Frames,
}

impl Check {
    /// Its target, and its format if it has one.
    pub fn names(&self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Buffer => ("buffer", None),
            Self::Image(case) => (case.target.name, Some(case.format.name)),
            Self::Frames => ("many frames", None),
        }
    }
}

pub fn matching(text: Option<&str>) -> Vec<Check> {
    let text = text.unwrap_or_default().to_lowercase();
    let images = matrix::cases(Api::Core).into_iter().map(Check::Image);
    let all = [Check::Buffer]
        .into_iter()
        .chain(images)
        .chain([Check::Frames]);
    all.filter(|check| {
        let (target, format) = check.names();
        format!("{target} {}", format.unwrap_or_default())
            .to_lowercase()
            .contains(&text)
    })
    .collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    /// The GL, the device or the forced route cannot do it, and said so.
    Unsupported,
    Wrong,
    /// A crash, a hang, or an error that zeglass should not give.
    Failed,
}

/// An [`Outcome`] on its way from the worker.
#[derive(Serialize, Deserialize)]
pub enum Answer {
    Pass,
    PassByHost,
    Absent(String),
    Refused { code: i32, text: String },
    Wrong(String),
}

impl Answer {
    /// Other drivers share only some of what their device has. zeglass must share all of it.
    pub fn verdict(&self, route_forced: bool, by_zeglass: bool) -> Verdict {
        match self {
            Self::Pass | Self::PassByHost => Verdict::Passed,
            Self::Wrong(_) => Verdict::Wrong,
            Self::Absent(_) => Verdict::Unsupported,
            Self::Refused {
                code: sys::CL_INVALID_OPERATION,
                ..
            } if route_forced => Verdict::Unsupported,
            Self::Refused { .. } if by_zeglass => Verdict::Failed,
            Self::Refused { .. } => Verdict::Unsupported,
        }
    }

    pub fn detail(&self) -> Option<&str> {
        match self {
            Self::Pass => None,
            Self::PassByHost => Some(
                "checked by host copies: the device's kernels misread this format, shared or not",
            ),
            Self::Absent(text) | Self::Refused { text, .. } | Self::Wrong(text) => Some(text),
        }
    }
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass => Self::Pass,
            Outcome::PassByHost => Self::PassByHost,
            Outcome::Absent(why) => Self::Absent(why),
            Outcome::Refused(error) => Self::Refused {
                code: error.code,
                text: error.to_string(),
            },
            Outcome::Wrong(how) => Self::Wrong(how),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    pub system: Option<WindowSystem>,
    pub platform: Option<String>,
    pub only: Option<String>,
    pub frames: u32,
    /// How many checks earlier workers have dealt with.
    pub first: usize,
}

/// Reports a `Description`, then an [`Answer`] for each check.
pub fn work(job: &Job) -> Result<()> {
    let session = Session::open(job.system, job.platform.as_deref())?;
    let runner = Runner::new(&session.cl)?;
    // Whether this is logged tells the parent if the sharing is zeglass's or the driver's own.
    let _ = session
        .cl
        .share_buffer(sys::CL_MEM_READ_WRITE, Buffer::new(&[0u8; 64]).name);
    worker::report(&session.description);
    for check in matching(job.only.as_deref()).iter().skip(job.first) {
        worker::report(&Answer::from(match check {
            Check::Buffer => runner.check_buffer(),
            Check::Image(case) => match runner.check(case) {
                Outcome::Refused(error) if !runner.device_has(case) => {
                    Outcome::Absent(format!("the device lacks the format: {error}"))
                }
                outcome => outcome,
            },
            Check::Frames => runner.check_frames(job.frames as usize),
        }));
    }
    Ok(())
}
