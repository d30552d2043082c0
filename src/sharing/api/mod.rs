//! The entry points of the extensions, and those of the driver's that sharing must see.
//!
//! Each is unsafe under the contract of its C namesake. A context that sharing does not know is
//! left to the driver if that has the extension itself.

mod acquire;
mod callbacks;
mod commands;
mod context_info;
mod contexts;
mod errors;
mod events;
mod extension_lists;
mod extensions;
mod fences;
mod handles;
mod kernels;
mod memory_commands;
mod objects;
mod properties;
mod queries;
mod references;
mod views;

pub use acquire::*;
pub use callbacks::*;
pub use commands::*;
pub use context_info::*;
pub use contexts::*;
pub use errors::{notify, notify_queue};
pub use events::*;
pub use extension_lists::*;
pub use fences::*;
pub use kernels::*;
pub use memory_commands::*;
pub use objects::*;
pub use queries::*;
pub use references::*;
pub use views::*;
