//! Importers that need nothing of a driver but its OpenCL API.

mod external_memory;
mod host_mapping;

use super::Driver;
use crate::cl::sys::*;
use crate::cl::{Importer, Result, bail};

/// The best importer for a context of a driver that is not ours.
pub fn for_foreign_context(driver: Driver, context: cl_context) -> Result<Box<dyn Importer>> {
    let devices = driver.devices_of(context)?;
    if devices
        .iter()
        .all(|device| driver.has_extension(*device, "cl_khr_external_memory_dma_buf"))
    {
        Ok(Box::new(external_memory::ExternalMemory::new(
            driver, context, &devices,
        )?))
    } else if devices.iter().all(|device| driver.is_cpu(*device)) {
        Ok(Box::new(host_mapping::HostMapping::new(
            driver, context, &devices,
        )?))
    } else {
        bail!(
            CL_INVALID_OPERATION,
            "the OpenCL driver has no cl_khr_external_memory_dma_buf and is not for a CPU"
        )
    }
}
