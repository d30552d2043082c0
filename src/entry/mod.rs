//! The exported symbols, and the dispatch tables of both front ends.

mod foreign_functions;
mod icd;
mod layer;
mod runtime_table;
mod sharing_table;
mod shim;
