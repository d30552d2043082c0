//! Over Intel's OpenCL driver on the simulated GPU. No kernel runs there and no canary passes, so
//! these tests read what was submitted.

use harness::cl::{self, Info, sys::*};
use harness::gl::{self, Framebuffer, Texture, raw};
use harness::matrix::{Shape, Subject, cases};
use support::{Process, assert_code};

use crate::journal::{Entry, Journal};
use crate::mixes::Objects;
use crate::scene::{Scene, bind_storage_buffer, bind_vertex_array, rgba8};
use crate::{assert_offers_everything, sharing_context, way_of, with_native, without_native};

pub fn on_scene(process: Process, body: impl FnOnce(Scene)) {
    process.run(|| {
        gl::load_globally().unwrap();
        body(Scene::new());
    });
}

fn both_ways(body: impl Fn(Scene)) {
    on_scene(with_native(), &body);
    on_scene(without_native(), &body);
}

fn in_place(process: Process) -> Process {
    process.env("ZEGLASS_ROUTE", "zero-copy")
}

#[test]
fn every_colour_target_and_level_stays_on_the_gpu() {
    both_ways(|scene| {
        assert_offers_everything();
        let formats = [raw::RGBA8, raw::R32F, raw::RGBA16F];
        let mut cases = cases(gl::Api::Core);
        cases.retain(|case| formats.contains(&case.format.internal));
        for case in cases {
            let levels = if case.target.has_levels() { 3 } else { 1 };
            for level in 0..levels {
                let shape = Shape {
                    levels,
                    level,
                    ..Shape::of(case.target.size)
                };
                let subject = Subject::new(case, shape);
                let shared = subject.share(&scene.context, CL_MEM_READ_WRITE).unwrap();
                assert_eq!(shared.region().unwrap(), subject.size);
                assert!(scene.frame(&shared).dispatches() > 0);
                let routing = shared.routing().unwrap().unwrap();
                assert_ne!(routing.route, "copy", "{case} level {level}: {routing:?}");
                drop(shared);
                subject.delete();
            }
        }
    });
}

#[test]
fn depth_and_a_texture_without_level_0_are_staged() {
    both_ways(|scene| {
        let size = [64, 32, 1];
        let depth = Texture::with_storage(raw::TEXTURE_2D, raw::DEPTH_COMPONENT32F, size, 1);
        let raised = Texture::empty(raw::TEXTURE_2D);
        raised.set(raw::TEXTURE_BASE_LEVEL, 1);
        raised.define(1, raw::RGBA8, size, gl::Transfer::RGBA8, &[0u32; 64 * 32]);
        for (texture, level) in [(depth, 0), (raised, 1)] {
            let shared = scene
                .context
                .share_texture(0, texture.target, level, texture.name);
            let shared = shared.unwrap();
            scene.queue.holding(&[&shared], || Ok(())).unwrap();
            assert_eq!(way_of(&shared), "staged");
        }
    });
}

#[test]
fn an_image_of_the_drivers_own_sharing_must_pass_the_canary() {
    on_scene(with_native(), |scene| {
        let routing = scene.share(&rgba8(1920, 1080)).unwrap().routing();
        let routing = routing.unwrap().unwrap();
        support::log().assert_has(&["candidate=zero-copy"]);
        assert_eq!(routing.route, "staged");
        assert!(
            routing.reason.starts_with("the canary showed"),
            "{routing:?}"
        );
    });
}

/// The sampler and the framebuffer are used before the sharing, whose flush may move the texture.
#[track_caller]
fn assert_surfaces_agree(scene: &Scene, format: u32, size: [usize; 3], way: &str) {
    let texture = Texture::with_storage(raw::TEXTURE_2D, format, size, 1);
    let _framebuffer = Framebuffer::of(&texture);
    scene.sample(raw::TEXTURE_2D);
    scene.draw();
    let shared = scene.share(&texture).unwrap();
    assert_eq!(way_of(&shared), way);
    assert_eq!(
        shared.info::<usize>(CL_MEM_ASSOCIATED_MEMOBJECT).unwrap(),
        0
    );
    let in_cl = scene.frame(&shared);
    let channels = if format == raw::R32F { 1 } else { 4 };
    for in_gl in [scene.sample(raw::TEXTURE_2D), scene.draw()] {
        let iris = in_gl.images().next().unwrap();
        let same = in_cl
            .images()
            .filter(|image| image.place == iris.place)
            .last();
        let same = same.unwrap_or_else(|| panic!("{iris:?} is not in {in_cl:?}"));
        assert!(!iris.compressed);
        assert_eq!(same.essentials(channels), iris.essentials(channels));
    }
}

