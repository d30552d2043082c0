//! What the tests share: a context, and raw commands that the harness has no wrapper for.

use harness::cl::sys::*;
use harness::cl::{Context, Event, Mem, Platform, Queue, Result};
use support::Process;

pub struct Fixture {
    pub queue: Queue,
    pub context: Context,
}

impl Fixture {
    /// A context of every device, and a queue on the last.
    pub fn new() -> Result<Self> {
        let context = Context::from_type(Platform::first()?, CL_DEVICE_TYPE_GPU, &[])?;
        let queue = context.queue_with(*context.devices()?.last().unwrap(), 0)?;
        Ok(Self { queue, context })
    }

    pub fn queue_with(&self, flags: cl_command_queue_properties) -> Result<Queue> {
        self.context.queue_with(self.context.device()?, flags)
    }
}

/// Runs `body` in a process of its own.
pub fn test(body: impl FnOnce(&Fixture) -> Result<()>) {
    test_in(Process::new(), body);
}

pub fn test_in(process: Process, body: impl FnOnce(&Fixture) -> Result<()>) {
    process.run(|| body(&Fixture::new().unwrap()).unwrap());
}

/// The software device reports this build of Intel's runtime, and has its faults.
pub fn on_build(build: u32) -> Process {
    let version = 0x0103_0000 + build;
    (Process::new()
        .env("SOFTZE_BEHAVIOUR", "26.27")
        .env("SOFTZE_DRIVER_VERSION", version.to_string()))
    .label(format!("build {build}"))
}

/// Builds of Intel's runtime.
pub mod build {
    pub const V24_09: u32 = 28717;
    pub const V24_35: u32 = 30872;
    pub const V25_18: u32 = 33578;
    pub const V26_27: u32 = 39122;
}

/// Calls a `clEnqueue*` function, without its queue and its last three arguments.
macro_rules! enqueue {
    ($queue:expr, $after:expr, $name:ident($($argument:expr),*)) => {
        $queue.enqueue(stringify!($name), $after, |count, waits, event| {
            // SAFETY: each test keeps the memory that it names until the command is complete.
            unsafe { $name($queue.raw(), $($argument,)* count, waits, event) }
        })
    };
}

/// Calls a function that makes an object, without its last argument.
macro_rules! create {
    ($Type:ident, $name:ident($($argument:expr),*)) => {
        // SAFETY: each test passes what the function asks for, or what it must refuse.
        harness::cl::created(stringify!($name), |code| unsafe { $name($($argument,)* code) })
            // SAFETY: the reference is new.
            .map(|raw| unsafe { $Type::from_raw(raw) })
    };
}
pub(crate) use {create, enqueue};

/// A read that does not block. The caller keeps `to` until it is complete.
pub fn start_read(queue: &Queue, buffer: &Mem, to: *mut [u8], after: &[&Event]) -> Result<Event> {
    enqueue!(
        queue,
        after,
        clEnqueueReadBuffer(buffer.raw(), CL_FALSE, 0, to.len(), to.cast())
    )
}

/// A write that does not block. The caller keeps `from` until it is complete.
pub fn start_write(
    queue: &Queue,
    buffer: &Mem,
    from: *const [u8],
    after: &[&Event],
) -> Result<Event> {
    enqueue!(
        queue,
        after,
        clEnqueueWriteBuffer(buffer.raw(), CL_FALSE, 0, from.len(), from.cast())
    )
}

/// Bytes that depend on their position, with no short period.
pub fn pattern(length: usize, seed: u32) -> Vec<u8> {
    (0..length as u32)
        .map(|index| ((index + 1).wrapping_mul(2_654_435_761 + 2 * seed) >> 19) as u8)
        .collect()
}

/// The offset of each byte of a box, in order.
pub fn offsets(
    origin: [usize; 3],
    size: [usize; 3],
    [row, slice]: [usize; 2],
) -> impl Iterator<Item = usize> {
    let along = move |axis: usize| origin[axis]..origin[axis] + size[axis];
    along(2).flat_map(move |z| {
        along(1).flat_map(move |y| along(0).map(move |x| x + y * row + z * slice))
    })
}
