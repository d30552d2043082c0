//! Programs, kernels and launches, through the OpenCL loader.
//!
//! `bad_arguments`, `bad_programs`, `multisample`, `queries` and `real_driver` need no kernel's
//! results, so they also run on Intel's real driver, and `oracle` compares it with Intel's OpenCL.
//! `runs` says which modules run where.

mod applications;
mod atomics;
mod bad_arguments;
mod bad_programs;
mod binaries;
mod cache;
mod callbacks;
mod common;
mod host_process;
mod large;
mod launches;
mod linking;
mod multisample;
mod non_uniform;
mod onednn;
mod oracle;
mod printing;
mod queries;
mod ranges;
mod real_driver;
mod sources;
mod versions;
