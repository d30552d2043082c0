//! A GL share group, and the context of it that a calling thread has.

use std::sync::Arc;

use super::recent::Recent;
use super::{Producer, SyncPoint};
use crate::cl::Result;
use crate::dmabuf::PciAddress;
use crate::gl::{self, AppContext, Current, ShareGroup};
use crate::sharing::Few;

/// A share group as one OpenCL context uses it.
#[derive(Clone)]
pub struct Group {
    pub(super) share_group: Arc<ShareGroup>,
    pub(super) recent: Arc<Recent>,
}

/// A context of the application's that is in the group, and current on this thread.
pub struct Caller<'a>(pub(super) Current<'a>);

impl Group {
    pub fn join(context: AppContext) -> Result<Self> {
        Ok(Self::new(ShareGroup::join(context)?))
    }

    pub(super) fn new(share_group: Arc<ShareGroup>) -> Self {
        Self {
            share_group,
            recent: Arc::default(),
        }
    }

    pub fn pci_address(&self) -> Option<PciAddress> {
        self.share_group.pci_address()
    }

    /// This also has that context show what other threads have copied since it was last seen.
    #[inline]
    pub fn caller(&self) -> Option<Caller<'_>> {
        self.share_group.current().map(Caller)
    }

    /// The application may delete its sync object once this has returned.
    pub fn follow_gl_sync(&self, sync: gl::Handle) -> Result<SyncPoint> {
        Ok(self.share_group.follow_gl_sync(sync)?)
    }
}

impl Caller<'_> {
    /// Has this context's bindings show what has been copied into these objects.
    pub fn refresh_after_copy<'a>(&self, producers: impl Iterator<Item = &'a dyn Producer>) {
        let objects: Few<_> = producers
            .map(|producer| producer.gl_object().object)
            .collect();
        if !objects.is_empty() {
            self.0.refresh_after_copy(&objects);
        }
    }
}
