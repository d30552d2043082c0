//! The exported symbols, and the dispatch tables of both doors.

mod icd;
mod layer;
mod runtime_table;
mod sharing_table;
mod shim;
