//! Finds the call, attributes and configuration with which GLX makes a context of ours.

use std::ffi::c_int;
use std::sync::atomic::Ordering;

use x11_dl::glx::arb::{
    GLX_CONTEXT_COMPATIBILITY_PROFILE_BIT_ARB as COMPATIBILITY_PROFILE, GLX_CONTEXT_FLAGS_ARB,
    GLX_CONTEXT_MAJOR_VERSION_ARB as MAJOR, GLX_CONTEXT_MINOR_VERSION_ARB as MINOR,
    GLX_CONTEXT_PROFILE_MASK_ARB as PROFILE,
};
use x11_dl::glx::{GLX_DRAWABLE_TYPE, GLX_FBCONFIG_ID, GLX_PBUFFER_BIT, GLX_RGBA_TYPE};

use super::{Glx, Raw};
use crate::gl::Handle;
use crate::gl::winsys::x_errors::Request;
use crate::gl::winsys::{Attributes, WindowSystem, distinct, symbols};

const GLX_CONTEXT_ROBUST_ACCESS_BIT_ARB: c_int = 0x4;
const GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB: c_int = 0x8256;
const GLX_LOSE_CONTEXT_ON_RESET_ARB: c_int = 0x8252;
const GLX_CONTEXT_OPENGL_NO_ERROR_ARB: c_int = 0x31B3;

const DIRECT: c_int = 1;

type CreateContext = unsafe extern "C" fn(Raw, Raw, Raw, c_int, *const c_int) -> Raw;

/// A driver may give exactly the version that is asked for, and may have a newer core profile than
/// its compatibility profile. The last two are for one that takes no profile, or is old and must tell
/// its version.
const ATTRIBUTES: Attributes = Attributes {
    versions: &[
        &[MAJOR, 4, MINOR, 5, PROFILE, COMPATIBILITY_PROFILE],
        &[MAJOR, 3, MINOR, 2, PROFILE, COMPATIBILITY_PROFILE],
        &[MAJOR, 3, MINOR, 2],
        &[MAJOR, 3],
        &[],
    ],
    loses_context_on_reset: [
        GLX_CONTEXT_RESET_NOTIFICATION_STRATEGY_ARB,
        GLX_LOSE_CONTEXT_ON_RESET_ARB,
    ],
    robust_access: [GLX_CONTEXT_FLAGS_ARB, GLX_CONTEXT_ROBUST_ACCESS_BIT_ARB],
    no_error: [GLX_CONTEXT_OPENGL_NO_ERROR_ARB, 1],
    end: 0,
};

/// One way to ask for a context.
pub(super) struct Recipe {
    pub config: Handle,
    /// `None` for `glXCreateNewContext`, which takes none.
    attributes: Option<Vec<c_int>>,
}

impl Recipe {
    pub fn request(&self) -> Request {
        match self.attributes {
            Some(_) => Request::CreateContextAttribs,
            None => Request::CreateNewContext,
        }
    }
}

impl Glx {
    /// The first way that works, and the context that it has made.
    pub(super) fn find_recipe(&self, share: Handle) -> Option<(Recipe, Handle)> {
        let id = self.query(share, GLX_FBCONFIG_ID);
        let own = id.and_then(|id| self.first_config(&[GLX_FBCONFIG_ID, id, 0]));
        let configs = distinct([
            own.filter(|config| self.has_pbuffers(*config)),
            self.first_config(&[GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, 0]),
            own,
            self.first_config(&[0]),
        ]);
        let try_with = |attributes: Option<Vec<c_int>>| {
            configs.iter().find_map(|&config| {
                let attributes = attributes.clone();
                let recipe = Recipe { config, attributes };
                let context = self.create_by(&recipe, share)?;
                Some((recipe, context))
            })
        };
        let with_attributes = || ATTRIBUTES.lists().into_iter().map(Some).find_map(try_with);
        self.x
            .trapping_errors(Request::CreateContextAttribs, with_attributes)
            .or_else(|| {
                self.x
                    .trapping_errors(Request::CreateNewContext, || try_with(None))
            })
    }

    pub(super) fn create_by(&self, recipe: &Recipe, share: Handle) -> Option<Handle> {
        let (display, config, share) = (self.display(), recipe.config.raw(), share.raw());
        // SAFETY: the display is open, the context is live, the list is terminated, and that is the
        // function's type.
        Handle::live(unsafe {
            match &recipe.attributes {
                Some(list) => {
                    let create: CreateContext =
                        symbols::function(self.function(c"glXCreateContextAttribsARB"))?;
                    create(display, config, share, DIRECT, list.as_ptr())
                }
                None => {
                    (self.glx.glXCreateNewContext)(display, config, GLX_RGBA_TYPE, share, DIRECT)
                }
            }
        })
    }

    /// The first that has the attributes of this terminated list.
    fn first_config(&self, wanted: &[c_int]) -> Option<Handle> {
        let (screen, mut count) = (self.screen.load(Ordering::Relaxed), 0);
        // SAFETY: the display is open. The answer holds `count` entries and is ours to free.
        unsafe {
            let configs =
                (self.glx.glXChooseFBConfig)(self.display(), screen, wanted.as_ptr(), &mut count);
            let first = configs.as_ref().filter(|_| count > 0).copied();
            self.x.free(configs.cast());
            first.map(Handle::of)
        }
    }

    fn has_pbuffers(&self, config: Handle) -> bool {
        let mut kinds = 0;
        // SAFETY: the display is open, and the configuration is its own.
        unsafe {
            (self.glx.glXGetFBConfigAttrib)(
                self.display(),
                config.raw(),
                GLX_DRAWABLE_TYPE,
                &mut kinds,
            )
        };
        kinds & GLX_PBUFFER_BIT != 0
    }
}
