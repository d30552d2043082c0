//! Random programs that write through GL and OpenCL, against a model of what the objects must hold.
//!
//! A `plan` is drawn, the `world` takes its steps, and a `batch` enqueues the frames of one step.

mod batch;
mod commands;
mod plan;
mod world;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::fixture::*;
use plan::{Step, step};
use world::{Device, World};

/// The buffer is taken as rows too, so that one command serves both objects. A row is long enough
/// to be a sub-buffer.
const WIDTH: usize = 32;
const HEIGHT: usize = 6;
const ROW_BYTES: usize = WIDTH * 4;

/// `most_tracks` is how many series of frames may run at the same time.
fn agrees_with_the_model(stack: &Stack, most_tracks: usize) {
    let config = Config {
        cases: 24,
        max_shrink_iters: 1000,
        failure_persistence: None,
        ..Config::default()
    };
    let rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let device = Device::new(stack);
    let steps = prop::collection::vec(step(most_tracks), 1..12);
    let outcome = TestRunner::new_with_rng(config, rng).run(&steps, |steps| {
        let mut world = World::new(stack, &device);
        for step in steps.iter().chain([&Step::ClChecks]) {
            world.take(step);
        }
        world.delete();
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn frames_that_follow_each_other_agree_with_the_model() {
    each_route(|stack| agrees_with_the_model(stack, 1));
}

#[test]
fn frames_that_overlap_agree_with_the_model() {
    each_route(|stack| agrees_with_the_model(stack, 3));
}
