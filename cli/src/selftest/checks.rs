//! The checks, and the worker that runs them.

use anyhow::Result;
use harness::cl::{self, sys};
use harness::gl::{Api, Buffer, raw};
use harness::matrix::{self, Case, Outcome, Runner, Shape, TexelFormat};
use serde::{Deserialize, Serialize};

use super::timing::{self, Timed, Timing};
use crate::routing::Routing;
use crate::session::{Session, WindowSystem};
use crate::worker;

/// GPU drivers tile large images differently, and export only those in place.
#[rustfmt::skip]
const LARGE: [(&str, u32, u32, [usize; 3]); 11] = [
    ("large 2D",           raw::TEXTURE_2D,       raw::RGBA8,   [1920, 1080, 1]),
    ("large 2D",           raw::TEXTURE_2D,       raw::RGBA8,   [1281, 1025, 1]),
    ("large 2D",           raw::TEXTURE_2D,       raw::RGBA8,   [256, 256, 1]),
    ("large 2D",           raw::TEXTURE_2D,       raw::R8,      [1281, 1025, 1]),
    ("large 2D",           raw::TEXTURE_2D,       raw::R32F,    [1281, 513, 1]),
    ("large 2D",           raw::TEXTURE_2D,       raw::RGBA16F, [1281, 257, 1]),
    ("large 2D",           raw::TEXTURE_2D,       raw::RGBA32F, [641, 257, 1]),
    ("large 2D array",     raw::TEXTURE_2D_ARRAY, raw::RGBA8,   [1280, 301, 4]),
    ("large 3D",           raw::TEXTURE_3D,       raw::RGBA8,   [161, 121, 17]),
    ("large cube -Y",      raw::TEXTURE_CUBE_MAP_NEGATIVE_Y, raw::RGBA8, [301, 301, 1]),
    ("large renderbuffer", raw::RENDERBUFFER,     raw::RGBA8,   [1281, 513, 1]),
];

/// Samples go as raw bits, as converted colours or as depth.
const MULTISAMPLE_FORMATS: [u32; 4] = [raw::RGBA8, raw::RGBA16F, raw::RGB8, raw::DEPTH24_STENCIL8];

/// Large in the same sense, yet small enough to stay in a cache.
const FRAME_SIZE: [usize; 3] = [641, 481, 1];

const PING_PONG_ROUNDS: usize = 50;

pub enum Check {
    Buffer,
    Image {
        row: &'static str,
        case: Case,
        size: [usize; 3],
    },
    Multisample(&'static TexelFormat),
    /// Many frames on the same objects, which shows a cache that was not flushed.
    Frames,
    /// Kernels that read each other's writes with no wait, which shows a stale sampler cache.
    PingPong,
    Timing(Timed),
}

impl Check {
    /// Its target, and its format if it has one.
    pub fn names(&self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Buffer => ("buffer", None),
            Self::Image { row, case, .. } => (row, Some(case.format.name)),
            Self::Multisample(format) => ("multisample", Some(format.name)),
            Self::Frames => ("many frames", None),
            Self::PingPong => ("ping-pong", None),
            Self::Timing(timed) => ("timing", Some(timed.name())),
        }
    }

    pub fn image_size(&self) -> Option<[usize; 3]> {
        match self {
            Self::Image { size, .. } => Some(*size),
            _ => None,
        }
    }

    fn run(
        &self,
        context: &cl::Context,
        runner: &Runner,
        frames: u32,
    ) -> (Answer, Option<Routing>) {
        let outcome = match self {
            Self::Buffer => runner.check_buffer(),
            Self::Image { case, size, .. } => match runner.check_shape(case, Shape::of(*size)) {
                Outcome::Refused(error) if !runner.device_has(case) => {
                    Outcome::Absent(format!("the device lacks the format: {error}"))
                }
                outcome => outcome,
            },
            Self::Multisample(format) => runner.check_samples(format),
            Self::Frames => runner.check_frames_at(FRAME_SIZE, frames as usize),
            Self::PingPong => runner.check_ping_pong(PING_PONG_ROUNDS),
            Self::Timing(timed) => return timing::run(*timed, context, runner, frames),
        };
        (outcome.into(), runner.take_routing().map(Routing::from))
    }
}

pub fn matching(text: Option<&str>) -> Vec<Check> {
    let text = text.unwrap_or_default().to_lowercase();
    let small = matrix::cases(Api::Compatibility)
        .into_iter()
        .map(|case| Check::Image {
            row: case.target.name,
            case,
            size: case.target.size,
        });
    let large = LARGE.map(|(row, target, format, size)| Check::Image {
        row,
        case: Case::of(target, format),
        size,
    });
    let multisample = MULTISAMPLE_FORMATS
        .map(|format| Check::Multisample(Case::of(raw::TEXTURE_2D, format).format));
    let images = small.chain(large).chain(multisample);
    let all = [Check::Buffer]
        .into_iter()
        .chain(images)
        .chain([Check::Frames, Check::PingPong])
        .chain([Timed::Buffer, Timed::Texture].map(Check::Timing));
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
    Timed(Timing),
    Absent(String),
    Refused { code: i32, text: String },
    Wrong(String),
}

impl Answer {
    pub fn refused(error: &cl::Error) -> Self {
        Self::Refused {
            code: error.code,
            text: error.to_string(),
        }
    }

    pub fn timing(&self) -> Option<Timing> {
        match self {
            Self::Timed(timing) => Some(*timing),
            _ => None,
        }
    }

    /// Other drivers share only some of what their device has. zeglass must share all of it.
    pub fn verdict(&self, route_forced: bool, by_zeglass: bool) -> Verdict {
        match self {
            Self::Pass | Self::PassByHost | Self::Timed(_) => Verdict::Passed,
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
            Self::Pass | Self::Timed(_) => None,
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
            Outcome::Refused(error) => Self::refused(&error),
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

/// Reports a `Description`, then the route of a small buffer, then an [`Answer`] and a route for
/// each check.
pub fn work(job: &Job) -> Result<()> {
    let session = Session::open(job.system, job.platform.as_deref())?;
    let runner = Runner::new(&session.cl)?;
    worker::report(&session.description);
    // Whether it has a route tells the parent if the sharing is zeglass's or the driver's own.
    let shared = session
        .cl
        .share_buffer(sys::CL_MEM_READ_WRITE, Buffer::new(&[0u8; 64]).name);
    worker::report(&shared.ok().and_then(|shared| Routing::of(&shared)));
    for check in matching(job.only.as_deref()).iter().skip(job.first) {
        worker::report(&check.run(&session.cl, &runner, job.frames));
    }
    Ok(())
}
