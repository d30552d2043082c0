//! Where drivers differ in ways that no query tells.

use super::Driver;
use super::import_tiling::TilingControl;
use super::intel::*;
use super::kernel_driver::KernelDriver;

/// The whole pages that a surface can span.
const MAX_SURFACE: usize = (4 << 30) - 4096;

#[derive(Clone, Copy, Debug)]
pub struct Quirks {
    /// On Gen9 and Tiger Lake, runtime 22.43 waits for the device in every append to an immediate
    /// list; 26.27 does not. Regular lists are right everywhere, so all builds before 2024 get
    /// them.
    immediate_lists_block: bool,
    /// Without direct submission, each append to an immediate list is a submission of its own
    /// through the kernel. Regular lists send a whole frame, or many launches, in one. Submission
    /// is direct on xe, from DG2 on.
    submits_by_system_call: bool,
    /// Runtime 22.43 accepts `ZE_COMMAND_QUEUE_FLAG_IN_ORDER` and ignores it. The flag came with
    /// API 1.7, but Intel honours it from 23.30, two years before it reports that version.
    pub ignores_in_order_flag: bool,
    pub(super) sampler_cache: SamplerCache,
    /// Before Xe2, the driver's rectangle copies and its copies between memory and images take a
    /// 32-bit offset from the start of the allocation, so past 4 GiB they land 4 GiB too low. On
    /// 24.35 some fills do too. 26.27 still has this.
    wraps_large_offsets: bool,
    /// Before 24.22, every copy and fill goes through a surface whose length is cut to 32 bits, so
    /// part of a transfer anywhere within an allocation above 4 GiB may be dropped without a word.
    clips_large_allocations: bool,
    /// Builds before 2024 keep their own limit of just under 4 GiB. Above it they can copy nothing
    /// themselves, and only 22.43 has been tried.
    pub keeps_allocation_limit: bool,
    /// Before Meteor Lake, an integrated GPU shares the CPU's cache and reaches host memory as fast
    /// as its own, and Intel's OpenCL keeps every buffer there. Later ones pay for coherence.
    pub has_fast_host_memory_if_integrated: bool,
    /// Runtime 22.43 aborts the process when it cannot pin the destination of a copy. From 22.49
    /// the copy fails as out of device memory.
    pub aborts_on_unpinnable_memory: bool,
    /// Before 23.35, a kernel's argument must point into an allocation, even if it is never
    /// followed.
    pub refuses_unknown_pointers: bool,
    /// Runtime 26.27 also describes a buffer image as a 1D one, and from DG2 on it aborts the
    /// process if that is too wide.
    pub aborts_on_wide_buffer_images: bool,
    /// Runtime 22.43 gives an imported image a tiling and a pitch of its own. 26.27 takes them in
    /// a private descriptor, whose number may mean something else to any earlier build.
    pub(super) imported_tiling: TilingControl,
}

/// What empties the cache through which images are read. No write reaches that cache and no barrier
/// empties it, so a kernel may get the texels that an earlier one read. The kernel driver empties
/// it for each submission, but direct submission goes round the kernel driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SamplerCache {
    /// The start of each regular list, on every build. It is all that there is before 24.45, and
    /// from 26.22 on Meteor Lake. DG2 then also has the end of a kernel that writes an image, which
    /// misses a write through a buffer.
    ListStart,
    /// A copy from an image to memory, before it starts: from 24.45 to 26.18.
    ImageRead,
    /// The driver itself, before each kernel that reads an image: from 26.22, on Xe2 and later.
    Driver,
}

impl Quirks {
    pub(super) fn of(
        driver: &Driver,
        vendor: u32,
        ip_version: Option<u32>,
        kernel_driver: Option<KernelDriver>,
    ) -> Self {
        let is_intel = vendor == INTEL;
        let intel_before = |build| is_intel && driver.version < VERSION_BASE + build;
        // In doubt it is taken to be, since that needs more care.
        let is_direct = is_intel
            && kernel_driver != Some(KernelDriver::I915)
            && ip_version.map_or(!intel_before(FIRST_BUILD_OF_2024), |ip| ip >= XE_HPG);
        let has_surfaces = is_intel && ip_version.is_none_or(|ip| ip < XE2);
        Self {
            immediate_lists_block: intel_before(FIRST_BUILD_OF_2024),
            submits_by_system_call: is_intel && !is_direct,
            ignores_in_order_flag: match vendor {
                INTEL => intel_before(BUILD_23_30),
                _ => driver.api_version < (1 << 16 | 7),
            },
            sampler_cache: match ip_version {
                _ if !is_intel => SamplerCache::Driver,
                _ if !is_direct || intel_before(BUILD_24_45) => SamplerCache::ListStart,
                _ if intel_before(BUILD_26_22) => SamplerCache::ImageRead,
                Some(..XE2) => SamplerCache::ListStart,
                _ => SamplerCache::Driver,
            },
            wraps_large_offsets: has_surfaces,
            clips_large_allocations: has_surfaces && intel_before(BUILD_24_22),
            keeps_allocation_limit: intel_before(FIRST_BUILD_OF_2024),
            has_fast_host_memory_if_integrated: is_intel && ip_version < Some(XE_LPG),
            aborts_on_unpinnable_memory: intel_before(BUILD_22_49),
            refuses_unknown_pointers: !is_intel || intel_before(BUILD_23_35),
            aborts_on_wide_buffer_images: is_intel && ip_version >= Some(XE_HPG),
            imported_tiling: match vendor {
                INTEL if intel_before(BUILD_26_27) => TilingControl::Assumed,
                INTEL => TilingControl::Described,
                _ => TilingControl::Unknown,
            },
        }
    }

    pub(super) fn needs_regular_lists(&self) -> bool {
        self.immediate_lists_block
            || self.submits_by_system_call
            || self.sampler_cache == SamplerCache::ListStart
    }

    /// Whether even a plain copy can go wrong in an allocation of this size.
    pub fn clips(&self, allocation: usize) -> bool {
        self.clips_large_allocations && allocation > MAX_SURFACE
    }

    /// Whether all the driver's copies and fills are right up to the offset `end` in an allocation
    /// of this size.
    pub fn reaches(&self, allocation: usize, end: usize) -> bool {
        !self.clips(allocation) && (!self.wraps_large_offsets || end <= MAX_SURFACE)
    }
}
