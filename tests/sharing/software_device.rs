//! What needs the ICD and the switches of the software Level Zero device.

mod unified_memory;

use harness::matrix::TARGETS;

use crate::fixture::*;

fn with_switch(name: &str, value: &str) -> Variant {
    assert_eq!(rig(), Rig::Soft, "only that rig has the software device");
    on(Platform::Surfaceless, Api::Core).with(name, value)
}

/// Each way to misread, with a target that it spoils.
const MISREADINGS: [(&str, u32); 4] = [
    ("slice", raw::TEXTURE_3D),
    ("pitch", raw::TEXTURE_2D),
    ("tiling", raw::TEXTURE_2D),
    ("offset", raw::TEXTURE_CUBE_MAP_NEGATIVE_Y),
];

fn subject(target: u32) -> Subject {
    let case = Case::of(target, raw::RGBA8);
    Subject::new(case, Shape::of(case.target.size))
}

#[test]
fn the_canary_moves_a_misread_layout_to_the_next_route() {
    for (misreading, spoilt) in MISREADINGS {
        with_switch("SOFTZE_MISREAD", misreading).run(|stack| {
            let victim = subject(spoilt);
            let image = stack.share(&victim);
            let routed = routing(&image);
            assert!(
                routed.route == STAGED && routed.reason.contains("canary"),
                "{routed:?}"
            );
            stack.kernel_reads(&victim, &image, &victim.pattern(0));
            for target in TARGETS {
                stack.check(&subject(target.gl));
            }
        });
    }
}

/// Without this the test above would pass on a switch that does nothing.
#[test]
fn a_forced_route_skips_the_canary_and_shows_the_misreading() {
    for (misreading, spoilt) in MISREADINGS {
        with_switch("SOFTZE_MISREAD", misreading)
            .forcing(ZERO_COPY)
            .run(|stack| {
                let outcome = stack.runner().check_subject(&subject(spoilt));
                assert!(
                    matches!(outcome, harness::matrix::Outcome::Wrong(_)),
                    "{outcome:?}"
                );
            });
    }
}

/// Noise passes on such a device, as the forced route shows.
#[test]
fn the_canary_sees_compression_that_spoils_only_flat_areas() {
    let device = || with_switch("SOFTZE_MISREAD", "compression");
    let reads_flat_texels = |stack: &Stack| {
        let (subject, image) = stack.texture();
        stack.round_trip(&subject, &image);
        let flat = vec![0x55; subject.pattern(0).len()];
        subject.write(&flat);
        let read = || stack.queue.read_image::<u8>(&image);
        let seen = stack.queue.holding(&[&image], read).unwrap();
        (seen == flat, routing(&image))
    };
    device()
        .forcing(ZERO_COPY)
        .run(|stack| assert!(!reads_flat_texels(stack).0));
    device().run(|stack| {
        let (is_right, routed) = reads_flat_texels(stack);
        assert!(is_right && routed.reason.contains("canary"), "{routed:?}");
    });
}

#[test]
fn the_canary_keeps_a_buffer_from_memory_that_gl_does_not_see() {
    with_switch("SOFTZE_MISREAD", "private").run(|stack| {
        let (buffer, shared) = stack.buffer(100);
        stack.buffer_round_trip(&buffer, &shared);
        let routed = routing(&shared);
        assert!(
            routed.route == COPY && routed.reason.contains("canary"),
            "{routed:?}"
        );
    });
}

/// A pitch that happens to be right for one width says nothing about the next.
#[test]
fn a_verdict_on_one_size_is_not_used_for_another() {
    for (misreading, _) in MISREADINGS {
        with_switch("SOFTZE_MISREAD", misreading).run(|stack| {
            for size in [
                [1, 1, 1],
                [64, 1, 1],
                [64, 64, 1],
                [65, 64, 1],
                [64, 65, 1],
                [33, 17, 1],
                [128, 32, 1],
                [2, 2, 1],
            ] {
                stack.check(&Subject::new(
                    Case::of(raw::TEXTURE_2D, raw::RGBA8),
                    Shape::of(size),
                ));
            }
        });
    }
}

#[test]
fn a_device_is_named_for_a_gl_that_no_platform_drives_and_shares_by_copying() {
    with_switch("SOFTZE_PCI", "0000:03:00.0").run(|stack| {
        let platform = stack.device.platform().unwrap();
        let current =
            platform.gl_devices(&stack.gl.properties(), CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR);
        assert_eq!(current.unwrap(), [stack.device]);
        let routes = stack.routes_of_new_objects().map(Option::unwrap);
        assert!(
            routes
                .iter()
                .all(|routed| routed.route == COPY && routed.reason.contains("GPU")),
            "{routes:?}"
        );
    });
}

