//! The OpenCL runtime, without GL, on the software device.

mod bad_input;
mod buffers;
mod callbacks;
mod devices;
mod events;
mod extensions;
mod external;
mod faults;
mod fixture;
mod images;
mod large;
mod lifetimes;
mod mip_levels;
mod ordering;
mod platform;
mod sampler;
mod skipped;
mod svm;
mod unpinnable;
mod usm;
