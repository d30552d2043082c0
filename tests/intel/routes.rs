//! The route chosen before the canary, which cannot pass here. docs/hardware.md has the same table.

use harness::gl::{self, Texture, raw};

use crate::scene::{Scene, forcing, rgba8};
use crate::stack::{Gpu, gpu, is_latest};

/// Whether the first choice is `zero-copy`. The object must end up `staged` either way.
#[track_caller]
fn is_candidate(scene: &Scene, texture: &Texture) -> bool {
    let shared = scene.share(texture).unwrap();
    let log = support::log();
    assert_eq!(log.route().route, "staged", "{}", log.text);
    scene.frame(&shared);
    log.has(&["candidate=zero-copy"])
}

#[test]
fn a_full_hd_texture_is_zero_copy_wherever_its_tiling_can_be_expressed() {
    support::isolated(|| {
        let scene = Scene::new();
        let expressible = is_latest() || gpu() != Gpu::Dg2;
        assert_eq!(is_candidate(&scene, &rgba8(1920, 1080)), expressible);
    });
}

#[test]
fn a_padded_pitch_is_staged_where_the_driver_cannot_be_told() {
    support::isolated(|| {
        let scene = Scene::new();
        // From Tiger Lake on, iris pads rows for compression.
        let expressible = is_latest() || gpu() == Gpu::Uhd620;
        assert_eq!(is_candidate(&scene, &rgba8(1281, 1025)), expressible);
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
