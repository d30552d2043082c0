//! What one command may write, as the ownership of each storage is told.

use std::sync::Arc;

use super::SharedObject;
use super::progress::Progress;
use super::storage::Ownership;
use crate::cl::handle::{Id, Queue};
use crate::sharing::region::Region;

pub struct Access {
    pub object: Arc<SharedObject>,
    /// What the command may write, in the object's store.
    pub written: Option<Region>,
}

impl Access {
    /// Whether both may write to one storage, through different memory objects.
    pub(super) fn is_rival_of(&self, other: &Self) -> bool {
        self.written.is_some()
            && other.written.is_some()
            && Arc::ptr_eq(&self.object.storage, &other.object.storage)
            && !Arc::ptr_eq(&self.object, &other.object)
    }
}

/// The writes of a command that the driver has yet to take. If this is dropped before
/// [`Self::keep`], they count as failed.
pub(super) struct Writes<'a> {
    accesses: &'a [Access],
    queue: Id<Queue>,
    /// `None` if the command only reads.
    progress: Option<Arc<Progress>>,
}

impl<'a> Writes<'a> {
    pub fn new(
        accesses: &'a [Access],
        queue: Id<Queue>,
        progress: impl FnOnce() -> Arc<Progress>,
    ) -> Self {
        let may_write = accesses.iter().any(|access| access.written.is_some());
        Self {
            accesses,
            queue,
            progress: may_write.then(progress),
        }
    }

    pub fn progress(&self) -> Option<&Progress> {
        self.progress.as_deref()
    }

    pub fn go_to(&self, object: &SharedObject) -> bool {
        self.regions(object).next().is_some()
    }

    /// `ownership` must have stayed locked since the object was found fresh or given its refresh.
    /// Otherwise a sibling's refresh could run in between, and take the object for unwritten.
    ///
    /// True if the object is being loaded and the command would not wait for that.
    pub fn note(&self, object: &SharedObject, ownership: &mut Ownership) -> bool {
        let Some(progress) = &self.progress else {
            return false;
        };
        let mut meets_load = false;
        for region in self.regions(object) {
            meets_load |= ownership.write(object.member, self.queue, region, Arc::clone(progress));
        }
        meets_load
    }

    /// The driver has taken the command.
    pub fn keep(mut self) {
        self.progress = None;
    }

    fn regions(&self, object: &SharedObject) -> impl Iterator<Item = Region> {
        self.accesses
            .iter()
            .filter(move |access| std::ptr::eq(&*access.object, object))
            .filter_map(|access| access.written)
    }
}

impl Drop for Writes<'_> {
    fn drop(&mut self) {
        if let Some(progress) = &self.progress {
            progress.refused();
        }
    }
}
