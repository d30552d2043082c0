//! What a shared object and its context say about themselves.

use std::ptr::null_mut;

use harness::matrix::TARGETS;

use crate::fixture::*;

#[test]
fn queries_do_not_show_how_an_object_was_made() {
    each_route(|stack| {
        let (buffer, subject) = (Buffer::new(&words(25, 0)), Stack::unshared_texture());
        for flags in [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE] {
            let shared = stack.cl.share_buffer(flags, buffer.name).unwrap();
            let image = subject.share(&stack.cl, flags).unwrap();
            assert_eq!(
                shared.gl_object().unwrap(),
                (CL_GL_OBJECT_BUFFER, buffer.name)
            );
            for (object, kind) in [
                (shared, CL_MEM_OBJECT_BUFFER),
                (image, CL_MEM_OBJECT_IMAGE2D),
            ] {
                assert_eq!(object.info::<u32>(CL_MEM_TYPE).unwrap(), kind);
                assert_eq!(object.info::<u64>(CL_MEM_FLAGS).unwrap(), flags);
                assert_eq!(
                    object.info::<usize>(CL_MEM_CONTEXT).unwrap(),
                    stack.cl.raw() as usize
                );
                for name in [CL_MEM_HOST_PTR, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET] {
                    assert_eq!(object.info::<usize>(name).unwrap(), 0, "query {name:#x}");
                }
                assert_eq!(object.info::<u32>(CL_MEM_MAP_COUNT).unwrap(), 0);
            }
        }
    });
}

#[test]
fn a_texture_reports_its_target_and_level_as_they_were_given() {
    once(|stack| {
        for target in TARGETS
            .iter()
            .filter(|target| target.gl != raw::RENDERBUFFER)
        {
            let level = i32::from(target.has_levels());
            let shape = Shape {
                levels: level + 1,
                level,
                ..Shape::of(target.size)
            };
            let image = stack.share(&Subject::new(Case::of(target.gl, raw::RGBA8), shape));
            assert_eq!(
                image.gl_texture_info(CL_GL_TEXTURE_TARGET).unwrap(),
                target.gl
            );
            assert_eq!(
                image.gl_texture_info(CL_GL_MIPMAP_LEVEL).unwrap(),
                level as u32
            );
        }
    });
}

#[test]
fn either_output_of_the_object_query_may_be_left_out() {
    once(|stack| {
        let ((buffer, shared), mut kind, mut name) = (stack.buffer(25), 0, 0);
        for (kind, name) in [
            (&raw mut kind, null_mut()),
            (null_mut(), &raw mut name),
            (null_mut(), null_mut()),
        ] {
            assert_raw_code(
                unsafe { clGetGLObjectInfo(shared.raw(), kind, name) },
                CL_SUCCESS,
            );
        }
        assert_eq!((kind, name), (CL_GL_OBJECT_BUFFER, buffer.name));
    });
}

#[test]
fn gl_queries_refuse_what_is_not_theirs() {
    once(|stack| {
        let plain = stack.cl.buffer(0, 16).unwrap();
        assert_code(plain.gl_object(), CL_INVALID_GL_OBJECT);
        let renderbuffer = gl::Renderbuffer::new(raw::RGBA8, 4, 4);
        for object in [
            plain,
            stack.buffer(25).1,
            stack.cl.share_renderbuffer(0, renderbuffer.name).unwrap(),
        ] {
            assert_code(
                object.gl_texture_info(CL_GL_TEXTURE_TARGET),
                CL_INVALID_GL_OBJECT,
            );
        }

        let (_, image) = stack.texture();
        let mut value = 0u32;
        let out = (&raw mut value).cast();
        let ask = |object, name, size, out| unsafe {
            clGetGLTextureInfo(object, name, size, out, null_mut())
        };
        assert_raw_code(
            unsafe { clGetGLObjectInfo(null_mut(), null_mut(), null_mut()) },
            CL_INVALID_MEM_OBJECT,
        );
        assert_raw_code(
            ask(null_mut(), CL_GL_TEXTURE_TARGET, 4, out),
            CL_INVALID_MEM_OBJECT,
        );
        assert_raw_code(ask(image.raw(), 0x1234, 4, out), CL_INVALID_VALUE);
        assert_raw_code(
            ask(image.raw(), CL_GL_TEXTURE_TARGET, 3, out),
            CL_INVALID_VALUE,
        );
        assert_raw_code(
            ask(image.raw(), CL_GL_TEXTURE_TARGET, 0, null_mut()),
            CL_INVALID_VALUE,
        );
        assert_eq!(value, 0);
    });
}

#[test]
fn a_plain_object_does_not_inherit_the_record_of_a_released_one() {
    each_route(|stack| {
        for _ in 0..20 {
            drop(stack.buffer(25));
            assert_code(
                stack.cl.buffer(0, 100).unwrap().gl_object(),
                CL_INVALID_GL_OBJECT,
            );
        }
    });
}

#[test]
fn a_context_returns_the_properties_it_was_made_with() {
    each_binding(|stack| {
        let platform = stack.device.platform().unwrap();
        let given = [
            &[CL_CONTEXT_PLATFORM as isize, platform.raw() as isize][..],
            &stack.gl.properties(),
            &[0],
        ]
        .concat();
        let by_type =
            cl::Context::from_type(platform, CL_DEVICE_TYPE_ALL, &stack.gl.properties()).unwrap();
        for context in [&stack.cl, &by_type] {
            assert_eq!(
                context.info_list::<isize>(CL_CONTEXT_PROPERTIES).unwrap(),
                given
            );
            let shared = context.share_buffer(0, Buffer::new(&[5u32]).name).unwrap();
            let queue = context.queue().unwrap();
            assert_eq!(
                queue
                    .holding(&[&shared], || queue.read::<u32>(&shared))
                    .unwrap(),
                [5]
            );
        }
    });
}

#[test]
fn the_calls_of_opencl_1_1_take_their_own_targets_only() {
    once(|stack| {
        for target in TARGETS
            .iter()
            .filter(|target| target.gl != raw::RENDERBUFFER)
        {
            let subject = Subject::new(Case::of(target.gl, raw::RGBA8), Shape::of(target.size));
            for (create, kind) in [
                (
                    clCreateFromGLTexture2D as unsafe extern "system" fn(_, _, _, _, _, _) -> _,
                    CL_MEM_OBJECT_IMAGE2D,
                ),
                (clCreateFromGLTexture3D, CL_MEM_OBJECT_IMAGE3D),
            ] {
                let made = cl::created("clCreateFromGLTexture", |code| unsafe {
                    create(
                        stack.cl.raw(),
                        CL_MEM_READ_WRITE,
                        target.gl,
                        0,
                        subject.name(),
                        code,
                    )
                });
                if target.image == kind {
                    stack.round_trip(&subject, &unsafe { Mem::from_raw(made.unwrap()) });
                } else {
                    assert_code(made, CL_INVALID_VALUE);
                }
            }
        }
    });
}
