//! GL's part where an OpenCL driver's own sharing is given an object by its name.

use super::{GlObject, Group};
use crate::cl::Result;
use crate::gl::{self, Description};

impl Group {
    pub fn hidden_context(&self) -> gl::Handle {
        self.share_group.hidden_context()
    }

    /// Whether Mesa might crash if a driver had it export `object`: it reads level 0 of a texture
    /// without a look at whether there is one.
    pub fn export_may_crash(&self, object: gl::Object) -> bool {
        let has_raised_base = |object: GlObject| match object.description {
            Description::Image(image) => image.base_level != 0,
            Description::Bytes(..) => false,
        };
        object.level > 0
            && self.share_group.has_interop()
            && GlObject::new(self, object).is_ok_and(has_raised_base)
    }
}

impl GlObject {
    /// Whether an OpenCL driver can have Mesa export objects of its group.
    pub fn lets_driver_export(&self) -> bool {
        self.group.has_interop()
    }

    pub fn lets_driver_export_buffers(&self) -> bool {
        self.lets_driver_export() && !self.group.quirks().crashes_exporting_buffers()
    }

    /// Runs `call` on a thread where the hidden context of its group is current.
    pub fn on_hidden_context<T: Send>(&self, call: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.group.call(|_| Ok(call()))?
    }
}
