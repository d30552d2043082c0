//! The runtime's entry points. They validate and convert; `objects` does the work.

mod unwritten_core;
pub use unwritten_core::*;

mod programs;
pub use programs::*;
