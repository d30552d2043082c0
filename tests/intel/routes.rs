//! The route chosen before the canary, which cannot pass here. docs/hardware.md has the same table.

use std::ptr::null;

use harness::cl::sys::{CL_MEM_READ_ONLY, CL_MEM_READ_WRITE};
use harness::gl::{self, Texture, raw};

use crate::journal::Journal;
use crate::scene::{Scene, forcing, rgba8, routing};
use crate::stack::{
    Gpu, Runtime, exports_large_objects, gpu, is_xe2, moves_images, on_xe, runtime,
    shares_textures_in_place, small_images_must_move,
};

/// Whether the first choice is `zero-copy`. The object must end up `staged` either way, if GL can
/// export anything so large.
#[track_caller]
fn is_candidate(scene: &Scene, texture: &Texture) -> bool {
    let shared = scene.share(texture).unwrap();
    let log = support::log();
    let (taken, expected) = (
        routing(&shared),
        if exports_large_objects() {
            "staged"
        } else {
            "copy"
        },
    );
    assert_eq!(taken.route, expected, "{}", log.text);
    scene.frame(&shared);
    log.has(&["candidate=zero-copy"])
}

#[test]
fn a_full_hd_texture_is_zero_copy_wherever_its_tiling_can_be_expressed() {
    support::isolated(|| {
        let scene = Scene::new();
        let expressible = shares_textures_in_place();
        assert_eq!(is_candidate(&scene, &rgba8(1920, 1080)), expressible);
    });
}

#[test]
fn a_padded_pitch_is_staged_where_the_driver_cannot_be_told() {
    support::isolated(|| {
        let scene = Scene::new();
        // From Tiger Lake on, iris pads rows for compression.
        let expressible =
            shares_textures_in_place() && (runtime() == Runtime::V26_27 || gpu() == Gpu::Uhd620);
        assert_eq!(is_candidate(&scene, &rgba8(1281, 1025)), expressible);
    });
}

#[test]
fn a_small_texture_that_gl_has_used_is_zero_copy_if_mesa_can_move_it() {
    support::isolated(|| {
        let scene = Scene::new();
        let texture = rgba8(256, 256);
        scene.sample(raw::TEXTURE_2D);
        let shared = scene.share(&texture).unwrap();
        scene.frame(&shared);
        let log = support::log();
        let taken = routing(&shared);
        assert_eq!(taken.route, "staged");
        let obstacle = match (moves_images(), runtime()) {
            (true, Runtime::V26_27) => "canary",
            (true, _) => "til",
            (false, _) if is_xe2() => "compressed",
            (false, _) if on_xe() => "address space",
            (false, _) => "suballocated",
        };
        assert!(taken.reason.contains(obstacle), "{}", taken.reason);
        assert_eq!(log.has(&["candidate=zero-copy"]), obstacle == "canary");
    });
}

#[test]
fn a_streamed_buffer_is_staged_for_writing_where_system_memory_has_no_atomics() {
    support::isolated(|| {
        let scene = Scene::new();
        let buffer = gl::Buffer::empty();
        // SAFETY: no memory is passed.
        unsafe { raw::BufferData(raw::ARRAY_BUFFER, 4096, null(), raw::STREAM_DRAW) };
        let route = |flags| {
            let shared = scene.context.share_buffer(flags, buffer.name).unwrap();
            routing(&shared).route
        };
        assert_eq!(route(CL_MEM_READ_WRITE) == "staged", gpu() == Gpu::Dg2);
        assert_eq!(route(CL_MEM_READ_ONLY), "zero-copy");
    });
}

#[test]
fn a_buffer_is_not_followed_into_memory_without_atomics() {
    support::isolated(|| {
        let scene = Scene::new();
        let buffer = gl::Buffer::empty();
        // SAFETY: no memory is passed.
        let define = |usage| unsafe { raw::BufferData(raw::ARRAY_BUFFER, 4096, null(), usage) };
        define(raw::STATIC_DRAW);
        let shared = scene.share_buffer(&buffer);
        define(raw::STREAM_DRAW);
        scene.frame(&shared);
        let routed = routing(&shared);
        assert_eq!(routed.route != "zero-copy", gpu() == Gpu::Dg2, "{routed:?}");
    });
}

#[test]
fn no_image_is_moved_once_a_second_context_has_been_seen() {
    support::isolated(|| {
        let scene = Scene::new();
        let buffer = scene.share_buffer(&gl::Buffer::new(&[0u8; 4096]));
        let second = scene.gl.shared().unwrap();
        second.make_current().unwrap();
        scene.frame(&buffer);
        scene.gl.make_current().unwrap();
        let shared = scene.share(&rgba8(256, 256)).unwrap();
        let reason = routing(&shared).reason;
        let is_candidate = support::log().has(&["candidate=zero-copy"]);
        assert_eq!(is_candidate, !small_images_must_move(), "{reason}");
        assert!(
            reason.contains("another context") || is_candidate || !moves_images(),
            "{reason}"
        );
    });
}

#[test]
fn no_texture_that_may_have_views_is_moved_among_too_many_to_search() {
    support::isolated(|| {
        let scene = Scene::new();
        (0..4096).for_each(|_| _ = Texture::empty(raw::TEXTURE_2D));
        let shared = scene.share(&rgba8(256, 256)).unwrap();
        let reason = routing(&shared).reason;
        let would_move = moves_images() && small_images_must_move();
        assert_eq!(reason.contains("so many"), would_move, "{reason}");
    });
}

#[test]
fn a_large_buffer_is_zero_copy_if_gl_exports_it() {
    support::isolated(|| {
        let scene = Scene::new();
        let shared = scene.share_buffer(&gl::Buffer::new(&vec![0u8; 4 << 20]));
        let expected = if exports_large_objects() {
            "zero-copy"
        } else {
            "copy"
        };
        assert_eq!(routing(&shared).route, expected);
        assert!(scene.frame(&shared).dispatches() >= 1);
    });
}

#[test]
fn depth_textures_are_never_exported() {
    for process in [support::Process::new(), forcing("copy")] {
        process.run(|| {
            let scene = Scene::new();
            for format in [raw::DEPTH_COMPONENT16, raw::DEPTH_COMPONENT32F] {
                let texture = Texture::with_storage(raw::TEXTURE_2D, format, [1920, 1080, 1], 1);
                let shared = scene.share(&texture).unwrap();
                scene.queue.holding(&[&shared], || Ok(())).unwrap();
                assert!(!support::log().has(&["candidate=zero-copy"]));
            }
        });
    }
}

#[test]
fn the_slower_routes_submit_and_complete() {
    for route in ["staged", "copy"] {
        forcing(route).run(|| {
            let scene = Scene::new();
            let buffer = scene.share_buffer(&gl::Buffer::new(&[0u8; 1000]));
            let image = scene.share(&rgba8(300, 200)).unwrap();
            assert_eq!(
                [&buffer, &image].map(|shared| routing(shared).route),
                [route; 2]
            );
            // The copy in, the kernel, and the copy out.
            let paint = || {
                scene.start("paint", &[&image], 1);
                Ok(())
            };
            let frame = Journal::during(|| scene.queue.holding(&[&image], paint).unwrap());
            assert!(frame.dispatches() >= 3, "{frame:?}");
            assert!(scene.frame(&buffer).dispatches() >= 1);
        });
    }
}
