//! The objects behind the handles.

pub mod programs;
