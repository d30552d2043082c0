//! A host that runs out of descriptors, address space or disk.

use std::fs::{self, File};

use crate::scene::*;

/// Runs `body` under a lower limit.
fn limited<T>(resource: libc::__rlimit_resource_t, most: usize, body: impl FnOnce() -> T) -> T {
    let mut before = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    assert_eq!(unsafe { libc::getrlimit(resource, &mut before) }, 0);
    let lower = libc::rlimit {
        rlim_cur: most as _,
        ..before
    };
    assert_eq!(unsafe { libc::setrlimit(resource, &lower) }, 0);
    let result = body();
    assert_eq!(unsafe { libc::setrlimit(resource, &before) }, 0);
    result
}

fn with_descriptors<T>(free: usize, body: impl FnOnce() -> T) -> T {
    limited(libc::RLIMIT_NOFILE, 128, || {
        let mut taken: Vec<_> = std::iter::from_fn(|| File::open("/dev/null").ok()).collect();
        taken.truncate(taken.len() - free);
        body()
    })
}

fn with_memory<T>(free: usize, body: impl FnOnce() -> T) -> T {
    let usage = fs::read_to_string("/proc/self/statm").unwrap();
    let pages: usize = usage.split(' ').next().unwrap().parse().unwrap();
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    limited(libc::RLIMIT_AS, pages * page + free, body)
}

#[test]
fn a_cycle_near_the_descriptor_limit_is_right_or_refused() {
    each_route_and_binding(|gl| {
        cycle(&gl).unwrap();
        for free in 0..12 {
            let before = at_rest();
            eprintln!("{free} free descriptors");
            assert_right_or_short(with_descriptors(free, || cycle(&gl)));
            assert_returns_to(&before);
        }
        cycle(&gl).unwrap();
    });
}

#[test]
fn a_frame_at_the_descriptor_limit_is_right_or_refused() {
    each_route(|gl| {
        let canvas = Canvas::new();
        let scene = Scene::new(gl, &canvas).unwrap();
        for free in (0..4).rev() {
            assert_right_or_short(with_descriptors(free, || scene.frame(&canvas)));
            assert_right_or_short(scene.queue.release(&[&scene.buffer, &scene.image], &[]));
            scene.frame(&canvas).unwrap();
        }
    });
}

mod icd {
    use super::*;

    fn assert_builds(context: &cl::Context) -> Result<()> {
        let kernel = context.build(KERNEL, "")?.kernel("invert")?;
        let (queue, buffer) = (context.queue()?, context.buffer_from(&[5u32])?);
        queue.run(&kernel, &[&buffer], &[1])?;
        queue
            .read::<u32>(&buffer)
            .map(|words| assert_eq!(words, [!5]))
    }

    fn context() -> cl::Context {
        cl::Context::new(cl::Device::first().unwrap()).unwrap()
    }

    #[test]
    fn a_build_near_the_descriptor_limit_is_refused_and_the_next_works() {
        Process::new().uncached().run(|| {
            let context = context();
            assert_builds(&context).unwrap();
            for free in 0..3 {
                let built = with_descriptors(free, || context.build(KERNEL, ""));
                assert!(built.is_err());
                assert_right_or_short(built);
            }
            assert_builds(&context).unwrap();
        });
    }

    #[test]
    fn a_full_cache_directory_costs_only_time() {
        let settings = [("ZEGLASS_CACHE_DIR", "cache"), ("FULL_DIRECTORY", "cache")];
        crate::stand_in::run(Process::new(), &settings, |folder| {
            assert_builds(&context()).unwrap();
            assert_eq!(fs::read_dir(folder.join("cache")).unwrap().count(), 0);
            log().assert_has(&["No space left on device"]);
        });
    }

    #[test]
    fn a_large_program_without_room_for_its_copies_is_refused() {
        const SIZE: usize = 96 << 20;
        Process::new().run(|| {
            let context = context();
            let device = context.device().unwrap();
            let source = [KERNEL.as_bytes(), &vec![b' '; SIZE]].concat();
            let no_operations = (1u32 << 16).to_le_bytes().repeat(SIZE / 4);
            let small = include_bytes!("../../src/compiler/fixtures/arguments.spv");
            let il = [&small[..], &no_operations].concat();
            let programs =
                [context.program(&source), context.program_from_il(&il)].map(Result::unwrap);
            with_memory(SIZE / 2, || {
                assert_code(context.program(&source), CL_OUT_OF_HOST_MEMORY);
                assert_code(context.program_from_il(&il), CL_OUT_OF_HOST_MEMORY);
                assert_code(
                    context.program_from_binary(device, &il),
                    CL_OUT_OF_HOST_MEMORY,
                );
                for program in &programs {
                    assert_code(program.build(""), CL_OUT_OF_HOST_MEMORY);
                }
                assert_right_or_short(context.buffer_from(&source));
            });
            assert_builds(&context).unwrap();
        });
    }

    #[test]
    fn a_depth_texture_without_room_for_its_copy_fails_one_frame() {
        const SIZE: [usize; 3] = [4096, 4096, 1];
        Process::new().env("ZEGLASS_ROUTE", "copy").run(|| {
            let (gl, texture) = (
                gl_context(),
                gl::Texture::with_storage(raw::TEXTURE_2D, raw::DEPTH32F_STENCIL8, SIZE, 1),
            );
            let context = sharing(&gl).unwrap();
            let image = context
                .share_texture(CL_MEM_READ_ONLY, raw::TEXTURE_2D, 0, texture.name)
                .unwrap();
            let queue = context.queue().unwrap();
            let frame = || queue.holding(&[&image], || Ok(()));
            frame().unwrap();
            let acquired = with_memory(96 << 20, || queue.acquire(&[&image], &[]));
            assert_code(acquired, CL_OUT_OF_HOST_MEMORY);
            log().assert_has(&["CL_OUT_OF_HOST_MEMORY"]);
            frame().unwrap();
        });
    }
}
