//! Reads and writes of images that are all waited for at once.

use std::marker::PhantomData;

use super::Driver;
use crate::cl::Result;
use crate::cl::handle::{Handle, Mem, Queue};
use crate::cl::sys::*;
use crate::sharing::region::Region;

/// Enqueues copies that use their bytes for as long as `'bytes` lasts.
pub struct HostCopies<'a, 'bytes> {
    driver: &'a Driver,
    queue: Handle<'a, Queue>,
    /// Keeps `'bytes` from being shortened.
    bytes: PhantomData<fn(&'bytes ()) -> &'bytes ()>,
}

impl Driver {
    /// Has `work` enqueue copies on an in-order queue. They have ended when this returns, but only
    /// a wait of `work`'s own tells whether they have failed.
    pub fn with_host_copies<'bytes, T>(
        &self,
        queue: Handle<Queue>,
        work: impl FnOnce(&HostCopies<'_, 'bytes>) -> T,
    ) -> T {
        work(&HostCopies {
            driver: self,
            queue,
            bytes: PhantomData,
        })
    }
}

impl<'bytes> HostCopies<'_, 'bytes> {
    /// `bytes` is to hold the region, packed.
    pub fn read(&self, image: Handle<Mem>, region: Region, bytes: &'bytes mut [u8]) -> Result<()> {
        let Self { driver, queue, .. } = *self;
        // SAFETY: the bytes outlive this value, whose drop waits.
        unsafe { driver.read_image(queue, image, CL_FALSE, region, bytes) }
    }

    /// `bytes` holds the region, packed.
    pub fn write(&self, image: Handle<Mem>, region: Region, bytes: &'bytes [u8]) -> Result<()> {
        let Self { driver, queue, .. } = *self;
        // SAFETY: as above.
        unsafe { driver.write_image(queue, image, CL_FALSE, region, bytes) }
    }
}

impl Drop for HostCopies<'_, '_> {
    fn drop(&mut self) {
        let _ = self.driver.wait_for_queue(self.queue);
    }
}