#[test]
fn a_context_from_a_type_takes_the_gpu_that_gl_is_on() {
    for two_models in ["0", "1"] {
        // The second device has llvmpipe's address.
        let two = with_switch("SOFTZE_DEVICES", "2").with("SOFTZE_PCI", "0000:01:00.0");
        two.with("SOFTZE_TWO_MODELS", two_models).run(|stack| {
            let platform = stack.device.platform().unwrap();
            let second = platform.devices().unwrap()[1];
            for kind in [
                CL_DEVICE_TYPE_GPU,
                CL_DEVICE_TYPE_DEFAULT,
                CL_DEVICE_TYPE_ALL,
            ] {
                let context = cl::Context::from_type(platform, kind, &stack.gl.properties());
                let (context, buffer) = (context.unwrap(), Buffer::new(&[5u32]));
                assert_eq!(context.devices().unwrap(), [second]);
                let shared = context.share_buffer(0, buffer.name).unwrap();
                assert_route(&shared, ZERO_COPY);
                let queue = context.queue().unwrap();
                let read = queue.holding(&[&shared], || queue.read::<u32>(&shared));
                assert_eq!(read.unwrap(), [5]);
            }
        });
    }
}

#[test]
fn without_the_level_zero_loader_there_is_no_platform_and_the_log_says_why() {
    Process::new()
        .env("ZEGLASS_ZE_LOADER", "/nowhere/libze_loader.so.1")
        .run(|| {
            assert_eq!(cl::Platform::all().unwrap(), []);
            log().assert_has(&["/nowhere/libze_loader.so.1"]);
        });
}

#[test]
fn without_the_compiler_a_build_is_refused_and_sharing_still_works() {
    with_switch("ZEGLASS_OCLOC", "/nowhere/ocloc")
        .with("ZEGLASS_CACHE", "off")
        .run(|stack| {
            assert_code(
                stack.cl.build("kernel void nothing() {}", ""),
                CL_COMPILER_NOT_AVAILABLE,
            );
            log().assert_has(&["CL_COMPILER_NOT_AVAILABLE", "ocloc"]);
            let (subject, image) = stack.texture();
            assert_route(&image, ZERO_COPY);
            let texels = stack
                .queue
                .holding(&[&image], || stack.queue.read_image(&image));
            assert_same(&texels.unwrap(), &subject.pattern(0));
        });
}

#[test]
fn a_failed_user_event_fails_the_frame_and_the_next_frame_works() {
    each_route(|stack| {
        let ((buffer, shared), gate) = (stack.buffer(25), stack.cl.user_event().unwrap());
        let queue = stack.cl.queue().unwrap();
        let acquired = queue.acquire(&[&shared], &[&gate]).unwrap();
        let released = queue.release(&[&shared], &[&acquired]).unwrap();
        gate.set_status(-1).unwrap();
        assert_code(
            released.wait(),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        );
        assert_same(&buffer.read(), &words(25, 0));
        stack.buffer_round_trip(&buffer, &shared);
    });
}

#[test]
fn an_acquire_that_failed_can_be_made_again() {
    each_route(|stack| {
        let ((buffer, shared), gate) = (stack.buffer(25), stack.cl.user_event().unwrap());
        let acquired = stack
            .cl
            .queue()
            .unwrap()
            .acquire(&[&shared], &[&gate])
            .unwrap();
        gate.set_status(-1).unwrap();
        assert_code(
            acquired.wait(),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        );
        stack.buffer_round_trip(&buffer, &shared);
    });
}

#[test]
fn a_texture_that_is_shared_anew_in_each_frame_is_imported_only_at_first() {
    on(Platform::Surfaceless, Api::Core).run(|stack| {
        let subject = subject(raw::TEXTURE_2D);
        let frames = |count| {
            for _ in 0..count {
                let image = stack.share(&subject);
                stack.queue.holding(&[&image], || Ok(())).unwrap();
            }
            support::device_count("zeImageCreate")
        };
        let before = frames(2);
        // What is kept expires if the machine stalls for a second.
        assert!(frames(50) <= before + 10);
        stack.round_trip(&subject, &stack.share(&subject));
    });
}

/// A twin of only a few rows stands for it.
#[test]
fn the_canary_finds_a_tall_image_misread() {
    for misreading in ["pitch", "tiling", "compression", "private"] {
        with_switch("SOFTZE_MISREAD", misreading).run(|stack| {
            let case = Case::of(raw::TEXTURE_2D, raw::RGBA8);
            let subject = Subject::new(case, Shape::of([257, 300, 1]));
            let image = stack.share(&subject);
            assert_ne!(routing(&image).route, ZERO_COPY, "{misreading}");
            stack.round_trip(&subject, &image);
        });
    }
}
