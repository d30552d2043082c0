//! The GL and EGL extensions.
