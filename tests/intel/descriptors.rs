//! Who closes a DMA-BUF differs between runtime versions. A second close is a fault in the journal.

use std::fs;
use std::os::unix::fs::MetadataExt;

use harness::cl::Mem;
use harness::gl::{self, raw};

use crate::journal::{Entry, Journal};
use crate::scene::{Scene, bind_storage_buffer, forcing, rgba8};
use crate::stack::{large_buffer, on_xe};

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
        for round in 0..4 {
            let shared = share();
            scene.frame(&shared);
            assert!(reaches(&scene.frame(&shared).last_work(), inode));
            drop(shared);
            scene.queue.finish().unwrap();
            Journal::take();
            let kept_for_reuse = usize::from(round > 0);
            assert!(descriptors_of(inode) <= of_iris + kept_for_reuse);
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
