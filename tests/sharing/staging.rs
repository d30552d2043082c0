//! The staged route: how many copies it makes, and in whose memory.

use harness::matrix::TARGETS;

use crate::fixture::*;

const IN_TWO_COPIES: &str = "is staged in two copies";

fn egl() -> Variant {
    on(Platform::Surfaceless, Api::Core)
}

fn subject(target: u32, format: u32) -> Subject {
    let case = Case::of(target, format);
    Subject::new(case, Shape::of(case.target.size))
}

/// The way in which the rig stages, if it does.
fn staged_if_possible() -> Variant {
    egl().forcing(fallback_routes()[0])
}

#[test]
fn sizes_and_pitches_are_those_of_a_copied_image() {
    let queries = [CL_IMAGE_ROW_PITCH, CL_IMAGE_SLICE_PITCH];
    staged_if_possible().run(|stack| {
        for target in [raw::TEXTURE_2D, raw::TEXTURE_1D_ARRAY, raw::TEXTURE_3D] {
            let subject = subject(target, raw::RGBA8);
            let [width, height, _] = subject.case.target.size;
            let image = stack.share(&subject);
            let slice_pitch = match target {
                raw::TEXTURE_2D => 0,
                raw::TEXTURE_1D_ARRAY => 4 * width,
                _ => 4 * width * height,
            };
            let pitches = queries.map(|name| image.image_info::<usize>(name).unwrap());
            assert_eq!(pitches, [4 * width, slice_pitch]);
            assert_eq!(image.size().unwrap(), subject.pattern(0).len());
        }
    });
}

mod software_device {
    use support::{device_count, device_switch};

    use super::*;

    /// GL exports nothing, so the staging memory must be the device's.
    fn without_exports(variant: Variant) -> Variant {
        variant.with("UDMABUF_FAIL_EXPORT", "1+")
    }

    fn each_kind_of_memory(body: impl Fn(&Stack)) {
        egl()
            .forcing(STAGED)
            .with("SOFTZE_EXPORT", "0")
            .without("UDMABUF_FAIL_EXPORT")
            .run(&body);
        without_exports(egl()).run(&body);
    }

