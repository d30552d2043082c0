//! The layer over a driver without sharing, as it is and dressed as OpenCL 1.2.

use harness::cl::Info;
use harness::cl::sys::*;
use harness::{cl, gl};
use support::{Process, Usage, gl_context, isolated, library};

use crate::{sharing_context, small_round_trips};

const ADDED: [&str; 4] = [
    "cl_khr_gl_sharing",
    "cl_khr_gl_event",
    "cl_khr_egl_image",
    "cl_khr_egl_event",
];
const LISTS: [&str; 4] = [
    "platform",
    "device",
    "versioned platform",
    "versioned device",
];

/// The names in a list with versions. Each entry is a version and 64 bytes of name.
fn versioned_names(bytes: &[u8]) -> Vec<String> {
    let name = |entry: &[u8]| {
        String::from_utf8_lossy(&entry[4..])
            .trim_end_matches('\0')
            .to_owned()
    };
    bytes.chunks(68).map(name).collect()
}

/// Each platform's name and every extension that it or its device lists, a line each.
fn listed() -> Vec<String> {
    let mut lines = Vec::new();
    for platform in cl::Platform::all().unwrap() {
        let device = platform.devices().unwrap()[0];
        let words = |text: String| text.split_whitespace().map(String::from).collect();
        let names: [Vec<String>; 4] = [
            words(platform.info_text(CL_PLATFORM_EXTENSIONS).unwrap()),
            words(device.info_text(CL_DEVICE_EXTENSIONS).unwrap()),
            versioned_names(
                &platform
                    .info_list(CL_PLATFORM_EXTENSIONS_WITH_VERSION)
                    .unwrap(),
            ),
            versioned_names(&device.info_list(CL_DEVICE_EXTENSIONS_WITH_VERSION).unwrap()),
        ];
        lines.push(platform.name().unwrap());
        for (list, names) in LISTS.iter().zip(names) {
            lines.extend(names.iter().map(|name| format!("{list}: {name}")));
        }
    }
    lines
}

#[test]
fn the_driver_keeps_its_platform_and_gains_the_extensions_in_every_list() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let process = Process::new().env("LISTED_ALONE", file.path());
    let file = || std::env::var("LISTED_ALONE").unwrap();
    process
        .clone()
        .without("OPENCL_LAYERS")
        .run(|| std::fs::write(file(), listed().join("\n")).unwrap());
    process.run(|| {
        let alone: Vec<_> = std::fs::read_to_string(file())
            .unwrap()
            .lines()
            .map(String::from)
            .collect();
        let (kept, added): (Vec<_>, Vec<_>) =
            listed().into_iter().partition(|line| alone.contains(line));
        assert_eq!(kept, alone);
        assert_eq!(
            added,
            LISTS
                .map(|list| ADDED.map(|name| format!("{list}: {name}")))
                .concat()
        );
    });
}

#[test]
fn entry_points_of_the_extensions_and_of_the_driver_are_found_by_name() {
    isolated(|| {
        let platform = cl::Platform::first().unwrap();
        // SAFETY: none of them is called.
        let is_found = |name| unsafe { platform.function::<unsafe extern "C" fn()>(name) }.is_ok();
        for name in [
            "clGetGLContextInfoKHR",
            "clCreateFromGLTexture",
            "clCreateEventFromGLsyncKHR",
            "clCreateFromEGLImageKHR",
            "clSetContentSizeBufferPoCL",
        ] {
            assert!(is_found(name), "{name}");
        }
        assert!(!is_found("clNoSuchFunctionKHR"));
    });
}

#[test]
fn a_context_without_gl_passes_through_and_starts_nothing() {
    isolated(|| {
        let device = cl::Device::first().unwrap();
        let before = Usage::now();
        let context = cl::Context::new(device).unwrap();
        let buffer = context.buffer_from(&[5u32; 4]).unwrap();
        assert_eq!(
            context.queue().unwrap().read::<u32>(&buffer).unwrap(),
            [5; 4]
        );
        assert_eq!(Usage::now().threads, before.threads);
        assert_eq!(support::log().text, "");
    });
}

