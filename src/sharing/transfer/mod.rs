//! Acquire and release: who has which contents, in what order commands run, and the work on the
//! host between two of them.
//!
//! A [`Frame`] enqueues an acquire or a release. If any object needs the host, a `step` does that
//! part: in line if the caller waits anyway, else as a `host_task`. What a step copies is decided
//! only when it runs, by the `ownership` of each storage, which every `command` on a shared
//! object keeps informed. A `refresh` is such a step round a command.

mod boundary;
mod command;
mod context;
mod frame;
mod host_task;
mod mappings;
mod merge;
mod misuse;
mod object;
mod ownership;
mod progress;
mod queue;
mod refresh;
mod step;
mod storage;
mod worker;
mod writes;

pub use boundary::{Call, Enqueued};
pub use command::{Command, Extent, StandIn};
pub use context::Transfers;
pub use frame::Frame;
pub use mappings::HostWrite;
pub use object::{ACCESS_FLAGS, Objects, SharedObject, any_is_copied};
pub use queue::SharedQueue;
pub use writes::Access;
