//! The choice of route, and what happens when the fast ones are out of reach.

use crate::fixture::*;

fn egl() -> Variant {
    on(Platform::Surfaceless, Api::Core)
}

#[test]
fn the_route_is_logged_once_for_each_object_and_only_when_asked() {
    once(|stack| {
        let routes = stack.routes_of_new_objects().map(Option::unwrap);
        let log = log();
        let lines = Vec::from_iter(log.lines().filter(|line| line.contains("route=")));
        assert_eq!(lines.len(), 2, "{}", log.text);
        for (line, cl::Routing { route, reason }) in lines.into_iter().zip(routes) {
            let end = format!("route={route} reason={reason:?}");
            assert!(line.ends_with(&end), "{line}");
        }
    });
    egl().with("ZEGLASS_LOG", "").run(|stack| {
        stack.assert_shares();
        assert_code(stack.cl.share_buffer(0, 9999), CL_INVALID_GL_OBJECT);
        assert_eq!(log().lines().count(), 0);
    });
}

#[test]
fn an_object_that_is_not_shared_has_no_route() {
    once(|stack| {
        let plain = stack.cl.buffer(0, 4).unwrap();
        for name in [CL_MEM_SHARING_ROUTE_ZEGLASS, CL_MEM_SHARING_REASON_ZEGLASS] {
            assert_code(plain.info_text(name), CL_INVALID_VALUE);
        }
    });
}

#[test]
fn forcing_a_route_that_is_impossible_fails_creation_with_the_reason() {
    egl().forcing(ZERO_COPY).run(|stack| {
        let shape = Shape {
            size: [33, 17, 1],
            levels: 2,
            level: 1,
            immutable: true,
        };
        let subject = Subject::new(Case::of(raw::TEXTURE_2D, raw::RGBA8), shape);
        assert_code(subject.share(&stack.cl, 0), CL_INVALID_OPERATION);
        log().assert_has(&["clCreateFromGLTexture", "CL_INVALID_OPERATION", ZERO_COPY]);
    });
}

#[test]
fn objects_that_neither_side_can_export_are_copied() {
    egl()
        .with("UDMABUF_FAIL_EXPORT", "1+")
        .with("SOFTZE_EXPORT", "0")
        .run(|stack| {
            let routes = stack.routes_of_new_objects().map(Option::unwrap);
            assert_eq!(
                routes
                    .iter()
                    .map(|routed| &routed.route)
                    .collect::<Vec<_>>(),
                [COPY; 2]
            );
            let blames_gl = |reason: &str| reason.contains("export") || reason.contains("interop");
            assert!(
                routes.iter().all(|routed| blames_gl(&routed.reason)),
                "{routes:?}"
            );
        });
}

#[test]
fn one_failed_export_costs_no_pixel_and_the_next_object_is_unaffected() {
    for failing in ["2", "3", "4", "5"] {
        egl().with("UDMABUF_FAIL_EXPORT", failing).run(|stack| {
            (0..3).for_each(|_| stack.assert_shares());
            let (subject, image) = stack.texture();
            assert_route(&image, ZERO_COPY);
            stack.round_trip(&subject, &image);
        });
    }
}
