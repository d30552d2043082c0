//! The names of GL objects: those that a program picks itself, and those that it uses again.

use crate::fixture::*;

fn mip_level() -> Subject {
    let shape = Shape {
        levels: 2,
        level: 1,
        ..Shape::of([32, 16, 1])
    };
    Subject::new(Case::of(raw::TEXTURE_2D, raw::RGBA8), shape)
}

#[test]
fn buffers_whose_names_the_program_picks_stay_its_own() {
    for api in [Api::Compatibility, Api::Es] {
        // Without reuse, Mesa counts on from the largest name.
        for reuse in ["1", "0"] {
            let variant = on(Platform::Surfaceless, api).with("reuse_gl_names", reuse);
            variant.run(|stack| {
                let subject = mip_level();
                let image = stack.share(&subject);
                assert_route(&image, STAGED);
                let picked = [1, 2, 3, 4].map(|name| Buffer { name });
                for buffer in &picked {
                    buffer.respecify(&words(500, buffer.name));
                }
                stack.round_trip(&subject, &image);
                drop(image);
                stack.assert_shares();
                for buffer in &picked {
                    assert_same(&buffer.read(), &words(500, buffer.name));
                }
                assert!(Buffer::empty().name <= u16::MAX.into());
            });
        }
    }
}

#[test]
fn a_mutable_buffer_that_takes_the_name_of_an_immutable_one_is_not_shared() {
    for route in fallback_routes() {
        let variant = on(Platform::Surfaceless, Api::Compatibility).forcing(route);
        variant.run(|stack| {
            let first = Buffer::with_storage(&words(25, 1), 0);
            let name = first.name;
            let shared = stack.cl.share_buffer(CL_MEM_READ_WRITE, name).unwrap();
            first.delete();
            let second = Buffer { name };
            second.respecify(&words(25, 2));
            assert_code(stack.queue.acquire(&[&shared], &[]), CL_INVALID_GL_OBJECT);
            assert_same(&second.read(), &words(25, 2));
        });
    }
}