    /// What the device copies in a frame in which a kernel writes the image.
    fn copies_in_a_frame(stack: &Stack, subject: &Subject, image: &Mem) -> i64 {
        let copies = || -> i64 {
            [
                "MemoryCopy",
                "MemoryCopyRegion",
                "ImageCopyRegion",
                "ImageCopyToMemory",
                "ImageCopyToMemoryExt",
                "ImageCopyFromMemory",
                "ImageCopyFromMemoryExt",
            ]
            .map(|name| device_count(&format!("zeCommandListAppend{name}")))
            .iter()
            .sum()
        };
        let source = "kernel void mark(write_only image2d_t image) {
            write_imagef(image, (int2)0, (float4)1);
        }";
        let kernel = stack.cl.build(source, "").unwrap().kernel("mark").unwrap();
        let mut texels = subject.pattern(stack.seed());
        subject.write(&texels);
        let before = copies();
        let work = || stack.queue.run(&kernel, &[image], &[1]);
        stack.queue.holding(&[image], work).unwrap();
        let made = copies() - before;
        texels[..4].fill(255);
        assert_same(&subject.read(), &texels);
        made
    }

    #[test]
    fn the_device_copies_nothing_in_a_frame_and_holds_no_image_of_its_own() {
        each_kind_of_memory(|stack| {
            let held = || ["allocation", "image"].map(device_count);
            // The first of a shape leaves pools behind, from its canary.
            let _first = stack.texture();
            let before = held();
            let (subject, image) = stack.texture();
            assert_eq!(held(), before.map(|count| count + 1));
            assert_eq!(routing(&image).route, STAGED);
            assert_eq!(copies_in_a_frame(stack, &subject, &image), 0);
        });
    }

    #[test]
    fn a_device_that_cannot_lay_an_image_over_the_memory_copies_once_each_way() {
        let causes = [
            ("SOFTZE_BEHAVIOUR", "22.43", "pitch"),
            ("SOFTZE_MISREAD", "pitch", "canary"),
        ];
        for (switch, value, reason) in causes {
            for variant in [egl().forcing(STAGED), without_exports(egl())] {
                variant.with(switch, value).run(|stack| {
                    let (subject, image) = stack.texture();
                    log().assert_has(&[IN_TWO_COPIES, reason]);
                    assert_eq!(routing(&image).route, STAGED);
                    assert_eq!(copies_in_a_frame(stack, &subject, &image), 2);
                });
            }
        }
    }

    #[test]
    fn every_target_and_levels_and_depth_are_staged_in_one_copy() {
        each_kind_of_memory(|stack| {
            let level = Shape {
                size: [33, 17, 1],
                levels: 3,
                level: 1,
                immutable: true,
            };
            let others = [
                Subject::new(Case::of(raw::TEXTURE_2D, raw::RGBA8), level),
                subject(raw::TEXTURE_2D, raw::DEPTH_COMPONENT16),
                subject(raw::TEXTURE_2D, raw::DEPTH_COMPONENT32F),
                subject(raw::TEXTURE_3D, raw::R8),
            ];
            let targets = TARGETS.iter().map(|target| subject(target.gl, raw::RGBA8));
            for subject in targets.chain(others) {
                let image = stack.share(&subject);
                assert_eq!(routing(&image).route, STAGED);
                let log = log();
                assert!(!log.has(&[IN_TWO_COPIES]), "{}", log.text);
                stack.check(&subject);
            }
        });
    }

    #[test]
    fn without_exports_from_gl_every_kind_of_context_stages_in_the_devices_memory() {
        for (platform, api) in [
            (Platform::Glx, Api::Compatibility),
            (Platform::Surfaceless, Api::Es),
        ] {
            without_exports(on(platform, api)).run(|stack| {
                for routed in stack.routes_of_new_objects().map(Option::unwrap) {
                    assert_eq!(routed.route, STAGED, "{routed:?}");
                }
            });
        }
    }

    #[test]
    fn memory_on_which_gl_and_the_device_disagree_is_tried_once_and_never_used() {
        without_exports(egl())
            .with("SOFTZE_EXPORT", "2")
            .run(|stack| {
                for routed in stack.routes_of_new_objects().map(Option::unwrap) {
                    assert!(
                        routed.route == COPY && routed.reason.contains("canary"),
                        "{routed:?}"
                    );
                }
                assert_eq!(device_count("zeMemGetAllocProperties"), 1);
            });
    }

    #[test]
    fn a_failed_export_by_the_device_costs_one_object_its_route() {
        without_exports(egl()).run(|stack| {
            device_switch("FAIL", "zeMemGetAllocProperties:1+");
            let (buffer, shared) = stack.buffer(25);
            let routed = routing(&shared);
            let is_blamed = routed.reason.contains("zeMemGetAllocProperties");
            assert!(routed.route == COPY && is_blamed, "{routed:?}");
            stack.buffer_round_trip(&buffer, &shared);
            device_switch("FAIL", "0");
            assert_eq!(routing(&stack.buffer(25).1).route, STAGED);
        });
    }

    /// One runtime closes the descriptor of an export, and the other does not.
    #[test]
    fn the_devices_memory_goes_with_its_object() {
        for runtime in ["22.43", "26.27"] {
            without_exports(egl())
                .with("SOFTZE_BEHAVIOUR", runtime)
                .run(|stack| {
                    let exports = || {
                        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
                        let links = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
                        let files = links.filter_map(|link| std::fs::read_link(link.path()).ok());
                        let open =
                            files.filter(|file| file.to_string_lossy().contains("softze-export"));
                        [open.count(), maps.matches("softze-export").count()]
                    };
                    let objects = (stack.buffer(25), stack.texture());
                    assert_eq!(exports()[0], 2);
                    drop(objects);
                    support::eventually("no export is open or mapped", || exports() == [0; 2]);
                });
        }
    }
}
