//! What the simulated GPU was asked to do.

use std::ffi::{CStr, c_char};

use libloading::os::unix::Library;
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    Submission(u64),
    /// The numbers of groups. What it reaches follows.
    Dispatch([u32; 3]),
    Draw(bool),
    Image(Image),
    Buffer(Buffer),
    Pointer(Place),
    Flush(String),
    Invalidate(String),
    /// A write by the command streamer, which is how events are signalled.
    Store(u64),
    Semaphore(u64),
    /// A DMA-BUF descriptor.
    Closed(i32),
    /// On xe, the memory with this inode has lost an address.
    Unbound(u64),
    /// What would have hung or faulted a GPU, or hit another owner's descriptor.
    Fault(String),
}

/// In the memory whose DMA-BUF has this inode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Place {
    pub inode: u64,
    pub offset: u64,
}

/// The surface state of an image.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Image {
    #[serde(flatten)]
    pub place: Place,
    pub kind: String,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub pitch: usize,
    /// From one layer to the next. For a 1D array it counts texels.
    pub slice_rows: usize,
    pub first_layer: usize,
    pub first_level: usize,
    pub x: usize,
    pub y: usize,
    pub tiling: String,
    /// The hardware's number.
    pub format: u32,
    pub swizzle: String,
    pub compressed: bool,
}

const B8G8R8A8_UNORM: u32 = 0xc0;
const R8G8B8A8_UNORM: u32 = 0xc7;

impl Image {
    /// Leaves out what cannot change the address or the meaning of a texel.
    pub fn essentials(&self, channels: usize) -> Self {
        let mut image = self.clone();
        if image.kind == "cube" {
            image.kind = "2D".into();
        }
        if image.kind == "1D" && image.tiling == "linear" {
            image.pitch = 0;
        }
        if image.depth == 1 {
            image.slice_rows = 0;
        }
        if (image.format, image.swizzle.as_str()) == (B8G8R8A8_UNORM, "RGBA") {
            (image.format, image.swizzle) = (R8G8B8A8_UNORM, "BGRA".into());
        }
        image.swizzle.truncate(channels);
        image
    }
}

/// The surface state of a buffer.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Buffer {
    #[serde(flatten)]
    pub place: Place,
    pub elements: usize,
    pub format: u32,
}

#[derive(Debug)]
pub struct Journal(pub Vec<Entry>);

impl Journal {
    /// The entries since the last call, which must hold no fault. The first call starts the record.
    #[track_caller]
    pub fn take() -> Self {
        let simulator = Library::this();
        // SAFETY: the types are those in sim.h, and the text is ours to free.
        let text = unsafe {
            let record = simulator.get::<extern "C" fn()>(b"sim_i915_record");
            record.expect("this test needs `scripts/rig intel`")();
            let take = simulator.get::<extern "C" fn() -> *mut c_char>(b"sim_i915_take_journal");
            let raw = take.unwrap()();
            let text = CStr::from_ptr(raw).to_str().unwrap().to_owned();
            libc::free(raw.cast());
            text
        };
        let parse = |line| serde_json::from_str(line).unwrap();
        let entries: Vec<Entry> = text.lines().map(parse).collect();
        let fault = entries
            .iter()
            .find(|entry| matches!(entry, Entry::Fault(_)));
        assert_eq!(fault, None);
        Self(entries)
    }

    #[track_caller]
    pub fn during(work: impl FnOnce()) -> Self {
        Self::take();
        work();
        Self::take()
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.0.iter().filter_map(|entry| match entry {
            Entry::Image(image) => Some(image),
            _ => None,
        })
    }

    pub fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        self.0.iter().filter_map(|entry| match entry {
            Entry::Buffer(buffer) => Some(buffer),
            _ => None,
        })
    }

    pub fn pointers(&self) -> impl Iterator<Item = Place> {
        self.0.iter().filter_map(|entry| match entry {
            Entry::Pointer(place) => Some(*place),
            _ => None,
        })
    }

    /// Whether a pointer or a buffer surface starts exactly there.
    pub fn reaches(&self, place: Place) -> bool {
        self.0.contains(&Entry::Pointer(place)) || self.buffers().any(|seen| seen.place == place)
    }

    pub fn dispatches(&self) -> usize {
        self.0.iter().filter(|entry| entry.is_work()).count()
    }

    /// From the last draw or dispatch on.
    #[track_caller]
    pub fn last_work(mut self) -> Self {
        let start = self.0.iter().rposition(Entry::is_work);
        Self(self.0.split_off(start.expect("work was submitted")))
    }
}

impl Entry {
    pub fn is_work(&self) -> bool {
        matches!(self, Self::Dispatch(_) | Self::Draw(_))
    }
}
