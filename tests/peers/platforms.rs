//! Which platform names a device for a GL context, where the machine has several.

use std::ptr::null_mut;

use harness::cl;
use harness::cl::sys::*;
use support::{Process, gl_context, system_driver};

use crate::stand_in::over_stand_in;
use crate::{with_native, without_native};

/// Runs `start` with a process whose platforms are the rig's and those of these ICD files.
fn beside(others: &[&str], process: Process, start: impl FnOnce(Process)) {
    let vendors = tempfile::tempdir().unwrap();
    let own = std::fs::read_dir(std::env::var("OCL_ICD_VENDORS").unwrap()).unwrap();
    for file in own.map(Result::unwrap) {
        std::fs::copy(file.path(), vendors.path().join(file.file_name())).unwrap();
    }
    for (index, library) in others.iter().enumerate() {
        std::fs::write(vendors.path().join(format!("other-{index}.icd")), library).unwrap();
    }
    start(process.env("OCL_ICD_VENDORS", vendors.path()));
}

/// The first word of the name of each platform that names a device, in order. Each other must say
/// so to a caller who takes no size too.
fn naming_platforms() -> Vec<String> {
    let gl = gl_context();
    let platforms = cl::Platform::all().unwrap();
    assert_eq!(platforms.len(), 2);
    let mut names = Vec::new();
    for platform in platforms {
        let query = CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR;
        let named = platform.gl_devices(&gl.properties(), query).unwrap();
        let all = platform.gl_devices(&gl.properties(), CL_DEVICES_FOR_GL_CONTEXT_KHR);
        assert_eq!(all.unwrap(), named);

        let own = [CL_CONTEXT_PLATFORM as isize, platform.raw() as isize];
        let properties = [&own[..], &gl.properties(), &[0]].concat();
        let mut device: cl_device_id = null_mut();
        let code = unsafe {
            let ask: GetGlContextInfo = platform.function("clGetGLContextInfoKHR").unwrap();
            ask(
                properties.as_ptr(),
                query,
                8,
                (&raw mut device).cast(),
                null_mut(),
            )
        };
        if let [named] = named[..] {
            assert_eq!((code, device), (CL_SUCCESS, named.raw()));
            names.push(
                platform
                    .name()
                    .unwrap()
                    .split(' ')
                    .next()
                    .unwrap()
                    .to_owned(),
            );
        } else {
            support::assert_raw_code(code, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
        }
    }
    names.sort();
    names
}

#[test]
fn on_intel_only_the_platform_with_the_gpu_names_a_device() {
    for process in [with_native(), without_native()] {
        beside(&[&system_driver("pocl")], process, |process| {
            process.run(|| assert_eq!(naming_platforms(), ["Intel(R)"]));
        });
    }
}

#[test]
fn on_software_gl_every_platform_names_a_device_unless_a_driver_claims_the_context() {
    let layered = with_native().env("OPENCL_LAYERS", support::library());
    beside(&[&system_driver("pocl")], layered, |process| {
        let elsewhere = process.clone().env("SOFTZE_PCI", "0000:03:00.0");
        for process in [process, elsewhere.clone()] {
            process.run(|| assert_eq!(naming_platforms(), ["Portable", "zeglass"]));
        }
        over_stand_in(elsewhere.clone(), || {
            assert_eq!(naming_platforms(), ["Portable", "zeglass"]);
        });
        over_stand_in(elsewhere.env("STAND_IN_CLAIMS", "Portable"), || {
            assert_eq!(naming_platforms(), ["Portable"]);
        });
    });
}

#[test]
fn on_software_gl_with_an_address_the_icd_gives_way_to_the_platform_that_has_that_gpu() {
    let on_bus = support::compile("tests/peers/gl_on_bus_3.c", &[]);
    let stand_in = support::compile("tests/peers/stand_in.c", &["-lEGL", "-lOpenGL"]);
    let preloaded = format!(
        "{} {}",
        std::env::var("LD_PRELOAD").unwrap(),
        on_bus.display()
    );
    let process = with_native().env("LD_PRELOAD", preloaded);
    beside(&[&system_driver("pocl")], process, |process| {
        let elsewhere = process.clone().env("STAND_IN_ON_BUS_3", "1");
        for (process, count) in [(process, 1), (elsewhere, 0)] {
            process.env("OPENCL_LAYERS", &*stand_in).run(|| {
                let gl = gl_context();
                let is_ours = |it: &cl::Platform| it.name().unwrap() == "zeglass";
                let ours = cl::Platform::all().unwrap().into_iter().find(is_ours);
                let named =
                    (ours.unwrap()).gl_devices(&gl.properties(), CL_DEVICES_FOR_GL_CONTEXT_KHR);
                assert_eq!(named.unwrap().len(), count);
            });
        }
    });
}
