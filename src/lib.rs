//! OpenCL/OpenGL sharing for Linux: an OpenCL driver on Level Zero, and a loader layer that gives
//! sharing to other drivers. `docs/architecture.md` shows how the modules fit together.

mod callbacks;
mod cl;
mod compiler;
mod dmabuf;
mod entry;
mod exit;
mod fork;
mod gl;
mod heap;
mod lock;
mod logging;
mod runtime;
mod settings;
mod sharing;
mod thread;
mod ze;
