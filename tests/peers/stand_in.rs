//! Over `stand_in.c`: a driver that zeglass does not know, which shares only buffers and 2D textures.

use std::ffi::{c_char, c_void};
use std::ptr::null;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use harness::cl;
use harness::cl::sys::*;
use harness::gl::{self, Texture, raw};
use harness::matrix::{Case, Outcome, Runner, Shape, Subject};
use support::{Process, assert_code, assert_same};

use crate::mixes::{Objects, check_matrix};
use crate::{sharing_context, way_of, with_native};

/// Runs `body` in a `process` that has the stand-in between the layer and the drivers.
pub fn over_stand_in(process: Process, body: impl FnOnce()) {
    let stand_in = support::compile("tests/peers/stand_in.c", &["-lEGL", "-lOpenGL"]);
    let layers = format!("{}:{}", stand_in.display(), support::library());
    process.env("OPENCL_LAYERS", layers).run(body);
}

fn as_gpu() -> Process {
    with_native().env("STAND_IN_GPU", "1")
}

#[test]
fn one_acquire_mixes_the_drivers_objects_with_those_of_every_route() {
    let copying = with_native().env("ZEGLASS_ROUTE", "copy");
    for (process, refused) in [
        (as_gpu(), ["native staged"; 3]),
        (with_native(), ["staged", "zero-copy", "zero-copy"]),
        (copying, ["copy"; 3]),
    ] {
        over_stand_in(process, || {
            let (gl, context) = sharing_context();
            let objects = Objects::new(&context);
            assert_eq!(objects.ways(), [&["native"; 2][..], &refused].concat());
            objects.check_queries();
            objects.check_on_any_thread(&gl, &Runner::new(&context).unwrap());
        });
    }
}

#[test]
fn all_that_the_driver_refuses_is_staged_through_a_buffer_that_it_shares() {
    over_stand_in(as_gpu(), || {
        let (_gl, context) = sharing_context();
        assert_eq!(check_matrix(&context), ["staged"]);
    });
}

#[test]
fn a_texture_without_level_0_never_reaches_the_driver() {
    over_stand_in(as_gpu(), || {
        let (_gl, context) = sharing_context();
        let (case, size) = (Case::of(raw::TEXTURE_2D, raw::RGBA8), [9, 5, 1]);
        let texture = Texture::empty(raw::TEXTURE_2D);
        texture.set(raw::TEXTURE_BASE_LEVEL, 1);
        let subject = Subject::of_texture(case, texture.name, 1, size);
        texture.define(
            1,
            raw::RGBA8,
            size,
            case.format.transfer,
            &subject.pattern(0),
        );
        let outcome = Runner::new(&context).unwrap().check_subject(&subject);
        assert!(matches!(outcome, Outcome::Pass), "{outcome:?}");
    });
}

/// The stand-in refuses to acquire an object twice.
#[test]
fn a_mixed_acquire_that_fails_leaves_nothing_acquired() {
    over_stand_in(as_gpu(), || {
        let (_gl, context) = sharing_context();
        let queue = context.queue().unwrap();
        let buffer = gl::Buffer::new(&[5u32; 4]);
        let subject = Subject::new(Case::of(raw::TEXTURE_3D, raw::RGBA8), Shape::of([4; 3]));
        gl::finish();
        let native = context
            .share_buffer(CL_MEM_READ_WRITE, buffer.name)
            .unwrap();
        let ours = subject.share(&context, CL_MEM_READ_WRITE).unwrap();
        assert_eq!([&native, &ours].map(way_of), ["native", "native staged"]);

        let plain = context.buffer(0, 4).unwrap();
        assert_code(
            queue.acquire(&[&native, &ours, &plain], &[]),
            CL_INVALID_GL_OBJECT,
        );
        subject.delete();
        assert_code(queue.acquire(&[&native, &ours], &[]), CL_INVALID_GL_OBJECT);
        let read = queue.holding(&[&native], || queue.read(&native));
        assert_same(&read.unwrap(), &[5u32; 4]);
        assert_code(context.share_renderbuffer(0, 77), CL_INVALID_GL_OBJECT);
        support::log().assert_has(&["77 is not a GL renderbuffer"]);
    });
}

#[test]
fn an_event_from_a_fence_orders_an_acquire_of_the_drivers_objects() {
    over_stand_in(as_gpu(), || {
        let (_gl, context) = sharing_context();
        assert!(!context.device().unwrap().has_extension("cl_khr_gl_event"));
        let (queue, buffer) = (context.queue().unwrap(), gl::Buffer::new(&[5u32; 4]));
        let shared = context
            .share_buffer(CL_MEM_READ_WRITE, buffer.name)
            .unwrap();
        buffer.write(0, &[6u32; 4]);
        let written = context.event_from_gl_fence(&gl::Fence::insert()).unwrap();
        queue.acquire(&[&shared], &[&written]).unwrap();
        assert_same(&queue.read(&shared).unwrap(), &[6u32; 4]);
    });
}

#[test]
fn a_context_that_the_driver_refuses_is_taken_over_without_a_word_to_the_application() {
    static NOTIFIED: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn notify(_: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        NOTIFIED.fetch_add(1, SeqCst);
    }
    over_stand_in(with_native().env("STAND_IN_REFUSES", "1"), || {
        let gl = support::gl_context();
        let properties = [&gl.properties()[..], &[0]].concat();
        let device = cl::Device::first().unwrap().raw();
        let context = cl::created("clCreateContext", |code| unsafe {
            let data = null::<c_void>().cast_mut();
            clCreateContext(properties.as_ptr(), 1, &device, Some(notify), data, code)
        });
        let context = unsafe { cl::Context::from_raw(context.unwrap()) };
        let objects = Objects::new(&context);
        assert_eq!(objects.ways()[0], "zero-copy");
        assert_eq!(NOTIFIED.load(SeqCst), 0);
        assert_code(context.share_buffer(0, 77), CL_INVALID_GL_OBJECT);
        assert_eq!(NOTIFIED.load(SeqCst), 1);
    });
}
