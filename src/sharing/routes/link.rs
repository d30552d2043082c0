//! How an object's contents reach its store.

use std::sync::Arc;

use super::consumer::Way;
use super::staged::Stage;
use super::{Consumer, copy};
use crate::cl::Result;
use crate::cl::handle::{Handle, Mem, Queue};
use crate::sharing::driver::HostStore;
use crate::sharing::policy::Route;
use crate::sharing::producers::{Direction, Identity, Producer};
use crate::sharing::region::Region;

#[derive(Clone)]
pub enum Link {
    /// The store lies on this storage of GL's.
    ZeroCopy(Identity, Way),
    Staged(Arc<Stage>),
    Copy {
        /// The store was imported, and the importer could not give it memory of its own.
        is_import: bool,
    },
    /// The `copy` route, to and from a store that lies in host memory of ours.
    CopyOnHost(Arc<HostStore>),
}

/// What a copy is made between.
#[derive(Clone, Copy)]
pub struct Ends<'a> {
    pub producer: &'a dyn Producer,
    pub consumer: &'a Consumer,
    pub store: Handle<'a, Mem>,
    /// The application has a mapping of the store, or has asked for one.
    pub is_mapped: bool,
    /// A private one, on which nothing waits for the application.
    pub queue: Handle<'a, Queue>,
}

impl Link {
    pub fn route(&self) -> Route {
        match self {
            Self::ZeroCopy(..) => Route::ZeroCopy,
            Self::Staged(_) => Route::Staged,
            Self::Copy { .. } | Self::CopyOnHost(_) => Route::Copy,
        }
    }

    /// The storage of GL's that the store lies on.
    #[inline]
    pub fn storage(&self) -> Option<Identity> {
        match self {
            Self::ZeroCopy(identity, _) => Some(*identity),
            _ => None,
        }
    }

    /// How the device reaches GL's memory or the staging memory, if it reaches either.
    pub(super) fn way(&self) -> Option<Way> {
        match self {
            Self::ZeroCopy(_, way) => Some(*way),
            Self::Staged(stage) => Some(stage.way),
            Self::Copy { .. } | Self::CopyOnHost(_) => None,
        }
    }

    /// Whether GL writes to the store's own memory, where the driver does not see it.
    pub fn gl_writes_store(&self) -> bool {
        match self {
            Self::ZeroCopy(..) => true,
            Self::Staged(stage) => stage.is_the_store(),
            Self::Copy { .. } | Self::CopyOnHost(_) => false,
        }
    }

    /// Whether the importer must hand the store itself to the device and back.
    #[inline]
    pub fn store_is_import(&self) -> bool {
        match self {
            Self::ZeroCopy(_, way) => *way == Way::Import,
            Self::Staged(stage) => stage.is_the_store() && stage.way == Way::Import,
            Self::Copy { is_import } => *is_import,
            Self::CopyOnHost(_) => false,
        }
    }

    pub fn copy_and_wait(&self, ends: Ends, direction: Direction, region: Region) -> Result<()> {
        match self {
            Self::ZeroCopy(..) => Ok(()),
            Self::Staged(stage) => stage.copy_and_wait(ends, direction, region),
            Self::CopyOnHost(store) => store.with_region(region, |bytes, pitches| {
                copy::in_gl(ends, direction, region, bytes, Some(pitches))
            }),
            Self::Copy { is_import } => {
                let import = is_import.then_some(ends.store);
                let copy = || match ends.is_mapped {
                    true => copy::through_heap(ends, direction, region),
                    false => copy::through_mapping(ends, direction, region),
                };
                ends.consumer.run_and_wait(ends.queue, import, copy)
            }
        }
    }
}
