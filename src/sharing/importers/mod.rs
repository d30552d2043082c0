//! Importers that need nothing of a driver but its OpenCL API. The runtime brings its own.

mod external_memory;
mod host_mapping;
mod native;

use external_memory::ExternalMemory;
use host_mapping::HostMapping;
pub use native::Native;

use super::driver::Driver;
use crate::cl::handle::{Context, Handle};
use crate::cl::sys::*;
use crate::cl::{Importer, Result, bail};

/// Gives the importer of a context, or the reason why it can have none. The importer must be
/// dropped or left unused once the context is gone.
pub type MakeImporter = fn(&'static Driver, Handle<'static, Context>) -> Result<Box<dyn Importer>>;

/// The best importer for a context of a driver that is not ours.
pub fn for_foreign_context(
    driver: &'static Driver,
    context: Handle<'static, Context>,
) -> Result<Box<dyn Importer>> {
    let devices = driver.devices_of(context)?;
    if devices
        .iter()
        .all(|device| driver.imports_dma_bufs(*device))
    {
        Ok(Box::new(ExternalMemory::new(driver, context)?))
    } else if devices.iter().all(|device| driver.is_cpu(*device)) {
        Ok(Box::new(HostMapping::new(driver, context)?))
    } else {
        bail!(
            CL_INVALID_OPERATION,
            "the OpenCL driver imports no DMA-BUF as external memory and is not for a CPU"
        )
    }
}
