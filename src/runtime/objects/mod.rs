//! The objects behind the handles.

mod context;
mod destructors;
mod device;
mod event;
mod extensions;
mod failure;
mod handle;
pub mod memory;
mod platform;
pub mod programs;
pub mod queue;
mod sampler;
mod spirv_support;

pub use context::Context;
pub use destructors::{Destructors, drop_released, run_hook};
pub use device::Device;
pub use event::Event;
pub use extensions::Extension;
pub use handle::{HandleType, Object, Ref, set_dispatch};
pub use memory::{BoundMemory, Mem};
pub use platform::Platform;
pub use queue::{Launch, Queue, Work};
pub use sampler::{Sampler, Sampling};
