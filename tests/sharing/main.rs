//! Tests of sharing with GL and EGL.
