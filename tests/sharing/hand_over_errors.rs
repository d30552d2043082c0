//! The argument checks of acquire and release, which are the same in both directions.

use std::ptr::{null, null_mut};

use crate::fixture::*;

/// Acquire and release of one extension, with a good object and the codes in which they differ.
struct Pair {
    calls: [EnqueueObjects; 2],
    object: Mem,
    foreign_object: Mem,
    other_kind: Mem,
    not_shared: cl_int,
    other_context: cl_int,
}

fn each_pair(body: impl Fn(&Stack, &Pair)) {
    once(|stack| {
        let (subject, texture) = stack.texture();
        let image = gl::EglImage::of_texture(&stack.gl, subject.name(), 0).unwrap();
        let from_egl = stack.cl.share_egl_image(0, &image).unwrap();
        let foreign = cl::Context::sharing(stack.device, &stack.gl).unwrap();
        let platform = stack.device.platform().unwrap();
        let by_name = |name| unsafe { platform.function(name) }.unwrap();
        let gl_pair = Pair {
            calls: [clEnqueueAcquireGLObjects, clEnqueueReleaseGLObjects],
            object: texture.clone(),
            foreign_object: subject.share(&foreign, 0).unwrap(),
            other_kind: from_egl.clone(),
            not_shared: CL_INVALID_GL_OBJECT,
            other_context: CL_INVALID_CONTEXT,
        };
        let egl_pair = Pair {
            calls: [
                "clEnqueueAcquireEGLObjectsKHR",
                "clEnqueueReleaseEGLObjectsKHR",
            ]
            .map(by_name),
            object: from_egl,
            foreign_object: foreign.share_egl_image(0, &image).unwrap(),
            other_kind: texture,
            not_shared: CL_INVALID_EGL_OBJECT_KHR,
            other_context: CL_INVALID_MEM_OBJECT,
        };
        body(stack, &gl_pair);
        body(stack, &egl_pair);
    });
}

impl Pair {
    /// A call that fails must not hand out an event.
    #[track_caller]
    fn assert_code(
        &self,
        queue: cl_command_queue,
        objects: (u32, *const cl_mem),
        waits: (u32, *const cl_event),
        expected: cl_int,
    ) {
        for call in self.calls {
            let mut event = null_mut();
            assert_raw_code(
                unsafe {
                    call(
                        queue,
                        objects.0,
                        objects.1,
                        waits.0,
                        waits.1,
                        &raw mut event,
                    )
                },
                expected,
            );
            assert_eq!(event.is_null(), expected != CL_SUCCESS);
            if expected == CL_SUCCESS {
                unsafe { cl::Event::from_raw(event) }.wait().unwrap();
            }
        }
    }
}

const NO_WAITS: (u32, *const cl_event) = (0, null());

#[test]
fn an_empty_list_succeeds_with_a_usable_event() {
    each_pair(|stack, pair| pair.assert_code(stack.queue.raw(), (0, null()), NO_WAITS, CL_SUCCESS));
}

#[test]
fn a_list_that_disagrees_with_its_count_is_refused() {
    each_pair(|stack, pair| {
        let (queue, object) = (stack.queue.raw(), pair.object.raw());
        pair.assert_code(queue, (0, &object), NO_WAITS, CL_INVALID_VALUE);
        pair.assert_code(queue, (1, null()), NO_WAITS, CL_INVALID_VALUE);
        let event = stack.queue.marker(&[]).unwrap();
        for waits in [(0, &event.raw() as *const _), (1, null()), (1, &null_mut())] {
            pair.assert_code(queue, (1, &object), waits, CL_INVALID_EVENT_WAIT_LIST);
        }
    });
}

#[test]
fn a_bad_queue_or_object_is_refused() {
    each_pair(|stack, pair| {
        let (queue, good) = (stack.queue.raw(), pair.object.raw());
        pair.assert_code(null_mut(), (1, &good), NO_WAITS, CL_INVALID_COMMAND_QUEUE);
        let plain = stack.cl.buffer(0, 16).unwrap();
        let bad = [
            (null_mut(), CL_INVALID_MEM_OBJECT),
            (plain.raw(), pair.not_shared),
            (pair.other_kind.raw(), pair.not_shared),
            (pair.foreign_object.raw(), pair.other_context),
        ];
        for (object, code) in bad {
            pair.assert_code(queue, (2, [good, object].as_ptr()), NO_WAITS, code);
        }
        pair.assert_code(queue, (1, &good), NO_WAITS, CL_SUCCESS);
    });
}

#[test]
fn a_queue_whose_context_is_not_from_gl_is_refused() {
    once(|stack| {
        let (queue, (_, shared)) = (
            cl::Context::new(stack.device).unwrap().queue().unwrap(),
            stack.buffer(25),
        );
        assert_code(queue.acquire(&[&shared], &[]), CL_INVALID_CONTEXT);
        assert_code(queue.release(&[&shared], &[]), CL_INVALID_CONTEXT);
    });
}

#[test]
fn an_event_of_another_context_is_refused() {
    each_copying_route(|stack| {
        let (foreign, (_, shared)) = (cl::Context::new(stack.device).unwrap(), stack.buffer(25));
        let event = foreign.queue().unwrap().marker(&[]).unwrap();
        for code in [
            stack.queue.acquire(&[&shared], &[&event]),
            stack.queue.release(&[&shared], &[&event]),
        ]
        .map(cl::code_of)
        {
            assert!(
                [CL_INVALID_CONTEXT, CL_INVALID_EVENT_WAIT_LIST].contains(&code),
                "{}",
                cl::code_name(code)
            );
        }
    });
}

#[test]
fn acquiring_twice_loses_nothing_that_opencl_wrote() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(25), &stack.queue);
        queue.acquire(&[&shared, &shared], &[]).unwrap();
        queue.fill(&shared, 1u32, 0, 100).unwrap();
        queue.acquire(&[&shared], &[]).unwrap();
        queue.release(&[&shared, &shared], &[]).unwrap();
        assert_same(&buffer.read(), &[1u32; 25]);
    });
}

#[test]
fn releasing_what_is_not_acquired_loses_nothing_that_gl_wrote() {
    each_route(|stack| {
        let ((buffer, shared), (subject, image)) = (stack.buffer(25), stack.texture());
        for seed in 1..3 {
            buffer.write(0, &words(25, seed));
            subject.write(&subject.pattern(seed));
            stack
                .queue
                .release(&[&shared, &image], &[])
                .unwrap()
                .wait()
                .unwrap();
            assert_same(&buffer.read(), &words(25, seed));
            assert_same(&subject.read(), &subject.pattern(seed));
            stack.queue.holding(&[&shared, &image], || Ok(())).unwrap();
        }
    });
}
