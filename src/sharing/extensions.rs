//! Which extensions a device has once sharing stands over it.

use super::Driver;
pub use crate::cl::extensions::*;
use crate::cl::sys::*;
use crate::settings;

/// All that we answer for when we take over. Multisample sharing is never offered.
const FAMILY: [&str; 6] = [
    GL_SHARING,
    GL_EVENT,
    GL_DEPTH_IMAGES,
    EGL_IMAGE,
    EGL_EVENT,
    "cl_khr_gl_msaa_sharing",
];

/// Whether calls of this extension are the driver's to answer.
pub fn is_native(driver: Driver, device: cl_device_id, extension: &str) -> bool {
    settings::get().native && driver.has_extension(device, extension)
}

/// Whether the driver's own mention of an extension stands.
pub fn keeps(name: &str) -> bool {
    settings::get().native || !FAMILY.contains(&name)
}

/// What we offer on a device. Where the driver may share by itself, we cannot promise anything
/// about its GL contexts, such as the synchronisation that `cl_khr_gl_event` stands for.
pub fn offered(driver: Driver, device: cl_device_id) -> Vec<&'static str> {
    let ours = !is_native(driver, device, GL_SHARING);
    let all = sharing(
        driver.has_images(device),
        driver.has_extension(device, "cl_khr_depth_images"),
    );
    all.filter(|name| ours || *name == EGL_IMAGE).collect()
}

/// What we offer on every device of a platform.
pub fn offered_by_all(driver: Driver, platform: cl_platform_id) -> Vec<&'static str> {
    let each = driver
        .all_devices(platform)
        .into_iter()
        .map(|device| offered(driver, device));
    each.reduce(|all, one| all.into_iter().filter(|name| one.contains(name)).collect())
        .unwrap_or_default()
}
