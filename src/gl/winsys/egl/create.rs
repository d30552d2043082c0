//! Finds the API, attributes and configuration with which EGL makes a context of ours.

use std::ptr::null_mut;

use khronos_egl as egl;

use super::Egl;
use crate::gl::Handle;
use crate::gl::winsys::{Attributes, distinct};

const EGL_CONTEXT_OPENGL_ROBUST_ACCESS_EXT: i32 = 0x30BF;
const EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT: i32 = 0x3138;
const EGL_CONTEXT_OPENGL_NO_ERROR_KHR: i32 = 0x31B3;

const NO_CONFIG: Handle = Handle(0);

/// What to ask of a context of ours.
#[derive(Clone, Copy)]
struct Request {
    api: u32,
    /// Attribute lists, the likeliest first.
    versions: &'static [&'static [i32]],
    reset_strategy: i32,
    robust_access: i32,
}

const MAJOR: i32 = egl::CONTEXT_MAJOR_VERSION;
const MINOR: i32 = egl::CONTEXT_MINOR_VERSION;
const PROFILE: i32 = egl::CONTEXT_OPENGL_PROFILE_MASK;
const COMPATIBILITY_PROFILE: i32 = egl::CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT;

/// A driver may give exactly the version that is asked for, and may have a newer core profile than
/// its compatibility profile.
const DESKTOP: Request = Request {
    api: egl::OPENGL_API,
    versions: &[
        &[MAJOR, 4, MINOR, 5, PROFILE, COMPATIBILITY_PROFILE],
        &[MAJOR, 3, MINOR, 2, PROFILE, COMPATIBILITY_PROFILE],
        &[MAJOR, 3, MINOR, 2],
    ],
    reset_strategy: egl::CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
    robust_access: egl::CONTEXT_OPENGL_ROBUST_ACCESS,
};
/// For a driver that takes no profile or no version, or is old and must tell its version.
const LEGACY: Request = Request {
    versions: &[&[MAJOR, 3], &[]],
    ..DESKTOP
};
/// With the legacy formats, which OpenGL ES has and the core profile lacks.
const COMPATIBILITY: Request = Request {
    versions: &[&[MAJOR, 3, MINOR, 2, PROFILE, COMPATIBILITY_PROFILE]],
    ..DESKTOP
};
const ES_3_1: Request = Request {
    api: egl::OPENGL_ES_API,
    versions: &[&[MAJOR, 3, MINOR, 1]],
    reset_strategy: EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
    robust_access: EGL_CONTEXT_OPENGL_ROBUST_ACCESS_EXT,
};
const ES_3_0: Request = Request {
    versions: &[&[MAJOR, 3]],
    ..ES_3_1
};
const ES_2_0: Request = Request {
    versions: &[&[MAJOR, 2]],
    ..ES_3_1
};

impl Egl {
    /// Leaves another API bound.
    pub(super) fn create_context(&self, share: Option<Handle>) -> Option<Handle> {
        let requests = match share {
            None => &[DESKTOP, ES_3_1, LEGACY][..],
            Some(context) => match self.query(context, egl::CONTEXT_CLIENT_TYPE)? as u32 {
                egl::OPENGL_API => &[DESKTOP, LEGACY],
                _ => return self.create_beside_es(share),
            },
        };
        requests
            .iter()
            .find_map(|request| self.create_for(*request, share))
    }

    /// Mesa lets desktop GL share with OpenGL ES, which reads few formats back and before 3.1 cannot
    /// be asked for a texture's size. Failing that, the context is one that can at least tell its
    /// version for the refusal.
    fn create_beside_es(&self, share: Option<Handle>) -> Option<Handle> {
        let (es, desktop) = match self.create_for(ES_3_1, share) {
            Some(es) if self.is_mesa() => (es, COMPATIBILITY),
            Some(es) => return Some(es),
            None => match self.create_for(ES_3_0, share) {
                Some(es) => (es, DESKTOP),
                None => return self.create_for(ES_2_0, share),
            },
        };
        let Some(desktop) = self.create_for(desktop, share) else {
            return Some(es);
        };
        // SAFETY: EGL checks the handles.
        unsafe { (self.egl.eglDestroyContext)(self.display.raw(), es.raw()) };
        Some(desktop)
    }

    fn create_for(&self, request: Request, share: Option<Handle>) -> Option<Handle> {
        // SAFETY: takes no pointer.
        if unsafe { (self.egl.eglBindAPI)(request.api) } == 0 {
            return None;
        }
        let attributes = Attributes {
            versions: request.versions,
            loses_context_on_reset: [request.reset_strategy, egl::LOSE_CONTEXT_ON_RESET],
            robust_access: [request.robust_access, 1],
            no_error: [EGL_CONTEXT_OPENGL_NO_ERROR_KHR, 1],
            end: egl::NONE,
        };
        let configs = distinct([
            self.has("EGL_KHR_no_config_context").then_some(NO_CONFIG),
            self.config_for(request.api, egl::PBUFFER_BIT),
            share.and_then(|share| self.config_of(share)),
            self.config_for(request.api, 0),
        ]);
        let share = share.map_or(null_mut(), Handle::raw);
        attributes.lists().iter().find_map(|list| {
            configs.iter().find_map(|config| {
                // SAFETY: EGL checks the handles, and the list is terminated.
                Handle::live(unsafe {
                    (self.egl.eglCreateContext)(
                        self.display.raw(),
                        config.raw(),
                        share,
                        list.as_ptr(),
                    )
                })
            })
        })
    }

    /// One that has these bits of `EGL_SURFACE_TYPE`.
    pub(super) fn config_for(&self, api: u32, surfaces: i32) -> Option<Handle> {
        let kind = match api {
            egl::OPENGL_API => egl::OPENGL_BIT,
            _ => egl::OPENGL_ES2_BIT,
        };
        self.first_config(&[
            egl::RENDERABLE_TYPE,
            kind,
            egl::SURFACE_TYPE,
            surfaces,
            egl::NONE,
        ])
    }

    /// `None` for a context that was made without one.
    pub(super) fn config_of(&self, context: Handle) -> Option<Handle> {
        let id = self.query(context, egl::CONFIG_ID).filter(|id| *id > 0)?;
        self.first_config(&[egl::CONFIG_ID, id, egl::NONE])
    }

    /// The first that has the attributes of this terminated list.
    fn first_config(&self, wanted: &[i32]) -> Option<Handle> {
        let (mut config, mut count) = (null_mut(), 0);
        // SAFETY: the list is terminated, and there is room for the one answer asked for.
        unsafe {
            (self.egl.eglChooseConfig)(
                self.display.raw(),
                wanted.as_ptr(),
                &mut config,
                1,
                &mut count,
            )
        };
        Handle::live(config).filter(|_| count > 0)
    }
}
