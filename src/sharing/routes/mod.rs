//! The three routes, the choice between them, and the canary.
//!
//! A route makes the memory object that holds an object's contents, its store, and copies between
//! the two. It knows nothing of when that is due.

mod canary;
mod choice;
mod connect;
mod consumer;
mod copy;
mod image_canary;
mod link;
mod native;
mod staged;
mod staging_canary;
mod staging_memory;
mod zero_copy;

pub use connect::{Connected, Connection, connect};
pub use consumer::Consumer;
pub use link::{Ends, Link};

use super::policy::Policy;
use super::producers::{Producer, Usage};
use crate::cl::sys::{CL_MEM_READ_ONLY, cl_mem_flags};

/// An object that is to be shared, or has been.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub producer: &'a dyn Producer,
    pub consumer: &'a Consumer,
    /// How kernels may use it.
    pub access: cl_mem_flags,
    pub policy: Policy,
}

impl Request<'_> {
    #[inline]
    pub fn usage(&self) -> Usage {
        Usage {
            is_writable: self.access != CL_MEM_READ_ONLY,
            driver_exports: (self.consumer.native.as_ref()).is_some_and(|it| !it.is_opaque()),
            policy: self.policy,
        }
    }
}
