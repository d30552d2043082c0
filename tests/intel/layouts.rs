//! For everything that takes `zero-copy`, Level Zero programs the surface that iris programs.

use harness::cl::{self, Info, Mem, sys::*};
use harness::gl::{self, Framebuffer, Renderbuffer, Texture, raw};
use harness::matrix::{Case, cases};

use crate::journal::Journal;
use crate::scene::{Scene, bind_storage_buffer, bind_vertex_array, forcing, routing};
use crate::stack::{Runtime, large_buffer, on_xe, runtime, shares_textures_in_place};

/// False if sharing was refused, as it must be when the driver cannot express the layout.
#[track_caller]
fn compare(
    scene: &Scene,
    case: Case,
    size: [usize; 3],
    shared: cl::Result<Mem>,
    use_in_gl: impl Fn() -> Journal,
) -> bool {
    let label = format!("{case} {size:?}");
    let log = support::log();
    let Ok(shared) = shared else {
        assert!(
            log.lines().next().is_some(),
            "{label}: refused with no reason"
        );
        return false;
    };
    assert_eq!(routing(&shared).route, "zero-copy", "{label}");
    let (in_cl, in_gl) = (scene.frame(&shared).last_work(), use_in_gl());
    let iris = in_gl
        .images()
        .next()
        .unwrap_or_else(|| panic!("{label}: {in_gl:?}"));
    assert!(!iris.compressed, "{label}: iris still compresses it");
    let level_zero = in_cl
        .images()
        .find(|image| image.place.inode == iris.place.inode);
    let level_zero = level_zero.unwrap_or_else(|| panic!("{label}: {iris:?} is not in {in_cl:?}"));
    let channels = case.format.channels;
    assert_eq!(
        level_zero.essentials(channels),
        iris.essentials(channels),
        "{label}"
    );
    true
}

/// GL uses each object before it is shared, as applications do, so that its cached state counts.
fn compare_texture(scene: &Scene, case: Case, size: [usize; 3], levels: i32) -> bool {
    let texture = Texture::with_storage(case.target.gl, case.format.internal, size, levels);
    let sample = || scene.sample(texture.binding());
    sample();
    let is_zero_copy = compare(scene, case, size, scene.share(&texture), sample);
    texture.delete();
    is_zero_copy
}

fn compare_renderbuffer(scene: &Scene, case: Case, size: [usize; 3]) -> bool {
    let renderbuffer = Renderbuffer::new(case.format.internal, size[0], size[1]);
    let framebuffer = Framebuffer::of_renderbuffer(&renderbuffer);
    scene.draw();
    let shared = scene
        .context
        .share_renderbuffer(CL_MEM_READ_WRITE, renderbuffer.name);
    // On Gen9, iris names its fast-clear plane, which compresses nothing, until the next clear.
    let draw = || {
        framebuffer.clear([0.0; 4]);
        scene.draw()
    };
    let is_zero_copy = compare(scene, case, size, shared, draw);
    framebuffer.delete();
    renderbuffer.delete();
    is_zero_copy
}

fn sized_cases(target: u32) -> impl Iterator<Item = Case> {
    let wanted = move |case: &Case| {
        let has_twin = case.format.is_sized() && case.format.widened.is_none();
        case.target.gl == target && has_twin && !case.format.is_depth()
    };
    cases(gl::Api::Core).into_iter().filter(wanted)
}

/// Runs `check` for every format at each size. The first size is one whose RGBA8 layout a driver
/// that can be told tilings always expresses, and one that assumes Y tiling does on Y-tiled GPUs.
fn matrix(target: u32, sizes: &[[usize; 3]], check: impl Fn(&Scene, Case, [usize; 3]) -> bool) {
    forcing("zero-copy").run(|| {
        let scene = Scene::new();
        bind_vertex_array(None);
        // SAFETY: no memory is passed. Without it, iris would draw to sRGB through a linear view.
        unsafe { raw::Enable(raw::FRAMEBUFFER_SRGB) };
        for size in sizes {
            let taken = sized_cases(target).filter(|case| check(&scene, *case, *size));
            let taken: Vec<_> = taken.map(|case| case.format.internal).collect();
            println!("{size:?}: {} formats are zero-copy", taken.len());
            if *size == sizes[0] {
                assert_eq!(taken.contains(&raw::RGBA8), shares_textures_in_place());
            }
        }
    });
}

fn textures(target: u32, sizes: &[[usize; 3]]) {
    matrix(target, sizes, |scene, case, size| {
        compare_texture(scene, case, size, 1)
    });
}

#[test]
fn textures_2d() {
    let sizes = [
        [1920, 1080, 1],
        [1281, 1025, 1],
        [300, 200, 1],
        [33, 17, 1],
        [4096, 4096, 1],
    ];
    textures(raw::TEXTURE_2D, &sizes);
}

