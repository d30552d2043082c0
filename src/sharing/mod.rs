//! The GL and EGL extensions, written once over a dispatch table and an importer.
//!
//! Each module imports only those that are listed after it:
//!
//! | Module | Job |
//! |---|---|
//! | `api` | validates, turns raw handles into typed ones, gives errors each extension's codes |
//! | `registry` | contexts, queues, objects, kernels and events by handle |
//! | `transfer` | acquire and release: ownership, ordering, work on the host between two commands |
//! | `routes` | the choice of a route, the three routes, the canary |
//! | `producers` | GL objects and EGL images behind one trait |
//! | `importers` | DMA-BUFs as memory objects of a foreign driver |
//! | `driver` | the OpenCL beneath, behind safe calls |
//! | `policy`, `region` | plain values |

pub mod api;
mod driver;
pub mod importers;
mod policy;
mod producers;
mod region;
mod registry;
mod routes;
mod transfer;

pub use driver::Driver;
pub use registry::SharingState;

/// As many as a frame commonly has fit without an allocation.
type Few<T> = smallvec::SmallVec<[T; 16]>;
