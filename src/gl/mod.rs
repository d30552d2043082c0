//! The application's GL: its GLX or EGL, Mesa's interop interface, and a hidden context of our own.
//!
//! A [`Group`] stands for one share group. [`Current`] is what may be done on a context of the
//! application's, and changes none of its state. [`Hidden`] is everything else.

mod binding;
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
mod group;
mod hidden;
mod image_transfer;
mod interop;
mod private;
mod quirks;
mod symbols;
mod sys;
mod target;
mod worker;
mod xlib;

pub use binding::{Api, Handle, Named};
pub use current::Current;
pub use describe::{BufferRange, Description, Image};
pub use error::{Error, Fault, Result};
pub use format::{Channels, Component, Format};
pub use group::Group;
pub use hidden::{Fence, Hidden};
pub use image_transfer::{Pixels, Region};
pub use interop::{Export, Placement};
pub use quirks::Quirks;
pub use symbols::is_current_in_global_scope;
pub use target::{Kind, Object, Target};
