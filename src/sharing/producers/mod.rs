//! What is shared: GL objects and EGL images, behind one trait.

mod canary;
mod description;
mod egl_groups;
mod egl_image;
mod export;
mod formats;
mod gl_object;
mod layout;
mod native;
mod objections;
mod private;
mod recent;
mod share_group;
mod staging;
mod synchronise;

use std::fmt::Display;
use std::sync::Arc;

pub use description::{Description, GlName, Shown, Stored};
pub use egl_groups::EglGroups;
pub use egl_image::EglImage;
pub use export::{Export, Identity, ImageClass, Place};
pub use gl_object::GlObject;
pub use private::Twin;
pub use share_group::{Caller, Group};
pub use staging::Staging;
pub use synchronise::{Check, SyncPoint, synchronise};

use super::policy::{Policy, Route};
use super::region::Region;
use crate::cl::Result;
use crate::dmabuf::PciAddress;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// As an acquire copies.
    ToOpenCl,
    /// As a release copies.
    ToGl,
}

/// How an object is to be used.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// By kernels.
    pub is_writable: bool,
    /// The OpenCL driver's own sharing would have Mesa export it anyway, and knows its layout.
    pub driver_exports: bool,
    pub policy: Policy,
}

/// Equal for two producers of one context that are known to have the same memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StorageKey {
    /// Also for a buffer texture on it.
    Buffer(u32),
    Image {
        target: u32,
        name: u32,
        level: i32,
    },
    EglImage(usize),
}

/// A region of an object, in host memory.
pub struct HostRegion<'a> {
    pub region: Region,
    pub bytes: &'a mut [u8],
    /// Of rows and slices. `None` if the region is packed.
    pub pitches: Option<[usize; 2]>,
}

/// Each copy waits until GL has made it, and fails if the object has lost its shape.
pub trait Producer: Display + Send + Sync {
    fn describe(&self) -> Description;

    /// `None` for an EGL image.
    fn gl_name(&self) -> Option<GlName>;

    fn storage_key(&self) -> StorageKey;

    /// The GPU that its exports lie on, if GL says. An error says why there are no exports.
    fn exporting_gpu(&self) -> Result<Option<PciAddress>, &'static str>;

    /// What GL's side has against a route, for a call on this thread.
    fn objection(&self, route: Route, usage: Usage) -> Option<&'static str>;

    fn export(&self, usage: Usage) -> Result<Export>;

    /// For the call that shares it. An object that is shared in each frame gets one export for all.
    fn export_or_reuse(&self, usage: Usage) -> Result<Arc<Export>> {
        self.export(usage).map(Arc::new)
    }

    /// A private image that is stored as the exported one is.
    fn create_twin(&self, export: &Export) -> Result<Twin>;

    /// Fails if copies of this object could not work.
    fn check_copies(&self) -> Result<()>;

    fn copy_on_host(&self, direction: Direction, parts: &mut [HostRegion]) -> Result<()>;

    /// A buffer's region lies at its own offset in the staging buffer, and an image's where that
    /// buffer says.
    fn copy_staged(&self, direction: Direction, region: Region, staging: &Staging) -> Result<()>;

    /// The GL object through which it is reached, for [`synchronise`] and [`Caller`].
    fn gl_object(&self) -> &GlObject;
}
