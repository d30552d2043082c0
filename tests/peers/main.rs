//! The layer over drivers that have sharing of their own.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each is a plain GL or OpenCL call on the test's own locals"
)]

mod intel;
mod intel_features;
mod mixes;
mod platforms;
mod rusticl;
mod stand_in;

#[allow(dead_code, reason = "the intel suite uses the rest")]
#[path = "../intel/journal.rs"]
mod journal;
#[allow(dead_code, unused_imports, reason = "the intel suite uses the rest")]
#[path = "../intel/scene.rs"]
mod scene;

use harness::{cl, gl};
use support::Process;

fn with_native() -> Process {
    let process = Process::new().seconds(600).label("native");
    process.without("ZEGLASS_NATIVE")
}

fn without_native() -> Process {
    with_native().env("ZEGLASS_NATIVE", "never").label("never")
}

fn sharing_context() -> (gl::Context, cl::Context) {
    let gl = support::gl_context();
    let context = cl::Context::sharing(cl::Device::first().unwrap(), &gl).unwrap();
    (gl, context)
}

/// The route, with "native" before it if it leads through the driver's own sharing. That word alone
/// stands for an object that zeglass has no part in.
fn way_of(shared: &cl::Mem) -> String {
    match shared.routing().unwrap() {
        None => "native".into(),
        Some(routing) if routing.reason.ends_with("the driver's own sharing") => {
            format!("native {}", routing.route)
        }
        Some(routing) => routing.route,
    }
}

/// Checks that the device and its platform offer all that the layer has, and no more.
fn assert_offers_everything() {
    let device = cl::Device::first().unwrap();
    let platform = device.platform().unwrap();
    for (name, is_offered) in [
        ("cl_khr_gl_sharing", true),
        ("cl_khr_gl_event", true),
        ("cl_khr_egl_image", true),
        ("cl_khr_egl_event", true),
        (
            "cl_khr_gl_depth_images",
            device.has_extension("cl_khr_depth_images"),
        ),
        ("cl_khr_gl_msaa_sharing", false),
    ] {
        let listed = [device.has_extension(name), platform.has_extension(name)];
        assert_eq!(listed, [is_offered; 2], "{name}");
    }
}
