//! The layer over drivers that have sharing of their own.

mod intel;
mod rusticl;

use harness::{cl, gl};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use support::Process;

/// Both peers look for GL in the global scope alone, and the harness opens it privately.
fn publish_gl() {
    for name in ["libEGL.so.1", "libOpenGL.so.0"] {
        // SAFETY: their initialisers ask nothing of the caller, and they stay loaded.
        std::mem::forget(unsafe { Library::open(Some(name), RTLD_NOW | RTLD_GLOBAL) }.unwrap());
    }
}

/// Runs `body` with the driver's own sharing, with `ZEGLASS_NATIVE=never`, and with a GL that the
/// driver cannot find. It is told whether the layer is the one that shares, and returns an
/// object that it has shared.
fn every_way(body: impl Fn(&cl::Context, bool) -> cl::Mem) {
    let by_default = Process::new().seconds(600).without("ZEGLASS_NATIVE");
    let never = by_default.clone().env("ZEGLASS_NATIVE", "never");
    for (process, is_gl_global, takes_over) in [
        (by_default.clone().label("native"), true, false),
        (never.label("never"), true, true),
        (by_default.label("private GL"), false, true),
    ] {
        process.run(|| {
            if is_gl_global {
                publish_gl();
            }
            let gl = gl::Context::new(gl::Platform::Surfaceless, gl::Api::Core).unwrap();
            assert_eq!(cl::Platform::all().unwrap().len(), 1);
            let device = cl::Device::first().unwrap();
            assert!(
                !device
                    .platform()
                    .unwrap()
                    .name()
                    .unwrap()
                    .contains("zeglass")
            );
            assert!(device.has_extension("cl_khr_gl_sharing"));
            let shared = body(&cl::Context::sharing(device, &gl).unwrap(), takes_over);
            // Only the layer's own sharing has routes.
            assert_eq!(shared.routing().unwrap().is_some(), takes_over);
        });
    }
}
