//! Transfers that Intel's driver gets wrong or refuses by itself. tests/runtime checks their values.

use std::ops::Range;

use harness::cl::{self, Format, Info, Mem, sys::*};
use harness::gl::{self, raw};
use support::Process;

use crate::journal::{Entry, Journal};
use crate::scene::{Scene, enqueue};
use crate::stack::{Runtime, runtime};

const GIB: usize = 1 << 30;
/// The bytes that each transfer spans in the large buffer.
const SPAN: usize = 64 * 64 * 4;
const ORIGIN: *const usize = [0; 3].as_ptr();
const IMAGE_SIZE: *const usize = [64, 64, 1].as_ptr();

/// Every dispatch that is given a pointer into `range` addresses it with 64 bits, or through a
/// surface that holds the rest of the range. No other object is as large as the range's offset.
#[track_caller]
fn assert_reached(journal: &Journal, range: Range<usize>, what: &str) {
    let (start, end) = (range.start as u64, range.end as u64);
    let mut is_reached = false;
    for dispatch in journal.0.split(Entry::is_work) {
        let dispatch = Journal(dispatch.to_vec());
        // The driver rounds a pointer down to a word.
        for pointer in (dispatch.pointers()).filter(|at| (start - 3..end).contains(&at.offset)) {
            let surfaces = Vec::from_iter(dispatch.buffers().filter_map(|surface| {
                let bytes = surface.place.offset..surface.place.offset + surface.elements as u64;
                (surface.place.inode == pointer.inode && bytes.start <= pointer.offset)
                    .then_some(bytes)
            }));
            let holds = |bytes: &Range<u64>| end <= bytes.end;
            assert!(
                surfaces.is_empty() || surfaces.iter().any(holds),
                "{what}: {range:#x?} is addressed through {surfaces:#x?}"
            );
            is_reached = true;
        }
    }
    assert!(is_reached, "{what}: nothing points into {range:#x?}");
}

fn check_every_transfer(scene: &Scene, large: &Mem, start: usize) {
    let check = |what, transfer: &dyn Fn()| {
        let journal = Journal::during(|| {
            transfer();
            scene.queue.finish().unwrap();
        });
        assert_reached(&journal, start..start + SPAN, what);
    };
    let small = scene.context.buffer(0, SPAN).unwrap();
    let image = (scene.context).image(0, CL_MEM_OBJECT_IMAGE2D, Format::RGBA8, [64, 64, 1]);
    let image = image.unwrap();
    let (large, small, image) = (large.raw(), small.raw(), image.raw());
    let mut host = vec![0u8; SPAN];
    let (host, at) = (host.as_mut_ptr().cast(), [start, 0, 0]);
    let at = at.as_ptr();

    check("a copy in", &|| {
        enqueue!(scene, clEnqueueCopyBuffer(small, large, 0, start, SPAN))
    });
    check("a copy out", &|| {
        enqueue!(scene, clEnqueueCopyBuffer(large, small, start, 0, SPAN))
    });
    for (what, pattern) in [
        ("a fill of bytes", &[1u8][..]),
        ("a fill of words", &[1, 2, 3, 4]),
    ] {
        let (length, pattern) = (pattern.len(), pattern.as_ptr().cast());
        check(what, &|| {
            enqueue!(
                scene,
                clEnqueueFillBuffer(large, pattern, length, start, SPAN)
            )
        });
    }
    // Odd pitches, which the node cannot take for the numbers of surfaces.
    for (what, size, row, slice) in [
        ("rows", [1384, 4, 1], 5000, 0),
        ("slices", [1384, 2, 2], 5000, 10000),
    ] {
        let size = size.as_ptr();
        check(what, &|| {
            enqueue!(
                scene,
                clEnqueueCopyBufferRect(small, large, ORIGIN, at, size, 0, 0, row, slice)
            )
        });
        check(what, &|| {
            enqueue!(
                scene,
                clEnqueueReadBufferRect(large, CL_TRUE, at, ORIGIN, size, row, slice, 0, 0, host)
            )
        });
    }
    check("a copy to an image", &|| {
        enqueue!(
            scene,
            clEnqueueCopyBufferToImage(large, image, start, ORIGIN, IMAGE_SIZE)
        )
    });
    check("a copy from an image", &|| {
        enqueue!(
            scene,
            clEnqueueCopyImageToBuffer(image, large, ORIGIN, IMAGE_SIZE, start)
        )
    });
}

