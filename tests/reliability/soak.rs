//! Hours of use leave descriptors, threads, mappings and memory flat.
//! `SOAK_FRAMES` is the length of a run; there are a tenth as many rounds, and a hundredth as many
//! contexts.

use crate::scene::*;

/// Mesa's tables grow with each new GL name, which makes about 170 KiB over 1,000 contexts.
const HEAP_KIB: isize = 384;

fn frames() -> usize {
    std::env::var("SOAK_FRAMES").map_or(1000, |count| count.parse().unwrap())
}

/// The bytes that `malloc` has handed out, which show a leak far smaller than a page.
fn heap() -> isize {
    let info = unsafe { libc::mallinfo2() };
    (info.uordblks + info.hblkhd) as isize
}

/// Runs `step` this often after a tenth as many steps of warming up, and compares the two ends.
/// `settle` lets go of what the last step may still hold.
fn soak(gl: &gl::Context, what: &str, count: usize, step: impl Fn(), settle: impl Fn()) {
    let after = |count| {
        (0..count).for_each(|_| step());
        settle();
        // Memory that has been freed is no leak.
        unsafe { libc::malloc_trim(0) };
        (Usage::now(), heap())
    };
    let ((before, heap_before), (after, heap_after)) = (after((count / 10).max(20)), after(count));
    let grown = |of: fn(&Usage) -> usize| of(&after) as isize - of(&before) as isize;
    let (descriptors, threads) = (
        grown(|usage| usage.descriptors),
        grown(|usage| usage.threads),
    );
    let (mappings, resident) = (
        grown(|usage| usage.mappings),
        grown(|usage| usage.resident_bytes) >> 10,
    );
    let heap = (heap_after - heap_before) >> 10;
    println!(
        "{} {}: {count} {what}: descriptors {descriptors:+}, threads {threads:+}, mappings \
         {mappings:+}, heap {heap:+} KiB, resident {resident:+} KiB",
        support::rig(),
        routes_of_a_frame(gl)[0]
    );
    assert!(descriptors <= 0 && threads <= 0 && mappings <= 16);
    assert!(heap < HEAP_KIB && resident < 16 << 10);
}

/// `malloc_trim` cannot shorten any arena but the first.
fn for_soaking(process: Process) -> Process {
    process
        .env("MALLOC_ARENA_MAX", "1")
        .seconds(120 + frames() as u64 / 20)
}

fn each_route(body: impl Fn(&gl::Context)) {
    routes().for_each(|process| for_soaking(process).run(|| body(&gl_context())));
}

#[test]
fn frames_leave_nothing_behind() {
    each_route(|gl| {
        let canvas = Canvas::new();
        let scene = Scene::new(gl, &canvas).unwrap();
        let program = scene.context.build(KERNEL, "").unwrap();
        let scene = scene.launching(&program).unwrap();
        soak(
            gl,
            "frames",
            frames(),
            || scene.frame(&canvas).unwrap(),
            || scene.queue.finish().unwrap(),
        );
    });
}

#[test]
fn rounds_of_sharing_and_releasing_leave_nothing_behind() {
    each_route(|gl| {
        let context = sharing(gl).unwrap();
        let round = || {
            let canvas = Canvas::new();
            let scene = Scene::within(&context, &canvas).unwrap();
            scene.frame(&canvas).unwrap();
            canvas.delete();
        };
        // A driver's thread may still be letting go of the last round's objects.
        let pause = || std::thread::sleep(std::time::Duration::from_millis(300));
        soak(gl, "rounds", frames() / 10, round, pause);
    });
}

#[test]
fn contexts_leave_nothing_behind() {
    for_soaking(Process::new()).run(|| {
        let gl = gl_context();
        soak(
            &gl,
            "contexts",
            frames() / 100,
            || cycle(&gl).unwrap(),
            || _ = at_rest(),
        );
    });
}
