//! `cl_khr_external_memory_dma_buf`. On the software device a memfd stands for a DMA-BUF.

use std::fs::File;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::os::unix::fs::FileExt;
use std::ptr::null_mut;

use harness::cl::sys::*;
use harness::cl::{Format, Mem, Platform, Result};
use support::{Process, Usage, assert_code, assert_same};

use crate::fixture::{Fixture, create, enqueue, offsets, pattern, test, test_in};

const DMA_BUF: cl_mem_properties = 0x2067;

fn memory() -> File {
    // SAFETY: the descriptor is new.
    let file =
        unsafe { File::from_raw_fd(libc::memfd_create(c"memory".as_ptr(), libc::MFD_CLOEXEC)) };
    file.write_all_at(&pattern(4096, 0), 0).unwrap();
    file
}

fn contents(file: &File) -> Vec<u8> {
    let mut bytes = vec![0; 4096];
    file.read_exact_at(&mut bytes, 0).unwrap();
    bytes
}

fn naming(file: &File) -> [cl_mem_properties; 3] {
    [DMA_BUF, file.try_clone().unwrap().into_raw_fd() as _, 0]
}

fn import(on: &Fixture, properties: [cl_mem_properties; 3], size: usize) -> Result<Mem> {
    create!(
        Mem,
        clCreateBufferWithProperties(on.context.raw(), properties.as_ptr(), 0, size, null_mut())
    )
}

fn holding(on: &Fixture, mem: &Mem, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let platform = Platform::first()?;
    // SAFETY: both functions have this type.
    let function = |name| unsafe { platform.function::<EnqueueObjects>(name) };
    let acquire = function("clEnqueueAcquireExternalMemObjectsKHR")?;
    let release = function("clEnqueueReleaseExternalMemObjectsKHR")?;
    enqueue!(on.queue, &[], acquire(1, &mem.raw()))?;
    work()?;
    enqueue!(on.queue, &[], release(1, &mem.raw()))?.wait()
}

#[test]
fn a_buffer_imported_twice_survives_the_other_and_keeps_no_descriptor() {
    test_in(Process::new().env("SOFTZE_CACHE", "1"), |on| {
        let (file, mut model) = (memory(), pattern(4096, 0));
        drop(import(on, naming(&file), 1)?);
        let before = Usage::now().descriptors;
        let (first, second) = (
            import(on, naming(&file), 4096)?,
            import(on, naming(&file), 100)?,
        );
        drop(first);
        holding(on, &second, || {
            on.queue.copy((&second, 0), (&second, 50), 50).map(drop)
        })?;
        model.copy_within(0..50, 50);
        assert_same(&contents(&file), &model);
        drop(second);
        assert_eq!(Usage::now().descriptors, before);
        Ok(())
    });
}

#[test]
fn an_imported_image_is_linear_with_the_pitch_given() {
    test(|on| {
        let source = "kernel void mark(write_only image2d_t to) \
            { write_imageui(to, (int2)(get_global_id(0), get_global_id(1)), (uint4)(200)); }";
        let kernel = on.context.build(source, "")?.kernel("mark")?;
        let (file, mut model) = (memory(), pattern(4096, 0));
        let mut desc = Format::description(CL_MEM_OBJECT_IMAGE2D, [33, 17, 1]);
        desc.image_row_pitch = 192;
        let (format, properties) = (Format::new(CL_RGBA, CL_UNSIGNED_INT8).raw(), naming(&file));
        let image = create!(
            Mem,
            clCreateImageWithProperties(
                on.context.raw(),
                properties.as_ptr(),
                0,
                &format,
                &desc,
                null_mut()
            )
        )?;
        holding(on, &image, || {
            on.queue.run(&kernel, &[&image], &[30, 10]).map(drop)
        })?;
        offsets([0; 3], [120, 10, 1], [192, 0]).for_each(|index| model[index] = 200);
        assert_same(&contents(&file), &model);
        Ok(())
    });
}

#[test]
fn a_refused_import_leaves_the_descriptor_with_its_owner() {
    test(|on| {
        let properties = naming(&memory());
        assert_code(import(on, properties, 4097), CL_INVALID_VALUE);
        assert_code(import(on, [DMA_BUF, 9999, 0], 16), CL_INVALID_PROPERTY);
        assert_same(
            &on.queue.read::<u8>(&import(on, properties, 4096)?)?,
            &pattern(4096, 0),
        );
        assert_code(
            holding(on, &on.context.buffer(0, 4)?, || Ok(())),
            CL_INVALID_MEM_OBJECT,
        );
        Ok(())
    });
}
