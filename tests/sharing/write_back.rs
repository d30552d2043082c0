//! A release gives GL what commands have written, and nothing else.
//!
//! To show what is not copied back, GL writes while the object is acquired.

use crate::fixture::*;

const SIDE: usize = 32;
const ROW: usize = SIDE * 4;

#[test]
fn a_release_copies_back_only_the_parts_of_a_buffer_that_were_written() {
    each_route(|stack| {
        let ((buffer, shared), queue) = (stack.buffer(10 * SIDE), &stack.queue);
        let sevens = [7u32; SIDE];
        let plain = stack.cl.buffer_from(&sevens).unwrap();
        let part = shared.sub_buffer(0, 9 * ROW, ROW).unwrap();
        queue.acquire(&[&shared], &[]).unwrap().wait().unwrap();
        let mut expected = words(10 * SIDE, 1);
        buffer.write(0, &expected);
        gl::finish();

        queue.fill(&shared, 7u32, ROW, ROW).unwrap();
        queue.write(&shared, 3 * ROW, &sevens).unwrap();
        queue.copy((&plain, 0), (&shared, 5 * ROW), ROW).unwrap();
        let fill = |bytes: &mut [u8]| bytes.copy_from_slice(bytemuck::bytes_of(&sevens));
        queue
            .map(&shared, CL_MAP_WRITE, 7 * ROW, ROW, fill)
            .unwrap();
        queue.fill(&part, 7u32, 0, ROW).unwrap();
        queue.map(&shared, CL_MAP_READ, 0, ROW, |_| ()).unwrap();
        queue.copy((&shared, 2 * ROW), (&plain, 0), ROW).unwrap();
        queue.release(&[&shared], &[]).unwrap();
        for row in expected.chunks_mut(SIDE).skip(1).step_by(2) {
            row.fill(7);
        }
        assert_same(&buffer.read(), &expected);
    });
}

#[test]
fn a_release_copies_back_only_the_part_of_an_image_that_was_written() {
    each_route(|stack| {
        let ((subject, image), queue) = (stack.texture(), &stack.queue);
        queue.acquire(&[&image], &[]).unwrap().wait().unwrap();
        let mut expected = subject.pattern(1);
        subject.write(&expected);
        gl::finish();
        queue
            .fill_image(&image, [1f32; 4], [3, 5, 0], [4, 2, 1])
            .unwrap();
        queue.release(&[&image], &[]).unwrap();
        for row in 5..7 {
            expected[(row * 33 + 3) * 4..][..4 * 4].fill(255);
        }
        assert_same(&subject.read(), &expected);
    });
}

#[test]
fn what_a_kernel_can_only_read_is_not_copied_back() {
    each_route(|stack| {
        let source = "kernel void sum(global uint *out, read_only image2d_t image,
                                      constant uint *constants, global uint *read_only_object) {
            uint red = convert_uint_rte(read_imagef(image, (int2)(0, 0)).x * 255);
            out[0] = red + constants[1] + read_only_object[2];
        }";
        let program = stack.cl.build(source, "-cl-kernel-arg-info").unwrap();
        let (kernel, queue) = (program.kernel("sum").unwrap(), &stack.queue);
        let ((subject, image), (first, constants)) = (stack.texture(), stack.buffer(SIDE));
        let second = Buffer::new(&words(SIDE, 0));
        let read_only = stack
            .cl
            .share_buffer(CL_MEM_READ_ONLY, second.name)
            .unwrap();
        let (out, objects) = (
            stack.cl.buffer_from(&[0u32]).unwrap(),
            [&image, &constants, &read_only],
        );

        queue.acquire(&objects, &[]).unwrap();
        queue
            .run(&kernel, &[&out, &image, &constants, &read_only], &[1])
            .unwrap();
        let terms = [subject.pattern(0)[0].into(), words(3, 0)[1], words(3, 0)[2]];
        assert_eq!(
            queue.read::<u32>(&out).unwrap(),
            [terms.into_iter().fold(0, u32::wrapping_add)]
        );
        subject.write(&subject.pattern(1));
        first.write(0, &words(SIDE, 1));
        second.write(0, &words(SIDE, 1));
        gl::finish();
        queue.release(&objects, &[]).unwrap();
        assert_same(&subject.read(), &subject.pattern(1));
        assert_same(&first.read(), &words(SIDE, 1));
        assert_same(&second.read(), &words(SIDE, 1));
    });
}

#[test]
fn host_commands_that_write_to_a_read_only_object_reach_gl() {
    each_route(|stack| {
        let (buffer, subject) = (Buffer::new(&words(SIDE, 0)), Stack::unshared_texture());
        let shared = stack
            .cl
            .share_buffer(CL_MEM_READ_ONLY, buffer.name)
            .unwrap();
        let (image, queue) = (
            subject.share(&stack.cl, CL_MEM_READ_ONLY).unwrap(),
            &stack.queue,
        );
        let write = || {
            queue.write(&shared, 0, &words(SIDE, 1))?;
            queue.write_image(&image, &subject.pattern(1))
        };
        queue.holding(&[&shared, &image], write).unwrap();
        assert_same(&buffer.read(), &words(SIDE, 1));
        assert_same(&subject.read(), &subject.pattern(1));
    });
}

#[test]
fn a_buffer_texture_that_is_pointed_elsewhere_leaves_its_first_buffer_alone() {
    each_route(|stack| {
        let [first, second] = [1, 2].map(|seed| Buffer::new(&words(SIDE, seed)));
        let (texture, queue) = (Texture::over_buffer(&first, raw::RGBA8), &stack.queue);
        let image = stack
            .cl
            .share_texture(0, texture.target, 0, texture.name)
            .unwrap();
        let frame = |seed| {
            let work = || {
                Ok((
                    queue.read_image::<u32>(&image)?,
                    queue.write_image(&image, &words(SIDE, seed))?,
                ))
            };
            queue.holding(&[&image], work).unwrap().0
        };
        assert_same(&frame(3), &words(SIDE, 1));
        unsafe { raw::TexBuffer(raw::TEXTURE_BUFFER, raw::RGBA8, second.name) };
        assert_same(&frame(4), &words(SIDE, 2));
        assert_same(&first.read(), &words(SIDE, 3));
        assert_same(&second.read(), &words(SIDE, 4));
        assert_route(&image, ZERO_COPY);
    });
}
