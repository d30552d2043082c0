//! The record of a memory object that stands for a GL object or an EGL image.

use std::sync::Arc;

use super::context::SharedContext;
use super::routes::choice::Choice;
use super::routes::{Direction, Link};
use crate::cl::Result;
use crate::cl::sys::*;
use crate::gl::{self, Channels, Description, ShareGroup};
use crate::lock::Mutex;

pub const ACCESS_FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;

/// Which pair of acquire and release calls an object belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Gl,
    Egl,
}

/// A GL object of our own, deleted with this value.
pub struct Private {
    pub group: Arc<ShareGroup>,
    pub object: gl::Object,
}

impl Drop for Private {
    fn drop(&mut self) {
        // If the display has gone, so has the object.
        let _ = self.group.call(|hidden| {
            hidden.delete(self.object);
            Ok(())
        });
    }
}

/// What is being shared, and how the application may use it.
#[derive(Clone)]
pub struct Source {
    pub context: Arc<SharedContext>,
    pub group: Arc<ShareGroup>,
    pub object: gl::Object,
    pub description: Description,
    /// As the application is told them.
    pub flags: cl_mem_flags,
    /// Set where `object` is our own wrapper of an EGL image.
    pub wrapper: Option<Arc<Private>>,
}

impl Source {
    pub fn origin(&self) -> Origin {
        if self.wrapper.is_some() {
            Origin::Egl
        } else {
            Origin::Gl
        }
    }

    /// What the driver is given. Limits on the host are kept from it, as they would bind us too.
    pub fn access(&self) -> cl_mem_flags {
        self.flags & ACCESS_FLAGS
    }

    pub fn is_writable(&self) -> bool {
        self.flags & CL_MEM_READ_ONLY == 0
    }

    /// The channels keep the order that the application was told, whatever the image has `now`.
    pub fn format_for(&self, now: &gl::Image) -> gl::Format {
        match self.description {
            Description::Image(shared) => shared.format,
            Description::Bytes(..) => now.format,
        }
    }

    /// Its format, if it is a depth and stencil texture.
    pub fn depth_stencil(&self) -> Option<gl::Format> {
        match self.description {
            Description::Image(image) if image.format.channels == Channels::DepthStencil => {
                Some(image.format)
            }
            _ => None,
        }
    }
}

/// It lives in the map of objects from the creation of the `cl_mem` to its destructor callback.
pub struct SharedObject {
    pub source: Source,
    /// The `cl_mem` that holds the contents: the application's own, or for a buffer texture the
    /// buffer beneath it. Not a reference; it lasts as long as the application's.
    store: usize,
    pub state: Mutex<State>,
}

pub struct State {
    pub link: Link,
    pub choice: Choice,
    pub acquired: bool,
    last_copy: Result<()>,
}

impl SharedObject {
    pub fn new(source: Source, store: cl_mem, link: Link, choice: Choice) -> Self {
        Self {
            source,
            store: store as usize,
            state: Mutex::new(State {
                link,
                choice,
                acquired: false,
                last_copy: Ok(()),
            }),
        }
    }

    /// The outcome of the latest copy that GL was to make for it.
    pub fn last_copy(&self) -> Result<()> {
        self.state.lock().last_copy.clone()
    }

    pub fn note_copy(&self, direction: Direction, outcome: &Result<()>) {
        let mut state = self.state.lock();
        state.last_copy = outcome.clone();
        if direction == Direction::ToOpenCl && outcome.is_err() {
            state.acquired = false;
        }
    }

    pub fn store(&self) -> cl_mem {
        self.store as cl_mem
    }
}
