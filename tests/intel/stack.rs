//! Which GPU and which drivers this run has.

use harness::gl;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gpu {
    Uhd620,
    TigerLake,
    Dg2,
    MeteorLake,
}

pub const RENDER_NODE: &str = "/dev/dri/renderD128";

pub fn gpu() -> Gpu {
    match std::env::var("SIM_DEVICE").as_deref() {
        Ok("kbl") => Gpu::Uhd620,
        Ok("tgl") => Gpu::TigerLake,
        Ok("dg2") => Gpu::Dg2,
        Ok("mtl") => Gpu::MeteorLake,
        _ => panic!("this test needs `scripts/rig intel`"),
    }
}

/// True with Mesa 26 and runtime 26.27, false with Mesa 25 and runtime 22.43.
/// A GL context must be current.
pub fn is_latest() -> bool {
    !gl::string(gl::raw::VERSION).contains("Mesa 25.")
}

/// The last cache that GL and the host would not see into. On DG2 that is not L3, which they share.
pub fn cache_to_flush() -> &'static str {
    if gpu() == Gpu::Dg2 { "data port" } else { "L3" }
}
