//! The sharing extensions, which the compiler must know as well as `sharing`.

use crate::settings;

pub const GL_SHARING: &str = "cl_khr_gl_sharing";
pub const GL_EVENT: &str = "cl_khr_gl_event";
pub const GL_DEPTH_IMAGES: &str = "cl_khr_gl_depth_images";
/// On the ICD only, since it needs the compiler's help.
pub const GL_MSAA_SHARING: &str = "cl_khr_gl_msaa_sharing";
pub const EGL_IMAGE: &str = "cl_khr_egl_image";
pub const EGL_EVENT: &str = "cl_khr_egl_event";

/// Those that a device gets, by whether it has images and depth images.
pub fn sharing(images: bool, depth_images: bool) -> impl Iterator<Item = &'static str> {
    let offers = [
        (GL_SHARING, true),
        (GL_EVENT, settings::get().implicit_sync),
        (GL_DEPTH_IMAGES, depth_images),
        (EGL_IMAGE, images),
        (EGL_EVENT, images),
    ];
    offers
        .into_iter()
        .filter_map(|(name, offered)| offered.then_some(name))
}
