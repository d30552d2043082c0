//! Programs and kernels.
