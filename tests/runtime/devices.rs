//! Contexts with two devices.

use harness::cl::sys::*;
use harness::cl::{Context, Format, Info, Platform};
use support::{Process, assert_code, assert_same, log};

use crate::fixture::test_in;

#[test]
fn two_devices_take_turns_on_one_buffer() {
    test_in(Process::new().env("SOFTZE_DEVICES", "2"), |on| {
        assert_eq!(on.context.devices()?.len(), 2);
        let source = "kernel void grow(global uint *all) { all[get_global_id(0)] *= 3; }";
        let kernel = on.context.build(source, "")?.kernel("grow")?;
        let (first, buffer) = (on.queue_with(0)?, on.context.buffer_from(&[1u32; 100])?);
        let mut last = first.run(&kernel, &[&buffer], &[100])?;
        for queue in [&on.queue, &first, &on.queue] {
            last = queue.launch(&kernel, &[100], None, &[&last])?;
        }
        assert_same(&on.queue.read::<u32>(&buffer)?, &[81; 100]);
        Ok(())
    });
}

fn two_models() -> Process {
    let process = Process::new().env("SOFTZE_DEVICES", "2");
    process.env("SOFTZE_TWO_MODELS", "1")
}

#[test]
fn a_context_from_a_type_has_the_devices_of_the_first_model() {
    let alike = Process::new().env("SOFTZE_DEVICES", "2");
    for (process, count) in [(alike, 2), (two_models(), 1)] {
        process.run(|| {
            let platform = Platform::first().unwrap();
            let all = platform.devices().unwrap();
            assert_eq!(all.len(), 2);
            for kind in [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL] {
                let context = Context::from_type(platform, kind, &[]).unwrap();
                assert_eq!(context.devices().unwrap(), all[..count]);
            }
        });
    }
}

#[test]
fn two_models_that_are_listed_each_get_their_own_code_and_share_memory() {
    two_models().uncached().run(|| {
        let devices = Platform::first().unwrap().devices().unwrap();
        let context = Context::with_properties(&devices, &[]).unwrap();
        let source = "kernel void grow(global uint *all) { all[get_global_id(0)] *= 3; }";
        let program = context.build(source, "").unwrap();
        let binaries = program.binaries().unwrap();
        assert!(binaries[0] != binaries[1]);
        let kernel = program.kernel("grow").unwrap();
        let buffer = context.buffer_from(&[1u32; 100]).unwrap();
        for (device, expected) in devices.iter().zip([3, 9]) {
            let queue = context.queue_with(*device, 0).unwrap();
            queue.run(&kernel, &[&buffer], &[100]).unwrap();
            assert_same(&queue.read::<u32>(&buffer).unwrap(), &[expected; 100]);
        }
    });
}

#[test]
fn an_image_that_fits_one_of_two_models_is_refused_on_the_other() {
    two_models().run(|| {
        let devices = Platform::first().unwrap().devices().unwrap();
        let context = Context::with_properties(&devices, &[]).unwrap();
        let source = "kernel void width(read_only image3d_t image, global int *out) {
            *out = get_image_width(image);
        }";
        let kernel = context.build(source, "").unwrap().kernel("width").unwrap();
        let width: usize = devices[0].info(CL_DEVICE_IMAGE3D_MAX_WIDTH).unwrap();
        let (kind, format) = (CL_MEM_OBJECT_IMAGE3D, Format::new(CL_RGBA, CL_UNORM_INT8));
        let image = context.image(CL_MEM_READ_ONLY, kind, format, [width, 2, 2]);
        let (image, out) = (image.unwrap(), context.buffer_from(&[0]).unwrap());
        let queues = [0, 1].map(|index| context.queue_with(devices[index], 0).unwrap());
        queues[0].run(&kernel, &[&image, &out], &[1]).unwrap();
        assert_eq!(queues[0].read::<i32>(&out).unwrap(), [width as i32]);
        let launch = queues[1].run(&kernel, &[&image, &out], &[1]);
        assert_code(launch, CL_INVALID_IMAGE_SIZE);
        log().assert_has(&["the image is", "the device takes"]);
    });
}
