//! The log, in a host that has done away with standard error.

use std::fs;
use std::io::Seek;
use std::os::fd::AsRawFd;

use crate::scene::*;

/// Runs `body` after `change` has had its way with the standard streams, and puts them back.
fn with_streams<T>(change: impl FnOnce(), body: impl FnOnce() -> T) -> T {
    let saved = [0, 1, 2].map(|stream| {
        (
            unsafe { libc::fcntl(stream, libc::F_DUPFD_CLOEXEC, 3) },
            stream,
        )
    });
    change();
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body));
    for (copy, stream) in saved {
        assert_eq!(unsafe { libc::dup2(copy, stream) }, stream);
    }
    result.unwrap_or_else(|panic| panic!("{:?}", panic.downcast::<String>()))
}

fn close_stderr() {
    unsafe { libc::close(2) };
}

fn log_an_error(context: &cl::Context) {
    assert_code(context.share_buffer(0, 0), CL_INVALID_GL_OBJECT);
}

#[test]
fn a_pipe_without_a_reader_raises_no_signal() {
    Process::new().run(|| {
        let (gl, (_, pipe)) = (gl_context(), std::io::pipe().unwrap());
        let redirect = || unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::dup2(pipe.as_raw_fd(), 2);
        };
        with_streams(redirect, || log_an_error(&sharing(&gl).unwrap()));
    });
}

#[test]
fn a_redirection_is_followed_but_a_file_that_takes_the_number_is_not_written_to() {
    Process::new().run(|| {
        let (gl, mut file) = (gl_context(), tempfile::tempfile().unwrap());
        let context = sharing(&gl).unwrap();
        with_streams(close_stderr, || {
            assert_eq!(
                unsafe { libc::fcntl(file.as_raw_fd(), libc::F_DUPFD_CLOEXEC, 0) },
                2
            );
            log_an_error(&context);
        });
        assert_eq!(file.stream_position().unwrap(), 0);
        let redirect = || _ = unsafe { libc::dup2(file.as_raw_fd(), 2) };
        with_streams(redirect, || log_an_error(&context));
        assert!(file.stream_position().unwrap() > 0);
        log_an_error(&context);
        log().assert_has(&["CL_INVALID_GL_OBJECT"]);
    });
}

/// llvmpipe's memory for an export then has the number 2, and a line would land among the texels.
#[test]
fn frames_are_right_when_the_streams_were_closed_before_the_library_started() {
    for process in routes() {
        process.env("ZEGLASS_LOG", "debug").run(|| {
            let (gl, canvas) = (gl_context(), Canvas::new());
            with_streams(close_stderr, || {
                let scene = Scene::new(&gl, &canvas).unwrap();
                let mut contents = canvas.draw();
                scene.enqueue(&mut contents, &[]).unwrap();
                (0..100).for_each(|_| log_an_error(&scene.context));
                canvas.assert_holds(&contents);
            });
        });
    }
}

#[test]
fn frames_are_right_when_all_three_streams_are_closed_later() {
    each_route(|gl| {
        let canvas = Canvas::new();
        let scene = Scene::new(gl, &canvas).unwrap();
        let close_all = || (0..3).for_each(|stream| _ = unsafe { libc::close(stream) });
        with_streams(close_all, || {
            scene.frame(&canvas).unwrap();
            assert!((0..3).all(|stream| !fs::exists(format!("/proc/self/fd/{stream}")).unwrap()));
            cycle(gl).unwrap();
        });
    });
}
