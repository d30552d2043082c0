//! Any thread may call, whatever is current on it, and several contexts may live at once.

use std::thread;

use crate::fixture::*;

/// Shares a buffer and a texture and runs a frame inside `around`, which must run its argument.
fn share_inside(stack: &Stack, fastest: &str, around: impl FnOnce(&(dyn Fn() + Sync))) {
    let (buffer, subject) = (Buffer::new(&words(25, 0)), Stack::unshared_texture());
    let (runner, context, format) = (stack.runner(), &stack.cl, subject.case.format);
    gl::finish();
    around(&|| {
        let shared = context.share_buffer(0, buffer.name).unwrap();
        assert_route(&shared, fastest);
        let image = subject.share(context, 0).unwrap();
        assert_route(&image, fastest);
        let frame = || {
            runner.scramble(&shared, 1)?;
            runner.kernel_reads(&image, format, &subject.pattern(0))?;
            runner.kernel_writes(&image, format, &subject.pattern(1))
        };
        runner.holding(&[&shared, &image], frame).unwrap();
        runner.queue().finish().unwrap();
    });
    stack.gl.make_current().unwrap();
    assert_same(
        &buffer.read(),
        &harness::matrix::Runner::scrambled(&words(25, 0), 1),
    );
    assert_same(&subject.read(), &subject.pattern(1));
}

#[test]
fn objects_are_shared_with_no_context_current() {
    each_copying_route(|stack| {
        share_inside(stack, STAGED, |work| {
            stack.gl.clear_current().unwrap();
            work();
            assert!(!stack.gl.is_current() && gl::string(raw::VERSION).is_empty());
        });
    });
}

#[test]
fn objects_are_shared_from_a_thread_while_the_context_is_current_on_another() {
    each_copying_route(|stack| {
        share_inside(stack, STAGED, |work| {
            thread::scope(|scope| scope.spawn(work).join().unwrap())
        });
    });
}

#[test]
fn objects_are_shared_with_another_context_of_the_share_group_current() {
    each_copying_route(|stack| {
        let other = stack.gl.shared().unwrap();
        share_inside(stack, STAGED, |work| {
            other.make_current().unwrap();
            work();
            assert!(other.is_current());
        });
    });
}

/// Its objects have the same names as the shared ones, and must not be taken for them.
#[test]
fn objects_are_shared_with_an_unrelated_context_current() {
    each_copying_route(|stack| {
        let unrelated = stack.gl.display().context(Api::Core).unwrap();
        share_inside(stack, STAGED, |work| {
            unrelated.make_current().unwrap();
            let decoys: Vec<_> = (0..4)
                .map(|_| {
                    (
                        Buffer::new(&[9u32; 25]),
                        Texture::rgba8(33, 17, &[9u32; 33 * 17]),
                    )
                })
                .collect();
            work();
            assert!(unrelated.is_current());
            assert_eq!(gl::error(), 0);
            for (buffer, texture) in decoys {
                assert_same(&buffer.read(), &[9u32; 25]);
                assert_same(&texture.read(0, Transfer::RGBA8), &[9u32; 33 * 17]);
            }
        });
    });
}

#[test]
fn objects_are_shared_with_a_context_of_the_other_binding_current() {
    each_binding(|stack| {
        let other = if *stack.gl.display().platform() == Platform::Glx {
            Platform::Surfaceless
        } else {
            Platform::Glx
        };
        share_inside(stack, STAGED, |work| {
            stack.gl.clear_current().unwrap();
            let other = gl::Context::new(other, Api::Core).unwrap();
            work();
            assert!(other.is_current());
        });
    });
}

#[test]
fn an_object_shared_on_the_gl_thread_is_acquired_on_another() {
    each_route(|stack| {
        let ((subject, image), runner) = (stack.texture(), stack.runner());
        for seed in [1, 3] {
            subject.write(&subject.pattern(seed));
            gl::finish();
            let frame = || {
                let work = || {
                    runner.kernel_reads(&image, subject.case.format, &subject.pattern(seed))?;
                    runner.kernel_writes(&image, subject.case.format, &subject.pattern(seed + 1))
                };
                runner.holding(&[&image], work).unwrap();
                runner.queue().finish().unwrap();
            };
            thread::scope(|scope| scope.spawn(frame).join().unwrap());
            assert_same(&subject.read(), &subject.pattern(seed + 1));
        }
    });
}

