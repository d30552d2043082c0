//! Which GPU and which drivers this run has.

use harness::gl;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gpu {
    Uhd620,
    TigerLake,
    Dg2,
    MeteorLake,
    LunarLake,
    Battlemage,
}

/// Intel's compute runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runtime {
    V22_43,
    V24_35,
    /// Or later.
    V26_27,
}

pub const RENDER_NODE: &str = "/dev/dri/renderD128";

fn from_rig(variable: &str) -> String {
    std::env::var(variable).expect("this test needs `scripts/rig intel`")
}

pub fn gpu() -> Gpu {
    match from_rig("SIM_DEVICE").as_str() {
        "kbl" => Gpu::Uhd620,
        "tgl" => Gpu::TigerLake,
        "dg2" => Gpu::Dg2,
        "mtl" => Gpu::MeteorLake,
        "lnl" => Gpu::LunarLake,
        "bmg" => Gpu::Battlemage,
        other => panic!("these tests do not know the GPU {other}"),
    }
}

pub fn runtime() -> Runtime {
    match from_rig("ZEGLASS_RIG_RUNTIME").as_str() {
        "22.43" => Runtime::V22_43,
        "24.35" => Runtime::V24_35,
        version if version >= "26.27" => Runtime::V26_27,
        other => panic!("these tests do not know runtime {other}"),
    }
}

/// Whether the kernel driver is xe, and not i915.
pub fn on_xe() -> bool {
    from_rig("SIM_KERNEL") == "xe"
}

pub fn is_xe2() -> bool {
    matches!(gpu(), Gpu::LunarLake | Gpu::Battlemage)
}

/// On xe, Mesa 25.0 exports no object above 1 MiB, even after a flush. A GL context must be current.
pub fn exports_large_objects() -> bool {
    !(on_xe() && gl::string(gl::raw::VERSION).contains("Mesa 25.0"))
}

/// The size of a buffer that can be `zero-copy`, and has memory of its own where the stack allows.
pub fn large_buffer() -> usize {
    if exports_large_objects() {
        3 << 20
    } else {
        1 << 19
    }
}

/// Whether an image can be `zero-copy` though its export must move it, as on xe each must. A GL
/// context must be current.
pub fn moves_images() -> bool {
    !gl::string(gl::raw::VERSION).contains("Mesa 25.0")
}

/// Whether the export of a 256x256 image must move it. With i915, Meteor Lake's has memory of its own.
pub fn small_images_must_move() -> bool {
    on_xe() || gpu() != Gpu::MeteorLake
}

/// Whether a large 2D texture with the smallest pitch can be `zero-copy`. A runtime that cannot be
/// told a tiling assumes Y, which DG2 does not have.
pub fn shares_textures_in_place() -> bool {
    (!on_xe() || moves_images()) && (runtime() == Runtime::V26_27 || gpu() != Gpu::Dg2)
}

/// The last cache that GL and the host would not see into. Arc cards share their L3 with both.
pub fn cache_to_flush() -> &'static str {
    match gpu() {
        Gpu::Dg2 | Gpu::Battlemage => "data port",
        _ => "L3",
    }
}
