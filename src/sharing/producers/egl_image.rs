//! An EGL image as a producer. It is reached through a private renderbuffer on its storage.

use std::fmt;

use super::private::Private;
use super::{
    Description, Direction, Export, GlName, GlObject, Group, HostRegion, Producer, Staging,
    StorageKey, Twin, Usage,
};
use crate::cl::{ImageFormat, Result};
use crate::dmabuf::PciAddress;
use crate::gl;
use crate::sharing::policy::Route;
use crate::sharing::region::Region;

pub struct EglImage {
    handle: gl::Handle,
    inner: GlObject,
    /// It is a face or slice other than the first, which GL reads rightly but would write to, and
    /// export, as the first.
    is_later_layer: bool,
    _wrapper: Private,
}

impl EglImage {
    /// `group` is that of the image's display.
    pub fn new(group: &Group, handle: gl::Handle) -> Result<Self> {
        let wrapper = Private::new(&group.0, |hidden| hidden.wrap_egl_image(handle))?;
        let inner = GlObject::inspect(&group.0, wrapper.object)?;
        let is_later_layer = match &inner.description {
            gl::Description::Image(image) => group
                .0
                .call(|hidden| hidden.is_later_layer(handle, inner.object, image))?,
            gl::Description::Bytes(..) => false,
        };
        Ok(Self {
            handle,
            inner,
            is_later_layer,
            _wrapper: wrapper,
        })
    }
}

impl fmt::Display for EglImage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "EGL image {}", self.handle)
    }
}

impl Producer for EglImage {
    fn describe(&self) -> Description {
        Description {
            takes_writes: !self.is_later_layer,
            ..self.inner.describe()
        }
    }

    fn gl_name(&self) -> Option<GlName> {
        None
    }

    fn storage_key(&self) -> StorageKey {
        StorageKey::EglImage(self.handle.0)
    }

    fn exporting_gpu(&self) -> Result<Option<PciAddress>, &'static str> {
        self.inner.exporting_gpu()
    }

    fn objection(&self, route: Route, usage: Usage) -> Option<&'static str> {
        if route == Route::ZeroCopy && self.is_later_layer {
            return Some("the EGL image starts inside another texture");
        }
        self.inner.objection(route, usage)
    }

    fn export(&self, usage: Usage) -> Result<Export> {
        self.inner.export(usage)
    }

    fn adopt_format(&mut self, format: ImageFormat) {
        self.inner.adopt_format(format);
    }

    fn create_twin(&self, export: &Export) -> Result<Twin> {
        self.inner.create_twin(export)
    }

    fn create_staging(&self) -> Result<(Staging, Export)> {
        self.inner.create_staging()
    }

    fn check_copies(&self) -> Result<()> {
        self.inner.check_copies()
    }

    fn copy_on_host(&self, direction: Direction, parts: &mut [HostRegion]) -> Result<()> {
        self.inner.copy_on_host(direction, parts)
    }

    fn copy_staged(&self, direction: Direction, region: Region, staging: &Staging) -> Result<()> {
        self.inner.copy_staged(direction, region, staging)
    }

    fn gl_object(&self) -> &GlObject {
        &self.inner
    }
}
