//! Entry points that are not written yet.
#![allow(unused_variables)]
use crate::cl::sys::*;
use crate::cl::{Events, Info, Result, bail};
use std::ffi::{c_char, c_void};

pub unsafe fn get_platform_ids(
    num_entries: cl_uint,
    platforms: *mut cl_platform_id,
    num_platforms: *mut cl_uint,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_platform_info(
    platform: cl_platform_id,
    name: cl_platform_info,
    out: Info,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_device_ids(
    platform: cl_platform_id,
    device_type: cl_device_type,
    num_entries: cl_uint,
    devices: *mut cl_device_id,
    num_devices: *mut cl_uint,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_device_info(device: cl_device_id, name: cl_device_info, out: Info) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_context(
    properties: *const cl_context_properties,
    num_devices: cl_uint,
    devices: *const cl_device_id,
    notify: ContextNotify,
    user_data: *mut c_void,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_context_from_type(
    properties: *const cl_context_properties,
    device_type: cl_device_type,
    notify: ContextNotify,
    user_data: *mut c_void,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn retain_context(context: cl_context) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn release_context(context: cl_context) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_context_info(
    context: cl_context,
    name: cl_context_info,
    out: Info,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_command_queue(
    context: cl_context,
    device: cl_device_id,
    properties: cl_command_queue_properties,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn retain_command_queue(queue: cl_command_queue) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn release_command_queue(queue: cl_command_queue) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_command_queue_info(
    queue: cl_command_queue,
    name: cl_command_queue_info,
    out: Info,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn set_command_queue_property(
    queue: cl_command_queue,
    properties: cl_command_queue_properties,
    enable: cl_bool,
    old_properties: *mut cl_command_queue_properties,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_buffer(
    context: cl_context,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_image_2d(
    context: cl_context,
    flags: cl_mem_flags,
    image_format: *const cl_image_format,
    image_width: usize,
    image_height: usize,
    image_row_pitch: usize,
    host_ptr: *mut c_void,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_image_3d(
    context: cl_context,
    flags: cl_mem_flags,
    image_format: *const cl_image_format,
    image_width: usize,
    image_height: usize,
    image_depth: usize,
    image_row_pitch: usize,
    image_slice_pitch: usize,
    host_ptr: *mut c_void,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn retain_mem_object(mem: cl_mem) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn release_mem_object(mem: cl_mem) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_supported_image_formats(
    context: cl_context,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    num_entries: cl_uint,
    image_formats: *mut cl_image_format,
    num_image_formats: *mut cl_uint,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_mem_object_info(mem: cl_mem, name: cl_mem_info, out: Info) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_image_info(image: cl_mem, name: cl_image_info, out: Info) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_sampler(
    context: cl_context,
    normalized_coords: cl_bool,
    addressing_mode: cl_addressing_mode,
    filter_mode: cl_filter_mode,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn retain_sampler(sampler: cl_sampler) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn release_sampler(sampler: cl_sampler) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_sampler_info(
    sampler: cl_sampler,
    name: cl_sampler_info,
    out: Info,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn wait_for_events(num_events: cl_uint, event_list: *const cl_event) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_event_info(event: cl_event, name: cl_event_info, out: Info) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn retain_event(event: cl_event) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn release_event(event: cl_event) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_event_profiling_info(
    event: cl_event,
    name: cl_profiling_info,
    out: Info,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn flush(queue: cl_command_queue) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn finish(queue: cl_command_queue) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_read_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking_read: cl_bool,
    offset: usize,
    size: usize,
    ptr: *mut c_void,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_write_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking_write: cl_bool,
    offset: usize,
    size: usize,
    ptr: *const c_void,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_copy_buffer(
    queue: cl_command_queue,
    src_buffer: cl_mem,
    dst_buffer: cl_mem,
    src_offset: usize,
    dst_offset: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_read_image(
    queue: cl_command_queue,
    image: cl_mem,
    blocking_read: cl_bool,
    origin: *const usize,
    region: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    ptr: *mut c_void,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_write_image(
    queue: cl_command_queue,
    image: cl_mem,
    blocking_write: cl_bool,
    origin: *const usize,
    region: *const usize,
    input_row_pitch: usize,
    input_slice_pitch: usize,
    ptr: *const c_void,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_copy_image(
    queue: cl_command_queue,
    src_image: cl_mem,
    dst_image: cl_mem,
    src_origin: *const usize,
    dst_origin: *const usize,
    region: *const usize,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_copy_image_to_buffer(
    queue: cl_command_queue,
    src_image: cl_mem,
    dst_buffer: cl_mem,
    src_origin: *const usize,
    region: *const usize,
    dst_offset: usize,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_copy_buffer_to_image(
    queue: cl_command_queue,
    src_buffer: cl_mem,
    dst_image: cl_mem,
    src_offset: usize,
    dst_origin: *const usize,
    region: *const usize,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_map_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking_map: cl_bool,
    map_flags: cl_map_flags,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_map_image(
    queue: cl_command_queue,
    image: cl_mem,
    blocking_map: cl_bool,
    map_flags: cl_map_flags,
    origin: *const usize,
    region: *const usize,
    image_row_pitch: *mut usize,
    image_slice_pitch: *mut usize,
    events: Events,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_unmap_mem_object(
    queue: cl_command_queue,
    mem: cl_mem,
    mapped_ptr: *mut c_void,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_marker(queue: cl_command_queue, event: *mut cl_event) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_wait_for_events(
    queue: cl_command_queue,
    num_events: cl_uint,
    event_list: *const cl_event,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_barrier(queue: cl_command_queue) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn set_event_callback(
    event: cl_event,
    command_exec_callback_type: cl_int,
    notify: EventCallback,
    user_data: *mut c_void,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_sub_buffer(
    buffer: cl_mem,
    flags: cl_mem_flags,
    buffer_create_type: cl_buffer_create_type,
    buffer_create_info: *const c_void,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn set_mem_object_destructor_callback(
    mem: cl_mem,
    notify: ObjectCallback,
    user_data: *mut c_void,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_user_event(context: cl_context) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn set_user_event_status(event: cl_event, execution_status: cl_int) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_read_buffer_rect(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking_read: cl_bool,
    buffer_origin: *const usize,
    host_origin: *const usize,
    region: *const usize,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: *mut c_void,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_write_buffer_rect(
    queue: cl_command_queue,
    buffer: cl_mem,
    blocking_write: cl_bool,
    buffer_origin: *const usize,
    host_origin: *const usize,
    region: *const usize,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    ptr: *const c_void,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_copy_buffer_rect(
    queue: cl_command_queue,
    src_buffer: cl_mem,
    dst_buffer: cl_mem,
    src_origin: *const usize,
    dst_origin: *const usize,
    region: *const usize,
    src_row_pitch: usize,
    src_slice_pitch: usize,
    dst_row_pitch: usize,
    dst_slice_pitch: usize,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_sub_devices(
    in_device: cl_device_id,
    properties: *const cl_device_partition_property,
    num_devices: cl_uint,
    out_devices: *mut cl_device_id,
    num_devices_ret: *mut cl_uint,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn retain_device(device: cl_device_id) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn release_device(device: cl_device_id) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_image(
    context: cl_context,
    flags: cl_mem_flags,
    image_format: *const cl_image_format,
    image_desc: *const cl_image_desc,
    host_ptr: *mut c_void,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_fill_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    pattern: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_fill_image(
    queue: cl_command_queue,
    image: cl_mem,
    fill_color: *const c_void,
    origin: *const usize,
    region: *const usize,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_migrate_mem_objects(
    queue: cl_command_queue,
    num_mem_objects: cl_uint,
    mem_objects: *const cl_mem,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_marker_with_wait_list(queue: cl_command_queue, events: Events) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_barrier_with_wait_list(
    queue: cl_command_queue,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_command_queue_with_properties(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_queue_properties,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_pipe(
    context: cl_context,
    flags: cl_mem_flags,
    pipe_packet_size: cl_uint,
    pipe_max_packets: cl_uint,
    properties: *const cl_pipe_properties,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_pipe_info(pipe: cl_mem, name: cl_pipe_info, out: Info) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn svm_alloc(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn svm_free(context: cl_context, svm_pointer: *mut c_void) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_svm_free(
    queue: cl_command_queue,
    num_svm_pointers: cl_uint,
    svm_pointers: *mut *mut c_void,
    pfn_free_func: SvmFree,
    user_data: *mut c_void,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_svm_memcpy(
    queue: cl_command_queue,
    blocking_copy: cl_bool,
    dst_ptr: *mut c_void,
    src_ptr: *const c_void,
    size: usize,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_svm_mem_fill(
    queue: cl_command_queue,
    svm_ptr: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_svm_map(
    queue: cl_command_queue,
    blocking_map: cl_bool,
    flags: cl_map_flags,
    svm_ptr: *mut c_void,
    size: usize,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_svm_unmap(
    queue: cl_command_queue,
    svm_ptr: *mut c_void,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_sampler_with_properties(
    context: cl_context,
    sampler_properties: *const cl_sampler_properties,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn enqueue_svm_migrate_mem(
    queue: cl_command_queue,
    num_svm_pointers: cl_uint,
    svm_pointers: *mut *const c_void,
    sizes: *const usize,
    flags: cl_mem_migration_flags,
    events: Events,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_device_and_host_timer(
    device: cl_device_id,
    device_timestamp: *mut cl_ulong,
    host_timestamp: *mut cl_ulong,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn get_host_timer(device: cl_device_id, host_timestamp: *mut cl_ulong) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn set_default_device_command_queue(
    context: cl_context,
    device: cl_device_id,
    queue: cl_command_queue,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_buffer_with_properties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    size: usize,
    host_ptr: *mut c_void,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn create_image_with_properties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    image_format: *const cl_image_format,
    image_desc: *const cl_image_desc,
    host_ptr: *mut c_void,
) -> Result<*mut c_void> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
pub unsafe fn set_context_destructor_callback(
    context: cl_context,
    notify: ObjectCallback,
    user_data: *mut c_void,
) -> Result<()> {
    bail!(CL_INVALID_OPERATION, "not written yet")
}
