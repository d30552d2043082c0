//! `cl_khr_gl_msaa_sharing`.

use harness::matrix::{Multisampled, formats};

use crate::fixture::*;

const SAMPLES: usize = Multisampled::SAMPLES;
const SIZE: [usize; 2] = Multisampled::SIZE;
const CL_GL_NUM_SAMPLES: u32 = 0x2012;

fn multisampled(internal_format: u32, layers: Option<usize>) -> Multisampled {
    Multisampled::new(Case::of(raw::TEXTURE_2D, internal_format).format, layers).unwrap()
}

/// The ICD on each route that can carry samples.
fn each_icd_route(api: Api, body: impl Fn(&Stack)) {
    if rig() == Rig::Soft {
        each_copying_route_on(Platform::Surfaceless, api, body);
    }
}

#[test]
fn only_the_icd_shares_multisample_textures() {
    once(|stack| {
        let is_icd = rig() == Rig::Soft;
        assert_eq!(stack.device.has_extension("cl_khr_gl_msaa_sharing"), is_icd);
        for layers in [None, Some(2)] {
            let shared = multisampled(raw::RGBA8, layers).share(&stack.cl, CL_MEM_READ_ONLY);
            assert_code(shared, if is_icd { CL_SUCCESS } else { CL_INVALID_VALUE });
        }
    });
}

#[test]
fn a_kernel_reads_each_samples_own_value_in_every_format() {
    each_icd_route(Api::Core, |stack| {
        let (mut complaints, mut count) = (Vec::new(), 0);
        for (index, format) in formats().enumerate() {
            let layers = (index % 2 == 1).then_some(3);
            let Some(subject) = Multisampled::new(format, layers) else {
                continue;
            };
            let image = subject.share(&stack.cl, CL_MEM_READ_WRITE).unwrap();
            assert_eq!(image.format().unwrap(), format.cl);
            assert_route(&image, STAGED);
            if let Err(failure) = stack.runner().sample_frame(&subject, &image, 1) {
                complaints.push(format!("{}: {}", format.name, failure.0));
            }
            count += 1;
        }
        assert!(complaints.is_empty(), "{}", complaints.join("\n"));
        assert!(count >= 55, "GL has only {count} multisample formats");
    });
}

#[test]
fn each_frame_has_what_gl_drew_whatever_the_textures_state() {
    for api in [Api::Compatibility, Api::Es] {
        each_icd_route(api, |stack| {
            for (format, layers) in [(raw::RGBA8, 2), (raw::RGB8, 1), (raw::DEPTH24_STENCIL8, 2)] {
                let subject = multisampled(format, (api != Api::Es).then_some(layers));
                let texture = subject.texture;
                texture.set(raw::TEXTURE_SWIZZLE_R, raw::ONE as i32);
                texture.set(raw::DEPTH_STENCIL_TEXTURE_MODE, raw::STENCIL_INDEX as i32);
                let image = subject.share(&stack.cl, CL_MEM_READ_WRITE).unwrap();
                for seed in 1..3 {
                    stack.runner().sample_frame(&subject, &image, seed).unwrap();
                }
            }
        });
    }
}

#[test]
fn queries_tell_of_the_texture_and_its_samples() {
    once(|stack| {
        let samples = |image: &Mem| image.gl_texture_info(CL_GL_NUM_SAMPLES).unwrap() as usize;
        assert_eq!(samples(&stack.texture().1), 1);
        if rig() != Rig::Soft {
            return;
        }
        for (layers, kind, object) in [
            (None, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D),
            (
                Some(3),
                CL_MEM_OBJECT_IMAGE2D_ARRAY,
                CL_GL_OBJECT_TEXTURE2D_ARRAY,
            ),
        ] {
            let subject = multisampled(raw::RGBA8, layers);
            let (image, texture) = (subject.share(&stack.cl, 0).unwrap(), subject.texture);
            assert_eq!(samples(&image), SAMPLES);
            assert_eq!(
                image.image_info::<u32>(CL_IMAGE_NUM_SAMPLES).unwrap(),
                SAMPLES as u32
            );
            assert_eq!(image.info::<u32>(CL_MEM_TYPE).unwrap(), kind);
            assert_eq!(image.region().unwrap(), [SIZE[0], SIZE[1], subject.layers]);
            assert_eq!(image.gl_object().unwrap(), (object, texture.name));
            assert_eq!(
                image.gl_texture_info(CL_GL_TEXTURE_TARGET).unwrap(),
                texture.target
            );
            let second_level = stack.cl.share_texture(0, texture.target, 1, texture.name);
            assert_code(second_level, CL_INVALID_MIP_LEVEL);
        }
    });
}

#[test]
fn only_kernels_may_use_the_image_and_only_while_the_texture_keeps_its_shape() {
    each_icd_route(Api::Core, |stack| {
        let subject = multisampled(raw::RGBA8, None);
        let (image, queue) = (subject.share(&stack.cl, 0).unwrap(), &stack.queue);
        let (buffer, (_, plain)) = (stack.cl.buffer(0, 1 << 16).unwrap(), stack.texture());
        queue.acquire(&[&image], &[]).unwrap();
        for outcome in [
            queue.read_image::<u8>(&image).map(drop),
            queue
                .write_image(&image, &words(SIZE[0] * SIZE[1], 1))
                .map(drop),
            queue
                .fill_image(&image, [0.5f32; 4], [0; 3], [1; 3])
                .map(drop),
            queue
                .copy_image((&image, [0; 3]), (&plain, [0; 3]), [1; 3])
                .map(drop),
            queue.copy_image_to_buffer(&image, &buffer).map(drop),
            queue.copy_buffer_to_image(&buffer, &image).map(drop),
            queue.map_image(&image, CL_MAP_READ, |_, _| ()),
        ] {
            assert_code(outcome, CL_INVALID_OPERATION);
        }
        queue.release(&[&image], &[]).unwrap();

        subject.texture.bind();
        unsafe { raw::TexImage2DMultisample(subject.texture.target, 4, raw::RGBA8, 3, 3, 0) };
        assert_code(queue.acquire(&[&image], &[]), CL_INVALID_GL_OBJECT);
    });
}
