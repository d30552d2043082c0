//! What is drawn.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{HEIGHT, WIDTH};

/// The buffer and the texture are each shared this many times.
pub const SHARES: usize = 3;
/// The share that is `CL_MEM_READ_ONLY`.
pub const READ_ONLY: usize = 2;
pub const QUEUES: usize = 3;
pub const OUT_OF_ORDER: usize = 2;

#[derive(Clone, Debug)]
pub enum Step {
    GlWrites {
        row: usize,
        seed: u32,
    },
    GlClears {
        value: u8,
    },
    GlReplacesStorage {
        seed: u32,
    },
    /// With no context current, an object that could be zero-copy is staged.
    ClSharesAnew {
        share: usize,
        is_gl_current: bool,
    },
    ClChecks,
    ClRuns(Batch),
}

/// Frames that are enqueued with no GL call between them.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The frames of a track follow each other. Each track has rows of its own, and nothing orders
    /// it with the others.
    pub tracks: Vec<Vec<Frame>>,
    /// Which track makes each call. It is repeated as needed.
    pub turns: Vec<usize>,
    pub is_gl_current: bool,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub queue: usize,
    /// Both are acquired. They may be the same.
    pub shares: [usize; 2],
    pub commands: Vec<Command>,
    pub gate: Gate,
    pub has_callback: bool,
}

/// A user event, which is set before the batch next blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    None,
    DelaysAcquire,
    DelaysRelease,
    /// No command of the frame runs.
    FailsAcquire,
    /// Every other command of the frame runs.
    FailsRelease,
}

#[derive(Clone, Copy, Debug)]
pub struct Command {
    pub kind: Kind,
    /// Which of the frame's shares it uses.
    pub side: usize,
    pub row: usize,
    pub seed: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Read,
    Fill,
    Write,
    WriteRect {
        start: usize,
    },
    Map,
    FillSubBuffer,
    CopyImageToBuffer,
    /// Changes the buffer, and writes the result to the image too.
    Kernel,
    /// Reads the image of the other share.
    KernelReadsImage,
    /// Writes to the buffers of both shares.
    KernelWritesBoth,
}

fn command() -> impl Strategy<Value = Command> {
    use Kind::*;
    let plain = [
        Read,
        Read,
        Fill,
        Write,
        Map,
        FillSubBuffer,
        CopyImageToBuffer,
    ];
    let kind = prop_oneof![
        7 => select(plain.to_vec()),
        4 => select(vec![Kernel, KernelReadsImage, KernelWritesBoth]),
        1 => (0..WIDTH).prop_map(|start| WriteRect { start }),
    ];
    (kind, 0..2usize, 0..HEIGHT, 0..1000u32).prop_map(|(kind, side, row, seed)| Command {
        kind,
        side,
        row,
        seed,
    })
}

fn frame() -> impl Strategy<Value = Frame> {
    use Gate::*;
    let gate = prop_oneof![
        3 => Just(None),
        2 => select(vec![DelaysAcquire, DelaysRelease, FailsAcquire, FailsRelease]),
    ];
    let (shares, commands) = ([0..SHARES, 0..SHARES], vec(command(), 0..5));
    (0..QUEUES, shares, commands, gate, any::<bool>()).prop_map(
        |(queue, shares, commands, gate, has_callback)| Frame {
            queue,
            shares,
            commands,
            gate,
            has_callback,
        },
    )
}

fn batch(most_tracks: usize) -> impl Strategy<Value = Batch> {
    let tracks = vec(vec(frame(), 1..4), 1..=most_tracks);
    (tracks, vec(0..6usize, 1..8), any::<bool>()).prop_map(|(tracks, turns, is_gl_current)| Batch {
        tracks,
        turns,
        is_gl_current,
    })
}

pub fn step(most_tracks: usize) -> impl Strategy<Value = Step> {
    use Step::*;
    prop_oneof![
        2 => (0..HEIGHT, 0..1000u32).prop_map(|(row, seed)| GlWrites { row, seed }),
        1 => any::<u8>().prop_map(|value| GlClears { value }),
        1 => (0..1000u32).prop_map(|seed| GlReplacesStorage { seed }),
        1 => (0..SHARES, any::<bool>()).prop_map(|(share, is_gl_current)| ClSharesAnew {
            share,
            is_gl_current
        }),
        1 => Just(ClChecks),
        6 => batch(most_tracks).prop_map(ClRuns),
    ]
}
