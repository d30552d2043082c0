//! Depth images beyond their values, which the matrix checks.

use crate::fixture::*;

fn depth_texture(format: u32) -> Subject {
    Subject::new(Case::of(raw::TEXTURE_2D, format), Shape::of([9, 5, 1]))
}

/// PoCL has no depth images, and there the refusal is what is checked.
fn shared_where_the_device_has_depth(stack: &Stack, subject: &Subject) -> Option<Mem> {
    let shared = subject.share(&stack.cl, CL_MEM_READ_ONLY);
    if rig() == Rig::Soft {
        return Some(shared.unwrap());
    }
    assert_code(shared, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    log().assert_has(&["CL_DEPTH"]);
    None
}

#[test]
fn depth_sharing_is_advertised_only_with_depth_images() {
    once(|stack| {
        assert_eq!(
            stack.device.has_extension("cl_khr_gl_depth_images"),
            rig() == Rig::Soft
        );
    });
}

#[test]
fn a_kernel_reads_the_depth_that_gl_cleared_to() {
    each_copying_route(|stack| {
        let subject = depth_texture(raw::DEPTH_COMPONENT32F);
        let Some(image) = shared_where_the_device_has_depth(stack, &subject) else {
            return;
        };
        Framebuffer::empty();
        unsafe {
            raw::FramebufferTexture(raw::FRAMEBUFFER, raw::DEPTH_ATTACHMENT, subject.name(), 0);
            raw::ClearBufferfv(raw::DEPTH, 0, &0.25);
        }
        stack.kernel_reads(&subject, &image, bytemuck::cast_slice(&[0.25f32; 45]));
    });
}

#[test]
fn a_kernel_is_told_the_format_that_the_host_is_told() {
    const SOURCE: &str = "uint2 of(read_only image2d_depth_t image) {
            return (uint2)(get_image_channel_order(image), get_image_channel_data_type(image));
        }
        kernel void ask(read_only image2d_depth_t image, global uint2 *out) { *out = of(image); }";
    once(|stack| {
        for format in [
            raw::DEPTH_COMPONENT16,
            raw::DEPTH24_STENCIL8,
            raw::DEPTH_COMPONENT32F,
            raw::DEPTH32F_STENCIL8,
        ] {
            let subject = depth_texture(format);
            let Some(image) = shared_where_the_device_has_depth(stack, &subject) else {
                continue;
            };
            let kernel = stack.cl.build(SOURCE, "").unwrap().kernel("ask").unwrap();
            let (queue, out) = (&stack.queue, stack.cl.buffer(0, 8).unwrap());
            queue
                .holding(&[&image], || queue.run(&kernel, &[&image, &out], &[1]))
                .unwrap();
            let expected = subject.case.format.cl;
            assert_eq!(
                queue.read::<u32>(&out).unwrap(),
                [expected.order, expected.channel_type]
            );
        }
    });
}

#[test]
fn an_image_with_stencil_refuses_every_transfer() {
    once(|stack| {
        for format in [raw::DEPTH24_STENCIL8, raw::DEPTH32F_STENCIL8] {
            let subject = depth_texture(format);
            let Some(image) = shared_where_the_device_has_depth(stack, &subject) else {
                continue;
            };
            let (queue, buffer) = (&stack.queue, stack.cl.buffer(0, 4096).unwrap());
            let other = stack.share(&depth_texture(format));
            assert_eq!(
                image.image_info::<usize>(CL_IMAGE_ELEMENT_SIZE).unwrap(),
                subject.case.format.transfer.bytes
            );
            queue.acquire(&[&image, &other], &[]).unwrap();
            assert_code(queue.read_image::<u8>(&image), CL_INVALID_OPERATION);
            assert_code(
                queue.write_image(&image, &subject.pattern(1)),
                CL_INVALID_OPERATION,
            );
            assert_code(
                queue.fill_image(&image, [0.5f32; 4], [0; 3], [1; 3]),
                CL_INVALID_OPERATION,
            );
            assert_code(
                queue.copy_image((&image, [0; 3]), (&other, [0; 3]), [1; 3]),
                CL_INVALID_OPERATION,
            );
            assert_code(
                queue.copy_image_to_buffer(&image, &buffer),
                CL_INVALID_OPERATION,
            );
            assert_code(
                queue.copy_buffer_to_image(&buffer, &image),
                CL_INVALID_OPERATION,
            );
            assert_code(
                queue.map_image(&image, CL_MAP_READ, |_, _| ()),
                CL_INVALID_OPERATION,
            );
            queue.release(&[&image, &other], &[]).unwrap();
            assert_same(&subject.read(), &subject.pattern(0));
        }
    });
}