#[test]
fn an_opencl_context_is_made_for_a_gl_context_that_was_never_current() {
    for platform in [Platform::Surfaceless, Platform::Glx] {
        isolated(|| {
            let stack = Stack::over(
                gl::Display::open(platform)
                    .unwrap()
                    .context(Api::Core)
                    .unwrap(),
            );
            assert!(!stack.gl.is_current());
            stack.gl.make_current().unwrap();
            stack.assert_shares();
        });
    }
}

/// A context shares only with those of its own reset strategy.
#[test]
fn a_robust_context_is_shared_from_any_thread() {
    for (platform, api) in [
        (Platform::Surfaceless, Api::Core),
        (Platform::Surfaceless, Api::Es),
        (Platform::Glx, Api::Compatibility),
        (Platform::Glx, Api::Es),
    ] {
        Process::new()
            .label(format!("{platform}, {api:?}"))
            .run(|| {
                let stack = Stack::over(
                    gl::Display::open(platform)
                        .unwrap()
                        .robust_context(api)
                        .unwrap(),
                );
                stack.gl.make_current().unwrap();
                share_inside(&stack, STAGED, |work| {
                    thread::scope(|scope| scope.spawn(work).join().unwrap())
                });
            });
    }
}

#[test]
fn glx_and_egl_contexts_share_side_by_side_on_their_own_threads() {
    isolated(|| {
        let kinds = [
            (Platform::Glx, Api::Core),
            (Platform::Surfaceless, Api::Core),
            (Platform::Glx, Api::Compatibility),
            (Platform::Surfaceless, Api::Es),
        ];
        let contexts =
            kinds.map(|(platform, api)| gl::Display::open(platform).unwrap().context(api).unwrap());
        thread::scope(|scope| {
            for context in contexts {
                scope.spawn(|| {
                    context.make_current().unwrap();
                    let stack = Stack::over(context);
                    (0..5).for_each(|_| stack.assert_shares());
                });
            }
        });
    });
}

#[test]
fn threads_with_a_gl_context_each_use_one_opencl_context_at_once() {
    each_copying_route(|stack| {
        let context = &stack.cl;
        let frames = |gl: gl::Context, thread: u32| {
            gl.make_current().unwrap();
            let (queue, buffer) = (context.queue().unwrap(), Buffer::new(&[0u32; 25]));
            let shared = context.share_buffer(0, buffer.name).unwrap();
            for seed in (0..20).map(|frame| frame * 4 + thread) {
                buffer.write(0, &words(25, seed));
                queue.acquire(&[&shared], &[]).unwrap();
                queue.fill(&shared, seed, 0, 40).unwrap();
                queue.release(&[&shared], &[]).unwrap();
                assert_same(
                    &buffer.read(),
                    &[&[seed; 10], &words(25, seed)[10..]].concat(),
                );
            }
        };
        thread::scope(|scope| {
            for thread in 0..4 {
                let gl = stack.gl.shared().unwrap();
                scope.spawn(move || frames(gl, thread));
            }
        });
    });
}

#[test]
fn two_opencl_contexts_pass_one_texture_between_them_beside_a_plain_one() {
    each_route(|stack| {
        let plain = cl::Context::new(stack.device).unwrap();
        let (subject, image) = stack.texture();
        let second = cl::Context::sharing(stack.device, &stack.gl).unwrap();
        let (queue, again) = (second.queue().unwrap(), subject.share(&second, 0).unwrap());
        let written = stack.kernel_writes(&subject, &image);
        assert_same(
            &queue
                .holding(&[&again], || queue.read_image(&again))
                .unwrap(),
            &written,
        );
        assert_usable(&plain);
        drop((again, queue, second));
        stack.round_trip(&subject, &image);
    });
}
