//! Who closes a DMA-BUF differs between runtime versions. A second close is a fault in the journal.

use std::fs;
use std::os::unix::fs::MetadataExt;

use harness::cl::Mem;
use harness::gl::{self, raw};

use crate::journal::{Entry, Journal};
use crate::scene::{Scene, bind_storage_buffer, forcing, rgba8};
use crate::stack::{large_buffer, on_xe, shares_textures_in_place};

/// Those open on this memory, apart from the one that stands for the kernel's own reference.
fn descriptors_of(inode: u64) -> usize {
    let open = fs::read_dir("/proc/self/fd").unwrap();
    let inodes = open.filter_map(|entry| fs::metadata(entry.unwrap().path()).ok());
    let all = inodes.filter(|status| status.ino() == inode && status.nlink() == 0);
    all.count().saturating_sub(1)
}

/// Runs `check` on a buffer, and on a texture if this GPU shares it without a copy. It gets the
/// memory's inode and a way to share the object.
fn for_each_kind(check: impl Fn(&Scene, u64, &dyn Fn() -> Mem)) {
    forcing("zero-copy").run(|| {
        let scene = Scene::new();
        let buffer = gl::Buffer::new(&vec![0u8; large_buffer()]);
        drop(scene.share_buffer(&buffer));
        bind_storage_buffer(&buffer);
        check(&scene, scene.storage_buffer(large_buffer()).inode, &|| {
            scene.share_buffer(&buffer)
        });

        let texture = rgba8(1920, 1080);
        if scene.share(&texture).is_ok() {
            let inode = scene
                .sample(raw::TEXTURE_2D)
                .images()
                .next()
                .unwrap()
                .place
                .inode;
            check(&scene, inode, &|| scene.share(&texture).unwrap());
        }
    });
}

fn reaches(journal: &Journal, inode: u64) -> bool {
    journal.0.iter().any(|entry| match entry {
        Entry::Image(image) => image.place.inode == inode,
        Entry::Buffer(buffer) => buffer.place.inode == inode,
        Entry::Pointer(place) => place.inode == inode,
        _ => false,
    })
}

#[test]
fn every_descriptor_is_closed_exactly_once() {
    for_each_kind(|scene, inode, share| {
        // On xe, iris keeps one for each object that it has exported.
        let of_iris = usize::from(on_xe());
        for _ in 0..4 {
            let shared = share();
            scene.frame(&shared);
            assert!(reaches(&scene.frame(&shared).last_work(), inode));
            drop(shared);
            scene.queue.finish().unwrap();
            Journal::take();
            // The export is kept for a while, and so is the node's own for the import.
            assert!(descriptors_of(inode) <= of_iris + 2);
        }
        support::eventually("the last close", || descriptors_of(inode) == of_iris);
    });
}

#[test]
fn an_object_shared_twice_survives_the_release_of_either() {
    for_each_kind(|scene, inode, share| {
        for released in 0..2 {
            let mut both = vec![share(), share()];
            both.iter().for_each(|shared| drop(scene.frame(shared)));
            drop(both.remove(released));
            assert!(reaches(&scene.frame(&both[0]).last_work(), inode));
        }
    });
}

/// A kernel may be running on the one that lasts.
#[test]
fn the_end_of_one_import_of_a_texture_unbinds_nothing_of_another() {
    forcing("zero-copy").run(|| {
        let (scene, texture) = (Scene::new(), rgba8(1920, 1080));
        let lasting = scene.share(&texture);
        assert_eq!(lasting.is_ok(), shares_textures_in_place());
        let Ok(lasting) = lasting else { return };
        let work = scene.frame(&lasting).last_work();
        let inode = work.images().next().unwrap().place.inode;
        let before = descriptors_of(inode);
        scene.frame(&scene.share(&texture).unwrap());
        support::eventually("the end of the import", || descriptors_of(inode) == before);
        // The descriptor is closed just before the image is destroyed, under a lock that this takes.
        let _other = scene.share(&rgba8(1920, 1080));
        assert!(!Journal::take().0.contains(&Entry::Unbound(inode)));
    });
}
