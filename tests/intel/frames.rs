//! What a frame submits around the kernel: flushes, invalidations and waits.

use std::path::Path;
use std::process::Command;

use harness::cl::sys::*;
use harness::gl;

use crate::journal::{Entry, Journal};
use crate::scene::Scene;
use crate::stack::exports_large_objects;

#[test]
fn release_flushes_the_caches_before_its_event_is_signalled() {
    support::isolated(|| {
        let scene = Scene::new();
        let shared = scene.share_buffer(&gl::Buffer::new(&[0u8; 1000]));
        let journal = Journal::during(|| {
            scene.queue.acquire(&[&shared], &[]).unwrap();
            scene.launch(&shared).unwrap();
            scene
                .queue
                .release(&[&shared], &[])
                .unwrap()
                .wait()
                .unwrap();
        });
        let after = journal.last_work().0;
        let flush = after.iter().position(|entry| match entry {
            Entry::Flush(cache) => cache == crate::stack::cache_to_flush(),
            _ => false,
        });
        let signal = after
            .iter()
            .rposition(|entry| matches!(entry, Entry::Store(_)));
        assert!(flush.is_some() && flush < signal, "{after:?}");
    });
}

#[test]
fn a_user_event_holds_work_on_the_host_and_never_stalls_a_submission() {
    support::isolated(|| {
        let scene = Scene::new();
        let shared = scene.share_buffer(&gl::Buffer::new(&[0u8; 1000]));
        scene.frame(&shared);
        let gate = scene.context.user_event().unwrap();
        scene.queue.acquire(&[&shared], &[&gate]).unwrap();
        scene.launch(&shared).unwrap();
        let released = scene.queue.release(&[&shared], &[]).unwrap();
        scene.queue.flush().unwrap();
        // A closed semaphore would be a fault in the journal.
        assert_eq!(Journal::take().dispatches(), 0);
        assert!(released.status().unwrap() > CL_COMPLETE);

        gate.set_status(CL_COMPLETE).unwrap();
        released.wait().unwrap();
        assert_eq!(Journal::take().dispatches(), 1);
    });
}

#[test]
fn a_wait_for_another_queue_is_submitted_after_what_it_waits_for() {
    support::isolated(|| {
        let scene = Scene::new();
        let other = scene.context.queue().unwrap();
        let buffer = scene.context.buffer(0, 64).unwrap();
        let kernel = scene.program.kernel("touch").unwrap();
        kernel.set(0, &buffer).unwrap();
        let journal = Journal::during(|| {
            let first = scene.queue.launch(&kernel, &[1], None, &[]).unwrap();
            let second = other.launch(&kernel, &[2], Some(&[1]), &[&first]).unwrap();
            second.wait().unwrap();
        });
        let work: Vec<_> = journal.0.iter().filter(|entry| entry.is_work()).collect();
        assert_eq!(
            work,
            [&Entry::Dispatch([1, 1, 1]), &Entry::Dispatch([2, 1, 1])]
        );
    });
}

#[test]
fn the_demo_submits_and_completes_its_frames() {
    let library = support::library();
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new(Path::new(&library).with_file_name("zeglass"))
        .args(["demo", "--frames", "5", "--output", "demo.png"])
        .current_dir(&folder)
        .env("ZEGLASS_LOG", "info")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{said}");
    assert!(!said.contains("sim_i915:"), "{said}");
    let _gl = support::gl_context();
    let route = if exports_large_objects() {
        "zero-copy"
    } else {
        "copy"
    };
    assert!(
        said.contains(&format!("vertex buffer: {route} (")),
        "{said}"
    );
    assert!(said.contains("median of 5"), "{said}");
    assert!(folder.path().join("demo.png").exists());
}