#[test]
fn level_0_of_mipmapped_textures() {
    let check = |scene: &Scene, case, size| compare_texture(scene, case, size, 3);
    matrix(raw::TEXTURE_2D, &[[1024, 1024, 1], [1283, 1021, 1]], check);
}

#[test]
fn rectangles() {
    textures(raw::TEXTURE_RECTANGLE, &[[1920, 1080, 1], [1283, 1021, 1]]);
}

#[test]
fn the_first_face_of_cube_maps() {
    textures(
        raw::TEXTURE_CUBE_MAP_POSITIVE_X,
        &[[512, 512, 1], [501, 501, 1]],
    );
}

#[test]
fn renderbuffers() {
    matrix(
        raw::RENDERBUFFER,
        &[[1920, 1080, 1], [1283, 1021, 1]],
        compare_renderbuffer,
    );
}

/// An export says nothing of layers, so these need not be zero-copy. If they are, it is exact.
#[test]
fn layered_and_1d_textures_are_exact_or_refused() {
    forcing("zero-copy").run(|| {
        let scene = Scene::new();
        for (target, size, levels) in [
            (raw::TEXTURE_1D, [16383, 1, 1], 1),
            (raw::TEXTURE_1D_ARRAY, [8191, 161, 1], 1),
            (raw::TEXTURE_2D_ARRAY, [1280, 301, 4], 1),
            (raw::TEXTURE_2D_ARRAY, [1024, 512, 3], 2),
            (raw::TEXTURE_3D, [1280, 301, 4], 1),
            (raw::TEXTURE_3D, [128, 128, 128], 1),
            (raw::TEXTURE_3D, [512, 512, 4], 2),
        ] {
            let taken =
                sized_cases(target).filter(|case| compare_texture(&scene, *case, size, levels));
            println!(
                "{target:#x} {size:?}: {} formats are zero-copy",
                taken.count()
            );
        }
    });
}

#[test]
fn other_faces_and_levels_of_tiled_textures_are_never_zero_copy() {
    forcing("zero-copy").run(|| {
        let scene = Scene::new();
        for (target, level) in [(raw::TEXTURE_CUBE_MAP_NEGATIVE_Y, 0), (raw::TEXTURE_2D, 1)] {
            let texture = Texture::with_storage(target, raw::RGBA8, [1024, 1024, 1], level + 1);
            let shared =
                scene
                    .context
                    .share_texture(CL_MEM_READ_WRITE, target, level, texture.name);
            assert!(shared.is_err(), "{target:#x} level {level}");
        }
    });
}

#[test]
fn texture_buffers_are_exact_up_to_the_devices_limit() {
    forcing("zero-copy").run(|| {
        let scene = Scene::new();
        let device = scene.context.device().unwrap();
        let limit: usize = device.info(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE).unwrap();
        let buffer_size = large_buffer();
        let buffer = gl::Buffer::new(&vec![0u8; buffer_size]);
        if on_xe() {
            // Only the buffer's own sharing may move it to where it can be exported.
            drop(scene.share_buffer(&buffer));
        }
        for case in sized_cases(raw::TEXTURE_BUFFER) {
            let (format, bytes) = (case.format.internal, case.format.transfer.bytes);
            let texture = Texture::over_buffer(&buffer, format);
            assert_eq!(
                scene.share(&texture).is_ok(),
                buffer_size / bytes <= limit,
                "{case}"
            );

            let texels = limit.min(100_001).min(buffer_size / 32);
            let size = (texels * bytes) as isize;
            // SAFETY: no memory is passed.
            unsafe { raw::TexBufferRange(raw::TEXTURE_BUFFER, format, buffer.name, 4096, size) };
            let in_cl = scene.frame(&scene.share(&texture).unwrap());
            let in_gl = scene.sample(raw::TEXTURE_BUFFER);
            let iris = in_gl
                .buffers()
                .find(|buffer| buffer.elements == texels)
                .unwrap();
            // Runtime 22.43 has no images on buffers, so a launch there copies from that place.
            let is_exact = match runtime() == Runtime::V26_27 {
                true => in_cl.buffers().any(|buffer| buffer == iris),
                false => in_cl.reaches(iris.place),
            };
            assert!(is_exact, "{case}: {iris:?}, {in_cl:?}");
        }
    });
}

#[test]
fn a_kernel_gets_the_address_at_which_iris_keeps_a_buffer() {
    support::isolated(|| {
        let scene = Scene::new();
        for size in [100, 65_540, large_buffer()] {
            let buffer = gl::Buffer::new(&vec![0u8; size]);
            let shared = scene.share_buffer(&buffer);
            assert_eq!(routing(&shared).route, "zero-copy");
            assert_eq!(shared.size().unwrap(), size);
            bind_storage_buffer(&buffer);
            let place = scene.storage_buffer(size);
            assert!(scene.frame(&shared).last_work().reaches(place), "{size}");
        }
    });
}
