//! The application's GL: its GLX or EGL, Mesa's interop interface, and a hidden context of our own.
//!
//! A [`ShareGroup`] stands for one share group. [`Current`] is what may be done on a context of the
//! application's, and changes none of its state. [`Hidden`] is everything else.

mod bindings_refresh;
mod buffer_transfer;
mod current;
mod depth_stencil;
mod describe;
mod egl;
mod egl_image;
mod error;
mod format;
mod glx;
mod hidden;
mod image_transfer;
mod interop;
mod private;
mod quirks;
mod share_group;
mod symbols;
mod sys;
mod target;
mod window_system;
mod worker;
mod xlib;

pub use current::Current;
pub use describe::{BufferRange, Description, Image};
pub use error::{Error, Fault, Result};
pub use format::{Channels, Component, Format};
pub use hidden::{Fence, Hidden};
pub use image_transfer::{Pixels, Region};
pub use interop::{Export, Placement};
pub use quirks::Quirks;
pub use share_group::ShareGroup;
pub use symbols::is_current_in_global_scope;
pub use target::{Kind, Object, Target};
pub use window_system::{Api, AppContext, Handle};
