//! GL drivers that are older, or set up otherwise, than the rig's.

use harness::matrix::TARGETS;

use crate::fixture::*;

fn common_objects(stack: &Stack) {
    stack.assert_shares();
    for target in TARGETS.iter().filter(|target| target.has_levels()) {
        for level in 0..2 {
            let shape = Shape {
                levels: 2,
                level,
                ..Shape::of(target.size)
            };
            stack.check(&Subject::new(Case::of(target.gl, raw::RGBA8), shape));
        }
    }
    let volume = Texture::empty(raw::TEXTURE_3D);
    assert_code(
        stack.cl.share_texture(0, raw::TEXTURE_2D, 0, volume.name),
        CL_INVALID_GL_OBJECT,
    );
}

fn on_both_bindings_with(settings: &[(&str, &str)]) {
    for (platform, route) in [(Platform::Surfaceless, "auto"), (Platform::Glx, COPY)] {
        let start = on(platform, Api::Core).forcing(route);
        settings
            .iter()
            .fold(start, |variant, (name, value)| variant.with(name, value))
            .run(common_objects);
    }
}

#[test]
fn opengl_3_3_without_later_extensions_is_enough() {
    let missing = "-GL_ARB_direct_state_access -GL_ARB_get_texture_sub_image -GL_ARB_copy_image \
                   -GL_ARB_buffer_storage -GL_ARB_texture_view";
    on_both_bindings_with(&[
        ("MESA_GL_VERSION_OVERRIDE", "3.3"),
        ("MESA_EXTENSION_OVERRIDE", missing),
    ]);
}

#[test]
fn a_driver_that_runs_gl_on_a_thread_of_its_own_is_waited_for() {
    on_both_bindings_with(&[("mesa_glthread", "true")]);
}

#[test]
fn a_driver_that_checks_no_errors_is_not_led_into_one() {
    on_both_bindings_with(&[("MESA_NO_ERROR", "1")]);
}
