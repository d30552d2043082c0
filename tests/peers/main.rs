//! The layer door over drivers that have sharing of their own.

mod intel;
mod rusticl;

use harness::{cl, gl};
use support::Process;

/// Runs `body` once with the driver's own sharing and once with the layer's, telling it which.
fn both_ways(body: impl Fn(&cl::Context, bool)) {
    for takes_over in [false, true] {
        let process = match takes_over {
            true => Process::new().env("ZEGLASS_NATIVE", "never"),
            false => Process::new().without("ZEGLASS_NATIVE"),
        };
        process.seconds(600).run(|| {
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
            body(&cl::Context::sharing(device, &gl).unwrap(), takes_over);
            // Only the layer's own sharing logs routes.
            assert_eq!(!support::log().routes().is_empty(), takes_over);
        });
    }
}
