//! Over rusticl, where kernels run and values can be checked.

use harness::cl::sys::*;
use harness::gl::{self, EglFence, EglImage, raw};
use harness::matrix::{Case, Runner, Shape, Subject};
use support::assert_same;

use crate::mixes::{Objects, check_matrix};
use crate::{assert_offers_everything, sharing_context, way_of, with_native, without_native};

const IN_PLACE: &str = "native zero-copy";
const STAGED: &str = "native staged";

#[test]
fn one_acquire_mixes_objects_in_place_with_staged_ones() {
    with_native().run(|| {
        gl::load_globally().unwrap();
        let (gl, context) = sharing_context();
        assert_offers_everything();
        let objects = Objects::new(&context);
        assert_eq!(
            objects.ways(),
            [IN_PLACE, IN_PLACE, STAGED, IN_PLACE, STAGED]
        );
        objects.check_queries();
        objects.check_on_any_thread(&gl, &Runner::new(&context).unwrap());
    });
}

#[test]
fn objects_are_copied_where_the_drivers_sharing_is_left_out_or_cannot_find_gl() {
    for (process, is_gl_global) in [(without_native(), true), (with_native(), false)] {
        process.run(|| {
            if is_gl_global {
                gl::load_globally().unwrap();
            }
            let (_gl, context) = sharing_context();
            assert_offers_everything();
            let objects = Objects::new(&context);
            assert_eq!(objects.ways(), ["copy"; 5]);
            objects.check_every_mix(&Runner::new(&context).unwrap(), |frame| frame());
        });
    }
}

#[test]
fn an_object_that_has_come_to_be_copied_mixes_with_the_others() {
    with_native().run(|| {
        gl::load_globally().unwrap();
        let (gl, context) = sharing_context();
        let objects = Objects::new(&context);
        let (_, name) = objects.mems()[0].gl_object().unwrap();
        let zeros = [0u32; 25];
        unsafe { raw::NamedBufferData(name, 100, zeros.as_ptr().cast(), raw::STREAM_READ) };
        objects.check_on_any_thread(&gl, &Runner::new(&context).unwrap());
        assert_eq!(objects.ways()[..3], ["copy", IN_PLACE, STAGED]);
    });
}

#[test]
fn every_target_level_and_format_is_shared_rightly() {
    with_native().run(|| {
        gl::load_globally().unwrap();
        let (_gl, context) = sharing_context();
        let routes = check_matrix(&context);
        assert!(routes.ends_with(&["staged".into(), "zero-copy".into()]));
    });
}

#[test]
fn objects_are_shared_from_a_thread_without_gl() {
    with_native().run(|| {
        gl::load_globally().unwrap();
        let (gl, context) = sharing_context();
        let (runner, buffer) = (Runner::new(&context).unwrap(), gl::Buffer::new(&[3u32; 25]));
        gl::finish();
        gl.clear_current().unwrap();
        let shared = context
            .share_buffer(CL_MEM_READ_WRITE, buffer.name)
            .unwrap();
        assert_eq!(way_of(&shared), STAGED);
        runner
            .holding(&[&shared], || runner.scramble(&shared, 9))
            .unwrap();
        runner.queue().finish().unwrap();
        gl.make_current().unwrap();
        assert_same(&buffer.read(), &Runner::scrambled(&[3; 25], 9));
    });
}

#[test]
fn egl_images_and_events_from_fences_work() {
    with_native().run(|| {
        gl::load_globally().unwrap();
        let (gl, context) = sharing_context();
        let runner = Runner::new(&context).unwrap();
        let queue = runner.queue();
        let case = Case::of(raw::TEXTURE_2D, raw::RGBA8);
        let subject = Subject::new(case, Shape::of([33, 17, 1]));
        let image = EglImage::of_texture(&gl, subject.name(), 0).unwrap();
        let shared = context.share_egl_image(CL_MEM_READ_WRITE, &image).unwrap();
        subject.write(&subject.pattern(1));
        let (gl_fence, egl_fence) = (gl::Fence::insert(), EglFence::new(gl.display()).unwrap());
        let written = [
            context.event_from_gl_fence(&gl_fence).unwrap(),
            context.event_from_egl_fence(&egl_fence).unwrap(),
        ];
        unsafe { raw::Flush() };
        queue.acquire_egl(&[&shared], &written.each_ref()).unwrap();
        (runner.kernel_reads(&shared, case.format, &subject.pattern(1))).unwrap();
        (runner.kernel_writes(&shared, case.format, &subject.pattern(2))).unwrap();
        queue.release_egl(&[&shared], &[]).unwrap().wait().unwrap();
        assert_same(&subject.read(), &subject.pattern(2));
    });
}
