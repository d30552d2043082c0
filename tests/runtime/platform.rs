//! The platform and what its devices say of themselves.

use harness::cl::sys::*;
use harness::cl::{Info, Platform};
use support::{Process, assert_code, log};

use crate::fixture::{test, test_in};

#[test]
fn the_device_reports_what_level_zero_says() {
    let process = Process::new()
        .env("SOFTZE_PCI", "0000:03:01.2")
        .env("SOFTZE_MEMORY_MIB", "6144");
    test_in(process, |on| {
        let (platform, device) = (Platform::first()?, on.context.device()?);
        assert_eq!(platform.info_text(CL_PLATFORM_NAME)?, "zeglass");
        assert_eq!(platform.info_text(CL_PLATFORM_VENDOR)?, "zeglass");
        let version = concat!(env!("CARGO_PKG_VERSION"), " (Level Zero driver 1.3.39122)");
        assert_eq!(device.info_text(CL_DRIVER_VERSION)?, version);
        assert_eq!(
            device.info::<[u32; 4]>(CL_DEVICE_PCI_BUS_INFO_KHR)?,
            [0, 3, 1, 2]
        );
        assert_eq!(device.info::<u64>(CL_DEVICE_GLOBAL_MEM_SIZE)?, 6 << 30);
        assert_eq!(device.info::<usize>(CL_DEVICE_MAX_PARAMETER_SIZE)?, 2048);
        assert_code(device.info::<u32>(1), CL_INVALID_VALUE);
        Ok(())
    });
}

#[test]
fn a_setting_puts_the_gpus_maker_in_the_platforms_vendor_and_name() {
    test_in(Process::new().env("ZEGLASS_VENDOR_NAME", "on"), |_| {
        let platform = Platform::first()?;
        assert_eq!(
            platform.info_text(CL_PLATFORM_VENDOR)?,
            "Intel(R) Corporation"
        );
        assert_eq!(platform.name()?, "zeglass on Intel(R) Corporation graphics");
        Ok(())
    });
}

#[test]
fn the_extension_string_and_the_versioned_list_agree() {
    test(|on| {
        let device = on.context.device()?;
        let entries = device.info_list::<u8>(CL_DEVICE_EXTENSIONS_WITH_VERSION)?;
        let name = |entry: &[u8]| {
            String::from_utf8_lossy(&entry[4..])
                .trim_end_matches('\0')
                .to_owned()
        };
        let names: Vec<_> = entries.chunks(68).map(name).collect();
        assert_eq!(names.join(" "), device.info_text(CL_DEVICE_EXTENSIONS)?);
        assert!(
            on.context
                .device()?
                .has_extension("cl_khr_image2d_from_buffer")
        );
        Ok(())
    });
}

#[test]
fn what_an_older_driver_cannot_do_is_not_advertised() {
    test_in(Process::new().env("SOFTZE_BEHAVIOUR", "22.43"), |on| {
        assert!(
            !on.context
                .device()?
                .has_extension("cl_khr_image2d_from_buffer")
        );
        let formats = on
            .context
            .image_formats(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D)?;
        assert!(formats.iter().any(|format| format.order == CL_BGRA));
        assert!(formats.iter().all(|format| format.order != CL_SRGBA));
        Ok(())
    });
}

#[test]
fn without_a_loader_or_a_gpu_there_is_no_platform_and_the_log_says_why() {
    for (name, value, reason) in [
        (
            "ZEGLASS_ZE_LOADER",
            "/nowhere/libze_loader.so",
            "/nowhere/libze_loader.so cannot be opened",
        ),
        ("SOFTZE_DEVICES", "0", "GPU"),
    ] {
        Process::new().env(name, value).label(name).run(|| {
            assert!(Platform::all().unwrap_or_default().is_empty());
            log().assert_has(&["no platform", reason]);
        });
    }
}

#[test]
fn a_device_whose_query_fails_does_not_hide_the_other() {
    let process = Process::new().env("SOFTZE_DEVICES", "2");
    test_in(
        process.env("SOFTZE_FAIL", "zeDeviceGetComputeProperties:1"),
        |on| {
            log().assert_has(&["device is unusable", "zeDeviceGetComputeProperties"]);
            let [device] = Platform::first()?.devices()?[..] else {
                panic!("the platform has not just one device");
            };
            assert_eq!(
                device.info::<[u32; 4]>(CL_DEVICE_PCI_BUS_INFO_KHR)?,
                [0, 1, 0, 0]
            );
            assert_eq!(
                on.queue.read::<u8>(&on.context.buffer_from(&[1u8, 2])?)?,
                [1, 2]
            );
            Ok(())
        },
    );
}
