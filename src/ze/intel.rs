//! The numbers by which Intel's runtimes and GPUs are told apart.

pub const INTEL: u32 = 0x8086;

/// Intel's `driverVersion` is this plus the build number: 24595 for runtime 22.43.
pub const VERSION_BASE: u32 = 0x0103_0000;
pub const BUILD_22_49: u32 = 25018;
pub const BUILD_23_09: u32 = 25812;
pub const BUILD_23_13: u32 = 26032;
pub const BUILD_23_17: u32 = 26241;
pub const BUILD_23_30: u32 = 26918;
pub const BUILD_23_35: u32 = 27191;
pub const FIRST_BUILD_OF_2024: u32 = 28000;
pub const BUILD_24_22: u32 = 29735;
pub const BUILD_24_26: u32 = 30049;
pub const BUILD_24_35: u32 = 30872;
pub const BUILD_24_45: u32 = 31740;
pub const BUILD_25_05: u32 = 32567;
pub const BUILD_26_22: u32 = 38646;
pub const BUILD_26_27: u32 = 39122;

const fn ip_version(architecture: u32, release: u32) -> u32 {
    architecture << 22 | release << 14
}

/// Tiger Lake.
pub const XE_LP: u32 = ip_version(12, 0);
/// DG2.
pub const XE_HPG: u32 = ip_version(12, 55);
/// Ponte Vecchio.
pub const XE_HPC: u32 = ip_version(12, 60);
/// Meteor Lake.
pub const XE_LPG: u32 = ip_version(12, 70);
/// Lunar Lake and Battlemage.
pub const XE2: u32 = ip_version(20, 0);

/// The IP version of the first GPU of a PCI device's architecture, for the GPUs of the runtimes that
/// report none.
pub fn ip_version_of(device_id: u32) -> Option<u32> {
    match device_id >> 8 {
        0x16 => Some(ip_version(8, 0)),
        0x19 | 0x31 | 0x3e | 0x59 | 0x5a | 0x87 | 0x9b => Some(ip_version(9, 0)),
        0x45 | 0x4e | 0x8a => Some(ip_version(11, 0)),
        0x46 | 0x49 | 0x4c | 0x9a | 0xa7 => Some(XE_LP),
        0x4f | 0x56 => Some(XE_HPG),
        _ => None,
    }
}
