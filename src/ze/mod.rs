//! Level Zero.
