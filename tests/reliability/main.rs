//! Tests of faults, lifetimes, threads and bad input.
