//! Which extensions a device has once sharing stands over it, and who answers for them.

use std::sync::Arc;

use super::handles::devices_of;
pub use crate::cl::extensions::*;
use crate::cl::handle::{Context, Device, Handle, Platform};
use crate::cl::sys::*;
use crate::cl::{Result, ensure};
use crate::sharing::driver::NativeKind;
use crate::sharing::producers::Group;
use crate::sharing::registry::{ContextRecord, SharingState};

/// All that we answer for when we take over.
const FAMILY: [&str; 6] = [
    GL_SHARING,
    GL_EVENT,
    GL_DEPTH_IMAGES,
    EGL_IMAGE,
    EGL_EVENT,
    GL_MSAA_SHARING,
];

/// What kind of GL sharing a device has of its own, if it has any that may be used.
pub fn native_kind(state: &SharingState, device: Handle<Device>) -> Option<NativeKind> {
    let has_any = state.policy().allows_native && state.driver.has_extension(device, GL_SHARING);
    has_any.then(|| state.driver.quirks(device).unwrap_or_default().native)
}

/// Whether calls of this extension are the driver's to answer, or to answer first.
pub fn is_native(state: &SharingState, device: Handle<Device>, extension: &str) -> bool {
    state.policy().allows_native
        && state.driver.has_extension(device, extension)
        && native_kind(state, device) != Some(NativeKind::MesaInterop)
}

/// What the driver makes of a call, if it is asked first in this context and accepts it.
pub fn accepted_by_driver<T>(
    state: &SharingState,
    context: &ContextRecord,
    extension: &str,
    call: impl FnOnce() -> Result<T>,
) -> Option<T> {
    if !(context.asks_driver_first() && is_native_in(state, context.handle(), extension).ok()?) {
        return None;
    }
    let log_refusal = |error: &_| log::info!("the driver's own sharing has refused: {error}");
    call().inspect_err(log_refusal).ok()
}

/// As [`is_native`], for all devices of a context. An error if it is not a context.
pub fn is_native_in(
    state: &SharingState,
    context: Handle<Context>,
    extension: &str,
) -> Result<bool> {
    let devices = devices_of(state, context)?;
    Ok(!devices.is_empty()
        && devices
            .iter()
            .all(|device| is_native(state, *device, extension)))
}

/// The record and share group of a context that we share for, or `None` if the driver does.
pub fn gl_context(
    state: &SharingState,
    context: Handle<Context>,
    extension: &str,
) -> Result<Option<(Arc<ContextRecord>, Group)>> {
    let record = state.contexts.get(context.id());
    let ours = record.and_then(|record| record.gl.clone().map(|group| (record, group)));
    ensure!(
        ours.is_some() || is_native_in(state, context, extension)?,
        CL_INVALID_CONTEXT,
        "the context was not made from a GL context"
    );
    Ok(ours)
}

/// Whether the driver's own mention of an extension stands. Intel's lists multisample sharing, GL
/// events and depth images, and has none of them.
pub fn keeps(state: &SharingState, platform: Handle<Platform>, name: &str) -> bool {
    let kind = || {
        state
            .driver
            .platform_quirks(platform)
            .unwrap_or_default()
            .native
    };
    !FAMILY.contains(&name) || state.policy().allows_native && kind() != NativeKind::MesaInterop
}

/// Multisample images need the compiler's help, which only the ICD has.
pub fn shares_samples(state: &SharingState) -> bool {
    state.driver.shadow().is_none()
}

/// What we offer on a device. For objects that the driver keeps, we cannot promise the
/// synchronisation that `cl_khr_gl_event` stands for.
pub fn offered(state: &SharingState, device: Handle<Device>) -> Vec<&'static str> {
    let is_ours = !is_native(state, device, GL_SHARING);
    let has_depth = state.driver.has_extension(device, "cl_khr_depth_images");
    let all = sharing(state.driver.has_images(device), has_depth);
    let all = all.chain((has_depth && shares_samples(state)).then_some(GL_MSAA_SHARING));
    all.filter(|name| is_ours || *name != GL_EVENT).collect()
}

/// What we offer on every device of a platform.
pub fn offered_by_all(state: &SharingState, platform: Handle<Platform>) -> Vec<&'static str> {
    let devices = state.driver.devices(platform, CL_DEVICE_TYPE_ALL);
    let each = devices.into_iter().map(|device| offered(state, device));
    each.reduce(|all, one| all.into_iter().filter(|name| one.contains(name)).collect())
        .unwrap_or_default()
}
