//! The time of a frame on a shared object, and of the same frame with copies made by hand.
//!
//! In a frame GL writes the object's second element, kernels copy that to the first, and both APIs
//! finish. Times count only if GL then finds that value.

use std::time::{Duration, Instant};

use harness::cl::{self, Kernel, Mem, sys};
use harness::gl::{self, Transfer, raw};
use harness::matrix::{Failure, Runner, noise};
use serde::{Deserialize, Serialize};

use super::checks::Answer;
use crate::routing::Routing;

const BUFFER_BYTES: usize = 4 << 20;
pub const TEXTURE_SIZE: [usize; 3] = [1920, 1080, 1];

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
    let [object, twin] = [(); 2].map(|()| Object::new(timed));
    let result = match object.share(context) {
        Err(error) => (Answer::refused(&error), None),
        Ok(shared) => {
            let timing = Frames::new(timed, context, runner, frames).and_then(|frames| {
                Ok(Timing {
                    shared_microseconds: frames.shared(&object, &shared)?,
                    by_hand_microseconds: frames.by_hand(&twin, &twin.allocate(context)?)?,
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

    fn shared(&self, object: &Object, shared: &Mem) -> Result<f64, Failure> {
        self.median(object, || {
            self.runner.holding(&[shared], || self.launch(shared))
        })
    }

    fn by_hand(&self, object: &Object, own: &Mem) -> Result<f64, Failure> {
        let (queue, mut bytes) = (self.runner.queue(), vec![0u8; object.bytes()]);
        self.median(object, || {
            object.download(&mut bytes);
            match object {
                Object::Buffer(_) => queue.write(own, 0, &bytes),
                Object::Texture(_) => queue.write_image(own, &bytes),
            }?;
            self.launch(own)?;
            match object {
                Object::Buffer(_) => queue.read_into(own, 0, &mut bytes),
                Object::Texture(_) => queue.read_image_into(own, &mut bytes),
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
        object: &Object,
        mut work: impl FnMut() -> Result<(), Failure>,
    ) -> Result<f64, Failure> {
        let (mut times, mut total, mut expected) = (Vec::new(), Duration::ZERO, 0);
        for frame in 0..self.most.saturating_add(WARM_UP_FRAMES) {
            expected = noise(0, frame) | 1;
            let start = Instant::now();
            object.set_second_word(expected);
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

enum Object {
    Buffer(gl::Buffer),
    Texture(gl::Texture),
}

impl Object {
    fn new(timed: Timed) -> Self {
        let [width, height, _] = TEXTURE_SIZE;
        let object = match timed {
            Timed::Buffer => Self::Buffer(gl::Buffer::new(&vec![0u8; BUFFER_BYTES])),
            Timed::Texture => Self::Texture(gl::Texture::rgba8(
                width,
                height,
                &vec![0u32; width * height],
            )),
        };
        gl::finish();
        object
    }

    fn bytes(&self) -> usize {
        match self {
            Self::Buffer(_) => BUFFER_BYTES,
            Self::Texture(_) => size_of::<u32>() * TEXTURE_SIZE[0] * TEXTURE_SIZE[1],
        }
    }

    fn share(&self, context: &cl::Context) -> cl::Result<Mem> {
        let flags = sys::CL_MEM_READ_WRITE;
        match self {
            Self::Buffer(buffer) => context.share_buffer(flags, buffer.name),
            Self::Texture(texture) => context.share_texture(flags, texture.target, 0, texture.name),
        }
    }

    /// Memory of OpenCL's own, in the same shape.
    fn allocate(&self, context: &cl::Context) -> cl::Result<Mem> {
        let (flags, kind) = (sys::CL_MEM_READ_WRITE, sys::CL_MEM_OBJECT_IMAGE2D);
        match self {
            Self::Buffer(_) => context.buffer(flags, BUFFER_BYTES),
            Self::Texture(_) => context.image(flags, kind, cl::Format::RGBA8, TEXTURE_SIZE),
        }
    }

    /// Into memory that is there already, as a program that copies each frame would have it.
    fn download(&self, bytes: &mut [u8]) {
        assert_eq!(bytes.len(), self.bytes());
        let start = bytes.as_mut_ptr().cast();
        match self {
            Self::Buffer(buffer) => {
                buffer.bind();
                // SAFETY: there is room for the buffer.
                unsafe {
                    raw::GetBufferSubData(raw::ARRAY_BUFFER, 0, BUFFER_BYTES as isize, start)
                };
            }
            Self::Texture(texture) => {
                texture.bind();
                // SAFETY: there is room for the level.
                unsafe {
                    raw::GetTexImage(texture.target, 0, raw::RGBA, raw::UNSIGNED_BYTE, start)
                };
            }
        }
    }

    fn upload(&self, bytes: &[u8]) {
        match self {
            Self::Buffer(buffer) => buffer.write(0, bytes),
            Self::Texture(texture) => texture.write(0, Transfer::RGBA8, bytes),
        }
    }

    fn set_second_word(&self, word: u32) {
        match self {
            Self::Buffer(buffer) => buffer.write(size_of::<u32>(), &[word]),
            Self::Texture(texture) => {
                texture.write_part(0, [1, 0, 0], [1; 3], Transfer::RGBA8, &[word])
            }
        }
    }

    fn first_word(&self) -> u32 {
        match self {
            Self::Buffer(buffer) => buffer.read()[0],
            Self::Texture(texture) => texture.read(0, Transfer::RGBA8)[0],
        }
    }

    fn delete(self) {
        match self {
            Self::Buffer(buffer) => buffer.delete(),
            Self::Texture(texture) => texture.delete(),
        }
    }
}
