//! Where drivers differ in ways that no query tells.

use super::Driver;
use super::import_tiling::TilingControl;

const INTEL: u32 = 0x8086;

/// Intel's `driverVersion` is this plus the build number: 24595 for runtime 22.43.
const INTEL_VERSION_BASE: u32 = 0x0103_0000;
const FIRST_BUILD_OF_2024: u32 = 28000;
const BUILD_26_27: u32 = 39122;
/// IP version 12.55: DG2, the first Xe-HPG part.
const XE_HPG: u32 = 12 << 22 | 55 << 14;
/// IP version 20: Lunar Lake and Battlemage.
const XE2: u32 = 20 << 22;

#[derive(Clone, Copy, Debug)]
pub struct Quirks {
    /// On Gen9 and Tiger Lake, runtime 22.43 waits for the device in every append to an immediate
    /// list; 26.27 does not. Regular lists are right everywhere, so all builds before 2024 get
    /// them.
    pub immediate_lists_block: bool,
    /// Before Xe2 the kernel driver is i915, where each append to an immediate list is a submission
    /// of its own through the kernel. Regular lists send a whole frame, or many launches, in one.
    pub submits_by_system_call: bool,
    /// `ZE_COMMAND_QUEUE_FLAG_IN_ORDER` came with API 1.7. Runtime 22.43 accepts and ignores it.
    pub ignores_in_order_flag: bool,
    /// Runtime 22.43 copies and fills through a surface whose length is cut to 32 bits, so part of
    /// a transfer within an allocation above 4 GiB may be dropped without a word.
    pub clips_large_allocations: bool,
    /// Runtime 26.27 also describes a buffer image as a 1D one, and from DG2 on it aborts the
    /// process if that is too wide.
    pub aborts_on_wide_buffer_images: bool,
    /// Runtime 22.43 gives an imported image a tiling and a pitch of its own. 26.27 takes them in
    /// a private descriptor, whose number may mean something else to any earlier build.
    pub(super) imported_tiling: TilingControl,
}

impl Quirks {
    pub(super) fn of(driver: &Driver, vendor: u32, ip_version: Option<u32>) -> Self {
        let intel_before = |build| vendor == INTEL && driver.version < INTEL_VERSION_BASE + build;
        Self {
            immediate_lists_block: intel_before(FIRST_BUILD_OF_2024),
            submits_by_system_call: vendor == INTEL && ip_version.is_some_and(|ip| ip < XE2),
            ignores_in_order_flag: driver.api_version < (1 << 16 | 7),
            clips_large_allocations: intel_before(FIRST_BUILD_OF_2024),
            aborts_on_wide_buffer_images: vendor == INTEL && ip_version >= Some(XE_HPG),
            imported_tiling: match vendor {
                INTEL if intel_before(BUILD_26_27) => TilingControl::Assumed,
                INTEL => TilingControl::Described,
                _ => TilingControl::Unknown,
            },
        }
    }
}
