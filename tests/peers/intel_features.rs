//! What Intel's OpenCL driver has beside GL sharing, in a context that shares with GL.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::ptr::{null, null_mut};

use harness::cl::{self, Mem, sys::*};
use harness::gl;
use libloading::os::unix::Library;

use crate::intel::on_scene;
use crate::journal::Journal;
use crate::scene::rgba8;
use crate::{way_of, with_native};

fn function<F: Copy>(name: &'static str) -> F {
    unsafe { cl::Platform::first().unwrap().function(name) }.unwrap()
}

#[test]
fn a_usm_command_behind_a_user_event_holds_the_release_but_not_its_caller() {
    type Allocate =
        extern "C" fn(cl_context, cl_device_id, *const u64, usize, u32, *mut cl_int) -> *mut c_void;
    type Fill = extern "C" fn(
        cl_command_queue,
        *mut c_void,
        *const u32,
        usize,
        usize,
        cl_uint,
        *const cl_event,
        *mut cl_event,
    ) -> cl_int;
    on_scene(with_native(), |scene| {
        let allocate: Allocate = function("clDeviceMemAllocINTEL");
        let fill: Fill = function("clEnqueueMemFillINTEL");
        let (context, device) = (scene.context.raw(), scene.context.device().unwrap().raw());
        let memory = cl::created("allocate", |code| {
            allocate(context, device, null(), 4096, 0, code)
        });
        let (queue, memory) = (&scene.queue, memory.unwrap());
        let buffer = scene.share_buffer(&gl::Buffer::new(&[0u8; 1000]));
        let image = scene.share(&rgba8(300, 200)).unwrap();
        assert_eq!([&buffer, &image].map(way_of), ["zero-copy", "staged"]);

        let gate = scene.context.user_event().unwrap();
        queue.acquire(&[&buffer, &image], &[]).unwrap();
        Journal::take();
        let filled = queue.enqueue("fill", &[&gate], |count, waits, event| {
            fill(queue.raw(), memory, &7, 4, 4096, count, waits, event)
        });
        let filled = filled.unwrap();
        scene.start("paint", &[&image], 1);
        let released = queue.release(&[&buffer, &image], &[]).unwrap();
        assert!(released.status().unwrap() > CL_COMPLETE);
        assert_eq!(Journal::take().dispatches(), 0);

        gate.set_status(CL_COMPLETE).unwrap();
        released.wait().unwrap();
        assert_eq!(filled.status().unwrap(), CL_COMPLETE);
        // The kernel, the copy to the staging memory, and GL's from there.
        assert!(Journal::take().dispatches() >= 3);
    });
}

/// A VA display on the simulated node, and an NV12 surface of it. Neither is ever destroyed.
fn va_surface(node: &File) -> (*mut c_void, u32) {
    type GetDisplay = extern "C" fn(c_int) -> *mut c_void;
    type Initialize = extern "C" fn(*mut c_void, &mut c_int, &mut c_int) -> c_int;
    type CreateSurfaces =
        extern "C" fn(*mut c_void, u32, u32, u32, &mut u32, u32, *mut c_void, u32) -> c_int;
    const YUV_420: u32 = 1;
    let va = std::mem::ManuallyDrop::new(unsafe { Library::new("libva-drm.so.2") }.unwrap());
    let get_display = unsafe { va.get::<GetDisplay>(b"vaGetDisplayDRM") }.unwrap();
    let initialize = unsafe { va.get::<Initialize>(b"vaInitialize") }.unwrap();
    let create = unsafe { va.get::<CreateSurfaces>(b"vaCreateSurfaces") }.unwrap();
    let (display, mut surface) = (get_display(node.as_raw_fd()), 0);
    assert_eq!(initialize(display, &mut 0, &mut 0), 0);
    assert_eq!(
        create(display, YUV_420, 640, 480, &mut surface, 1, null_mut(), 0),
        0
    );
    (display, surface)
}

#[test]
fn media_a_kernel_reads_a_va_surface_and_writes_a_texture() {
    const VA_API_DISPLAY: isize = 0x4097;
    const KERNEL: &str = "kernel void show(read_only image2d_t from, write_only image2d_t to)
        { write_imagef(to, (int2)0, read_imagef(from, (int2)0)); }";
    type FromSurface = extern "C" fn(cl_context, cl_mem_flags, &u32, u32, *mut cl_int) -> cl_mem;
    on_scene(with_native().env("ZEGLASS_ROUTE", "zero-copy"), |scene| {
        let node = File::options()
            .read(true)
            .write(true)
            .open("/dev/dri/renderD128");
        let node = node.unwrap();
        let (display, surface) = va_surface(&node);
        let properties = [
            &scene.gl.properties()[..],
            &[VA_API_DISPLAY, display as isize],
        ]
        .concat();
        let device = scene.context.device().unwrap();
        let context = cl::Context::with_properties(&[device], &properties).unwrap();
        let queue = context.queue().unwrap();
        let from_surface: FromSurface = function("clCreateFromVA_APIMediaSurfaceINTEL");
        let luma = cl::created("share", |code| {
            from_surface(context.raw(), CL_MEM_READ_ONLY, &surface, 0, code)
        });
        let luma = unsafe { Mem::from_raw(luma.unwrap()) };
        let texture = rgba8(1920, 1080);
        let image = context
            .share_texture(0, texture.target, 0, texture.name)
            .unwrap();
        assert_eq!(way_of(&image), "native zero-copy");

        let hand_over = |name| {
            let call: EnqueueObjects = function(name);
            queue.enqueue(name, &[], |count, waits, event| unsafe {
                call(queue.raw(), 1, &luma.raw(), count, waits, event)
            })
        };
        let kernel = context.build(KERNEL, "").unwrap().kernel("show").unwrap();
        let frame = || {
            hand_over("clEnqueueAcquireVA_APIMediaSurfacesINTEL")?;
            queue.run(&kernel, &[&luma, &image], &[1])?;
            hand_over("clEnqueueReleaseVA_APIMediaSurfacesINTEL")
        };
        let in_cl = Journal::during(|| drop(queue.holding(&[&image], frame).unwrap()));
        let in_gl = scene.sample(texture.target);
        let iris = in_gl.images().next().unwrap();
        assert!(in_cl.images().any(|image| image.place == iris.place));
        assert!(
            in_cl
                .images()
                .any(|image| (image.width, image.height) == (640, 480))
        );
    });
}
