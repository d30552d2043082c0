//! Tests of the built library: its exports, its links and its ABI.
