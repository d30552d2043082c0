//! The hidden context, whose state is ours to change.

use std::ops::Deref;

use crate::gl::error::{fault, require};
use crate::gl::sys::*;
use crate::gl::{Current, Handle, Kind, Object, Quirks, Result};

/// What the driver's contexts of this API can do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    pub es: bool,
    version: (u32, u32),
    pub direct_state_access: bool,
    pub storage_buffers: bool,
    pub texture_sub_image: bool,
    pub copy_image: bool,
    pub egl_image: bool,
    pub quirks: Quirks,
}

impl Capabilities {
    pub fn of(gl: Gl) -> Self {
        let text = gl.string(GL_VERSION);
        let es = gl.is_es();
        let mut numbers = text
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|n| n.parse().ok());
        let version = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
        let extensions: Vec<_> = (0..gl.integer(GL_NUM_EXTENSIONS) as u32)
            .map(|index| gl.string_at(GL_EXTENSIONS, index))
            .collect();
        let has = |wanted| extensions.iter().any(|name| name == wanted);
        Self {
            es,
            version,
            direct_state_access: has("GL_ARB_direct_state_access"),
            storage_buffers: es || version >= (4, 3),
            texture_sub_image: has("GL_ARB_get_texture_sub_image"),
            copy_image: has("GL_ARB_copy_image") || (es && version >= (3, 2)),
            egl_image: has("GL_OES_EGL_image"),
            quirks: Quirks::of(&gl.string(GL_RENDERER)),
        }
    }
}

/// Nothing stays bound between jobs, so the hidden context keeps no deleted object alive.
pub struct Hidden<'a>(Current<'a>);

impl<'a> Deref for Hidden<'a> {
    type Target = Current<'a>;

    fn deref(&self) -> &Current<'a> {
        &self.0
    }
}

/// A fence of the hidden context's, to be given to [`Hidden::wait`].
pub struct Fence(Handle);

/// Runs a closure when it goes out of scope.
pub(in crate::gl) struct Undo<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for Undo<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl<'a> Hidden<'a> {
    pub(in crate::gl) fn new(current: Current<'a>) -> Self {
        let hidden = Self(current);
        hidden.take_error();
        hidden
    }

    pub(in crate::gl) fn prepare(&self) -> Result<()> {
        let Capabilities { es, version, .. } = self.group.capabilities();
        require!(
            version >= if es { (3, 1) } else { (3, 2) },
            Context,
            "sharing needs OpenGL 3.2 or OpenGL ES 3.1, and the driver has {}",
            self.gl.string(GL_VERSION)
        );
        self.gl.glPixelStorei(GL_PACK_ALIGNMENT, 1);
        self.gl.glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
        if !es {
            self.gl.glClampColor(GL_CLAMP_READ_COLOR, 0);
        }
        self.check("set up a hidden context")
    }

    /// Clears the error flags, and gives the first that was set.
    pub(in crate::gl) fn take_error(&self) -> GLenum {
        let first = self.gl.glGetError();
        // A lost context reports an error for ever.
        let _ = first != GL_NO_ERROR && (0..8).any(|_| self.gl.glGetError() == GL_NO_ERROR);
        first
    }

    pub(in crate::gl) fn check(&self, action: &str) -> Result<()> {
        match self.take_error() {
            GL_NO_ERROR => Ok(()),
            GL_OUT_OF_MEMORY => Err(fault!(Resources, "GL had no memory to {action}")),
            error => Err(fault!(
                Operation,
                "GL refused to {action} (error {error:#06x})"
            )),
        }
    }

    pub(in crate::gl) fn bind_buffer(&self, target: GLenum, name: u32) -> Undo<impl FnMut()> {
        self.gl.glBindBuffer(target, name);
        Undo(move || self.gl.glBindBuffer(target, 0))
    }

    /// Binds a texture or renderbuffer that exists. WindowSystem an unused name would create one.
    pub(in crate::gl) fn bind(&self, object: Object) -> Result<Undo<impl FnMut()>> {
        let (gl, Object { target, name, .. }) = (self.gl, object);
        let bind = move |name| match target.kind {
            Kind::Renderbuffer => gl.glBindRenderbuffer(GL_RENDERBUFFER, name),
            _ => gl.glBindTexture(target.bind_name, name),
        };
        if target.kind == Kind::Renderbuffer {
            require!(
                gl.glIsRenderbuffer(name) != 0,
                Object,
                "{name} is not a GL renderbuffer"
            );
            bind(name);
        } else {
            require!(
                gl.glIsTexture(name) != 0,
                Object,
                "{name} is not a GL texture"
            );
            bind(name);
            let bound = gl.integer(target.binding_query) as u32 == name;
            self.take_error();
            require!(bound, Object, "texture {name} is not a {}", target.label);
        }
        Ok(Undo(move || bind(0)))
    }

    /// A fence that follows the application's `GLsync`, which may then be deleted at any time.
    pub fn follow_gl_sync(&self, sync: Handle) -> Result<Fence> {
        require!(
            self.gl.glIsSync(sync.raw()) != 0,
            Object,
            "{sync} is not a sync object of the share group"
        );
        self.gl.glWaitSync(sync.raw(), 0, u64::MAX);
        self.flushed_fence()
    }

    /// As [`Self::follow_gl_sync`], for an `EGLSync`.
    pub fn follow_egl_sync(&self, sync: Handle) -> Result<Fence> {
        require!(
            self.group.window_system.wait_for_fence(sync),
            Object,
            "{sync} is not a fence of that EGL display"
        );
        self.flushed_fence()
    }

    fn flushed_fence(&self) -> Result<Fence> {
        let fence = Fence(Handle::of(self.fence()?));
        self.flush();
        Ok(fence)
    }

    pub fn wait(&self, fence: Fence) -> Result<()> {
        self.consume(fence.0.raw())
    }
}