/// The limit is just under 4 GiB on runtime 22.43, and far beyond it on later ones.
#[test]
fn transfers_reach_every_part_of_the_largest_buffer() {
    support::isolated(|| {
        let scene = Scene::new();
        let device = scene.context.device().unwrap();
        let limit = device.info::<usize>(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap();
        assert_eq!(limit > 5 * GIB, runtime() > Runtime::V22_43);
        let large = scene.context.buffer(0, limit).unwrap();
        let starts = [2 * GIB + 20, 4 * GIB - 5004, 4 * GIB + 20, limit - SPAN - 4];
        for start in starts.into_iter().filter(|start| start + SPAN < limit) {
            check_every_transfer(&scene, &large, start);
        }
    });
}

#[test]
fn an_image_over_the_end_of_the_largest_buffer_lies_there() {
    support::isolated(|| {
        let scene = Scene::new();
        let device = scene.context.device().unwrap();
        let limit = device.info::<usize>(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap();
        let start = (limit - SPAN) / 4096 * 4096;
        let large = scene.context.buffer(0, limit).unwrap();
        let end = large.sub_buffer(0, start, SPAN).unwrap();
        let image = scene.context.buffer_image(&end, Format::RGBA8, SPAN / 4);
        let journal = Journal::during(|| scene.launch(&image.unwrap()).unwrap().wait().unwrap());
        match runtime() {
            Runtime::V26_27 => {
                let surface = (journal.buffers()).find(|seen| seen.place.offset == start as u64);
                assert_eq!(
                    surface.map(|surface| surface.elements),
                    Some(SPAN / 4),
                    "{journal:?}"
                );
            }
            // These have no images on buffers, so a launch copies from that place.
            _ => assert_reached(&journal, start..start + SPAN, "the copy for a launch"),
        }
    });
}

/// No copy runs here, so a read that reaches the mapping brings whatever its pinned memory held.
#[test]
fn a_mapping_of_a_gl_buffer_takes_reads_and_gives_writes() {
    const SIZE: usize = 8 << 20;
    Process::new().env("ZEGLASS_LOG", "debug").run(|| {
        let scene = Scene::new();
        let _mapped = gl::Buffer::new(&vec![0u8; SIZE]);
        let access = raw::MAP_READ_BIT | raw::MAP_WRITE_BIT;
        // SAFETY: no memory is passed.
        let host = unsafe { raw::MapBufferRange(raw::ARRAY_BUFFER, 0, SIZE as isize, access) };
        assert!(!host.is_null());
        let assert_fills = |size: usize, read: &dyn Fn()| {
            // SAFETY: the buffer stays mapped, and no command is running.
            let bytes = || unsafe { std::slice::from_raw_parts_mut(host.cast::<u8>(), SIZE) };
            bytes().fill(0xa5);
            read();
            scene.queue.finish().unwrap();
            let (filled, rest) = bytes().split_at(size);
            assert!(!filled.as_chunks().0.contains(&[0xa5; 64]), "{size}");
            assert!(rest.iter().all(|byte| *byte == 0xa5), "{size}");
            bytes().fill(0);
        };
        let buffer = scene.context.buffer(0, SIZE).unwrap();
        // SAFETY: the context is live.
        let svm = unsafe { clSVMAlloc(scene.context.raw(), CL_MEM_READ_WRITE, SIZE, 0) };
        let most = SIZE - 1;
        for (blocks, size) in [(CL_TRUE, 100), (CL_TRUE, most), (CL_FALSE, most)] {
            assert_fills(size, &|| {
                enqueue!(
                    scene,
                    clEnqueueReadBuffer(buffer.raw(), blocks, 0, size, host)
                )
            });
            assert_fills(size, &|| {
                enqueue!(scene, clEnqueueSVMMemcpy(blocks, host, svm, size))
            });
            enqueue!(
                scene,
                clEnqueueWriteBuffer(buffer.raw(), blocks, 0, size, host)
            );
            scene.queue.finish().unwrap();
        }
        // On Xe2 the driver stages a read itself, unless it has just seen that pointer.
        assert_fills(most, &|| {
            for _ in 0..2 {
                enqueue!(
                    scene,
                    clEnqueueReadBuffer(buffer.raw(), CL_FALSE, 0, most, host)
                );
            }
        });
        let image = (scene.context).image(0, CL_MEM_OBJECT_IMAGE2D, Format::RGBA8, [64, 64, 1]);
        let image = image.unwrap();
        assert_fills(SPAN, &|| {
            enqueue!(
                scene,
                clEnqueueReadImage(image.raw(), CL_TRUE, ORIGIN, IMAGE_SIZE, 0, 0, host)
            )
        });
        // SAFETY: the mapping outlives the buffer, and the reference is new.
        let over = unsafe {
            let create =
                |code| clCreateBuffer(scene.context.raw(), CL_MEM_USE_HOST_PTR, SIZE, host, code);
            Mem::from_raw(cl::created("clCreateBuffer", create).unwrap())
        };
        assert_fills(most, &|| {
            scene
                .queue
                .map(&over, CL_MAP_READ, 0, most, |_| ())
                .unwrap()
        });
        // Runtime 22.43 would abort, so it is not asked.
        let was_refused = support::log().has(&["cannot be pinned"]);
        assert_eq!(was_refused, runtime() > Runtime::V22_43);
    });
}