#[test]
fn the_drivers_surface_is_that_of_iris_through_earlier_bindings() {
    on_scene(in_place(with_native()), |scene| {
        bind_vertex_array(None);
        for format in [raw::RGBA8, raw::R32F, raw::RGBA16F] {
            for size in [[1920, 1080, 1], [1281, 1025, 1], [256, 256, 1], [33, 17, 1]] {
                assert_surfaces_agree(&scene, format, size, "native zero-copy");
            }
        }
    });
}

#[test]
fn without_the_drivers_sharing_only_a_linear_image_is_used_in_place() {
    on_scene(in_place(without_native()), |scene| {
        bind_vertex_array(None);
        // On Lunar Lake, the flush that makes an image exportable leaves it linear.
        if std::env::var("SIM_DEVICE").unwrap() == "lnl" {
            for size in [[1920, 1080, 1], [1281, 1025, 1]] {
                assert_surfaces_agree(&scene, raw::RGBA8, size, "zero-copy");
            }
        } else {
            assert_code(scene.share(&rgba8(1920, 1080)), CL_INVALID_OPERATION);
            support::log().assert_has(&["cannot name a", "tiled"]);
        }
    });
}

#[test]
fn a_buffer_is_imported_at_its_own_size_where_iris_keeps_it() {
    both_ways(|scene| {
        for size in [1000, 65_540, 3 << 20] {
            let buffer = gl::Buffer::new(&vec![0u8; size]);
            bind_storage_buffer(&buffer);
            scene.storage_buffer(size);
            let shared = scene.share_buffer(&buffer);
            assert_eq!(
                (way_of(&shared), shared.size().unwrap()),
                ("zero-copy".into(), size)
            );
            let mut place = scene.storage_buffer(size);
            assert!(scene.frame(&shared).last_work().reaches(place), "{size}");

            assert_code(shared.sub_buffer(0, 512, size - 511), CL_INVALID_VALUE);
            let part = shared.sub_buffer(0, 512, size - 512).unwrap();
            let parent: usize = part.info(CL_MEM_ASSOCIATED_MEMOBJECT).unwrap();
            assert_eq!(parent, shared.raw() as usize);
            place.offset += 512;
            let launch = || drop(scene.queue.holding(&[&shared], || scene.launch(&part)));
            assert!(Journal::during(launch).last_work().reaches(place), "{size}");
        }
    });
}

#[test]
fn gl_stages_into_the_memory_that_the_driver_reads() {
    both_ways(|scene| {
        let texture = Texture::with_storage(raw::TEXTURE_2D, raw::RGBA8, [1024, 1024, 1], 2);
        let shared = scene
            .context
            .share_texture(0, texture.target, 1, texture.name);
        let journal = scene.frame(&shared.unwrap());
        let mut commands = journal.0.split(Entry::is_work).skip(1);
        let by_gl = Journal(commands.next().unwrap().to_vec());
        let by_driver = Journal(commands.next().unwrap().to_vec());
        let is_read = |buffer: &&crate::journal::Buffer| by_driver.reaches(buffer.place);
        assert_eq!(by_gl.buffers().filter(is_read).count(), 1, "{journal:?}");
    });
}

#[test]
fn one_acquire_mixes_the_ways_from_any_thread() {
    on_scene(with_native(), |scene| {
        let objects = Objects::new(&scene.context);
        objects.check_queries();
        let (queue, mems) = (&scene.queue, objects.mems());
        let frame = || {
            let launch_all = || mems.iter().try_for_each(|mem| scene.launch(mem).map(drop));
            let journal = Journal::during(|| queue.holding(&mems, launch_all).unwrap());
            assert!(journal.dispatches() >= mems.len());
        };
        frame();
        scene.gl.clear_current().unwrap();
        frame();
    });
}

