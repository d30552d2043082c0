//! GL's part where an OpenCL driver's own sharing is given an object by its name.

use super::{GlObject, Group};
use crate::cl::Result;
use crate::gl::{self, Description};

impl Group {
    pub fn hidden_context(&self) -> gl::Handle {
        self.0.hidden_context()
    }

    /// Whether Mesa might crash if a driver had it export `object`: it reads level 0 of a texture
    /// without a look at whether there is one.
    pub fn export_may_crash(&self, object: gl::Object) -> bool {
        let has_raised_base = |object: GlObject| matches!(object.description, Description::Image(image) if image.base_level != 0);
        object.level > 0
            && self.0.has_interop()
            && GlObject::new(self, object).is_ok_and(has_raised_base)
    }
}

impl GlObject {
    /// Whether an OpenCL driver can have Mesa export a buffer of its group, or else an image.
    pub fn lets_driver_export(&self, is_buffer: bool) -> bool {
        self.group.has_interop() && !(is_buffer && self.group.quirks().crashes_exporting_buffers())
    }

    /// Runs `call` on a thread where the hidden context of its group is current.
    pub fn on_hidden_context<T: Send>(&self, call: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.group.call(|_| Ok(call()))?
    }
}
