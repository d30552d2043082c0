//! SPIR-V: what a module says about its kernels, and the few changes that we make to one.
//!
//! This is no validator. It checks the framing of every instruction and the meaning of those that
//! it reads, and leaves the rest to the driver.

mod additions;
mod calls;
mod depth;
mod diagnosis;
mod effects;
mod geometry;
mod images;
mod interface;
mod lowering;
mod modes;
mod multisample;
mod scanner;
mod specialise;
mod types;
mod words;

#[cfg(test)]
mod tests;

pub use depth::{DepthFormat, with_depth_format};
pub use diagnosis::diagnose;
pub use geometry::{Geometry, GeometryArgument, with_geometry};
pub use interface::{Access, Argument, ArgumentKind, Effects, ImageType, Interface, Signature};
pub use lowering::{NEWEST_MINOR, has_reason_for_version, lower, readable_minor};
pub use modes::{with_any_group_size, with_sub_group_sizes};
pub use multisample::with_samples_as_layers;
pub use scanner::scan;
pub use specialise::specialise;
pub use words::MAX_SIZE;
