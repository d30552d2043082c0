//! Enqueueing kernels.

use std::ffi::c_void;

use crate::cl::sys::*;
use crate::cl::{Events, Result, bail, ensure};
use crate::runtime::api::command::Call;
use crate::runtime::objects::programs::{Kernel, Range};
use crate::runtime::objects::{Object, Queue};

pub unsafe fn enqueue_nd_range_kernel(
    queue: cl_command_queue,
    kernel: cl_kernel,
    work_dim: cl_uint,
    global_work_offset: *const usize,
    global_work_size: *const usize,
    local_work_size: *const usize,
    events: Events,
) -> Result<()> {
    let range = read_range(
        work_dim,
        global_work_offset,
        global_work_size,
        local_work_size,
    );
    enqueue(queue, kernel, CL_COMMAND_NDRANGE_KERNEL, range, events)
}

pub unsafe fn get_kernel_suggested_local_work_size(
    queue: cl_command_queue,
    kernel: cl_kernel,
    work_dim: cl_uint,
    global_work_offset: *const usize,
    global_work_size: *const usize,
    suggestion: *mut usize,
) -> Result<()> {
    let (queue, kernel) = (Object::<Queue>::get(queue)?, Object::<Kernel>::get(kernel)?);
    queue
        .context
        .check_same(&kernel.program.context, "the kernel")?;
    let range = read_range(
        work_dim,
        global_work_offset,
        global_work_size,
        std::ptr::null(),
    )?;
    ensure!(
        !range.is_empty(),
        CL_INVALID_GLOBAL_WORK_SIZE,
        "the global size is null or empty"
    );
    ensure!(
        !suggestion.is_null(),
        CL_INVALID_VALUE,
        "there is nowhere to put the size"
    );
    let size = kernel.suggest_group(&queue.device, &range)?;
    suggestion.copy_from(size.as_ptr(), work_dim as usize);
    Ok(())
}

unsafe fn read_range(
    work_dim: cl_uint,
    global_work_offset: *const usize,
    global_work_size: *const usize,
    local_work_size: *const usize,
) -> Result<Range> {
    ensure!(
        (1..=3).contains(&work_dim),
        CL_INVALID_WORK_DIMENSION,
        "the launch has {work_dim} dimensions, not 1 to 3"
    );
    let read = |values: *const usize, rest| {
        let value = |axis| {
            if axis < work_dim as usize {
                *values.add(axis)
            } else {
                rest
            }
        };
        (!values.is_null()).then(|| std::array::from_fn(value))
    };
    Ok(Range {
        dimensions: work_dim,
        offset: read(global_work_offset, 0).unwrap_or_default(),
        // Since OpenCL 2.1, no size is an empty range.
        global: read(global_work_size, 1).unwrap_or_default(),
        local: read(local_work_size, 1),
    })
}

pub unsafe fn enqueue_task(
    queue: cl_command_queue,
    kernel: cl_kernel,
    events: Events,
) -> Result<()> {
    let range = Range {
        dimensions: 1,
        offset: [0; 3],
        global: [1; 3],
        local: Some([1; 3]),
    };
    enqueue(queue, kernel, CL_COMMAND_TASK, Ok(range), events)
}

unsafe fn enqueue(
    queue: cl_command_queue,
    kernel: cl_kernel,
    command: cl_command_type,
    range: Result<Range>,
    events: Events,
) -> Result<()> {
    let call = Call::new(queue, events)?;
    let kernel = Object::<Kernel>::get(kernel)?;
    call.queue
        .context
        .check_same(&kernel.program.context, "the kernel")?;
    let work = kernel.launch(&call.queue.device, &range?)?;
    call.submit(command, work)
}

pub unsafe fn enqueue_native_kernel(
    queue: cl_command_queue,
    _user_func: NativeKernel,
    _args: *mut c_void,
    _cb_args: usize,
    _num_mem_objects: cl_uint,
    _mem_list: *const cl_mem,
    _args_mem_loc: *mut *const c_void,
    events: Events,
) -> Result<()> {
    Call::new(queue, events)?;
    bail!(CL_INVALID_OPERATION, "a GPU cannot run native kernels")
}
