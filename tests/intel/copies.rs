//! What the application's context sees of a copy that the hidden context made.

use harness::cl::Mem;
use harness::cl::sys::CL_COMMAND_NDRANGE_KERNEL;
use harness::gl::{self, raw};

use crate::scene::{Scene, forcing, rgba8};
use crate::stack::is_xe2;

fn paint(scene: &Scene, image: &Mem) {
    let work = || {
        scene.start("paint", &[image], 1);
        Ok(())
    };
    scene.queue.holding(&[image], work).unwrap();
}

/// iris samples a texture plainly while nothing in it is compressed, and decides as it is bound.
#[test]
fn a_bound_texture_is_sampled_as_the_copy_has_left_it() {
    for route in ["staged", "copy"] {
        forcing(route).run(|| {
            let scene = Scene::new();
            let texture = rgba8(400, 300);
            let image = scene.share(&texture).unwrap();
            let is_compressed = || {
                let sampled = scene.sample(raw::TEXTURE_2D);
                sampled.images().next().unwrap().compressed
            };
            let before = is_compressed();
            paint(&scene, &image);
            let after = is_compressed();
            texture.bind();
            assert_eq!(after, is_compressed());
            // On Xe2 compression belongs to the memory, and no surface shows it.
            assert!(is_xe2() || after != before, "the copy changed nothing");
        });
    }
}

#[test]
fn refreshing_leaves_the_bindings_and_the_error_flag_alone() {
    forcing("copy").run(|| {
        let scene = Scene::new();
        let texture = rgba8(400, 300);
        let image = scene.share(&texture).unwrap();
        let buffer = gl::Buffer::new(&[0u8; 1000]);
        let shared = scene.share_buffer(&buffer);
        let targets = [raw::COPY_READ_BUFFER, raw::UNIFORM_BUFFER];
        for target in targets {
            // SAFETY: no memory is passed.
            unsafe { raw::BindBuffer(target, buffer.name) };
        }
        // SAFETY: as above. Nothing can be enabled by that name.
        unsafe { raw::Enable(raw::NONE) };

        paint(&scene, &image);
        scene.frame(&shared);
        assert_eq!(gl::error(), raw::INVALID_ENUM);
        assert_eq!(gl::error(), raw::NO_ERROR);
        let bound = |query| gl::integer(query) as u32;
        assert_eq!(bound(raw::COPY_READ_BUFFER), buffer.name);
        assert_eq!(bound(raw::COPY_WRITE_BUFFER), 0);
        assert_eq!(bound(raw::UNIFORM_BUFFER_BINDING), buffer.name);
        assert_eq!(bound(raw::TEXTURE_BINDING_2D), texture.name);
    });
}

#[test]
fn a_launch_without_an_acquire_completes_and_is_warned_of() {
    for route in ["zero-copy", "staged", "copy"] {
        forcing(route).run(|| {
            let scene = Scene::new();
            let buffer = gl::Buffer::new(&vec![0u8; crate::stack::large_buffer()]);
            let shared = scene.share_buffer(&buffer);
            gl::finish();
            let launch = scene.launch(&shared).unwrap();
            launch.wait().unwrap();
            assert_eq!(launch.command_type().unwrap(), CL_COMMAND_NDRANGE_KERNEL);
            support::log().assert_has(&["warn", "not acquired"]);
        });
    }
}
