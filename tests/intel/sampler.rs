//! No write reaches the sampler's cache, and Level Zero's barriers leave it alone. So it must be
//! emptied between one read of an image and the next, whatever wrote to the image meanwhile.

use harness::cl::{Format, Mem, sys::*};

use crate::journal::{Entry, Journal};
use crate::scene::{Scene, enqueue};

const ROUNDS: usize = 20;
/// The number of groups of the launch that ends a round, which no other has.
const MARK: u32 = 7;
const ORIGIN: *const usize = [0; 3].as_ptr();
const SIZE: [usize; 3] = [64, 64, 1];

fn image(scene: &Scene) -> Mem {
    let image = (scene.context).image(0, CL_MEM_OBJECT_IMAGE2D, Format::RGBA8, SIZE);
    image.unwrap()
}

fn buffer(scene: &Scene) -> Mem {
    scene.context.buffer(0, 64 * 64 * 4).unwrap()
}

/// Repeats `round`, which writes an image and reads it, with no wait in between.
#[track_caller]
fn assert_emptied_in_each(scene: &Scene, round: impl Fn()) {
    let words = buffer(scene);
    let rounds = || {
        for _ in 0..ROUNDS {
            round();
            scene.start("touch", &[&words], MARK as usize);
        }
        scene.queue.finish().unwrap();
    };
    // At first the driver sets up its heaps, which empties the cache by the way.
    rounds();
    let journal = Journal::during(rounds);
    let empties = |entry: &Entry| matches!(entry, Entry::Submission(_) | Entry::Invalidate(_));
    let stretches = (journal.0).split(|entry| *entry == Entry::Dispatch([MARK, 1, 1]));
    let emptied = Vec::from_iter(stretches.map(|stretch| stretch.iter().any(empties)));
    assert_eq!(emptied.len(), ROUNDS + 1);
    assert_eq!(emptied[1..ROUNDS], [true; ROUNDS - 1]);
}

#[test]
fn a_kernel_reads_what_a_kernel_wrote() {
    support::isolated(|| {
        let scene = Scene::new();
        let (image, result) = (image(&scene), buffer(&scene));
        assert_emptied_in_each(&scene, || {
            scene.start("paint", &[&image], 1);
            scene.start("read_image2d_t", &[&image, &result], 1);
        });
    });
}

#[test]
fn a_kernel_reads_what_a_copy_wrote() {
    support::isolated(|| {
        let scene = Scene::new();
        let (image, texels) = (image(&scene), buffer(&scene));
        let (from, to) = (texels.raw(), image.raw());
        assert_emptied_in_each(&scene, || {
            enqueue!(
                scene,
                clEnqueueCopyBufferToImage(from, to, 0, ORIGIN, SIZE.as_ptr())
            );
            scene.start("read_image2d_t", &[&image, &texels], 1);
        });
    });
}

#[test]
fn a_copy_reads_what_a_kernel_wrote() {
    support::isolated(|| {
        let scene = Scene::new();
        let (image, texels) = (image(&scene), buffer(&scene));
        let (from, to) = (image.raw(), texels.raw());
        assert_emptied_in_each(&scene, || {
            scene.start("paint", &[&image], 1);
            enqueue!(
                scene,
                clEnqueueCopyImageToBuffer(from, to, ORIGIN, SIZE.as_ptr(), 0)
            );
        });
    });
}

/// The driver sees no image being written.
#[test]
fn a_kernel_reads_what_was_written_to_the_buffer_under_an_image() {
    support::isolated(|| {
        let scene = Scene::new();
        let (texels, result) = (buffer(&scene), buffer(&scene));
        let image = scene.context.buffer_image(&texels, Format::RGBA8, 64);
        let image = image.unwrap();
        assert_emptied_in_each(&scene, || {
            scene.start("touch", &[&texels], 1);
            scene.start("read_image1d_buffer_t", &[&image, &result], 1);
        });
    });
}
