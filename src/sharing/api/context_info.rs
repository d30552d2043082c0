//! Finding the devices for a GL context, and queries about a context that was made from one.

use std::ptr::null_mut;

use super::contexts::{may_ask_driver, platform};
use super::properties::Properties;
use crate::cl::handle::Id;
use crate::cl::sys::*;
use crate::cl::{Info, Result, bail, property_list};
use crate::sharing::registry::SharingState;

pub unsafe fn get_gl_context_info_khr(
    sharing: &SharingState,
    given: *const cl_context_properties,
    name: cl_gl_context_info,
    out: Info,
) -> Result<()> {
    let driver = &sharing.driver;
    // SAFETY: the caller passes a list of properties.
    let meant = Properties(unsafe { property_list(given) }).as_meant();
    let properties = Properties(&meant);
    let given = if meant.is_empty() {
        given
    } else {
        meant.as_ptr()
    };
    let mut devices = driver.devices(platform(sharing, properties)?, CL_DEVICE_TYPE_ALL);
    if may_ask_driver(sharing, &devices) {
        let mut size = 0;
        // SAFETY: the same contract.
        unsafe {
            let ask = |out| driver.table.get_gl_context_info_khr(given, name, out);
            if ask(Info::new(0, null_mut(), &mut size)).is_ok() && size > 0 {
                return ask(out);
            }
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
    if let Some(gl) = gl_context.pci_address()? {
        // The GPU that drives the context, or else the devices not known to be another GPU.
        let is_found = devices
            .iter()
            .any(|device| driver.pci_address(*device) == Some(gl));
        devices.retain(|device| driver.pci_address(*device) == is_found.then_some(gl));
    }
    devices.truncate(most);
    out.slice(&devices)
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
