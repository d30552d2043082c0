//! What the benchmark asks of a client: a line of JSON, answered by a line with one number.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Checks the results of the last workload, then sets this one up and warms it.
    Prepare(Workload),
    /// Takes so many steps, and answers with the seconds that one took.
    Time(u32),
    /// Takes so many steps, and has callgrind write their counts.
    Count(u32),
    /// Answers with the bytes that sharing this object costs.
    Weigh(Object),
}

/// Something that is done again and again, a step at a time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Workload {
    Shared(Frame),
    /// A frame without sharing: GL and OpenCL copy through the application's memory.
    ByHand(Object, Access),
    /// Sharing an object in a new context, and its first frame.
    FirstFrame(Object),
    /// So many launches of an empty kernel, and a finish.
    Launches(u32),
    /// A write, a launch, a read and a few queries, with no GL in the process.
    PlainCalls,
    Build {
        is_cached: bool,
    },
}

/// Acquire, launch, release and finish.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub object: Object,
    pub access: Access,
    pub launches: bool,
    /// How many objects are handed over, and how many are alive.
    pub acquired: usize,
    pub alive: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Object {
    Buffer(usize),
    /// In RGBA8.
    Texture(usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Access {
    ReadWrite,
    ReadOnly,
}

impl Frame {
    pub const fn on(object: Object) -> Self {
        Self {
            object,
            access: Access::ReadWrite,
            launches: true,
            acquired: 1,
            alive: 1,
        }
    }
}

impl Object {
    pub const fn bytes(self) -> usize {
        match self {
            Self::Buffer(bytes) => bytes,
            Self::Texture(width, height) => 4 * width * height,
        }
    }
}
