//! The application's GL: its GLX or EGL, Mesa's interop interface, and a hidden context of our own.
//!
//! A [`ShareGroup`] stands for one share group. [`Current`] is what may be done on a context of the
//! application's, and changes none of its state. A [`SyncPoint`] is GL work that may still be
//! running. [`Hidden`] is everything else.

mod context;
mod error;
mod interop;
mod object;
mod quirks;
mod sync;
mod sys;
mod transfer;
mod winsys;

pub use context::current::Current;
pub use context::hidden::Hidden;
pub use context::share_group::ShareGroup;
pub use error::{Error, Fault, Result};
pub use interop::{Export, Placement};
pub use object::describe::{BufferRange, Description, Image};
pub use object::format::{Channels, Component, Format};
pub use object::target::{Kind, Object, Target};
pub use object::widening::{BaseFormat, Packing, ShownFormat, Widening};
pub use quirks::Quirks;
pub use sync::SyncPoint;
pub use transfer::egl_layer::LayerAccess;
pub use transfer::memory_object::MemoryObject;
pub use transfer::pixels::{Pixels, Region};
pub use transfer::widened_buffer::WidenedRange;
pub use winsys::symbols::is_in_global_scope;
pub use winsys::{Api, AppContext, Handle};
