//! Finding the devices for a GL context, and queries about a context that was made from one.

use super::contexts::platform;
use super::extensions::native_kind;
use super::properties::Properties;
use crate::cl::handle::{Device, Handle, Id, Platform};
use crate::cl::sys::*;
use crate::cl::{Info, Result, bail, ensure, property_list};
use crate::dmabuf::PciAddress;
use crate::sharing::driver::{Driver, NativeKind};
use crate::sharing::registry::SharingState;

pub unsafe fn get_gl_context_info_khr(
    sharing: &SharingState,
    given: *const cl_context_properties,
    name: cl_gl_context_info,
    out: Info,
) -> Result<()> {
    // SAFETY: the caller passes a list of properties.
    let meant = Properties(unsafe { property_list(given) }).as_meant();
    let properties = Properties(&meant);
    let (driver, own) = (&sharing.driver, platform(sharing, properties)?);
    // SAFETY: the same contract.
    unsafe {
        if claims_context(sharing, own, properties) {
            let properties = properties.with_platform(own.id());
            return (driver.table).get_gl_context_info_khr(properties.as_ptr(), name, out);
        }
    }

    let most = match name {
        CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR => 1,
        CL_DEVICES_FOR_GL_CONTEXT_KHR => usize::MAX,
        _ => bail!(
            CL_INVALID_VALUE,
            "{name:#x} is not a query about a GL context"
        ),
    };
    if let Some(other) = properties.other() {
        bail!(
            CL_INVALID_VALUE,
            "property {other:#x} is not about a GL context"
        );
    }
    let Some(gl_context) = properties.gl_context()? else {
        bail!(
            CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
            "the properties name no GL context"
        );
    };
    let address = gl_context.pci_address()?;
    let mut devices = devices_at(driver, own, address);
    // SAFETY: the same contract.
    if devices.is_empty() && !unsafe { is_driven_elsewhere(sharing, own, properties, address) } {
        devices = driver.devices(own, CL_DEVICE_TYPE_ALL);
    }
    devices.truncate(most);
    let (_, value, size) = out.raw();
    ensure!(
        !devices.is_empty() || value.is_null() || !size.is_null(),
        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
        "this platform has no device for the GL context, and there is no size to say so with"
    );
    out.slice(&devices)
}

fn devices_at(
    driver: &Driver,
    platform: Handle<Platform>,
    address: Option<PciAddress>,
) -> Vec<Handle<'static, Device>> {
    let mut devices = driver.devices(platform, CL_DEVICE_TYPE_ALL);
    devices.retain(|device| address.is_some() && driver.pci_address(*device) == address);
    devices
}

/// Whether a platform's own sharing names a device for the GL context, and can be believed.
///
/// # Safety
/// The properties are as the API asks.
unsafe fn claims_context(
    sharing: &SharingState,
    platform: Handle<Platform>,
    properties: Properties,
) -> bool {
    let driver = &sharing.driver;
    let shares = |device: &Handle<Device>| {
        native_kind(sharing, *device).is_some_and(|kind| kind != NativeKind::Complete)
    };
    let is_choosy = || (driver.platform_quirks(platform)).is_ok_and(|it| !it.ignores_gpu_of_gl);
    driver.devices(platform, CL_DEVICE_TYPE_ALL).iter().any(shares)
        && is_choosy()
        // SAFETY: the caller's promise.
        && unsafe { driver.names_device_for_gl(&properties.with_platform(platform.id())) }
}

/// Whether a platform other than `own` has the GPU that GL is on.
///
/// # Safety
/// The properties are as the API asks.
unsafe fn is_driven_elsewhere(
    sharing: &SharingState,
    own: Handle<Platform>,
    properties: Properties,
    address: Option<PciAddress>,
) -> bool {
    let address = address.filter(|address| *address != PciAddress::NONE);
    let others = |driver: &Driver| {
        let platforms = driver.platforms().unwrap_or_default();
        platforms.into_iter().filter(move |other| *other != own)
    };
    let has_gpu = |driver: &Driver| {
        others(driver).any(|other| !devices_at(driver, other, address).is_empty())
    };
    let driver = &sharing.driver;
    if driver.shadow().is_none() {
        // The loader would bring a question about GL back here, so only addresses are compared.
        return address.is_some() && Driver::through_loader().is_some_and(|it| has_gpu(&it));
    }
    // SAFETY: the caller's promise.
    let claims = |other| unsafe { claims_context(sharing, other, properties) };
    has_gpu(driver) || others(driver).any(claims)
}

pub unsafe fn get_context_info(
    sharing: &SharingState,
    context: cl_context,
    name: cl_context_info,
    out: Info,
) -> Result<()> {
    if name == CL_CONTEXT_PROPERTIES
        && let Some(record) = sharing.contexts.get(Id::of(context))
        && let Some(properties) = &record.properties
    {
        return out.slice(properties);
    }
    // SAFETY: the same contract.
    unsafe { sharing.driver.table.get_context_info(context, name, out) }
}
