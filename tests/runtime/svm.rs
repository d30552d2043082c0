//! Coarse-grained shared virtual memory.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use harness::cl::sys::*;
use harness::cl::{Info, Mem};
use support::{assert_code, assert_same, device_count, eventually};

use crate::fixture::{create, enqueue, pattern, test};

#[test]
fn svm_is_filled_copied_mapped_wrapped_in_a_buffer_and_freed() {
    test(|on| {
        // SAFETY: the context is live.
        let svm = unsafe { clSVMAlloc(on.context.raw(), CL_MEM_READ_WRITE, 256, 0) };
        let buffer = create!(
            Mem,
            clCreateBuffer(on.context.raw(), CL_MEM_USE_HOST_PTR, 256, svm)
        )?;
        assert_eq!(buffer.info::<cl_bool>(CL_MEM_USES_SVM_POINTER)?, CL_TRUE);
        let (mut model, source) = (pattern(256, 0), pattern(256, 0));
        enqueue!(
            on.queue,
            &[],
            clEnqueueSVMMemcpy(CL_FALSE, svm, source.as_ptr().cast(), 256)
        )?;
        enqueue!(
            on.queue,
            &[],
            clEnqueueSVMMemFill(svm.wrapping_byte_add(16), [4u8].as_ptr().cast(), 1, 16)
        )?;
        on.queue.fill(&buffer, 5u8, 100, 10)?;
        model[16..32].fill(4);
        model[100..110].fill(5);

        enqueue!(
            on.queue,
            &[],
            clEnqueueSVMMap(CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, svm, 256)
        )?;
        // SAFETY: the allocation is mapped.
        let bytes = unsafe { std::slice::from_raw_parts_mut(svm.cast::<u8>(), 256) };
        assert_same(bytes, &model);
        (bytes[0], model[0]) = (42, 42);
        enqueue!(on.queue, &[], clEnqueueSVMUnmap(svm))?;
        assert_same(&on.queue.read::<u8>(&buffer)?, &model);

        drop(buffer);
        let (before, mut list) = (device_count("zeMemFree"), [svm]);
        enqueue!(
            on.queue,
            &[],
            clEnqueueSVMFree(1, list.as_mut_ptr() as _, None, std::ptr::null_mut())
        )?;
        eventually("the allocation freed", || {
            device_count("zeMemFree") == before + 1
        });
        Ok(())
    });
}

static FREED: AtomicUsize = AtomicUsize::new(0);

/// Takes as many milliseconds as its last argument says.
extern "C" fn free(_: cl_command_queue, _: cl_uint, _: *const *const c_void, pause: *mut c_void) {
    std::thread::sleep(Duration::from_millis(pause as u64));
    FREED.fetch_add(1, Ordering::Relaxed);
}

#[test]
fn a_free_is_complete_only_when_its_function_has_returned() {
    test(|on| {
        let mut list = [std::ptr::null_mut::<c_void>()];
        let list = list.as_mut_ptr();
        let start = |after: &[&_], pause: usize| {
            enqueue!(
                on.queue,
                after,
                clEnqueueSVMFree(1, list as _, Some(free), pause as _)
            )
        };
        let gate = on.context.user_event()?;
        let freed = start(&[&gate], 100)?;
        std::thread::scope(|scope| {
            scope.spawn(|| gate.set_status(CL_COMPLETE).unwrap());
            freed.wait().unwrap();
            assert_eq!(FREED.load(Ordering::Relaxed), 1);
        });
        assert_eq!(freed.command_type()?, CL_COMMAND_SVM_FREE);

        let (failing, gate) = (on.context.user_event()?, on.context.user_event()?);
        let skipped = start(&[&failing], 0)?;
        on.queue.barrier(&[&gate])?;
        (0..20_000).try_for_each(|_| start(&[], 0).map(drop))?;
        failing.set_status(-5)?;
        gate.set_status(CL_COMPLETE)?;
        on.queue.finish()?;
        assert_code(skipped.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_eq!(FREED.load(Ordering::Relaxed), 20_001);
        Ok(())
    });
}
