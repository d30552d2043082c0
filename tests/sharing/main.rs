//! GL and EGL sharing as an application sees it, on the `soft`, `layer` and `stock` rigs.
//! Each test says for itself which routes and which kinds of GL context it runs on.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each is a plain GL or OpenCL call on the test's own locals"
)]

mod fixture;

mod access;
mod bindings;
mod callbacks;
mod cancelled_frames;
mod channel_order;
mod commands;
mod context_errors;
mod copies;
mod depth;
mod discovery;
mod egl_images;
mod fences;
mod formats;
mod gl_drivers;
mod gl_state;
mod habits;
mod hand_over_errors;
mod hidden_context;
mod holders;
mod levels;
mod lifetime;
mod matrix;
mod model;
mod multisample;
mod names;
mod object_errors;
mod old_opengl_es;
mod pending_fences;
mod queries;
mod round_trips;
mod routes;
mod shared_anew;
mod shortages;
mod software_device;
mod staging;
mod storage;
mod synchronisation;
mod threads;
mod unacquired;
mod views;
mod warnings;
mod widened;
mod write_back;
mod x_errors;
