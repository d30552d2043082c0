//! iris may move an object to prepare it for export, and then leaves what was bound before pointing
//! at freed memory or using the old tiling. Sharing must not let that happen.

use std::sync::atomic::Ordering::Relaxed;

use harness::cl::sys::CL_MEM_READ_WRITE;
use harness::gl::{self, Framebuffer, Texture, raw};

use crate::journal::{Image, Journal, Place};
use crate::scene::{Scene, bind_storage_buffer, bind_vertex_array, forcing, rgba8};
use crate::stack::{Runtime, large_buffer, moves_images, runtime};

/// iris packs the first into a slab with others, and gives the second memory of its own.
const SIZES: [(usize, usize); 2] = [(256, 256), (1920, 1080)];

/// The surface of that width.
#[track_caller]
fn layout(journal: Journal, width: usize) -> Image {
    let image = journal.images().find(|image| image.width == width);
    let image = image.unwrap_or_else(|| panic!("iris reaches no live memory: {journal:?}"));
    Image {
        compressed: false,
        ..image.clone()
    }
}

fn addressing(image: &Image) -> (Place, usize, &str) {
    (image.place, image.pitch, &image.tiling)
}

/// Has `set_up` bind a new texture, and requires that `use_in_gl` then reaches what kernels do. If
/// sharing is refused, it must reach what it did before.
fn check_earlier_binding(set_up: impl Fn(&Scene, &Texture), use_in_gl: impl Fn(&Scene) -> Journal) {
    forcing("zero-copy").run(|| {
        let scene = Scene::new();
        bind_vertex_array(None);
        for (width, height) in SIZES {
            let texture = rgba8(width, height);
            set_up(&scene, &texture);
            let before = layout(use_in_gl(&scene), width);
            let shared = scene.share(&texture);
            let after = layout(use_in_gl(&scene), width);
            let expected = match shared {
                Ok(shared) => layout(scene.frame(&shared).last_work(), width),
                Err(_) => {
                    assert!(!moves_images() || runtime() != Runtime::V26_27);
                    if moves_images() {
                        // The driver could not be told the layout that the move gave.
                        continue;
                    }
                    before
                }
            };
            assert_eq!(addressing(&after), addressing(&expected), "{width}");
        }
    });
}

fn sample(scene: &Scene) -> Journal {
    scene.sample(raw::TEXTURE_2D)
}

#[test]
fn an_earlier_sampler_reaches_the_shared_memory() {
    check_earlier_binding(|_, _| (), sample);
}

#[test]
fn an_earlier_sampler_on_a_view_reaches_the_shared_memory() {
    let bind_view = |_: &Scene, texture: &Texture| {
        let mut view = 0;
        // SAFETY: there is room for one name.
        unsafe {
            raw::GenTextures(1, &raw mut view);
            raw::TextureView(view, raw::TEXTURE_2D, texture.name, raw::RG16, 0, 1, 0, 1);
            raw::BindTexture(raw::TEXTURE_2D, view);
        }
    };
    check_earlier_binding(bind_view, sample);
}

#[test]
fn an_earlier_image_unit_reaches_the_shared_memory() {
    // SAFETY: no memory is passed.
    let bind = |_: &Scene, texture: &Texture| unsafe {
        raw::BindImageTexture(0, texture.name, 0, 0, 0, raw::READ_ONLY, raw::R32F);
    };
    check_earlier_binding(bind, Scene::load_from_image_unit);
}

#[test]
fn the_framebuffer_last_drawn_to_reaches_the_shared_memory() {
    check_earlier_binding(|_, texture| _ = Framebuffer::of(texture), Scene::draw);
}

#[test]
fn an_idle_framebuffer_reaches_the_shared_memory() {
    let name = std::sync::atomic::AtomicU32::new(0);
    let attach = |_: &Scene, texture: &Texture| name.store(Framebuffer::of(texture).name, Relaxed);
    check_earlier_binding(attach, |scene| {
        // SAFETY: no memory is passed.
        unsafe { raw::BindFramebuffer(raw::FRAMEBUFFER, name.load(Relaxed)) };
        let drawn = scene.draw();
        let _other = Framebuffer::of(&rgba8(16, 16));
        scene.draw();
        drawn
    });
}

#[test]
fn mending_leaves_the_state_and_the_error_flag_alone() {
    support::isolated(|| {
        let scene = Scene::new();
        bind_vertex_array(None);
        let texture = rgba8(256, 256);
        let framebuffer = Framebuffer::of(&texture);
        scene.draw();
        // SAFETY: no memory is passed. Nothing can be enabled by the second name.
        unsafe {
            raw::Enable(raw::RASTERIZER_DISCARD);
            raw::Enable(raw::NONE);
        }
        let _shared = scene.share(&texture).unwrap();
        assert_eq!(gl::error(), raw::INVALID_ENUM);
        assert_eq!(gl::error(), raw::NO_ERROR);
        let state = |query| gl::integer(query) as u32;
        assert_eq!(state(raw::DRAW_FRAMEBUFFER_BINDING), framebuffer.name);
        assert_eq!(state(raw::READ_FRAMEBUFFER_BINDING), framebuffer.name);
        assert_eq!(state(raw::TEXTURE_BINDING_2D), texture.name);
        assert_eq!(state(raw::RASTERIZER_DISCARD), 1);
        let mut mode = 0;
        // SAFETY: there is room for one value.
        unsafe {
            let name = raw::DEPTH_STENCIL_TEXTURE_MODE;
            raw::GetTexParameteriv(raw::TEXTURE_2D, name, &raw mut mode);
            raw::Disable(raw::RASTERIZER_DISCARD);
        }
        assert_eq!(mode as u32, raw::DEPTH_COMPONENT);
        let (drawn, sampled) = (layout(scene.draw(), 256), layout(sample(&scene), 256));
        assert_eq!(addressing(&drawn), addressing(&sampled));
    });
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
