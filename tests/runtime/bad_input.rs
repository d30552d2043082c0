//! Bad input gets the specification's code and a message.

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use harness::cl::sys::*;
use harness::cl::{Context, Format, Mem, Queue};
use support::{assert_code, assert_raw_code, log};

use crate::fixture::{Fixture, create, enqueue, test};

#[test]
fn a_handle_of_the_wrong_type_or_context_is_refused() {
    test(|on| {
        let (buffer, event, other) = (
            on.context.buffer(0, 4)?,
            on.context.user_event()?,
            Fixture::new()?,
        );
        type Retain = unsafe extern "system" fn(*mut c_void) -> cl_int;
        let kinds: [(Retain, *mut c_void, cl_int); 6] = [
            (
                clRetainDevice,
                on.context.device()?.raw(),
                CL_INVALID_DEVICE,
            ),
            (clRetainContext, on.context.raw(), CL_INVALID_CONTEXT),
            (
                clRetainCommandQueue,
                on.queue.raw(),
                CL_INVALID_COMMAND_QUEUE,
            ),
            (clRetainMemObject, buffer.raw(), CL_INVALID_MEM_OBJECT),
            (clRetainEvent, event.raw(), CL_INVALID_EVENT),
            (clRetainSampler, null_mut(), CL_INVALID_SAMPLER),
        ];
        for (retain, own, code) in kinds {
            for (_, handle, _) in kinds.iter().filter(|(_, handle, _)| *handle != own) {
                // SAFETY: the handle is live or null.
                assert_raw_code(unsafe { retain(*handle) }, code);
            }
        }
        let another_drivers = [[0usize; 200].as_ptr()];
        for handle in [null_mut(), event.raw(), another_drivers.as_ptr() as cl_mem] {
            assert_code(
                enqueue!(
                    on.queue,
                    &[],
                    clEnqueueCopyBuffer(handle, buffer.raw(), 0, 0, 1)
                ),
                CL_INVALID_MEM_OBJECT,
            );
        }
        assert_code(other.queue.read::<u8>(&buffer), CL_INVALID_CONTEXT);
        assert_code(other.queue.marker(&[&event]), CL_INVALID_CONTEXT);
        log().assert_has(&["clEnqueueReadBuffer", "belongs to another context"]);
        Ok(())
    });
}

#[test]
fn sizes_that_overflow_or_overlap_are_refused() {
    test(|on| {
        let buffer = on.context.buffer(0, 512)?;
        assert_code(on.context.buffer(0, 0), CL_INVALID_BUFFER_SIZE);
        assert_code(
            on.queue.read_at::<u8>(&buffer, usize::MAX, 2),
            CL_INVALID_VALUE,
        );
        assert_code(on.queue.fill(&buffer, 0u32, 2, 4), CL_INVALID_VALUE);
        assert_code(buffer.sub_buffer(0, 128, usize::MAX), CL_INVALID_VALUE);
        assert_code(buffer.sub_buffer(0, 4, 4), CL_MISALIGNED_SUB_BUFFER_OFFSET);
        assert_code(
            on.queue
                .copy((&buffer, 130), (&buffer.sub_buffer(0, 128, 64)?, 0), 8),
            CL_MEM_COPY_OVERLAP,
        );
        let mut bytes = [0u8; 8];
        let (zero, to) = ([0; 3], bytes.as_mut_ptr().cast());
        for (size, row) in [
            ([usize::MAX; 3], 0),
            ([1, 3, 1], usize::MAX / 2 + 1),
            ([1, 0, 1], 0),
            ([4, 2, 1], 3),
        ] {
            let (at, size) = (zero.as_ptr(), size.as_ptr());
            let read = enqueue!(
                on.queue,
                &[],
                clEnqueueReadBufferRect(buffer.raw(), CL_TRUE, at, at, size, row, 0, 0, 0, to)
            );
            assert_code(read, CL_INVALID_VALUE);
        }
        Ok(())
    });
}

