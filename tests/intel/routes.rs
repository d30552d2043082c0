//! The route chosen before the canary, which cannot pass here. docs/hardware.md has the same table.

use harness::gl::{self, Texture, raw};

use crate::scene::{Scene, forcing, rgba8};
use crate::stack::{
    Gpu, Runtime, exports_large_objects, gpu, on_xe, runtime, shares_textures_in_place,
};

/// Whether the first choice is `zero-copy`. The object must end up `staged` either way, if GL can
/// export anything so large.
#[track_caller]
fn is_candidate(scene: &Scene, texture: &Texture) -> bool {
    let shared = scene.share(texture).unwrap();
    let log = support::log();
    let (taken, expected) = (
        log.route(),
        if exports_large_objects() {
            "staged"
        } else {
            "copy"
        },
    );
    assert_eq!(taken.route, expected, "{}", log.text);
    // On xe every object starts out private to GL's address space, whatever its size.
    assert_eq!(taken.reason.contains("move"), on_xe(), "{}", log.text);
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
        let expressible = !on_xe() && (runtime() == Runtime::V26_27 || gpu() == Gpu::Uhd620);
        assert_eq!(is_candidate(&scene, &rgba8(1281, 1025)), expressible);
    });
}

#[test]
fn a_small_texture_is_staged_since_its_export_would_move_it() {
    support::isolated(|| {
        let scene = Scene::new();
        scene.frame(&scene.share(&rgba8(100, 60)).unwrap());
        let taken = support::log().route();
        assert_eq!(taken.route, "staged");
        // On i915, iris gives even this one memory of its own on Meteor Lake, and its canary fails.
        let moves = on_xe() || gpu() != Gpu::MeteorLake;
        assert_eq!(taken.reason.contains("move"), moves, "{}", taken.reason);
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
        assert_eq!(support::log().route().route, expected);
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
            let routes = support::log().routes();
            assert!(routes.len() == 2 && routes.iter().all(|taken| taken.route == route));
            // The copy in, the kernel, and the copy out.
            assert!(scene.frame(&image).dispatches() >= 3);
            assert!(scene.frame(&buffer).dispatches() >= 1);
        });
    }
}
