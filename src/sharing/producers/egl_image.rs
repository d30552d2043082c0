//! An EGL image as a producer. It is reached through a private renderbuffer on its storage.

use std::fmt;

use super::private::Private;
use super::{
    Description, Direction, Export, GlName, GlObject, Group, HostRegion, Producer, Staging,
    StorageKey, Twin, Usage,
};
use crate::cl::sys::*;
use crate::cl::{Result, ensure};
use crate::dmabuf::PciAddress;
use crate::gl::{self, LayerAccess};
use crate::sharing::policy::Route;
use crate::sharing::region::Region;

pub struct EglImage {
    handle: gl::Handle,
    inner: GlObject,
    takes_writes: bool,
    _wrapper: Private,
}

impl EglImage {
    /// `group` is that of the image's display.
    pub fn new(group: &Group, handle: gl::Handle) -> Result<Self> {
        let group = &group.share_group;
        let wrapper = Private::new(group, |hidden| hidden.wrap_egl_image(handle))?;
        let mut inner = GlObject::inspect(group, wrapper.object)?;
        let mut takes_writes = true;
        if let gl::Description::Image(image) = &mut inner.description {
            let access = group.call(|hidden| {
                image.is_egl_layer = hidden.is_egl_layer(handle, wrapper.object, image)?;
                match image.is_egl_layer {
                    true => hidden.egl_layer_access(image.format),
                    false => Ok(LayerAccess::ReadWrite),
                }
            })?;
            ensure!(
                access != LayerAccess::None,
                CL_INVALID_OPERATION,
                "this GL driver takes an EGL image of any face or slice for the first: share the \
                 texture with clCreateFromGLTexture"
            );
            takes_writes = access == LayerAccess::ReadWrite;
        }
        Ok(Self {
            handle,
            inner,
            takes_writes,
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
            takes_writes: self.takes_writes,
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
        self.inner.objection(route, usage)
    }

    fn export(&self, mut usage: Usage) -> Result<Export> {
        // The contexts that use the image are in other groups, where nothing could mend a move.
        usage.policy.protects_bindings = true;
        self.inner.export(usage)
    }

    fn create_twin(&self, export: &Export) -> Result<Twin> {
        self.inner.create_twin(export)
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
