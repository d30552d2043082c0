//! Tests of what only the layer does. The sharing suite covers what both front ends do.

mod driver_commands;
mod icd_and_layer;
mod lay_file;
mod over_pocl;
mod piglit;

use harness::cl::sys::CL_MEM_READ_WRITE;
use harness::matrix::{Case, Outcome, Runner, Shape, Subject};
use harness::{cl, gl};

fn sharing_context(gl: &gl::Context) -> cl::Context {
    cl::Context::sharing(cl::Device::first().unwrap(), gl).unwrap()
}

/// Checks values both ways for a buffer and for a texture of `target`, and gives their routes.
fn round_trips(context: &cl::Context, target: u32, size: [usize; 3]) -> Vec<String> {
    let runner = Runner::on(context, context.queue().unwrap()).unwrap();
    let words: Vec<u32> = (0..25).collect();
    let buffer = gl::Buffer::new(&words);
    let shared = context
        .share_buffer(CL_MEM_READ_WRITE, buffer.name)
        .unwrap();
    runner
        .holding(&[&shared], || runner.scramble(&shared, 7))
        .unwrap();
    support::assert_same(&buffer.read(), &Runner::scrambled(&words, 7));

    let outcome = runner.check_subject(&Subject::new(
        Case::of(target, gl::raw::RGBA8),
        Shape::of(size),
    ));
    assert!(matches!(outcome, Outcome::Pass), "{outcome:?}");
    let routes = [shared.routing().unwrap(), runner.take_routing()];
    routes.map(|routing| routing.unwrap().route).into()
}

fn small_round_trips(context: &cl::Context) -> Vec<String> {
    round_trips(context, gl::raw::TEXTURE_2D, [33, 17, 1])
}
