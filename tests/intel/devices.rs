//! Devices come with their real limits, and GL contexts are matched to them.

use std::process::Command;

use harness::cl::{self, Info, sys::*};
use harness::gl::{self, Api, Platform};

use crate::stack::{Gpu, RENDER_NODE, Runtime, gpu, is_xe2, on_xe, runtime};

#[test]
fn clinfo_runs_to_the_end_and_shows_a_zeglass_gpu() {
    let output = Command::new("clinfo").arg("--raw").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let has = |name, value| {
        text.lines()
            .any(|line| line.contains(name) && line.contains(value))
    };
    assert!(output.status.success(), "{text}");
    assert!(has("CL_PLATFORM_NAME", "zeglass"), "{text}");
    assert!(has("CL_DEVICE_TYPE", "CL_DEVICE_TYPE_GPU"), "{text}");
    assert!(has("CL_DEVICE_EXTENSIONS", "cl_khr_gl_sharing"), "{text}");
}

#[test]
fn the_device_has_the_limits_of_the_real_part() {
    support::isolated(|| {
        let devices = cl::Platform::first().unwrap().devices().unwrap();
        let [device] = devices[..] else {
            panic!("{} devices", devices.len());
        };
        let (units, group, bus, device_number, has_doubles) = match gpu() {
            Gpu::Uhd620 => (24, 256, 0, 2, true),
            Gpu::TigerLake => (96, 512, 0, 2, false),
            Gpu::Dg2 => (512, 1024, 3, 0, false),
            Gpu::MeteorLake => (128, 1024, 0, 2, true),
            Gpu::LunarLake => (64, 1024, 0, 2, true),
            Gpu::Battlemage => (160, 1024, 3, 0, true),
        };
        // On the i915 node runtime 26.27 counts half of these parts' units, which bounds a group too.
        let is_halved =
            runtime() == Runtime::V26_27 && !on_xe() && matches!(gpu(), Gpu::Dg2 | Gpu::MeteorLake);
        let (units, group) = (units >> u8::from(is_halved), group >> u8::from(is_halved));
        let number = |name| device.info::<u32>(name).unwrap();
        let size = |name| device.info::<usize>(name).unwrap();
        assert!(device.name().unwrap().contains("Intel"));
        assert_eq!(number(CL_DEVICE_VENDOR_ID), 0x8086);
        assert_eq!(number(CL_DEVICE_MAX_COMPUTE_UNITS), units);
        assert_eq!(size(CL_DEVICE_MAX_WORK_GROUP_SIZE), group);
        assert_eq!(
            size(CL_DEVICE_LOCAL_MEM_SIZE),
            if is_xe2() { 128 << 10 } else { 64 << 10 }
        );
        assert_eq!(size(CL_DEVICE_MAX_PARAMETER_SIZE), 2048);
        assert_eq!(size(CL_DEVICE_IMAGE2D_MAX_WIDTH), 16384);
        assert_eq!(device.has_extension("cl_khr_fp64"), has_doubles);
        let address = device.info_list::<u32>(CL_DEVICE_PCI_BUS_INFO_KHR).unwrap();
        assert_eq!(address, [0, bus, device_number, 0]);
    });
}

#[test]
fn contexts_on_iris_are_matched_to_the_device() {
    for platform in [Platform::Surfaceless, Platform::Gbm(RENDER_NODE.into())] {
        for api in [Api::Core, Api::Es] {
            support::Process::new()
                .label(format!("{platform} {api:?}"))
                .run(|| {
                    let gl = gl::Context::new(platform.clone(), api).unwrap();
                    assert!(gl::string(gl::raw::RENDERER).contains("Intel"));
                    let device = cl::Device::first().unwrap();
                    let platform = device.platform().unwrap();
                    let found =
                        platform.gl_devices(&gl.properties(), CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR);
                    let found: Vec<_> = found.unwrap().iter().map(cl::Device::raw).collect();
                    assert_eq!(found, [device.raw()]);

                    let context = cl::Context::sharing(device, &gl).unwrap();
                    let buffer = gl::Buffer::new(&[0u8; 100]);
                    let shared = context.share_buffer(CL_MEM_READ_WRITE, buffer.name);
                    assert_eq!(crate::scene::routing(&shared.unwrap()).route, "zero-copy");
                });
        }
    }
}
