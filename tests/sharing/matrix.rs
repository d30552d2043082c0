//! Target x format x route, through kernels in both directions.

use harness::matrix::{Outcome, cases};

use crate::fixture::*;

/// The fastest route for level 0, where the rig's importer makes a promise.
fn fastest(case: &Case) -> Option<&'static str> {
    match rig() {
        _ if case.format.has_stencil() && !has_desktop_gl() => Some(COPY),
        _ if case.format.widened.is_some() && case.target.gl == raw::TEXTURE_BUFFER => Some(COPY),
        _ if case.format.widened.is_some() => Some(STAGED),
        _ if case.format.is_depth() || case.format.first_upload.is_some() => Some(STAGED),
        Rig::Layer if case.target.gl != raw::TEXTURE_2D => None,
        _ => Some(ZERO_COPY),
    }
}

fn check(stack: &Stack, case: &Case) -> Result<(), String> {
    let (outcome, log) = (stack.runner().check(case), log());
    let forced = std::env::var("ZEGLASS_ROUTE").ok();
    let rank = |route: Option<&str>| {
        [ZERO_COPY, STAGED, COPY]
            .iter()
            .position(|one| Some(*one) == route)
    };
    if forced.is_some()
        && rank(forced.as_deref()) < rank(fastest(case))
        && stack.runner().device_has(case)
    {
        let refused =
            matches!(&outcome, Outcome::Refused(error) if error.code == CL_INVALID_OPERATION);
        return if refused {
            Ok(())
        } else {
            Err(format!("{case}: {outcome:?}"))
        };
    }
    stack.judge(case, &outcome, &log)?;
    let expected = forced.or(fastest(case).map(expected_route));
    match (stack.runner().take_routing(), expected) {
        (Some(routed), Some(expected)) if routed.route != expected => {
            Err(format!("{case}: {routed:?}"))
        }
        _ => Ok(()),
    }
}

/// For the formats that OpenCL has too.
fn whole_matrix(stack: &Stack) {
    check_all(stack, |case| case.format.widened.is_none());
}

fn check_all(stack: &Stack, is_wanted: impl Fn(&Case) -> bool) {
    let cases = Vec::from_iter(cases(stack.gl.api()).into_iter().filter(is_wanted));
    let complaints: Vec<_> = cases
        .iter()
        .filter_map(|case| check(stack, case).err())
        .collect();
    assert!(
        complaints.is_empty(),
        "{} of {} cases:\n{}",
        complaints.len(),
        cases.len(),
        complaints.join("\n")
    );
}

#[test]
fn every_target_and_format_is_shared_rightly_on_desktop_gl() {
    each_route(whole_matrix);
}

#[test]
fn every_target_and_format_is_shared_rightly_on_opengl_es() {
    on(Platform::Surfaceless, Api::Es).run(whole_matrix);
}

#[test]
fn every_target_is_shared_rightly_in_the_formats_that_opencl_lacks() {
    let widened = |stack: &Stack| check_all(stack, |case| case.format.widened.is_some());
    each_copying_route_on(Platform::Surfaceless, Api::Compatibility, widened);
    on(Platform::Surfaceless, Api::Es).run(widened);
}

#[test]
fn a_driver_with_only_opengl_es_shares_every_format_that_opencl_has() {
    each_route_without_desktop_gl(whole_matrix);
}

#[test]
fn immutable_storage_is_shared_like_any_other() {
    each_route(|stack| {
        let textures = harness::matrix::TARGETS
            .iter()
            .filter(|target| target.has_levels());
        for target in textures {
            let shape = Shape {
                immutable: true,
                ..Shape::of(target.size)
            };
            stack.check(&Subject::new(Case::of(target.gl, raw::RGBA16UI), shape));
        }
    });
}

/// One layer, or one slice, is where a pitch is most easily left out.
#[test]
fn arrays_of_one_layer_are_shared() {
    each_route(|stack| {
        let sizes = [
            (raw::TEXTURE_1D_ARRAY, [9, 1, 1]),
            (raw::TEXTURE_2D_ARRAY, [9, 5, 1]),
            (raw::TEXTURE_2D_ARRAY, [9, 1, 4]),
            (raw::TEXTURE_3D, [9, 1, 2]),
            (raw::TEXTURE_3D, [9, 5, 1]),
        ];
        for (target, size) in sizes {
            stack.check(&Subject::new(Case::of(target, raw::RGBA8), Shape::of(size)));
        }
    });
}
