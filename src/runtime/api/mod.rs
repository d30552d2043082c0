//! The runtime's entry points. They validate and convert; `objects` does the work.
//!
//! # Safety
//! Every `unsafe` function here has the same contract, the OpenCL specification's: a handle is null
//! or some driver's, and a pointer is null or valid for what the call's other arguments describe.
//! Their bodies rely on nothing else, so they are not cut into blocks that would each repeat it.
#![allow(unsafe_op_in_unsafe_fn)]

mod arguments;
mod buffer;
mod buffer_commands;
mod command;
mod context;
mod device;
mod device_info;
mod event;
mod extension_info;
mod external;
mod flags;
mod image;
mod image_commands;
mod importer;
mod memory;
mod platform;
mod programs;
mod queue;
mod region;
mod sampler;
mod scheduler;
mod svm;
mod usm;

pub use buffer::*;
pub use buffer_commands::*;
pub use context::*;
pub use device::*;
pub use device_info::*;
pub use event::*;
pub use external::*;
pub use image::*;
pub use image_commands::*;
pub use importer::RuntimeImporter;
pub use memory::*;
pub use platform::*;
pub use programs::*;
pub use queue::*;
pub use sampler::*;
pub use scheduler::RuntimeScheduler;
pub use svm::*;
pub use usm::*;
