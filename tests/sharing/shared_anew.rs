//! A memory object is made and released in each frame, and what is kept between them stays right.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;

use crate::fixture::*;

const SIZE: [usize; 3] = [33, 17, 1];
const BGRA: Transfer = Transfer::new(raw::BGRA, raw::UNSIGNED_BYTE, 4);

/// Enough frames for the last ones to run on what has been kept.
#[track_caller]
fn frames(stack: &Stack, subject: &Subject) {
    for _ in 0..4 {
        stack.round_trip(subject, &stack.share(subject));
    }
}

/// Gives the texture of this name a level 0 with the first pattern of its kind.
fn define(name: u32, internal_format: u32, size: [usize; 3], transfer: Transfer) -> Subject {
    let subject = Subject::of_texture(Case::of(raw::TEXTURE_2D, internal_format), name, 0, size);
    let zeros = vec![0u32; size.iter().product()];
    (subject.texture()).define(0, internal_format, size, transfer, &zeros);
    subject.write(&subject.pattern(0));
    subject
}

fn unsized_texture() -> Subject {
    let name = Texture::empty(raw::TEXTURE_2D).name;
    define(name, raw::RGBA, SIZE, Transfer::RGBA8)
}

/// The shared memory that the process has open or mapped, by inode.
fn shared_memory() -> HashSet<u64> {
    let is_shared = |path: &str| path.contains("memfd:") || path.contains("dmabuf");
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let mapped = maps.lines().filter(|line| is_shared(line));
    let mapped = mapped.map(|line| line.split_whitespace().nth(4).unwrap().parse().unwrap());
    let open = fs::read_dir("/proc/self/fd").unwrap().filter_map(|entry| {
        let path = entry.ok()?.path();
        let target = fs::read_link(&path).ok()?;
        let inode = fs::metadata(&path).ok()?.ino();
        is_shared(&target.to_string_lossy()).then_some(inode)
    });
    mapped.chain(open).collect()
}

#[test]
fn every_frame_is_right_and_takes_the_same_route() {
    let body = |stack: &Stack| {
        let (subject, buffer) = (unsized_texture(), Buffer::new(&words(25, 0)));
        let first = routing(&stack.share(&subject));
        for flags in [CL_MEM_READ_WRITE, CL_MEM_READ_ONLY].repeat(3) {
            let (drawn, image) = (
                subject.pattern(stack.seed()),
                subject.share(&stack.cl, flags),
            );
            let image = image.unwrap();
            assert_eq!(image.info::<cl_mem_flags>(CL_MEM_FLAGS), Ok(flags));
            assert_eq!(routing(&image).route, first.route);
            subject.write(&drawn);
            stack.kernel_reads(&subject, &image, &drawn);
            stack.buffer_round_trip(&buffer, &stack.cl.share_buffer(0, buffer.name).unwrap());
        }
        frames(stack, &subject);
    };
    each_route(body);
    each_copying_route_on(Platform::Surfaceless, Api::Es, body);
}

#[test]
fn a_texture_that_is_redefined_between_frames_is_shared_as_it_is_now() {
    each_route(|stack| {
        let subject = unsized_texture();
        frames(stack, &subject);
        for (format, size) in [
            (raw::RGBA8, SIZE),
            (raw::RGBA8, [17, 33, 1]),
            (raw::RGBA8, SIZE),
            (raw::RGBA16, SIZE),
            (raw::RGBA, SIZE),
        ] {
            frames(
                stack,
                &define(subject.name(), format, size, Transfer::RGBA8),
            );
        }
    });
}

#[test]
fn a_texture_that_comes_to_have_blue_first_leaves_zero_copy() {
    each_binding(|stack| {
        let subject = unsized_texture();
        frames(stack, &subject);
        assert_route(&stack.share(&subject), ZERO_COPY);
        let subject = define(subject.name(), raw::RGBA, SIZE, BGRA);
        assert_route(&stack.share(&subject), STAGED);
        frames(stack, &subject);
    });
}

#[test]
fn a_new_object_that_takes_the_name_is_not_taken_for_the_old_one() {
    each_copying_route_on(Platform::Surfaceless, Api::Compatibility, |stack| {
        let subject = unsized_texture();
        let name = subject.name();
        frames(stack, &subject);
        subject.delete();
        let refused = || stack.cl.share_texture(0, raw::TEXTURE_2D, 0, name);
        assert_code(refused(), CL_INVALID_GL_OBJECT);

        let subject = define(name, raw::RGBA, SIZE, Transfer::RGBA8);
        frames(stack, &subject);
        subject.delete();
        let target = raw::TEXTURE_RECTANGLE;
        Texture { name, target }.define(0, raw::RGBA, SIZE, Transfer::RGBA8, &words(33 * 17, 0));
        assert_code(refused(), CL_INVALID_GL_OBJECT);

        let buffer = Buffer::new(&words(25, 0));
        for count in [25, 26, 25] {
            for _ in 0..4 {
                stack.buffer_round_trip(&buffer, &stack.cl.share_buffer(0, buffer.name).unwrap());
            }
            Buffer { name: buffer.name }.delete();
            buffer.respecify(&words(count, 0));
        }
    });
}

#[test]
fn a_level_that_has_left_the_textures_range_is_refused() {
    each_binding(|stack| {
        let subject = unsized_texture();
        frames(stack, &subject);
        let texture = subject.texture();
        texture.define(1, raw::RGBA, [16, 8, 1], Transfer::RGBA8, &words(128, 0));
        frames(stack, &subject);
        texture.set(raw::TEXTURE_BASE_LEVEL, 1);
        assert_code(subject.share(&stack.cl, 0), CL_INVALID_MIP_LEVEL);
    });
}

#[test]
fn only_a_few_deleted_textures_are_kept_and_not_for_long() {
    each_binding(|stack| {
        let share_and_delete = |times| {
            let subject = unsized_texture();
            for _ in 0..times {
                stack
                    .queue
                    .holding(&[&stack.share(&subject)], || Ok(()))
                    .unwrap();
            }
            subject.delete();
            gl::finish();
        };
        // llvmpipe may itself keep something of each texture that it has exported.
        let growth = |times| {
            let before = shared_memory();
            (0..40).for_each(|_| share_and_delete(times));
            move || shared_memory().difference(&before).count()
        };
        share_and_delete(1);
        let of_gl = growth(1)();
        let left = growth(3);
        assert!(left() <= of_gl + 2 * 16 + 4, "{} after {of_gl}", left());
        support::settles(|| match left() {
            count if count <= of_gl => Ok(()),
            count => Err(format!(
                "{count} pieces of memory are left, and not {of_gl}"
            )),
        });
    });
}
