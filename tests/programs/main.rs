//! Tests of programs, binaries and kernels of the runtime.
