//! Whatever order the host ends things in.

use std::sync::mpsc::channel;

use crate::raw::{call, leaked};
use crate::scene::*;

fn close(gl: gl::Context) {
    let display = gl.display().clone();
    drop(gl);
    display.close();
}

#[test]
fn objects_that_outlive_their_display_are_refused_and_can_be_released() {
    each_route_and_binding(|gl| {
        let canvas = Canvas::new();
        let scene = Scene::new(&gl, &canvas).unwrap();
        scene.frame(&canvas).unwrap();
        let platform = gl.display().platform().clone();
        close(gl);
        // The new display and context may well get the addresses of the old.
        let gl = gl::Context::new(platform, Api::Core).unwrap();
        let namesake = Canvas::new();
        assert_code(
            scene.queue.acquire(&[&scene.image], &[]),
            CL_INVALID_GL_OBJECT,
        );
        assert_code(
            scene.context.share_buffer(0, namesake.buffer.name),
            CL_INVALID_GL_OBJECT,
        );
        drop(scene);
        at_rest();
        Scene::new(&gl, &namesake)
            .unwrap()
            .frame(&namesake)
            .unwrap();
    });
}

#[test]
fn the_display_may_close_while_a_frame_is_held() {
    each_route_and_binding(|gl| {
        let canvas = Canvas::new();
        let scene = Scene::new(&gl, &canvas).unwrap();
        let gate = scene.context.user_event().unwrap();
        let released = scene.enqueue(&mut canvas.draw(), &[&gate]).unwrap();
        close(gl);
        gate.set_status(CL_COMPLETE).unwrap();
        let _ = released.wait();
        assert!(released.status().unwrap() <= CL_COMPLETE);
        drop((gate, released, scene));
        at_rest();
    });
}

/// The callback runs on a thread of the driver's, which then ends the hidden context.
#[test]
fn a_callback_may_release_everything_while_the_display_closes() {
    each_route_and_binding(|gl| {
        let platform = gl.display().platform().clone();
        close(gl);
        for round in 0..ROUNDS {
            let (gl, canvas) = (
                gl::Context::new(platform.clone(), Api::Core).unwrap(),
                Canvas::new(),
            );
            let scene = Scene::new(&gl, &canvas).unwrap();
            scene.frame(&canvas).unwrap();
            let (gate, (started, start)) = (scene.context.user_event().unwrap(), channel());
            let marker = scene.queue.marker(&[&gate]).unwrap();
            let release = move |_| {
                started.send(()).unwrap();
                drop(scene);
            };
            marker.on(CL_COMPLETE, release).unwrap();
            drop(marker);
            let setter = std::thread::spawn(move || gate.set_status(CL_COMPLETE).unwrap());
            start.recv().unwrap();
            std::thread::sleep(std::time::Duration::from_micros(round * round * 100));
            close(gl);
            setter.join().unwrap();
        }
        at_rest();
    });
}

const ROUNDS: u64 = 4;

#[test]
fn the_host_may_exit_with_everything_alive_and_frames_under_way() {
    each_route_and_binding(abandon_frames);
}

/// This program is linked against the loader itself, which can therefore not be closed.
fn copy_of_loader() -> tempfile::TempPath {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let original = maps
        .split_whitespace()
        .find(|word| word.contains("/libOpenCL.so"));
    let copy = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::copy(original.unwrap(), &copy).unwrap();
    copy
}

#[test]
fn a_second_loader_does_not_disturb_the_first() {
    Process::new().run(|| {
        let (gl, canvas) = (gl_context(), Canvas::new());
        let scene = Scene::new(&gl, &canvas).unwrap();
        let mut platforms = 0u32;
        unsafe {
            let loader = libloading::Library::new(copy_of_loader()).unwrap();
            let list = *loader.get::<usize>(b"clGetPlatformIDs").unwrap();
            call(list, &[0, 0, &raw mut platforms as usize]);
        }
        assert_eq!(platforms, 1);
        assert_eq!(log().has(&["second OpenCL loader"]), !is_icd());
        scene.frame(&canvas).unwrap();
    });
}

#[test]
fn the_loader_may_be_closed_with_a_frame_under_way_and_opened_again() {
    each_route(|gl| {
        let path = copy_of_loader();
        for value in 1..=2u32 {
            let buffer = gl::Buffer::new(&vec![0u32; 1 << 20]);
            fill_and_close(
                unsafe { libloading::Library::new(&path) }.unwrap(),
                gl,
                &buffer,
                value,
            );
            at_rest();
            assert_same(&buffer.read(), &vec![value; 1 << 20]);
        }
    });
}

/// Releases every object and closes the loader, without waiting for the frame.
fn fill_and_close(loader: libloading::Library, gl: &gl::Context, buffer: &gl::Buffer, value: u32) {
    let cl = |name: &str, arguments: &[usize]| unsafe {
        let mine = libloading::os::unix::Library::this();
        let function = *loader.get::<usize>(name.as_bytes()).unwrap();
        assert_ne!(function, *mine.get::<usize>(name.as_bytes()).unwrap());
        let result = call(function, arguments);
        assert_eq!(name.starts_with("clCreate"), result as u32 != 0, "{name}");
        result
    };
    let (mut platform, mut device) = (0, 0);
    cl("clGetPlatformIDs", &[1, &raw mut platform as usize]);
    cl(
        "clGetDeviceIDs",
        &[
            platform,
            CL_DEVICE_TYPE_ALL as usize,
            1,
            &raw mut device as usize,
        ],
    );
    let properties = [
        &[CL_CONTEXT_PLATFORM as isize, platform as isize][..],
        &gl.properties(),
        &[0],
    ]
    .concat();
    let context = cl(
        "clCreateContext",
        &[leaked(&properties), 1, leaked(&[device])],
    );
    let queue = cl("clCreateCommandQueue", &[context, device]);
    let mem = cl("clCreateFromGLBuffer", &[context, 0, buffer.name as usize]);
    // With no GL context current, a release does not wait.
    gl.clear_current().unwrap();
    cl("clEnqueueAcquireGLObjects", &[queue, 1, leaked(&[mem])]);
    cl(
        "clEnqueueFillBuffer",
        &[queue, mem, leaked(&[value]), 4, 0, 4 << 20],
    );
    cl("clEnqueueReleaseGLObjects", &[queue, 1, leaked(&[mem])]);
    cl("clReleaseMemObject", &[mem]);
    cl("clReleaseCommandQueue", &[queue]);
    cl("clReleaseContext", &[context]);
    drop(loader);
    gl.make_current().unwrap();
}
