//! Reads the GL context out of a list of context properties.

use crate::cl::handle::{Id, Platform};
use crate::cl::sys::*;
use crate::cl::{Result, ensure};
use crate::gl::{Api, AppContext, Handle};

const BINDINGS: [cl_context_properties; 4] = [
    CL_EGL_DISPLAY_KHR,
    CL_GLX_DISPLAY_KHR,
    CL_WGL_HDC_KHR,
    CL_CGL_SHAREGROUP_KHR,
];

/// A list of names and values, with its final zero. Empty if the application gave none.
#[derive(Clone, Copy)]
pub struct Properties<'a>(pub &'a [cl_context_properties]);

fn is_about_gl(name: cl_context_properties) -> bool {
    name == CL_GL_CONTEXT_KHR || BINDINGS.contains(&name)
}

/// Whether sharing answers for it, so that a driver which does not share is not given it.
fn is_about_sharing(name: cl_context_properties) -> bool {
    is_about_gl(name) || name == CL_CONTEXT_INTEROP_USER_SYNC
}

impl Properties<'_> {
    fn pairs(self) -> impl Iterator<Item = [cl_context_properties; 2]> {
        self.0.as_chunks().0.iter().copied()
    }

    fn names(self) -> impl Iterator<Item = cl_context_properties> {
        self.pairs().map(|[name, _]| name)
    }

    /// Zero is every property's default, so it counts as unset.
    pub fn value(self, wanted: cl_context_properties) -> Option<usize> {
        self.pairs()
            .find(|[name, value]| *name == wanted && *value != 0)
            .map(|[_, value]| value as usize)
    }

    pub fn has(self, wanted: cl_context_properties) -> bool {
        self.names().any(|name| name == wanted)
    }

    pub fn mentions_gl(self) -> bool {
        self.names().any(is_about_gl)
    }

    /// Whether the application has said that it orders GL and OpenCL by itself.
    pub fn has_user_sync(self) -> bool {
        self.value(CL_CONTEXT_INTEROP_USER_SYNC).is_some()
    }

    /// The list as it was meant. A program that asks GLX for its context or its display gets null where
    /// the toolkit has chosen EGL, and means the EGL context that is current.
    pub fn as_meant(self) -> Vec<cl_context_properties> {
        match self.egl_behind_null_glx_handle() {
            Some(egl) => {
                log::info!("a null GLX handle is taken to mean the current EGL context");
                self.with_gl(egl)
            }
            None => self.0.to_vec(),
        }
    }

    fn egl_behind_null_glx_handle(self) -> Option<AppContext> {
        let is_given_once = |wanted| self.names().filter(|name| *name == wanted).count() == 1;
        let [egl, glx, wgl, cgl] = BINDINGS.map(|name| self.value(name));
        let context = self.value(CL_GL_CONTEXT_KHR);
        let is_for_glx = is_given_once(CL_GL_CONTEXT_KHR)
            && is_given_once(CL_GLX_DISPLAY_KHR)
            && egl.or(wgl).or(cgl).is_none();
        if !is_for_glx || context.and(glx).is_some() {
            return None;
        }
        let current = AppContext::current_on_egl()?;
        context
            .is_none_or(|context| Handle(context) == current.context)
            .then_some(current)
    }

    /// The same list, but for another GL context.
    pub fn with_gl(self, gl: AppContext) -> Vec<cl_context_properties> {
        let [context, display] =
            [gl.context, gl.display].map(|handle| handle.0 as cl_context_properties);
        let api = match gl.api {
            Api::Egl => CL_EGL_DISPLAY_KHR,
            Api::Glx => CL_GLX_DISPLAY_KHR,
        };
        let others = self.pairs().filter(|[name, _]| !is_about_gl(*name));
        let named = [CL_GL_CONTEXT_KHR, context, api, display, 0];
        others.flatten().chain(named).collect()
    }

    /// The same list, but for this platform.
    pub fn with_platform(self, platform: Id<Platform>) -> Vec<cl_context_properties> {
        let others = self
            .pairs()
            .filter(|[name, _]| *name != CL_CONTEXT_PLATFORM);
        let named = [
            CL_CONTEXT_PLATFORM,
            platform.address() as cl_context_properties,
            0,
        ];
        others.flatten().chain(named).collect()
    }

    /// What is left for a driver that does not share, with a final zero.
    pub fn without_sharing(self) -> Vec<cl_context_properties> {
        self.pairs()
            .filter(|[name, _]| !is_about_sharing(*name))
            .flatten()
            .chain([0])
            .collect()
    }

    /// The first name that is neither about sharing nor the platform.
    pub fn other(self) -> Option<cl_context_properties> {
        self.names()
            .find(|name| !is_about_sharing(*name) && *name != CL_CONTEXT_PLATFORM)
    }

    /// The rules that only the creation of a context has.
    pub fn check_for_creation(self) -> Result<()> {
        for name in self.names().filter(|name| is_about_sharing(*name)) {
            let count = self.names().filter(|other| *other == name).count();
            ensure!(
                count == 1,
                CL_INVALID_PROPERTY,
                "property {name:#x} is given {count} times"
            );
        }
        let user_sync = self.value(CL_CONTEXT_INTEROP_USER_SYNC);
        ensure!(
            user_sync.is_none_or(|value| value == CL_TRUE as usize),
            CL_INVALID_PROPERTY,
            "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false"
        );
        Ok(())
    }

    /// `None` if every GL property is unset.
    pub fn gl_context(self) -> Result<Option<AppContext>> {
        let [egl, glx, wgl, cgl] = BINDINGS.map(|name| self.value(name));
        ensure!(
            wgl.or(cgl).is_none(),
            CL_INVALID_OPERATION,
            "WGL and CGL do not exist on Linux: name a GLX or EGL display"
        );
        ensure!(
            egl.and(glx).is_none(),
            CL_INVALID_OPERATION,
            "both an EGL and a GLX display are named"
        );
        let display = egl
            .map(|display| (Api::Egl, display))
            .or(glx.map(|display| (Api::Glx, display)));
        let context = self.value(CL_GL_CONTEXT_KHR);
        ensure!(
            display.is_some() == context.is_some(),
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
            "CL_GL_CONTEXT_KHR and its display (CL_EGL_DISPLAY_KHR or CL_GLX_DISPLAY_KHR) must \
             both be given and not null"
        );
        Ok(display
            .zip(context)
            .map(|((api, display), context)| AppContext {
                api,
                display: Handle(display),
                context: Handle(context),
            }))
    }
}
