//! A small OpenCL client over the system's loader. Handles retain on clone and release on drop;
//! `raw()` and [`sys`] reach whatever is not wrapped.

mod context;
mod error;
mod event;
mod handle;
mod memory;
mod platform;
mod program;
mod queue;
mod sharing;
pub mod sys;
pub mod usm;

pub use context::Context;
pub use error::{Error, Result, check, code_name, code_of, created};
pub use event::Event;
pub use handle::{Info, query};
pub use memory::{Format, Mem};
pub use platform::{Device, Platform};
pub use program::{Argument, Kernel, Local, Program, Sampler};
pub use queue::Queue;
pub use sharing::Routing;
