//! The application's GL.
