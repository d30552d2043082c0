//! Headless GL contexts and a safe OpenCL client, for the tests, the benchmark and the `zeglass`
//! command.

pub mod by_hand;
pub mod cl;
pub mod gl;
pub mod matrix;

/// Whatever went wrong, on either side.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
pub type Result<T, E = Error> = std::result::Result<T, E>;
