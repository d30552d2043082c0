//! What the benchmark asks of a client: a line of JSON, answered by a line with one number.

use serde::{Deserialize, Serialize};

pub use crate::client::Backlog;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Checks the results of the last workload, then sets this one up and warms it.
    Prepare(Workload),
    /// Takes so many steps, and answers with the seconds that one took.
    Time(u32),
    /// Takes so many steps, and has callgrind write their counts.
    Count(u32),
    Take(Amount),
}

/// Something that is counted once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Amount {
    /// The memory that sharing this object costs.
    Shared(Object),
    /// Of a step of [`Workload::Resized`]: the memory that sharing adds at its peak.
    ResizedPeak,
    /// Of the same step: how often the host waits for the software device.
    ResizedWaits,
    /// The memory that mapping a buffer of this size adds.
    Mapped(usize),
    /// The memory that a buffer of this size adds to the application's, which it is told to use.
    HostPointer(usize),
    /// The peak of memory with so many 1080p frames held behind a user event.
    QueuedFrames(usize),
    /// The same with so many writes of a word.
    QueuedWrites(usize),
}

impl Amount {
    pub fn unit(self) -> &'static str {
        match self {
            Self::Shared(_) | Self::ResizedPeak => "images",
            Self::ResizedWaits => "waits",
            Self::Mapped(_) | Self::HostPointer(_) => "copies",
            Self::QueuedFrames(_) | Self::QueuedWrites(_) => "MiB",
        }
    }
}

/// Something that is done again and again, a step at a time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Workload {
    Shared(Frame),
    /// A frame without sharing: GL and OpenCL copy through the application's memory.
    ByHand(Object, Access),
    /// Sharing an object in a new context, and its first frame.
    FirstFrame(Object),
    /// A frame that makes and releases its memory object, on an unsized texture of this size.
    SharedAnew(usize, usize),
    /// A texture of a new size near 1600x900 is made, cleared, perhaps shared and used, and deleted.
    Resized {
        is_shared: bool,
    },
    /// A frame that makes something of an EGL object, perhaps while an unrelated image is shared.
    Egl {
        made: EglObject,
        keeps_another: bool,
    },
    /// With so many user events, in a context that shares.
    Backlog(Backlog, usize),
    /// So many launches of an empty kernel, and a finish.
    Launches(u32),
    /// A write, a launch, a read and a few queries, with no GL in the process.
    PlainCalls,
    Build {
        is_cached: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum EglObject {
    Fence,
    Image,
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
