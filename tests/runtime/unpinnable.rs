//! Transfers with memory that the driver cannot pin, such as a pointer from `glMapBuffer`. On the
//! software device any shared mapping stands for that.

use std::ffi::c_void;
use std::ptr::{null_mut, slice_from_raw_parts_mut};

use harness::cl::sys::*;
use harness::cl::{Format, Mem, Result};
use support::{Process, assert_same};

use crate::fixture::{Fixture, create, enqueue, pattern, start_read, start_write, test_in};

/// Large enough for a transfer that does not block to be left to the driver.
const SIZE: usize = 5 << 20;
const ORIGIN: *const usize = [0; 3].as_ptr();

/// It is never unmapped.
struct Mapping(*mut c_void);

impl Mapping {
    fn bytes(&self) -> *mut [u8] {
        slice_from_raw_parts_mut(self.0.cast(), SIZE)
    }

    /// The mapping starts with `expected` and is otherwise clear. It is then cleared.
    #[track_caller]
    fn assert_was_given(&self, expected: &[u8]) {
        // SAFETY: no command is running.
        let (given, rest) = unsafe { &mut *self.bytes() }.split_at_mut(expected.len());
        assert_same(given, expected);
        assert!(rest.iter().all(|byte| *byte == 0));
        given.fill(0);
    }
}

fn with_mapping(body: impl FnOnce(&Fixture, Mapping) -> Result<()>) {
    test_in(Process::new().env("SOFTZE_UNPINNABLE", "1"), |on| {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS;
        // SAFETY: the mapping is new.
        let address = unsafe { libc::mmap(null_mut(), SIZE, access, flags, -1, 0) };
        assert_ne!(address, libc::MAP_FAILED);
        body(on, Mapping(address))
    });
}

#[test]
fn every_kind_of_read_reaches_it() {
    with_mapping(|on, mapping| {
        let (host, values) = (mapping.0, pattern(SIZE, 0));
        let buffer = on.context.buffer_from(&values)?;
        // SAFETY: the context is live.
        let svm = unsafe { clSVMAlloc(on.context.raw(), CL_MEM_READ_WRITE, SIZE, 0) };
        enqueue!(
            on.queue,
            &[],
            clEnqueueSVMMemcpy(CL_TRUE, svm, values.as_ptr().cast(), SIZE)
        )?;
        for (blocks, size) in [
            (CL_TRUE, 100),
            (CL_TRUE, SIZE),
            (CL_FALSE, 100),
            (CL_FALSE, SIZE),
        ] {
            enqueue!(
                on.queue,
                &[],
                clEnqueueReadBuffer(buffer.raw(), blocks, 0, size, host)
            )?
            .wait()?;
            mapping.assert_was_given(&values[..size]);
            enqueue!(on.queue, &[], clEnqueueSVMMemcpy(blocks, host, svm, size))?.wait()?;
            mapping.assert_was_given(&values[..size]);
        }
        for (size, pitch) in [([100, 2, 1], 100), ([100, 2, 1], 300)] {
            let size = size.as_ptr();
            enqueue!(
                on.queue,
                &[],
                clEnqueueReadBufferRect(
                    buffer.raw(),
                    CL_TRUE,
                    ORIGIN,
                    ORIGIN,
                    size,
                    pitch,
                    0,
                    0,
                    0,
                    host
                )
            )?;
            mapping.assert_was_given(&[&values[..100], &values[pitch..][..100]].concat());
        }
        let size = [16, 16, 1];
        let image = (on.context).image(0, CL_MEM_OBJECT_IMAGE2D, Format::RGBA8, size)?;
        on.queue.write_image(&image, &values[..1024])?;
        enqueue!(
            on.queue,
            &[],
            clEnqueueReadImage(image.raw(), CL_TRUE, ORIGIN, size.as_ptr(), 0, 0, host)
        )?;
        mapping.assert_was_given(&values[..1024]);
        Ok(())
    });
}

#[test]
fn it_can_be_the_host_memory_of_a_buffer() {
    with_mapping(|on, mapping| {
        let flags = CL_MEM_USE_HOST_PTR;
        let buffer = create!(
            Mem,
            clCreateBuffer(on.context.raw(), flags, SIZE, mapping.0)
        )?;
        let mut model = pattern(SIZE, 0);
        on.queue.write(&buffer, 0, &model)?;
        on.queue
            .map(&buffer, CL_MAP_READ | CL_MAP_WRITE, 0, SIZE, |bytes| {
                assert_eq!(bytes.as_mut_ptr().cast(), mapping.0);
                assert_same(bytes, &model);
                (bytes[7], model[7]) = (42, 42);
            })?;
        assert_same(&on.queue.read::<u8>(&buffer)?, &model);
        Ok(())
    });
}

/// The read ends on the host, and the driver takes the write's bytes as soon as it is given it.
#[test]
fn a_write_from_it_follows_a_read_into_it() {
    with_mapping(|on, mapping| {
        let values = pattern(SIZE, 0);
        let (from, to) = (
            on.context.buffer_from(&values)?,
            on.context.buffer(0, SIZE)?,
        );
        support::device_switch("DELAY_MS", 20);
        start_read(&on.queue, &from, mapping.bytes(), &[])?;
        start_write(&on.queue, &to, mapping.bytes(), &[])?;
        assert_same(&on.queue.read::<u8>(&to)?, &values);
        Ok(())
    });
}
