//! Unmodified applications on zeglass.
