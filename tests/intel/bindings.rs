//! iris may move an object to prepare it for export, and then leaves what was bound before pointing
//! at freed memory or using the old tiling. Sharing must not let that happen.

use harness::gl::{self, Framebuffer, raw};

use crate::journal::{Image, Journal};
use crate::scene::{Scene, bind_storage_buffer, bind_vertex_array, forcing, rgba8};

/// iris packs the first into a slab with others, and gives the second memory of its own.
const SIZES: [(usize, usize); 2] = [(300, 200), (1920, 1080)];

#[track_caller]
fn layout(journal: Journal) -> Image {
    let image = journal.images().next().expect("iris reaches live memory");
    Image {
        compressed: false,
        ..image.clone()
    }
}

#[test]
fn a_texture_that_was_drawn_to_and_sampled_stays_where_it_was() {
    for process in [support::Process::new(), forcing("zero-copy")] {
        process.run(|| {
            let scene = Scene::new();
            bind_vertex_array(None);
            for (width, height) in SIZES {
                let texture = rgba8(width, height);
                let _framebuffer = Framebuffer::of(&texture);
                let uses = || [scene.draw(), scene.sample(raw::TEXTURE_2D)].map(layout);
                let before = uses();
                // Even a refusal must leave it alone.
                if let Ok(shared) = scene.share(&texture) {
                    scene.frame(&shared);
                }
                assert_eq!(uses(), before, "{width}x{height}");
            }
        });
    }
}

#[test]
fn a_shared_render_target_is_no_longer_compressed() {
    forcing("zero-copy").run(|| {
        let scene = Scene::new();
        bind_vertex_array(None);
        let texture = rgba8(1920, 1080);
        let framebuffer = Framebuffer::of(&texture);
        let is_compressed = || {
            framebuffer.clear([0.0; 4]);
            scene.draw().images().next().unwrap().compressed
        };
        assert!(is_compressed());
        if let Ok(shared) = scene.share(&texture) {
            scene.frame(&shared);
            assert!(!is_compressed());
        }
    });
}

#[test]
fn vertex_and_storage_bindings_made_before_sharing_reach_the_shared_memory() {
    support::isolated(|| {
        let scene = Scene::new();
        let _framebuffer = Framebuffer::of(&rgba8(16, 16));
        for size in [1000, 3 << 20] {
            let buffer = gl::Buffer::new(&vec![0u8; size]);
            bind_vertex_array(Some(&buffer));
            bind_storage_buffer(&buffer);
            scene.storage_buffer(size);
            scene.draw();
            let in_cl = scene.frame(&scene.share_buffer(&buffer)).last_work();
            let drawn = scene.draw();
            let place = scene.storage_buffer(size);
            assert!(in_cl.reaches(place), "{size}: the storage binding");
            assert!(drawn.reaches(place), "{size}: the vertex binding");
        }
    });
}

#[test]
fn a_buffer_whose_storage_gl_replaces_is_followed() {
    support::isolated(|| {
        let scene = Scene::new();
        for size in [1000, 3 << 20] {
            let contents = vec![0u8; size];
            let buffer = gl::Buffer::new(&contents);
            let shared = scene.share_buffer(&buffer);
            scene.frame(&shared);
            for replace in [gl::Buffer::respecify, |buffer: &gl::Buffer, all: &[u8]| {
                buffer.write(0, all)
            }] {
                bind_storage_buffer(&buffer);
                scene.storage_buffer(size);
                replace(&buffer, &contents);
                let in_cl = scene.frame(&shared).last_work();
                assert!(in_cl.reaches(scene.storage_buffer(size)), "{size}");
            }
        }
    });
}
