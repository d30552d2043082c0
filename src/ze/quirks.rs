//! Where drivers differ in ways that no query tells.

use super::{Driver, Properties};

const INTEL: u32 = 0x8086;

/// Intel's `driverVersion` is this plus the build number: 24595 for runtime 22.43.
const INTEL_VERSION_BASE: u32 = 0x0103_0000;

#[derive(Clone, Copy, Debug)]
pub struct Quirks {
    /// On Gen9 and Tiger Lake, runtime 22.43 waits for the device in every append to an immediate
    /// list; 26.27 does not. Regular lists are right everywhere, so all builds before 2024 get them.
    pub immediate_lists_block: bool,
    /// `ZE_COMMAND_QUEUE_FLAG_IN_ORDER` came with API 1.7. Runtime 22.43 accepts and ignores it.
    pub ignores_in_order_flag: bool,
}

impl Quirks {
    pub(super) fn of(driver: &Driver, device: &Properties) -> Self {
        let intel_before =
            |build| device.core.vendorId == INTEL && driver.version < INTEL_VERSION_BASE + build;
        Self {
            immediate_lists_block: intel_before(28000),
            ignores_in_order_flag: driver.api_version < (1 << 16 | 7),
        }
    }
}
