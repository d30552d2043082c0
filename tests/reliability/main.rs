//! The library inside a host that fails, forks, exits, runs for hours or passes nonsense.
//! `docs/reliability.md` lists the promises. A module named `icd` needs the `soft` rig.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each is a plain C call on the test's own locals"
)]

mod raw;
mod scene;
mod stand_in;

mod bad_input;
mod exit;
mod faults;
mod fork;
mod lifetimes;
mod limits;
mod soak;
mod streams;
mod threads;
mod tools;
mod trust;
