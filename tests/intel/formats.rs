//! Textures that need a conversion, which iris makes on the GPU.

use harness::cl::{Mem, sys::*};
use harness::gl::{self, Texture, Transfer, raw};

use crate::journal::Journal;
use crate::scene::{Scene, forcing};
use crate::staging::reach_of_each_command;

const SIZE: [usize; 3] = [640, 480, 1];

/// Checks that some GPU work of an acquire reaches the memory that `launch` then does.
#[track_caller]
fn assert_staged_on_gpu(scene: &Scene, image: &Mem, launch: impl Fn()) {
    let journal = Journal::during(|| {
        scene.queue.acquire(&[image], &[]).unwrap();
        launch();
        scene.queue.finish().unwrap();
    });
    let commands = reach_of_each_command(&journal);
    let (kernel, before) = commands.split_last().unwrap();
    assert!(
        before.iter().any(|reach| !reach.is_disjoint(kernel)),
        "{journal:?}"
    );
    scene.queue.release(&[image], &[]).unwrap();
    scene.queue.finish().unwrap();
    assert_eq!(gl::error(), 0);
}

#[test]
fn widened_formats_are_staged_on_the_gpu() {
    forcing("staged").run(|| {
        let scene = Scene::new();
        for format in [raw::RGB8, raw::RGB565, raw::RGB10_A2, raw::R11F_G11F_B10F] {
            let texture = Texture::with_storage(raw::TEXTURE_2D, format, SIZE, 1);
            let image = scene.share(&texture).unwrap();
            assert_staged_on_gpu(&scene, &image, || drop(scene.launch(&image).unwrap()));
        }
    });
}

#[test]
fn samples_are_staged_on_the_gpu_at_each_formats_largest_count() {
    const SOURCE: &str = "#pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable
        kernel void colour(read_only image2d_msaa_t image, global float4 *out) {
            *out = read_imagef(image, (int2)0, 1);
        }
        kernel void depth(read_only image2d_msaa_depth_t image, global float *out) {
            *out = read_imagef(image, (int2)0, 1);
        }";
    forcing("staged").run(|| {
        let scene = Scene::new();
        let program = scene.context.build(SOURCE, "").unwrap();
        let out = scene.context.buffer(0, 16).unwrap();
        for (format, name) in [
            (raw::RGBA8, "colour"),
            (raw::RGB8, "colour"),
            (raw::RGBA32F, "colour"),
            (raw::DEPTH24_STENCIL8, "depth"),
        ] {
            let Texture {
                target,
                name: texture,
            } = Texture::empty(raw::TEXTURE_2D_MULTISAMPLE);
            let mut samples = 0;
            // SAFETY: there is room for the one count that is asked for.
            unsafe {
                raw::GetInternalformativ(target, format, raw::SAMPLES, 1, &raw mut samples);
                raw::TexStorage2DMultisample(target, samples, format, 64, 48, raw::TRUE);
            }
            let image = scene
                .context
                .share_texture(CL_MEM_READ_ONLY, target, 0, texture);
            let (image, kernel) = (image.unwrap(), program.kernel(name).unwrap());
            assert_eq!(
                image.image_info::<i32>(CL_IMAGE_NUM_SAMPLES).unwrap(),
                samples
            );
            let launch = || drop(scene.queue.run(&kernel, &[&image, &out], &[1]).unwrap());
            assert_staged_on_gpu(&scene, &image, launch);
        }
    });
}

#[test]
fn a_texture_with_blue_first_is_not_exported() {
    forcing("zero-copy").run(|| {
        let (scene, texture) = (Scene::new(), Texture::empty(raw::TEXTURE_2D));
        let upload = Transfer::new(raw::BGRA, raw::UNSIGNED_BYTE, 4);
        texture.define(0, raw::RGBA, SIZE, upload, &vec![0u32; SIZE[0] * SIZE[1]]);
        support::assert_code(scene.share(&texture), CL_INVALID_OPERATION);
        let hides_compression = crate::stack::is_xe2() && !crate::stack::moves_images();
        let cause = if hides_compression {
            "compressed"
        } else {
            "red and blue"
        };
        support::log().assert_has(&[cause]);
    });
}
