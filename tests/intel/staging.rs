//! Staging memory, which GL exports where it can, and the device elsewhere.

use std::collections::BTreeSet;

use harness::gl::{self, Texture, raw};

use crate::journal::{Entry, Journal};
use crate::scene::{Scene, forcing, rgba8};
use crate::stack::{Runtime, exports_large_objects, runtime};

/// A GL context must be current.
fn needs_device_memory() -> bool {
    !exports_large_objects() || gl::string(raw::VERSION).contains("Mesa 22.")
}

/// The memory that each draw and dispatch reaches.
pub fn reach_of_each_command(journal: &Journal) -> Vec<BTreeSet<u64>> {
    let inode = |entry: &Entry| match entry {
        Entry::Image(image) => Some(image.place.inode),
        Entry::Buffer(buffer) => Some(buffer.place.inode),
        Entry::Pointer(place) => Some(place.inode),
        _ => None,
    };
    let commands = journal.0.split(Entry::is_work).skip(1);
    commands
        .map(|entries| entries.iter().filter_map(inode).collect())
        .collect()
}

/// The canary of the device's memory cannot pass here, so it must be all that stands in the way.
#[test]
fn no_large_object_goes_through_the_host_unless_a_canary_fails() {
    support::isolated(|| {
        let scene = Scene::new();
        let check = |shared: harness::cl::Mem| {
            let (log, routing) = (support::log(), shared.routing().unwrap().unwrap());
            let is_candidate = log.has(&["candidate=staged in memory that the device exports"]);
            assert_eq!(is_candidate, needs_device_memory(), "{}", log.text);
            assert_eq!(routing.route == "copy", is_candidate, "{routing:?}");
            let blames_canary = routing
                .reason
                .ends_with("disagree on memory that the device exports");
            assert_eq!(blames_canary, is_candidate, "{routing:?}");
        };
        check(scene.share_buffer(&gl::Buffer::new(&vec![0u8; 4 << 20])));
        check(scene.share(&rgba8(1920, 1080)).unwrap());
        let array = Texture::with_storage(raw::TEXTURE_2D_ARRAY, raw::RGBA8, [512, 512, 4], 3);
        check(scene.share(&array).unwrap());
    });
}

#[test]
fn gl_copies_on_the_gpu_to_the_memory_that_the_device_reads() {
    forcing("staged").run(|| {
        let scene = Scene::new();
        let buffer = gl::Buffer::new(&vec![0u8; 4 << 20]);
        let texture = rgba8(1920, 1080);
        for shared in [scene.share_buffer(&buffer), scene.share(&texture).unwrap()] {
            let acquire = || {
                scene.queue.acquire(&[&shared], &[]).unwrap();
                scene.launch(&shared).unwrap();
                scene.queue.finish().unwrap();
            };
            let journal = Journal::during(acquire);
            let first = journal.0.iter().find(|entry| entry.is_work());
            assert!(matches!(first, Some(Entry::Draw(_))), "{journal:?}");
            let draws = journal
                .0
                .iter()
                .filter(|entry| matches!(entry, Entry::Draw(_)));
            let commands = reach_of_each_command(&journal);
            let (by_gl, by_device) = (&commands[0], &commands[draws.count()]);
            assert_eq!(by_gl.intersection(by_device).count(), 1, "{journal:?}");
            scene.queue.release(&[&shared], &[]).unwrap();
            scene.queue.finish().unwrap();
        }
    });
}

/// That image's canary always runs, and fails here, so it is the canary's reads that are seen.
#[test]
fn an_image_over_the_staging_memory_has_packed_linear_rows() {
    forcing("staged").run(|| {
        let scene = Scene::new();
        let texture = rgba8(1281, 1025);
        let journal = Journal::during(|| drop(scene.share(&texture).unwrap()));
        let takes_pitches = runtime() == Runtime::V26_27;
        let reason = if takes_pitches {
            "canary"
        } else {
            "takes no pitch"
        };
        support::log().assert_has(&["is staged in two copies", reason]);
        let mut whole = journal
            .images()
            .filter(|image| (image.width, image.height) == (1281, 1025));
        let seen = whole.next().map(|image| {
            (
                image.tiling.as_str(),
                image.pitch,
                image.place.offset,
                image.compressed,
            )
        });
        assert_eq!(
            seen,
            takes_pitches.then_some(("linear", 4 * 1281, 0, false))
        );
    });
}