/// Intel's own release would wait for the user event.
#[test]
fn a_frame_behind_a_user_event_is_enqueued_at_once_and_ends_with_a_flush() {
    on_scene(in_place(with_native()), |scene| {
        let buffer = scene.share_buffer(&gl::Buffer::new(&[0u8; 1000]));
        for shared in [buffer, scene.share(&rgba8(1920, 1080)).unwrap()] {
            scene.frame(&shared);
            let gate = scene.context.user_event().unwrap();
            scene.queue.acquire(&[&shared], &[&gate]).unwrap();
            scene.launch(&shared).unwrap();
            let released = scene.queue.release(&[&shared], &[]).unwrap();
            assert_eq!(Journal::take().dispatches(), 0);

            gate.set_status(CL_COMPLETE).unwrap();
            released.wait().unwrap();
            let after = Journal::take().last_work().0;
            assert!(
                after.iter().any(|entry| matches!(entry, Entry::Flush(_))),
                "{after:?}"
            );
        }
    });
}

/// The kernel driver empties it for each submission, and on xe Intel's runtime makes none.
#[test]
fn the_samplers_cache_is_emptied_between_two_frames_of_an_image_in_place() {
    on_scene(in_place(with_native()), |scene| {
        let shared = scene.share(&rgba8(1920, 1080)).unwrap();
        let result = scene.context.buffer(0, 16).unwrap();
        let frames = || {
            for _ in 0..10 {
                scene.queue.acquire(&[&shared], &[]).unwrap();
                scene.start("read_image2d_t", &[&shared, &result], 7);
                scene.queue.release(&[&shared], &[]).unwrap();
            }
        };
        frames();
        let journal = Journal::during(frames);
        let empties = |entry: &Entry| matches!(entry, Entry::Submission(_) | Entry::Invalidate(_));
        let stretches = journal
            .0
            .split(|entry| *entry == Entry::Dispatch([7, 1, 1]));
        let emptied = Vec::from_iter(stretches.map(|stretch| stretch.iter().any(empties)));
        assert_eq!(emptied[1..10], [true; 9]);
    });
}

#[test]
fn a_display_without_a_gl_context_gives_a_plain_context_as_it_does_without_the_layer() {
    on_scene(with_native(), |scene| {
        let display = scene.gl.display().raw() as isize;
        let properties = [CL_GL_CONTEXT_KHR, 0, CL_EGL_DISPLAY_KHR, display];
        let context = cl::Context::with_properties(&[cl::Device::first().unwrap()], &properties);
        assert_code(context.unwrap().share_buffer(0, 1), CL_INVALID_CONTEXT);
    });
}

#[test]
fn objects_that_come_and_go_leave_no_descriptor() {
    // The journal would keep each allocation's descriptor.
    in_place(with_native()).run(|| {
        gl::load_globally().unwrap();
        let (_gl, context) = sharing_context();
        let queue = context.queue().unwrap();
        let (buffer, texture) = (gl::Buffer::new(&[0u8; 1000]), rgba8(1920, 1080));
        let frames = || {
            let words = context.share_buffer(0, buffer.name).unwrap();
            let image = context
                .share_texture(0, texture.target, 0, texture.name)
                .unwrap();
            queue
                .holding(&[&words, &image], || queue.read::<u8>(&words))
                .unwrap();
            support::Usage::now().descriptors
        };
        let (warm, later) = ([(); 20].map(|()| frames()), [(); 20].map(|()| frames()));
        assert!(
            later.iter().min() <= warm.iter().max(),
            "{warm:?} {later:?}"
        );
    });
}

#[test]
fn a_gl_that_the_driver_cannot_find_is_never_given_to_it() {
    in_place(with_native()).run(|| {
        let scene = Scene::new();
        let shared = scene.share_buffer(&gl::Buffer::new(&[0u8; 1000]));
        assert_eq!(way_of(&shared), "zero-copy");
        let image = scene.share(&rgba8(1920, 1080));
        assert!(image.is_err() || way_of(&image.unwrap()) == "zero-copy");
        support::log().assert_has(&["global scope"]);
    });
}
