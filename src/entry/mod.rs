//! The exported symbols, and the dispatch tables of both front ends.

mod icd;
mod layer;
mod named_functions;
mod runtime_table;
mod sharing_table;
mod shim;
