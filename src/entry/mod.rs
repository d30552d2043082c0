//! The exported symbols, and the dispatch tables of both doors.

mod icd;
mod runtime_table;
mod shim;
