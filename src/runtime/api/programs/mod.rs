//! Entry points that are not written yet.
#![allow(unused_variables)]
use crate::cl::sys::*;
use crate::cl::{Events, Info, Result, bail};
use std::ffi::{c_char, c_void};

pub unsafe fn create_program_with_source(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_program_with_binary(
    context: cl_context,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
    binary_status: *mut cl_int,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn retain_program(program: cl_program) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn release_program(program: cl_program) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn build_program(
    program: cl_program,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    notify: ObjectCallback,
    user_data: *mut c_void,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn unload_compiler() -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_program_info(
    program: cl_program,
    name: cl_program_info,
    out: Info,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_program_build_info(
    program: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    out: Info,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_kernel(
    program: cl_program,
    kernel_name: *const c_char,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_kernels_in_program(
    program: cl_program,
    num_kernels: cl_uint,
    kernels: *mut cl_kernel,
    num_kernels_ret: *mut cl_uint,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn retain_kernel(kernel: cl_kernel) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn release_kernel(kernel: cl_kernel) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn set_kernel_arg(
    kernel: cl_kernel,
    arg_index: cl_uint,
    arg_size: usize,
    arg_value: *const c_void,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_kernel_info(kernel: cl_kernel, name: cl_kernel_info, out: Info) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_kernel_work_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_work_group_info,
    out: Info,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_nd_range_kernel(
    queue: cl_command_queue,
    kernel: cl_kernel,
    work_dim: cl_uint,
    global_work_offset: *const usize,
    global_work_size: *const usize,
    local_work_size: *const usize,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_task(
    queue: cl_command_queue,
    kernel: cl_kernel,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_native_kernel(
    queue: cl_command_queue,
    user_func: NativeKernel,
    args: *mut c_void,
    cb_args: usize,
    num_mem_objects: cl_uint,
    mem_list: *const cl_mem,
    args_mem_loc: *mut *const c_void,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_program_with_built_in_kernels(
    context: cl_context,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    kernel_names: *const c_char,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn compile_program(
    program: cl_program,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    num_input_headers: cl_uint,
    input_headers: *const cl_program,
    header_include_names: *mut *const c_char,
    notify: ObjectCallback,
    user_data: *mut c_void,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn link_program(
    context: cl_context,
    num_devices: cl_uint,
    device_list: *const cl_device_id,
    options: *const c_char,
    num_input_programs: cl_uint,
    input_programs: *const cl_program,
    notify: ObjectCallback,
    user_data: *mut c_void,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn unload_platform_compiler(platform: cl_platform_id) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_kernel_arg_info(
    kernel: cl_kernel,
    arg_index: cl_uint,
    name: cl_kernel_arg_info,
    out: Info,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn set_kernel_arg_svm_pointer(
    kernel: cl_kernel,
    arg_index: cl_uint,
    arg_value: *const c_void,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn set_kernel_exec_info(
    kernel: cl_kernel,
    name: cl_kernel_exec_info,
    param_value_size: usize,
    param_value: *const c_void,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_kernel_sub_group_info_khr(
    in_kernel: cl_kernel,
    in_device: cl_device_id,
    name: cl_kernel_sub_group_info,
    input_value_size: usize,
    input_value: *const c_void,
    out: Info,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn clone_kernel(source_kernel: cl_kernel) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_program_with_il(
    context: cl_context,
    il: *const c_void,
    length: usize,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_kernel_sub_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_sub_group_info,
    input_value_size: usize,
    input_value: *const c_void,
    out: Info,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn set_program_release_callback(
    program: cl_program,
    notify: ObjectCallback,
    user_data: *mut c_void,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn set_program_specialization_constant(
    program: cl_program,
    spec_id: cl_uint,
    spec_size: usize,
    spec_value: *const c_void,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
