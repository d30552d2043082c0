//! zeglass on Intel's unmodified drivers and a simulated GPU. No shader runs there, so these tests
//! read what was submitted: surface states, cache flushes and waits.

mod bindings;
mod contract;
mod copies;
mod descriptors;
mod devices;
mod formats;
mod frames;
mod hangs;
mod in_place;
mod journal;
mod layouts;
mod programs;
mod routes;
mod sampler;
mod scene;
mod stack;
mod staging;
mod submission;
mod transfers;
mod unified_memory;