#[test]
fn bad_images_and_regions_are_refused() {
    test(|on| {
        let image = |format, size| on.context.image(0, CL_MEM_OBJECT_IMAGE2D, format, size);
        assert_code(image(Format::RGBA8, [0, 1, 1]), CL_INVALID_IMAGE_SIZE);
        assert_code(
            image(Format::RGBA8, [usize::MAX, usize::MAX, 1]),
            CL_INVALID_IMAGE_SIZE,
        );
        assert_code(
            image(Format::new(CL_BGRA, CL_FLOAT), [1; 3]),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        );
        assert_code(
            image(Format::new(CL_RGB, CL_UNORM_SHORT_565), [1; 3]),
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
        );
        log().assert_has(&["CL_RGB/CL_UNORM_SHORT_565"]);
        assert_code(
            on.context
                .buffer_image(&on.context.buffer(0, 15)?, Format::RGBA8, 4),
            CL_INVALID_IMAGE_SIZE,
        );
        let (bytes, floats) = (
            image(Format::RGBA8, [4, 4, 1])?,
            image(Format::new(CL_R, CL_FLOAT), [4, 4, 1])?,
        );
        assert_code(
            on.queue
                .copy_image((&bytes, [0; 3]), (&floats, [0; 3]), [1; 3]),
            CL_IMAGE_FORMAT_MISMATCH,
        );
        assert_code(
            on.queue
                .copy_image((&bytes, [0; 3]), (&bytes, [1, 1, 0]), [2, 2, 1]),
            CL_MEM_COPY_OVERLAP,
        );
        assert_code(
            on.queue
                .fill_image(&bytes, [0u32; 4], [usize::MAX, 0, 0], [2, 1, 1]),
            CL_INVALID_VALUE,
        );
        assert_code(
            on.queue.fill_image(&bytes, [0u32; 4], [0, 0, 1], [1; 3]),
            CL_INVALID_VALUE,
        );
        assert_code(on.queue.read::<u8>(&bytes), CL_INVALID_MEM_OBJECT);
        Ok(())
    });
}

#[test]
fn flags_and_property_lists_are_checked() {
    test(|on| {
        let (context, device) = (on.context.raw(), on.context.device()?);
        assert_code(
            on.context.buffer(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4),
            CL_INVALID_VALUE,
        );
        assert_code(
            on.context.buffer(CL_MEM_USE_HOST_PTR, 4),
            CL_INVALID_HOST_PTR,
        );
        let sealed = on
            .context
            .buffer(CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, 4)?;
        assert_code(sealed.sub_buffer(CL_MEM_READ_WRITE, 0, 4), CL_INVALID_VALUE);
        assert_code(
            on.queue.read::<u8>(&sealed.sub_buffer(0, 0, 4)?),
            CL_INVALID_OPERATION,
        );
        assert_code(
            Context::with_properties(&[device], &[0x7777, 1]),
            CL_INVALID_PROPERTY,
        );
        let twice = [
            CL_QUEUE_PROPERTIES.into(),
            0,
            CL_QUEUE_PROPERTIES.into(),
            0,
            0,
        ];
        assert_code(
            create!(
                Queue,
                clCreateCommandQueueWithProperties(context, device.raw(), twice.as_ptr())
            ),
            CL_INVALID_VALUE,
        );
        assert_code(
            create!(
                Mem,
                clCreateBufferWithProperties(context, [7, 7, 0].as_ptr(), 0, 4, null_mut())
            ),
            CL_INVALID_PROPERTY,
        );
        assert_code(
            enqueue!(
                on.queue,
                &[],
                clEnqueueUnmapMemObject(sealed.raw(), 64 as _)
            ),
            CL_INVALID_VALUE,
        );
        // SAFETY: the list is refused unread.
        let code = unsafe { clEnqueueMarkerWithWaitList(on.queue.raw(), 1, null(), null_mut()) };
        assert_raw_code(code, CL_INVALID_EVENT_WAIT_LIST);
        Ok(())
    });
}

#[test]
fn the_contexts_callback_hears_the_cause() {
    static HEARD: Mutex<String> = Mutex::new(String::new());
    extern "C" fn hear(text: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the driver passes a C string.
        *HEARD.lock().unwrap() = unsafe { CStr::from_ptr(text) }.to_string_lossy().into();
    }
    test(|on| {
        let device = on.context.device()?.raw();
        let context = create!(
            Context,
            clCreateContext(null(), 1, &device, Some(hear), null_mut())
        )?;
        assert_code(
            context.queue()?.read_at::<u8>(&context.buffer(0, 4)?, 3, 2),
            CL_INVALID_VALUE,
        );
        assert_eq!(
            *HEARD.lock().unwrap(),
            "clEnqueueReadBuffer: CL_INVALID_VALUE: \
             2 bytes from offset 3 do not fit in a buffer of 4"
        );
        Ok(())
    });
}

#[test]
fn an_image_without_slices_takes_no_slice_pitch() {
    test(|on| {
        let (kind, size) = (CL_MEM_OBJECT_IMAGE2D, [1usize; 3]);
        let image = on.context.image(0, kind, Format::RGBA8, size)?;
        let (image, mut texel) = (image.raw(), 0u32);
        let (corner, texel) = ([0usize; 3], (&raw mut texel).cast());
        let (origin, size) = (corner.as_ptr(), size.as_ptr());
        let read = enqueue!(
            on.queue,
            &[],
            clEnqueueReadImage(image, CL_TRUE, origin, size, 4, 4, texel)
        );
        let write = enqueue!(
            on.queue,
            &[],
            clEnqueueWriteImage(image, CL_TRUE, origin, size, 4, 4, texel)
        );
        assert_code(read, CL_INVALID_VALUE);
        assert_code(write, CL_INVALID_VALUE);
        log().assert_has(&["its slice pitch is 0 and not 4"]);
        Ok(())
    });
}
