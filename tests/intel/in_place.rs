//! Where the host and the GPU use the same memory. tests/cost checks the values.

use std::alloc::{Layout, alloc_zeroed};

use harness::cl::{self, Mem, sys::*};

use crate::journal::Journal;
use crate::scene::Scene;
use crate::stack::{Gpu, Runtime, gpu, runtime};

const SIZE: usize = 4 << 20;

/// Whether a launch between two mappings is all the work that the GPU gets.
fn is_mapped_in_place(scene: &Scene, buffer: &Mem) -> bool {
    let map = |flags| scene.queue.map(buffer, flags, 0, SIZE, |_| ()).unwrap();
    scene.queue.finish().unwrap();
    let journal = Journal::during(|| {
        map(CL_MAP_WRITE);
        scene.launch(buffer).unwrap();
        map(CL_MAP_READ);
        scene.queue.finish().unwrap();
    });
    journal.0.iter().filter(|entry| entry.is_work()).count() == 1
}

#[test]
fn integrated_gpus_before_meteor_lake_map_a_buffer_in_place() {
    support::isolated(|| {
        let scene = Scene::new();
        let buffer = scene.context.buffer(0, SIZE).unwrap();
        let expected = matches!(gpu(), Gpu::Uhd620 | Gpu::TigerLake);
        assert_eq!(is_mapped_in_place(&scene, &buffer), expected);
    });
}

#[test]
fn integrated_gpus_use_aligned_host_memory_in_place() {
    support::isolated(|| {
        let scene = Scene::new();
        let (context, pages) = (scene.context.raw(), Layout::from_size_align(2 * SIZE, 4096));
        // SAFETY: the memory is never freed, and the reference is new.
        let buffer = unsafe {
            let start = alloc_zeroed(pages.unwrap()).add(64).cast();
            let create = |code| clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE, start, code);
            Mem::from_raw(cl::created("clCreateBuffer", create).unwrap())
        };
        let is_integrated = !matches!(gpu(), Gpu::Dg2 | Gpu::Battlemage);
        let expected = is_integrated && runtime() == Runtime::V26_27;
        assert_eq!(is_mapped_in_place(&scene, &buffer), expected);
    });
}
