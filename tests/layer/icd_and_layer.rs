//! The layer over zeglass's own ICD, which shares by itself and also imports external memory.

use harness::cl::Info;
use harness::cl::sys::*;
use harness::{cl, gl};
use support::{Process, gl_context, library};

use crate::{round_trips, sharing_context, small_round_trips};

fn layered() -> Process {
    Process::new().env("OPENCL_LAYERS", library())
}

fn taken_over() -> Process {
    // With a cache before imported memory, values are right only if each hand-over is made.
    layered()
        .env("ZEGLASS_NATIVE", "never")
        .env("SOFTZE_CACHE", "1")
}

#[test]
fn nothing_is_wrapped_or_listed_twice() {
    let twice = layered().env("OPENCL_LAYERS", format!("{0}:{0}", library()));
    for process in [layered(), twice] {
        process.run(|| {
            assert_eq!(cl::Platform::all().unwrap().len(), 1);
            let names = cl::Device::first()
                .unwrap()
                .info_text(CL_DEVICE_EXTENSIONS)
                .unwrap();
            for name in ["cl_khr_gl_sharing", "cl_khr_gl_event", "cl_khr_egl_image"] {
                assert_eq!(
                    names.split(' ').filter(|listed| *listed == name).count(),
                    1,
                    "{names}"
                );
            }
            let gl = gl_context();
            let context = sharing_context(&gl);
            support::log().assert_has(&["shares by itself"]);
            assert_eq!(small_round_trips(&context), ["zero-copy"; 2]);
        });
    }
}

#[test]
fn external_memory_carries_every_value_without_a_copy() {
    taken_over().run(|| {
        let gl = gl_context();
        let context = sharing_context(&gl);
        assert!(!support::log().has(&["shares by itself"]));
        assert_eq!(small_round_trips(&context), ["zero-copy"; 2]);
        assert_eq!(
            round_trips(&context, gl::raw::TEXTURE_3D, [13, 9, 5]),
            ["zero-copy"; 2]
        );
        // The extension has no way to name an offset.
        assert_eq!(
            round_trips(&context, gl::raw::TEXTURE_CUBE_MAP_NEGATIVE_Y, [9, 9, 1]),
            ["zero-copy", "staged"]
        );
    });
}

#[test]
fn an_object_copies_once_gl_has_replaced_the_storage_that_a_foreign_driver_imported() {
    taken_over().run(|| {
        let gl = gl_context();
        let context = sharing_context(&gl);
        let (queue, buffer) = (context.queue().unwrap(), gl::Buffer::new(&[1u32; 25]));
        let shared = context
            .share_buffer(CL_MEM_READ_WRITE, buffer.name)
            .unwrap();
        let route = || shared.routing().unwrap().unwrap().route;
        assert_eq!(route(), "zero-copy");
        // SAFETY: the buffer exists, and the data is as long as stated.
        unsafe {
            gl::raw::NamedBufferData(
                buffer.name,
                100,
                [2u32; 25].as_ptr().cast(),
                gl::raw::STREAM_READ,
            )
        };
        let seen = queue.holding(&[&shared], || {
            let seen = queue.read::<u32>(&shared);
            queue.write(&shared, 0, &[3u32; 25]).and(seen)
        });
        assert_eq!(
            (seen.unwrap(), buffer.read::<u32>()),
            (vec![2; 25], vec![3; 25])
        );
        assert_eq!(route(), "copy");
    });
}

#[test]
fn external_memory_is_not_used_across_gpus() {
    taken_over().env("SOFTZE_PCI", "0000:03:00.0").run(|| {
        let gl = gl_context();
        assert_eq!(small_round_trips(&sharing_context(&gl)), ["copy"; 2]);
    });
}
