//! Calls beneath the library that fail. Each run gives right values or a specified error, leaks
//! nothing, and the next attempt works.

use std::time::{Duration, Instant};

use crate::scene::*;

#[test]
fn an_export_that_fails_costs_only_the_route() {
    // llvmpipe's first export is its own.
    for failing in ["2", "3", "4", "5", "2+", "4+"] {
        Process::new().env("UDMABUF_FAIL_EXPORT", failing).run(|| {
            let gl = gl_context();
            let routes = routes_of_a_frame(&gl);
            let has_failed = log().has(&["route=", "could not export"]);
            assert!(has_failed || failing == "5");
            let [buffer, image] = [0, 1].map(|at| routes[at] == "zero-copy");
            match failing.ends_with('+') {
                true => assert!(!image, "{routes:?}"),
                // Over another driver an image can move only to memory of the same layout.
                false => assert!(buffer && (image || support::rig() != "soft"), "{routes:?}"),
            }
            let before = at_rest();
            cycle(&gl).unwrap();
            assert_returns_to(&before);
        });
    }
}

#[test]
fn a_fence_that_takes_seconds_is_waited_for() {
    const SHADER: &str = "uniform int seed; out vec4 colour;
        void main() {
            uint value = uint(gl_FragCoord.x);
            for (int i = 0; i < 20000; i++) { value = value * 1664525u + 1u; value ^= value >> 13; }
            colour = unpackUnorm4x8(value == 0x5EEDu ? 0u : uint(seed));
        }";
    Process::new().run(|| {
        let (gl, canvas) = (gl_context(), Canvas::new());
        let scene = Scene::new(&gl, &canvas).unwrap();
        let (program, target) = (
            gl::Program::fragment(SHADER).unwrap(),
            gl::Framebuffer::of(&canvas.texture),
        );
        target.bind();
        let read = |after: &[&cl::Event]| {
            scene.queue.acquire(&[&scene.image], after).unwrap();
            let texels = scene.queue.read_image::<i32>(&scene.image).unwrap();
            scene
                .queue
                .release(&[&scene.image], &[])
                .unwrap()
                .wait()
                .unwrap();
            texels
        };
        // The drawing grows until it outlasts two of the library's one-second waits.
        let mut draws = 8;
        loop {
            let start = Instant::now();
            for draw in 1..=draws {
                program.set(c"seed", draw);
                program.cover();
            }
            let fence = scene
                .context
                .event_from_gl_fence(&gl::Fence::insert())
                .unwrap();
            std::thread::scope(|threads| {
                let elsewhere = threads.spawn(|| read(&[&fence]));
                assert_same(&elsewhere.join().unwrap(), &[draws; TEXELS]);
            });
            let taken = start.elapsed();
            if taken > Duration::from_millis(2500) {
                break;
            }
            draws = (f64::from(draws) * (3.0 / taken.as_secs_f64()).min(20.0)) as i32;
        }
        scene.frame(&canvas).unwrap();
    });
}

mod icd {
    use support::{device_count, device_switch};

    use crate::scene::*;

    /// Runs `attempt` with its first Level Zero call failing, then its second, and so on. With
    /// `lasting`, all later calls fail too. `after` runs once they work again.
    fn sweep(lasting: bool, attempt: impl Fn() -> Result<()>, after: impl Fn()) {
        let mut errors = 0;
        for nth in 1.. {
            let failed = device_count("failed");
            device_switch("FAIL", format!("{nth}{}", if lasting { "+" } else { "" }));
            let outcome = attempt();
            device_switch("FAIL", "");
            eprintln!("call {nth}: {outcome:?}");
            if device_count("failed") == failed {
                println!("{} calls swept, {errors} gave an error", nth - 1);
                assert!(errors > 0);
                return outcome.unwrap();
            }
            errors += usize::from(outcome.is_err());
            assert_right_or_short(outcome);
            after();
        }
    }

    fn assert_live(objects: i64) {
        support::settles(|| match device_count("live") {
            now if now == objects => Ok(()),
            now => Err(format!("Level Zero has {now} objects, and had {objects}")),
        });
    }

    fn sweep_cycles(lasting: bool) {
        each_route(|gl| {
            cycle(gl).unwrap();
            let (files, objects) = (at_rest(), device_count("live"));
            let after = || {
                assert_returns_to(&files);
                assert_live(objects);
            };
            sweep(lasting, || cycle(gl), after);
        });
    }

    #[test]
    fn any_level_zero_call_of_a_whole_cycle_may_fail() {
        sweep_cycles(false);
    }

    #[test]
    #[ignore = "each failure is retried for a quarter of a second"]
    fn every_level_zero_call_from_any_point_on_may_fail() {
        sweep_cycles(true);
    }

    #[test]
    fn the_frame_after_a_failed_one_is_right() {
        each_route(|gl| {
            let canvas = Canvas::new();
            let scene = Scene::new(gl, &canvas).unwrap();
            let program = scene.context.build(KERNEL, "").unwrap();
            let scene = scene.launching(&program).unwrap();
            scene.frame(&canvas).unwrap();
            sweep(
                false,
                || scene.frame(&canvas),
                || {
                    // An application gives its objects back, and waits, before GL has them again.
                    let _ = scene.queue.release(&[&scene.buffer, &scene.image], &[]);
                    let _ = scene.queue.finish();
                    scene.frame(&canvas).unwrap();
                },
            );
        });
    }

    #[test]
    fn any_level_zero_call_of_a_build_and_its_launch_may_fail() {
        Process::new().run(|| {
            let attempt = || {
                let context = cl::Context::new(cl::Device::first()?)?;
                let (queue, buffer) = (context.queue()?, context.buffer_from(&[5u32])?);
                let kernel = context.build(KERNEL, "")?.kernel("invert")?;
                queue.run(&kernel, &[&buffer], &[1])?;
                queue
                    .read::<u32>(&buffer)
                    .map(|words| assert_eq!(words, [!5]))
            };
            attempt().unwrap();
            let before = (at_rest(), device_count("live"));
            sweep(false, attempt, || assert_live(before.1));
            assert_returns_to(&before.0);
        });
    }

    #[test]
    fn a_device_lost_in_mid_frame_fails_the_frame_and_everything_can_be_released() {
        for process in routes() {
            // A frame has at least this many copies and fills.
            for nth in 1..=2 {
                process.run(|| {
                    let (gl, canvas) = (gl_context(), Canvas::new());
                    cycle(&gl).unwrap();
                    let (before, scene) = (at_rest(), Scene::new(&gl, &canvas).unwrap());
                    scene.frame(&canvas).unwrap();
                    device_switch("LOSE", nth);
                    assert_code(scene.frame(&canvas), CL_OUT_OF_RESOURCES);
                    log().assert_has(&["the device was lost"]);
                    assert_code(scene.frame(&canvas), CL_OUT_OF_RESOURCES);
                    drop(scene);
                    canvas.buffer.write(0, &[7u32; TEXELS]);
                    assert_same(&canvas.buffer.read(), &[7u32; TEXELS]);
                    canvas.delete();
                    assert_returns_to(&before);
                });
            }
        }
    }

    #[test]
    fn a_release_waits_for_a_device_that_takes_seconds() {
        Process::new().run(|| {
            let (gl, canvas) = (gl_context(), Canvas::new());
            let scene = Scene::new(&gl, &canvas).unwrap();
            device_switch("DELAY_MS", 1000);
            scene.frame(&canvas).unwrap();
            device_switch("DELAY_MS", 0);
        });
    }
}
