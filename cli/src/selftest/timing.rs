//! The time of a frame on a shared object, and of the same frame with copies made by hand.
//!
//! In a frame GL writes the object's second element, kernels copy that to the first, and both APIs
//! finish. Times count only if GL then finds that value.

use std::time::{Duration, Instant};

use harness::by_hand::{GlObject, ObjectSize};
use harness::cl::sys::CL_MEM_READ_WRITE;
use harness::cl::{self, Kernel, Mem};
use harness::gl;
use harness::matrix::{Failure, Runner, noise};
use serde::{Deserialize, Serialize};

use super::checks::Answer;
use crate::routing::Routing;

/// These are not timed: they build the kernels and touch each page for the first time.
const WARM_UP_FRAMES: u32 = 2;
const FEWEST_FRAMES: usize = 5;
const ENOUGH_TIME: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timed {
    Buffer,
    Texture,
}

impl Timed {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Buffer => "4 MiB",
            Self::Texture => "1920x1080",
        }
    }

    const fn size(self) -> ObjectSize {
        match self {
            Self::Buffer => ObjectSize::Buffer(4 << 20),
            Self::Texture => ObjectSize::Texture(1920, 1080),
        }
    }
}

/// Medians.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timing {
    pub shared_microseconds: f64,
    pub by_hand_microseconds: f64,
}

/// Times at most `frames` frames each way.
pub fn run(
    timed: Timed,
    context: &cl::Context,
    runner: &Runner,
    frames: u32,
) -> (Answer, Option<Routing>) {
    let size = timed.size();
    let (object, twin) = (GlObject::new(size), GlObject::new(size));
    let result = match object.share(context, CL_MEM_READ_WRITE) {
        Err(error) => (Answer::refused(&error), None),
        Ok(shared) => {
            let timing = Frames::new(timed, context, runner, frames).and_then(|frames| {
                let shared_microseconds = frames.shared(&object, &shared)?;
                let own = size.allocate(context, CL_MEM_READ_WRITE)?;
                Ok(Timing {
                    shared_microseconds,
                    by_hand_microseconds: frames.by_hand(&twin, &own, size)?,
                })
            });
            let answer = timing.map_or_else(|failure| Answer::Wrong(failure.0), Answer::Timed);
            (answer, Routing::of(&shared))
        }
    };
    object.delete();
    twin.delete();
    result
}

struct Frames<'a> {
    runner: &'a Runner,
    kernels: [Kernel; 2],
    value: Mem,
    most: u32,
}

impl<'a> Frames<'a> {
    fn new(
        timed: Timed,
        context: &cl::Context,
        runner: &'a Runner,
        most: u32,
    ) -> Result<Self, Failure> {
        let program = context.build(include_str!("timing.cl"), "")?;
        let [get, put] = match timed {
            Timed::Buffer => ["get_word", "put_word"],
            Timed::Texture => ["get_texel", "put_texel"],
        };
        Ok(Self {
            runner,
            kernels: [program.kernel(get)?, program.kernel(put)?],
            value: context.buffer_from(&[0u32])?,
            most,
        })
    }

    fn shared(&self, object: &GlObject, shared: &Mem) -> Result<f64, Failure> {
        self.median(object, || {
            self.runner.holding(&[shared], || self.launch(shared))
        })
    }

    fn by_hand(&self, object: &GlObject, own: &Mem, size: ObjectSize) -> Result<f64, Failure> {
        let (queue, mut bytes) = (self.runner.queue(), vec![0u8; size.bytes()]);
        self.median(object, || {
            object.download(&mut bytes);
            match object {
                GlObject::Buffer(_) => queue.write(own, 0, &bytes),
                GlObject::Texture(..) => queue.write_image(own, &bytes),
            }?;
            self.launch(own)?;
            match object {
                GlObject::Buffer(_) => queue.read_into(own, 0, &mut bytes),
                GlObject::Texture(..) => queue.read_image_into(own, &mut bytes),
            }?;
            object.upload(&bytes);
            Ok(())
        })
    }

    fn launch(&self, memory: &Mem) -> Result<(), Failure> {
        for kernel in &self.kernels {
            self.runner
                .queue()
                .run(kernel, &[memory, &self.value], &[1])?;
        }
        Ok(())
    }

    fn median(
        &self,
        object: &GlObject,
        mut work: impl FnMut() -> Result<(), Failure>,
    ) -> Result<f64, Failure> {
        let (mut times, mut total, mut expected) = (Vec::new(), Duration::ZERO, 0);
        for frame in 0..self.most.saturating_add(WARM_UP_FRAMES) {
            expected = noise(0, frame) | 1;
            let start = Instant::now();
            object.set_word(1, expected);
            work()?;
            self.runner.queue().finish()?;
            gl::finish();
            if frame >= WARM_UP_FRAMES {
                times.push(start.elapsed());
                total += start.elapsed();
            }
            if times.len() >= FEWEST_FRAMES && total >= ENOUGH_TIME {
                break;
            }
        }
        let found = object.first_word();
        if found != expected {
            return Err(Failure(format!("GL read {found:#x}, not {expected:#x}")));
        }
        times.sort();
        Ok(times[times.len() / 2].as_nanos() as f64 / 1e3)
    }
}
