//! The main job: a buffer and a 2D texture, every value, both ways.

use harness::matrix::Outcome;

use crate::fixture::*;

fn small_objects(stack: &Stack) {
    let (buffer, shared) = stack.buffer(25);
    assert_route(&shared, ZERO_COPY);
    assert_eq!(shared.size().unwrap(), 100);
    let expected = stack.kernel_scrambles(&shared, &words(25, 0));
    assert_same(&buffer.read(), &expected);
    stack.buffer_round_trip(&buffer, &shared);

    let (subject, image) = stack.texture();
    assert_route(&image, ZERO_COPY);
    stack.kernel_reads(&subject, &image, &subject.pattern(0));
    stack.round_trip(&subject, &image);
}

#[test]
fn a_100_byte_buffer_and_a_33x17_texture_round_trip_on_every_kind_of_context() {
    each_kind_of_context(small_objects);
}

#[test]
fn a_100_byte_buffer_and_a_33x17_texture_round_trip_on_every_route() {
    each_route(small_objects);
}

#[test]
fn egl_needs_no_x_server() {
    for platform in [Platform::Surfaceless, Platform::Device(0)] {
        on(platform, Api::Core)
            .with("DISPLAY", "")
            .run(small_objects);
    }
}

fn video_frame(stack: &Stack) {
    const SIZE: [usize; 2] = [1920, 1080];
    let source = "kernel void turn(read_only image2d_t in, write_only image2d_t out) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, (int2)(1919, 1079) - at, read_imagef(in, at));
    }";
    let kernel = stack.cl.build(source, "").unwrap().kernel("turn").unwrap();
    // Every texel holds its own index.
    let mut texels: Vec<_> = (0..(SIZE[0] * SIZE[1]) as u32).collect();
    let textures = [(); 2].map(|()| Texture::rgba8(SIZE[0], SIZE[1], &texels));
    let [from, to] = textures.map(|texture| {
        let image = stack
            .cl
            .share_texture(CL_MEM_READ_WRITE, texture.target, 0, texture.name);
        assert_route(image.as_ref().unwrap(), ZERO_COPY);
        image.unwrap()
    });
    stack
        .queue
        .holding(&[&from, &to], || {
            stack.queue.run(&kernel, &[&from, &to], &SIZE)
        })
        .unwrap();
    assert_same(&textures[0].read(0, Transfer::RGBA8), &texels);
    texels.reverse();
    assert_same(&textures[1].read(0, Transfer::RGBA8), &texels);
}

#[test]
fn every_texel_of_a_1920x1080_texture_is_in_its_place() {
    each_route(video_frame);
    on(Platform::Glx, Api::Compatibility).run(video_frame);
}

#[test]
fn the_smallest_and_the_thinnest_objects_round_trip() {
    each_route(|stack| {
        for size in [[1, 1, 1], [1, 300, 1], [4099, 1, 1], [64, 64, 1]] {
            stack.check(&Subject::new(
                Case::of(raw::TEXTURE_2D, raw::RGBA8),
                Shape::of(size),
            ));
        }
        for size in [1, 3, 4097] {
            let buffer = Buffer::new(&vec![7u8; size]);
            let shared = stack
                .cl
                .share_buffer(CL_MEM_READ_WRITE, buffer.name)
                .unwrap();
            let frame = || {
                assert_same(&stack.queue.read(&shared)?, &vec![7u8; size]);
                stack.queue.fill(&shared, 9u8, 0, size)
            };
            stack.queue.holding(&[&shared], frame).unwrap();
            assert_same(&buffer.read(), &vec![9u8; size]);
        }
    });
}

#[test]
fn no_frame_shows_the_values_of_an_earlier_one() {
    each_route(|stack| assert_eq!(stack.runner().check_frames(30), Outcome::Pass));
}

/// Touching an acquired object from GL is undefined, which is what makes it a proof: with no
/// acquire or release in between, only common memory can carry the values.
#[test]
fn gl_and_kernels_use_the_same_memory_on_the_zero_copy_route_and_no_other() {
    let probe = |stack: &Stack| {
        let ((buffer, shared), (subject, image)) = (stack.buffer(25), stack.texture());
        let (runner, format) = (stack.runner(), subject.case.format);
        stack.queue.acquire(&[&shared, &image], &[]).unwrap();
        stack.queue.finish().unwrap();

        buffer.write(0, &words(25, 1));
        subject.write(&subject.pattern(1));
        gl::finish();
        let kernel_saw_image = runner
            .kernel_reads(&image, format, &subject.pattern(1))
            .is_ok();
        runner.scramble(&shared, 7).unwrap();
        runner
            .kernel_writes(&image, format, &subject.pattern(2))
            .unwrap();
        stack.queue.finish().unwrap();
        let gl_saw_image = subject.read() == subject.pattern(2);
        let both_saw_buffer =
            buffer.read::<u32>() == harness::matrix::Runner::scrambled(&words(25, 1), 7);

        let aliased = expected_route(ZERO_COPY) == ZERO_COPY;
        assert_eq!(
            [kernel_saw_image, gl_saw_image, both_saw_buffer],
            [aliased; 3]
        );
        stack.queue.release(&[&shared, &image], &[]).unwrap();
    };
    each_binding(probe);
    once_forcing_copy(probe);
}

fn once_forcing_copy(body: impl FnOnce(&Stack)) {
    on(Platform::Surfaceless, Api::Core).forcing(COPY).run(body);
}

#[test]
fn one_object_shared_twice_outlives_either_memory_object() {
    each_route(|stack| {
        let ((buffer, first_buffer), (subject, first_image)) = (stack.buffer(25), stack.texture());
        let second_buffer = stack
            .cl
            .share_buffer(CL_MEM_READ_WRITE, buffer.name)
            .unwrap();
        let second_image = stack.share(&subject);
        let written = stack.kernel_writes(&subject, &first_image);
        stack.kernel_reads(&subject, &second_image, &written);
        drop((first_buffer, second_image));
        stack.buffer_round_trip(&buffer, &second_buffer);
        stack.round_trip(&subject, &first_image);
    });
}

#[test]
fn many_objects_of_every_kind_go_in_one_acquire() {
    each_route(|stack| {
        let subjects: Vec<_> = harness::matrix::TARGETS
            .iter()
            .map(|target| Subject::new(Case::of(target.gl, raw::RGBA32F), Shape::of(target.size)))
            .collect();
        let images: Vec<_> = subjects
            .iter()
            .map(|subject| stack.share(subject))
            .collect();
        let runner = stack.runner();
        let frame = || {
            for (seed, (subject, image)) in (1..).zip(subjects.iter().zip(&images)) {
                runner.kernel_reads(image, subject.case.format, &subject.pattern(0))?;
                runner.kernel_writes(image, subject.case.format, &subject.pattern(seed))?;
            }
            Ok(())
        };
        runner
            .holding(&images.iter().collect::<Vec<_>>(), frame)
            .unwrap();
        for (seed, subject) in (1..).zip(&subjects) {
            assert_same(&subject.read(), &subject.pattern(seed));
        }
    });
}
