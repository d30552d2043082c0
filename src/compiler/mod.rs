//! From OpenCL C to SPIR-V, what SPIR-V says about its kernels, and how built programs are kept.
//!
//! `options`, `source`, `includes`, `il` and `binary` read text and bytes that come from the
//! application. Each states a size limit, refuses beyond it at once and is linear below it. They
//! use nothing outside this folder, so a fuzz target can include them as they are.

pub mod binary;
pub mod cache;
mod front_end;
pub mod il;
mod includes;
mod ocloc;
pub mod options;
mod scratch;
pub mod source;
mod toolchain;

pub use front_end::{Failure, Header, Unit, compile};
pub use toolchain::{is_at_least, ocloc, revision};

/// What a compiler made, and what it said while it did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled {
    pub code: Vec<u8>,
    pub log: String,
}

/// Whether OpenCL C can be compiled. SPIR-V and program binaries need no compiler of ours.
pub fn is_available() -> bool {
    ocloc().is_ok()
}

/// The same cases on every run of a property test.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
