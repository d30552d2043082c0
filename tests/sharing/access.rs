//! Access flags save work, not contents.

use crate::fixture::*;

#[test]
fn a_write_only_object_keeps_what_was_not_written() {
    each_route(|stack| {
        let (buffer, subject) = (Buffer::new(&words(25, 0)), Stack::unshared_texture());
        let shared = stack
            .cl
            .share_buffer(CL_MEM_WRITE_ONLY, buffer.name)
            .unwrap();
        let image = subject.share(&stack.cl, CL_MEM_WRITE_ONLY).unwrap();
        let source = "kernel void row(global uint *words, write_only image2d_t image, int y) {
            words[y] = 0;
            write_imagef(image, (int2)(get_global_id(0), y), (float4)(1));
        }";
        let kernel = stack.cl.build(source, "").unwrap().kernel("row").unwrap();
        for row in 0..3 {
            let (mut expected, mut texels) = (words(25, row), subject.pattern(row));
            buffer.write(0, &expected);
            subject.write(&texels);
            let frame = || stack.queue.run(&kernel, &[&shared, &image, &row], &[33]);
            stack.queue.holding(&[&shared, &image], frame).unwrap();
            expected[row as usize] = 0;
            texels[row as usize * 33 * 4..][..33 * 4].fill(255);
            assert_same(&buffer.read(), &expected);
            assert_same(&subject.read(), &texels);
        }
    });
}

#[test]
fn a_read_only_object_is_read_afresh_in_every_frame_and_left_as_it_was() {
    each_route(|stack| {
        let subject = Stack::unshared_texture();
        let image = subject.share(&stack.cl, CL_MEM_READ_ONLY).unwrap();
        for seed in 1..4 {
            subject.write(&subject.pattern(seed));
            stack.kernel_reads(&subject, &image, &subject.pattern(seed));
            assert_same(&subject.read(), &subject.pattern(seed));
        }
    });
}

#[test]
fn no_flags_mean_read_and_write() {
    each_route(|stack| {
        let subject = Stack::unshared_texture();
        stack.round_trip(&subject, &subject.share(&stack.cl, 0).unwrap());
    });
}
