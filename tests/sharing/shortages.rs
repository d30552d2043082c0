//! A process that is short of descriptors.

use std::fs::File;

use crate::fixture::*;

const LIMIT: usize = 128;

fn lower_the_limit() {
    let mut limit = unsafe { std::mem::zeroed() };
    assert_eq!(
        unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) },
        0
    );
    limit.rlim_cur = LIMIT as _;
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) }, 0);
}

fn take_all_descriptors() -> Vec<File> {
    std::iter::from_fn(|| File::open("/dev/null").ok()).collect()
}

/// It compiles nothing, as that takes descriptors.
fn frame(stack: &Stack, buffer: &Buffer, shared: &Mem) {
    let (queue, [drawn, computed]) = (&stack.queue, [(); 2].map(|()| words(25, stack.seed())));
    buffer.write(0, &drawn);
    let work = || Ok((queue.read(shared)?, queue.write(shared, 0, &computed)?));
    assert_same(&queue.holding(&[shared], work).unwrap().0, &drawn);
    assert_same(&buffer.read(), &computed);
}

#[test]
fn an_object_has_its_route_again_after_a_frame_without_descriptors() {
    each_binding(|stack| {
        let (buffer, shared) = stack.buffer(25);
        frame(stack, &buffer, &shared);
        lower_the_limit();
        for _ in 0..2 {
            let taken = take_all_descriptors();
            frame(stack, &buffer, &shared);
            frame(stack, &buffer, &shared);
            drop(taken);
            frame(stack, &buffer, &shared);
            assert_route(&shared, ZERO_COPY);
        }
    });
}

#[test]
fn an_object_that_is_made_in_a_shortage_is_copied_and_on_the_icd_only_while_that_lasts() {
    each_binding(|stack| {
        stack.assert_shares();
        let buffer = Buffer::new(&words(25, 0));
        lower_the_limit();
        let mut taken = take_all_descriptors();
        taken.truncate(taken.len() - 8);
        let shared = stack.cl.share_buffer(0, buffer.name).unwrap();
        frame(stack, &buffer, &shared);
        let cl::Routing { route, reason } = routing(&shared);
        assert_eq!(route, COPY);
        assert!(
            rig() == Rig::Stock || reason.contains("descriptors"),
            "{reason}"
        );

        drop(taken);
        frame(stack, &buffer, &shared);
        assert_route(&shared, if rig() == Rig::Soft { ZERO_COPY } else { COPY });
        stack.buffer_round_trip(&buffer, &shared);
    });
}

#[test]
fn a_mapping_stays_usable_when_its_object_returns_to_zero_copy() {
    each_binding(|stack| {
        let (queue, buffer) = (&stack.queue, Buffer::new(&[0u8; 100]));
        lower_the_limit();
        let mut taken = take_all_descriptors();
        taken.truncate(taken.len() - 8);
        let shared = stack.cl.share_buffer(0, buffer.name).unwrap();
        queue.acquire(&[&shared], &[]).unwrap();
        let across_frames = |bytes: &mut [u8]| {
            queue.release(&[&shared], &[]).unwrap().wait().unwrap();
            drop(taken);
            queue.acquire(&[&shared], &[]).unwrap().wait().unwrap();
            bytes.fill(7);
        };
        queue
            .map(&shared, CL_MAP_WRITE, 0, 100, across_frames)
            .unwrap();
        queue.release(&[&shared], &[]).unwrap().wait().unwrap();
        assert_route(&shared, if rig() == Rig::Soft { ZERO_COPY } else { COPY });
        assert_same(&buffer.read(), &[7u8; 100]);
    });
}

#[test]
fn more_objects_than_descriptors_are_shared_and_leave_the_host_some() {
    each_binding(|stack| {
        lower_the_limit();
        let objects: Vec<_> = (0..LIMIT + 20).map(|_| stack.buffer(25)).collect();
        assert_route(&objects[0].1, ZERO_COPY);
        assert_eq!(routing(&objects[LIMIT].1).route, COPY);
        for (buffer, shared) in &objects {
            frame(stack, buffer, shared);
        }
        let free = take_all_descriptors().len();
        assert!(free >= LIMIT / 8, "{free} descriptors are left");
        stack.assert_shares();
    });
}
