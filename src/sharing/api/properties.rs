//! Reads the GL context out of a list of context properties.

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

    pub fn mentions_gl(self) -> bool {
        self.names().any(is_about_gl)
    }

    /// What is left for the driver, with a final zero.
    pub fn without_gl(self) -> Vec<cl_context_properties> {
        self.pairs()
            .filter(|[name, _]| !is_about_gl(*name))
            .flatten()
            .chain([0])
            .collect()
    }

    /// The first name that is neither about GL nor the platform.
    pub fn other(self) -> Option<cl_context_properties> {
        self.names()
            .find(|name| !is_about_gl(*name) && *name != CL_CONTEXT_PLATFORM)
    }

    /// The rules that only the creation of a context has.
    pub fn check_for_creation(self) -> Result<()> {
        for name in self.names().filter(|name| is_about_gl(*name)) {
            let count = self.names().filter(|other| *other == name).count();
            ensure!(
                count == 1,
                CL_INVALID_PROPERTY,
                "property {name:#x} is given {count} times"
            );
        }
        let shares = self
            .pairs()
            .any(|[name, value]| is_about_gl(name) && value != 0);
        ensure!(
            !(shares
                && self
                    .names()
                    .any(|name| name == CL_CONTEXT_INTEROP_USER_SYNC)),
            CL_INVALID_PROPERTY,
            "CL_CONTEXT_INTEROP_USER_SYNC cannot be given beside a GL context"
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
