//! iris may move an object to prepare it for export, and then leaves what was bound before pointing
//! at freed memory or using the old tiling. Sharing must not let that happen.

use harness::cl::sys::CL_MEM_READ_WRITE;
use harness::gl::{self, Framebuffer, raw};

use crate::journal::{Image, Journal};
use crate::scene::{Scene, bind_storage_buffer, bind_vertex_array, forcing, rgba8};
use crate::stack::large_buffer;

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
        for size in [1000, large_buffer()] {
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
        for size in [1000, large_buffer()] {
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
                let place = scene.storage_buffer(size);
                assert!(
                    in_cl.reaches(place),
                    "{size}: {place:?} is not in {in_cl:?}"
                );
            }
        }
    });
}

/// GL does not see what kernels write. If an upload covers all that GL ever wrote to a buffer
/// in use, iris takes new storage and copies nothing over.
#[test]
fn a_small_upload_keeps_the_rest_of_a_buffer_that_only_kernels_filled() {
    support::isolated(|| {
        let scene = Scene::new();
        let _framebuffer = Framebuffer::of(&rgba8(16, 16));
        for size in [1000, large_buffer() as isize] {
            let buffer = gl::Buffer::empty();
            // SAFETY: no memory is passed.
            unsafe {
                raw::BufferData(raw::ARRAY_BUFFER, size, std::ptr::null(), raw::DYNAMIC_DRAW)
            };
            buffer.write(0, &[0u8; 16]);
            let shared = scene.share_buffer(&buffer);
            let filled = scene.frame(&shared).last_work();

            bind_vertex_array(Some(&buffer));
            scene.draw();
            // SAFETY: the vertices are in a buffer. Until it is flushed, this keeps that in use.
            unsafe { raw::DrawArrays(raw::TRIANGLES, 0, 3) };
            buffer.write(0, &[0u8; 16]);
            bind_storage_buffer(&buffer);
            assert!(
                filled.reaches(scene.storage_buffer(size as usize)),
                "{size}"
            );
        }
    });
}

/// The context is current on another thread, so sharing cannot make it look at anything anew.
#[test]
fn a_render_target_of_another_thread_is_not_left_compressed() {
    support::isolated(|| {
        let scene = Scene::new();
        bind_vertex_array(None);
        let texture = rgba8(1920, 1080);
        let _framebuffer = Framebuffer::of(&texture);
        scene.draw();
        let (context, name) = (&scene.context, texture.name);
        let share = move || context.share_texture(CL_MEM_READ_WRITE, raw::TEXTURE_2D, 0, name);
        std::thread::scope(|scope| drop(scope.spawn(share).join().unwrap().unwrap()));
        let was_exported = support::log().has(&["candidate=zero-copy"]);
        let is_compressed = scene.draw().images().next().unwrap().compressed;
        assert!(!(was_exported && is_compressed));
    });
}
