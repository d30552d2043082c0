//! Tests of zeglass on Intel's own drivers.