/// PoCL 3.1 calls no destructor callback of such an image, and soon reuses its handle.
#[test]
fn a_buffer_texture_is_forgotten_with_the_applications_last_reference() {
    isolated(|| {
        let gl = gl_context();
        let context = sharing_context(&gl);
        let texture = gl::Texture::over_buffer(&gl::Buffer::new(&[0u32; 25]), gl::raw::RGBA8);
        let share = || {
            context
                .share_texture(0, texture.target, 0, texture.name)
                .unwrap()
        };
        let format = share().format().unwrap();
        let descriptors = Usage::now().descriptors;
        for _ in 0..20 {
            let shared = share().clone();
            assert!(shared.gl_object().is_ok());
            drop(shared);
            let plain = context.buffer_image(&context.buffer(0, 100).unwrap(), format, 25);
            support::assert_code(plain.unwrap().gl_object(), CL_INVALID_GL_OBJECT);
        }
        support::eventually("the export kept for reuse closed", || {
            Usage::now().descriptors == descriptors
        });
    });
}

/// The layer over PoCL as OpenCL 1.2 has it, which never says that a context has been destroyed.
fn over_old_driver(body: impl FnOnce()) {
    let disguise = support::compile("tests/layer/as_1_2.c", &[]);
    Process::new()
        .env(
            "OPENCL_LAYERS",
            format!("{}:{}", disguise.display(), library()),
        )
        .run(|| {
            assert!(
                cl::Platform::first()
                    .unwrap()
                    .info_text(CL_PLATFORM_VERSION)
                    .unwrap()
                    .starts_with("OpenCL 1.2")
            );
            body();
        });
}

#[test]
fn a_property_of_the_drivers_own_reaches_it_beside_a_gl_context() {
    const VA_API_DISPLAY: isize = 0x4097;
    const INVALID_VA_API_ADAPTER: cl_int = -1098;
    over_old_driver(|| {
        let gl = gl_context();
        let with = |display| {
            let properties = [&gl.properties()[..], &[VA_API_DISPLAY, display]].concat();
            cl::Context::with_properties(&[cl::Device::first().unwrap()], &properties)
        };
        support::assert_code(with(78), INVALID_VA_API_ADAPTER);
        assert_eq!(small_round_trips(&with(77).unwrap()), ["zero-copy"; 2]);
    });
}

#[test]
fn an_opencl_1_2_driver_shares_too() {
    over_old_driver(|| {
        let gl = gl_context();
        assert_eq!(small_round_trips(&sharing_context(&gl)), ["zero-copy"; 2]);
    });
}

#[test]
fn a_context_of_an_opencl_1_2_driver_is_known_until_its_last_object_has_gone() {
    over_old_driver(|| {
        let (gl, device) = (gl_context(), cl::Device::first().unwrap());
        let buffer = gl::Buffer::new(&[9u32; 25]);
        let threads = Usage::now().threads;
        let context = sharing_context(&gl);
        let (queue, shared) = (
            context.queue().unwrap(),
            context
                .share_buffer(CL_MEM_READ_WRITE, buffer.name)
                .unwrap(),
        );
        drop(context);
        assert_eq!(
            queue
                .holding(&[&shared], || queue.read::<u32>(&shared))
                .unwrap(),
            [9; 25]
        );
        assert!(Usage::now().threads > threads);
        drop((shared, queue));

        // PoCL may let go of its last event a moment later, and may then reuse the handle.
        while Usage::now().threads > threads {
            let plain = cl::Context::new(device).unwrap();
            support::assert_code(
                plain.share_buffer(CL_MEM_READ_WRITE, buffer.name),
                CL_INVALID_CONTEXT,
            );
        }
    });
}
