//! The target x format matrix: every kind of GL image, checked through kernels in both directions.
//! It uses only the public API, so it runs on any platform that has sharing.

mod formats;
mod frames;
mod kernels;
mod multisample;
mod pattern;
mod ping_pong;
mod runner;
mod subject;
mod targets;
mod widened;

use std::fmt;

pub use formats::{Channel, FORMATS, TexelFormat, formats};
pub use multisample::Multisampled;
pub use pattern::{noise, shown, texels};
pub use runner::{Failure, Outcome, Runner};
pub use subject::{Object, Shape, Subject};
pub use targets::{TARGETS, Target};
pub use widened::Widened;

use crate::cl::sys;
use crate::gl::{Api, raw as gl};

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub target: &'static Target,
    pub format: &'static TexelFormat,
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.target.name, self.format.name)
    }
}

impl Case {
    /// The case of a GL target and an internal format, both of which must be in the tables.
    pub fn of(target: u32, internal_format: u32) -> Self {
        let format = formats().find(|row| row.internal == internal_format);
        Self {
            target: TARGETS
                .iter()
                .find(|row| row.gl == target)
                .expect("a shareable target"),
            format: format.expect("a shareable format"),
        }
    }

    /// Whether GL has such an object, and OpenCL an image for it.
    fn exists(&self, api: Api) -> bool {
        let Self { target, format } = self;
        let flat =
            [sys::CL_MEM_OBJECT_IMAGE2D, sys::CL_MEM_OBJECT_IMAGE2D_ARRAY].contains(&target.image);
        let in_api = api != Api::Es || (target.on_es && format.first_upload.is_none());
        let on_target = match target.gl {
            gl::TEXTURE_BUFFER => {
                let plain = !matches!(format.channel, Channel::Snorm | Channel::Srgb);
                plain && format.is_sized()
            }
            gl::RENDERBUFFER => format.is_sized() && !format.has_stencil(),
            _ => true,
        };
        let is_made = |widened: Widened| widened.exists(format, target.gl, api);
        in_api && on_target && format.widened.is_none_or(is_made) && (flat || !format.is_depth())
    }
}

/// Every case that `api` has, always in the same order.
pub fn cases(api: Api) -> Vec<Case> {
    let row = |target| formats().map(move |format| Case { target, format });
    TARGETS
        .iter()
        .flat_map(row)
        .filter(|case| case.exists(api))
        .collect()
}
