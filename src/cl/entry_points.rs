//! The OpenCL API, declared once. Every dispatch table, every function that is found by name and
//! every call into a driver comes from it.

/// Hands the macro `$apply` two lists: `dispatched [..]`, in the order of the dispatch table, and
/// `by_name [..]`, the extension functions that have no slot there.
/// A row is `OWNER CHILD KIND cName rust_name(..)`.
///
/// | Owner | Who answers |
/// |---|---|
/// | `runtime` | the driver: `runtime::api`, or the one beneath the layer |
/// | `hooked` | `sharing::api`, which calls the driver |
/// | `watched` | as `hooked` once the process shares anything, and until then the driver |
/// | `sharing` | `sharing::api` |
/// | `front_end` | `entry` |
/// | `absent` | only a driver beneath the layer: the ICD does not offer the extension |
/// | `recorded` | as `absent`, for command buffers, whose commands may use any memory object |
///
/// Whoever the owner is, sharing sees every call of the kinds `enqueue` and `map`.
///
/// | Child | What the call does in the child of a `fork` |
/// |---|---|
/// | `answers` | as ever: it only reads fixed facts |
/// | `ignores` | succeeds and does nothing, so that the child's destructors have nothing to do |
/// | `refuses` | fails |
///
/// | Kind | C parameters after those listed | The Rust function takes | and returns |
/// |---|---|---|---|
/// | `status`, `void` | | | `Result<()>` |
/// | `pointer` | | | `Result<*mut c_void>` |
/// | `handle` | `errcode_ret` | | `Result<*mut c_void>` |
/// | `info` | size, value, size returned | `Info` | `Result<()>` |
/// | `enqueue` | wait count, wait list, event | `Events` | `Result<()>` |
/// | `map` | the same and `errcode_ret` | `Events` | `Result<*mut c_void>` |
macro_rules! entry_points {
    ($apply:ident) => {
        $apply! { dispatched [
            runtime answers status clGetPlatformIDs get_platform_ids(num_entries: cl_uint,
                platforms: *mut cl_platform_id, num_platforms: *mut cl_uint);
            hooked answers info clGetPlatformInfo get_platform_info(platform: cl_platform_id,
                name: cl_platform_info);
            runtime answers status clGetDeviceIDs get_device_ids(platform: cl_platform_id,
                device_type: cl_device_type, num_entries: cl_uint, devices: *mut cl_device_id,
                num_devices: *mut cl_uint);
            hooked answers info clGetDeviceInfo get_device_info(device: cl_device_id,
                name: cl_device_info);
            hooked refuses handle clCreateContext
                create_context(properties: *const cl_context_properties, num_devices: cl_uint,
                devices: *const cl_device_id, notify: ContextNotify, user_data: *mut c_void);
            hooked refuses handle clCreateContextFromType
                create_context_from_type(properties: *const cl_context_properties,
                device_type: cl_device_type, notify: ContextNotify, user_data: *mut c_void);
            runtime ignores status clRetainContext retain_context(context: cl_context);
            watched ignores status clReleaseContext release_context(context: cl_context);
            watched refuses info clGetContextInfo get_context_info(context: cl_context,
                name: cl_context_info);
            runtime refuses handle clCreateCommandQueue create_command_queue(context: cl_context,
                device: cl_device_id, properties: cl_command_queue_properties);
            watched ignores status clRetainCommandQueue
                retain_command_queue(queue: cl_command_queue);
            watched ignores status clReleaseCommandQueue
                release_command_queue(queue: cl_command_queue);
            runtime refuses info clGetCommandQueueInfo
                get_command_queue_info(queue: cl_command_queue, name: cl_command_queue_info);
            runtime refuses status clSetCommandQueueProperty
                set_command_queue_property(queue: cl_command_queue,
                properties: cl_command_queue_properties, enable: cl_bool,
                old_properties: *mut cl_command_queue_properties);
            runtime refuses handle clCreateBuffer create_buffer(context: cl_context,
                flags: cl_mem_flags, size: usize, host_ptr: *mut c_void);
            runtime refuses handle clCreateImage2D create_image_2d(context: cl_context,
                flags: cl_mem_flags, image_format: *const cl_image_format, image_width: usize,
                image_height: usize, image_row_pitch: usize, host_ptr: *mut c_void);
            runtime refuses handle clCreateImage3D create_image_3d(context: cl_context,
                flags: cl_mem_flags, image_format: *const cl_image_format, image_width: usize,
                image_height: usize, image_depth: usize, image_row_pitch: usize,
                image_slice_pitch: usize, host_ptr: *mut c_void);
            watched ignores status clRetainMemObject retain_mem_object(mem: cl_mem);
            watched ignores status clReleaseMemObject release_mem_object(mem: cl_mem);
            runtime refuses status clGetSupportedImageFormats
                get_supported_image_formats(context: cl_context, flags: cl_mem_flags,
                image_type: cl_mem_object_type, num_entries: cl_uint,
                image_formats: *mut cl_image_format, num_image_formats: *mut cl_uint);
            watched refuses info clGetMemObjectInfo get_mem_object_info(mem: cl_mem,
                name: cl_mem_info);
            watched refuses info clGetImageInfo get_image_info(image: cl_mem, name: cl_image_info);
            runtime refuses handle clCreateSampler create_sampler(context: cl_context,
                normalized_coords: cl_bool, addressing_mode: cl_addressing_mode,
                filter_mode: cl_filter_mode);
            runtime ignores status clRetainSampler retain_sampler(sampler: cl_sampler);
            runtime ignores status clReleaseSampler release_sampler(sampler: cl_sampler);
            runtime refuses info clGetSamplerInfo get_sampler_info(sampler: cl_sampler,
                name: cl_sampler_info);
            runtime refuses handle clCreateProgramWithSource
                create_program_with_source(context: cl_context, count: cl_uint,
                strings: *mut *const c_char, lengths: *const usize);
            runtime refuses handle clCreateProgramWithBinary
                create_program_with_binary(context: cl_context, num_devices: cl_uint,
                device_list: *const cl_device_id, lengths: *const usize, binaries: *mut *const u8,
                binary_status: *mut cl_int);
            runtime ignores status clRetainProgram retain_program(program: cl_program);
            runtime ignores status clReleaseProgram release_program(program: cl_program);
            runtime refuses status clBuildProgram build_program(program: cl_program,
                num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char,
                notify: ObjectCallback, user_data: *mut c_void);
            runtime refuses status clUnloadCompiler unload_compiler();
            runtime refuses info clGetProgramInfo get_program_info(program: cl_program,
                name: cl_program_info);
            runtime refuses info clGetProgramBuildInfo get_program_build_info(program: cl_program,
                device: cl_device_id, name: cl_program_build_info);
            watched refuses handle clCreateKernel create_kernel(program: cl_program,
                kernel_name: *const c_char);
            watched refuses status clCreateKernelsInProgram
                create_kernels_in_program(program: cl_program, num_kernels: cl_uint,
                kernels: *mut cl_kernel, num_kernels_ret: *mut cl_uint);
            runtime ignores status clRetainKernel retain_kernel(kernel: cl_kernel);
            watched ignores status clReleaseKernel release_kernel(kernel: cl_kernel);
            watched refuses status clSetKernelArg set_kernel_arg(kernel: cl_kernel,
                arg_index: cl_uint, arg_size: usize, arg_value: *const c_void);
            runtime refuses info clGetKernelInfo get_kernel_info(kernel: cl_kernel,
                name: cl_kernel_info);
            runtime refuses info clGetKernelWorkGroupInfo
                get_kernel_work_group_info(kernel: cl_kernel, device: cl_device_id,
                name: cl_kernel_work_group_info);
            watched refuses status clWaitForEvents wait_for_events(num_events: cl_uint,
                event_list: *const cl_event);
            watched refuses info clGetEventInfo get_event_info(event: cl_event,
                name: cl_event_info);
            watched ignores status clRetainEvent retain_event(event: cl_event);
            watched ignores status clReleaseEvent release_event(event: cl_event);
            watched refuses info clGetEventProfilingInfo get_event_profiling_info(event: cl_event,
                name: cl_profiling_info);
            runtime refuses status clFlush flush(queue: cl_command_queue);
            watched refuses status clFinish finish(queue: cl_command_queue);
            watched refuses enqueue clEnqueueReadBuffer enqueue_read_buffer(queue: cl_command_queue,
                buffer: cl_mem, blocking_read: cl_bool, offset: usize, size: usize,
                ptr: *mut c_void);
            watched refuses enqueue clEnqueueWriteBuffer
                enqueue_write_buffer(queue: cl_command_queue, buffer: cl_mem,
                blocking_write: cl_bool, offset: usize, size: usize, ptr: *const c_void);
            watched refuses enqueue clEnqueueCopyBuffer enqueue_copy_buffer(queue: cl_command_queue,
                src_buffer: cl_mem, dst_buffer: cl_mem, src_offset: usize, dst_offset: usize,
                size: usize);
            watched refuses enqueue clEnqueueReadImage enqueue_read_image(queue: cl_command_queue,
                image: cl_mem, blocking_read: cl_bool, origin: *const usize, region: *const usize,
                row_pitch: usize, slice_pitch: usize, ptr: *mut c_void);
            watched refuses enqueue clEnqueueWriteImage enqueue_write_image(queue: cl_command_queue,
                image: cl_mem, blocking_write: cl_bool, origin: *const usize, region: *const usize,
                input_row_pitch: usize, input_slice_pitch: usize, ptr: *const c_void);
            watched refuses enqueue clEnqueueCopyImage enqueue_copy_image(queue: cl_command_queue,
                src_image: cl_mem, dst_image: cl_mem, src_origin: *const usize,
                dst_origin: *const usize, region: *const usize);
            watched refuses enqueue clEnqueueCopyImageToBuffer
                enqueue_copy_image_to_buffer(queue: cl_command_queue, src_image: cl_mem,
                dst_buffer: cl_mem, src_origin: *const usize, region: *const usize,
                dst_offset: usize);
            watched refuses enqueue clEnqueueCopyBufferToImage
                enqueue_copy_buffer_to_image(queue: cl_command_queue, src_buffer: cl_mem,
                dst_image: cl_mem, src_offset: usize, dst_origin: *const usize,
                region: *const usize);
            watched refuses map clEnqueueMapBuffer enqueue_map_buffer(queue: cl_command_queue,
                buffer: cl_mem, blocking_map: cl_bool, map_flags: cl_map_flags, offset: usize,
                size: usize);
            watched refuses map clEnqueueMapImage enqueue_map_image(queue: cl_command_queue,
                image: cl_mem, blocking_map: cl_bool, map_flags: cl_map_flags, origin: *const usize,
                region: *const usize, image_row_pitch: *mut usize, image_slice_pitch: *mut usize);
            watched refuses enqueue clEnqueueUnmapMemObject
                enqueue_unmap_mem_object(queue: cl_command_queue, mem: cl_mem,
                mapped_ptr: *mut c_void);
            watched refuses enqueue clEnqueueNDRangeKernel
                enqueue_nd_range_kernel(queue: cl_command_queue, kernel: cl_kernel,
                work_dim: cl_uint, global_work_offset: *const usize, global_work_size: *const usize,
                local_work_size: *const usize);
            watched refuses enqueue clEnqueueTask enqueue_task(queue: cl_command_queue,
                kernel: cl_kernel);
            watched refuses enqueue clEnqueueNativeKernel
                enqueue_native_kernel(queue: cl_command_queue, user_func: NativeKernel,
                args: *mut c_void, cb_args: usize, num_mem_objects: cl_uint,
                mem_list: *const cl_mem, args_mem_loc: *mut *const c_void);
            watched refuses status clEnqueueMarker enqueue_marker(queue: cl_command_queue,
                event: *mut cl_event);
            watched refuses status clEnqueueWaitForEvents
                enqueue_wait_for_events(queue: cl_command_queue, num_events: cl_uint,
                event_list: *const cl_event);
            watched refuses status clEnqueueBarrier enqueue_barrier(queue: cl_command_queue);
            front_end answers pointer clGetExtensionFunctionAddress
                get_extension_function_address(func_name: *const c_char);
            sharing refuses handle clCreateFromGLBuffer create_from_gl_buffer(context: cl_context,
                flags: cl_mem_flags, bufobj: cl_GLuint);
            sharing refuses handle clCreateFromGLTexture2D
                create_from_gl_texture_2d(context: cl_context, flags: cl_mem_flags,
                target: cl_GLenum, miplevel: cl_GLint, texture: cl_GLuint);
            sharing refuses handle clCreateFromGLTexture3D
                create_from_gl_texture_3d(context: cl_context, flags: cl_mem_flags,
                target: cl_GLenum, miplevel: cl_GLint, texture: cl_GLuint);
            sharing refuses handle clCreateFromGLRenderbuffer
                create_from_gl_renderbuffer(context: cl_context, flags: cl_mem_flags,
                renderbuffer: cl_GLuint);
            sharing refuses status clGetGLObjectInfo get_gl_object_info(mem: cl_mem,
                gl_object_type: *mut cl_gl_object_type, gl_object_name: *mut cl_GLuint);
            sharing refuses info clGetGLTextureInfo get_gl_texture_info(mem: cl_mem,
                name: cl_gl_texture_info);
            sharing refuses enqueue clEnqueueAcquireGLObjects
                enqueue_acquire_gl_objects(queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem);
            sharing refuses enqueue clEnqueueReleaseGLObjects
                enqueue_release_gl_objects(queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem);
            sharing refuses info clGetGLContextInfoKHR
                get_gl_context_info_khr(properties: *const cl_context_properties,
                name: cl_gl_context_info);
            absent answers status clGetDeviceIDsFromD3D10KHR
                get_device_ids_from_d3d10_khr(platform: cl_platform_id, d3d_device_source: cl_uint,
                d3d_object: *mut c_void, d3d_device_set: cl_uint, num_entries: cl_uint,
                devices: *mut cl_device_id, num_devices: *mut cl_uint);
            absent refuses handle clCreateFromD3D10BufferKHR
                create_from_d3d10_buffer_khr(context: cl_context, flags: cl_mem_flags,
                resource: *mut c_void);
            absent refuses handle clCreateFromD3D10Texture2DKHR
                create_from_d3d10_texture_2d_khr(context: cl_context, flags: cl_mem_flags,
                resource: *mut c_void, subresource: cl_uint);
            absent refuses handle clCreateFromD3D10Texture3DKHR
                create_from_d3d10_texture_3d_khr(context: cl_context, flags: cl_mem_flags,
                resource: *mut c_void, subresource: cl_uint);
            absent refuses enqueue clEnqueueAcquireD3D10ObjectsKHR
                enqueue_acquire_d3d10_objects_khr(queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem);
            absent refuses enqueue clEnqueueReleaseD3D10ObjectsKHR
                enqueue_release_d3d10_objects_khr(queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem);
            watched refuses status clSetEventCallback set_event_callback(event: cl_event,
                command_exec_callback_type: cl_int, notify: EventCallback, user_data: *mut c_void);
            watched refuses handle clCreateSubBuffer create_sub_buffer(buffer: cl_mem,
                flags: cl_mem_flags, buffer_create_type: cl_buffer_create_type,
                buffer_create_info: *const c_void);
            watched refuses status clSetMemObjectDestructorCallback
                set_mem_object_destructor_callback(mem: cl_mem, notify: ObjectCallback,
                user_data: *mut c_void);
            watched refuses handle clCreateUserEvent create_user_event(context: cl_context);
            watched refuses status clSetUserEventStatus set_user_event_status(event: cl_event,
                execution_status: cl_int);
            watched refuses enqueue clEnqueueReadBufferRect
                enqueue_read_buffer_rect(queue: cl_command_queue, buffer: cl_mem,
                blocking_read: cl_bool, buffer_origin: *const usize, host_origin: *const usize,
                region: *const usize, buffer_row_pitch: usize, buffer_slice_pitch: usize,
                host_row_pitch: usize, host_slice_pitch: usize, ptr: *mut c_void);
            watched refuses enqueue clEnqueueWriteBufferRect
                enqueue_write_buffer_rect(queue: cl_command_queue, buffer: cl_mem,
                blocking_write: cl_bool, buffer_origin: *const usize, host_origin: *const usize,
                region: *const usize, buffer_row_pitch: usize, buffer_slice_pitch: usize,
                host_row_pitch: usize, host_slice_pitch: usize, ptr: *const c_void);
            watched refuses enqueue clEnqueueCopyBufferRect
                enqueue_copy_buffer_rect(queue: cl_command_queue, src_buffer: cl_mem,
                dst_buffer: cl_mem, src_origin: *const usize, dst_origin: *const usize,
                region: *const usize, src_row_pitch: usize, src_slice_pitch: usize,
                dst_row_pitch: usize, dst_slice_pitch: usize);
            absent refuses status clCreateSubDevicesEXT
                create_sub_devices_ext(in_device: cl_device_id,
                properties: *const cl_device_partition_property_ext, num_entries: cl_uint,
                out_devices: *mut cl_device_id, num_devices: *mut cl_uint);
            absent ignores status clRetainDeviceEXT retain_device_ext(device: cl_device_id);
            absent ignores status clReleaseDeviceEXT release_device_ext(device: cl_device_id);
            sharing refuses handle clCreateEventFromGLsyncKHR
                create_event_from_gl_sync_khr(context: cl_context, sync: cl_GLsync);
            runtime refuses status clCreateSubDevices create_sub_devices(in_device: cl_device_id,
                properties: *const cl_device_partition_property, num_devices: cl_uint,
                out_devices: *mut cl_device_id, num_devices_ret: *mut cl_uint);
            runtime ignores status clRetainDevice retain_device(device: cl_device_id);
            runtime ignores status clReleaseDevice release_device(device: cl_device_id);
            watched refuses handle clCreateImage create_image(context: cl_context,
                flags: cl_mem_flags, image_format: *const cl_image_format,
                image_desc: *const cl_image_desc, host_ptr: *mut c_void);
            runtime refuses handle clCreateProgramWithBuiltInKernels
                create_program_with_built_in_kernels(context: cl_context, num_devices: cl_uint,
                device_list: *const cl_device_id, kernel_names: *const c_char);
            runtime refuses status clCompileProgram compile_program(program: cl_program,
                num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char,
                num_input_headers: cl_uint, input_headers: *const cl_program,
                header_include_names: *mut *const c_char, notify: ObjectCallback,
                user_data: *mut c_void);
            runtime refuses pointer clLinkProgram link_program(context: cl_context,
                num_devices: cl_uint, device_list: *const cl_device_id, options: *const c_char,
                num_input_programs: cl_uint, input_programs: *const cl_program,
                notify: ObjectCallback, user_data: *mut c_void, code: *mut cl_int);
            runtime refuses status clUnloadPlatformCompiler
                unload_platform_compiler(platform: cl_platform_id);
            runtime refuses info clGetKernelArgInfo get_kernel_arg_info(kernel: cl_kernel,
                arg_index: cl_uint, name: cl_kernel_arg_info);
            watched refuses enqueue clEnqueueFillBuffer enqueue_fill_buffer(queue: cl_command_queue,
                buffer: cl_mem, pattern: *const c_void, pattern_size: usize, offset: usize,
                size: usize);
            watched refuses enqueue clEnqueueFillImage enqueue_fill_image(queue: cl_command_queue,
                image: cl_mem, fill_color: *const c_void, origin: *const usize,
                region: *const usize);
            runtime refuses enqueue clEnqueueMigrateMemObjects
                enqueue_migrate_mem_objects(queue: cl_command_queue, num_mem_objects: cl_uint,
                mem_objects: *const cl_mem, flags: cl_mem_migration_flags);
            watched refuses enqueue clEnqueueMarkerWithWaitList
                enqueue_marker_with_wait_list(queue: cl_command_queue);
            watched refuses enqueue clEnqueueBarrierWithWaitList
                enqueue_barrier_with_wait_list(queue: cl_command_queue);
            front_end answers pointer clGetExtensionFunctionAddressForPlatform
                get_extension_function_address_for_platform(platform: cl_platform_id,
                func_name: *const c_char);
            sharing refuses handle clCreateFromGLTexture create_from_gl_texture(context: cl_context,
                flags: cl_mem_flags, target: cl_GLenum, miplevel: cl_GLint, texture: cl_GLuint);
            absent answers status clGetDeviceIDsFromD3D11KHR
                get_device_ids_from_d3d11_khr(platform: cl_platform_id, d3d_device_source: cl_uint,
                d3d_object: *mut c_void, d3d_device_set: cl_uint, num_entries: cl_uint,
                devices: *mut cl_device_id, num_devices: *mut cl_uint);
            absent refuses handle clCreateFromD3D11BufferKHR
                create_from_d3d11_buffer_khr(context: cl_context, flags: cl_mem_flags,
                resource: *mut c_void);
            absent refuses handle clCreateFromD3D11Texture2DKHR
                create_from_d3d11_texture_2d_khr(context: cl_context, flags: cl_mem_flags,
                resource: *mut c_void, subresource: cl_uint);
            absent refuses handle clCreateFromD3D11Texture3DKHR
                create_from_d3d11_texture_3d_khr(context: cl_context, flags: cl_mem_flags,
                resource: *mut c_void, subresource: cl_uint);
            absent refuses handle clCreateFromDX9MediaSurfaceKHR
                create_from_dx9_media_surface_khr(context: cl_context, flags: cl_mem_flags,
                adapter_type: cl_uint, surface_info: *mut c_void, plane: cl_uint);
            absent refuses enqueue clEnqueueAcquireD3D11ObjectsKHR
                enqueue_acquire_d3d11_objects_khr(queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem);
            absent refuses enqueue clEnqueueReleaseD3D11ObjectsKHR
                enqueue_release_d3d11_objects_khr(queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem);
            absent answers status clGetDeviceIDsFromDX9MediaAdapterKHR
                get_device_ids_from_dx9_media_adapter_khr(platform: cl_platform_id,
                num_media_adapters: cl_uint, media_adapter_type: *mut cl_uint,
                media_adapters: *mut c_void, media_adapter_set: cl_uint, num_entries: cl_uint,
                devices: *mut cl_device_id, num_devices: *mut cl_uint);
            absent refuses enqueue clEnqueueAcquireDX9MediaSurfacesKHR
                enqueue_acquire_dx9_media_surfaces_khr(queue: cl_command_queue,
                num_objects: cl_uint, mem_objects: *const cl_mem);
            absent refuses enqueue clEnqueueReleaseDX9MediaSurfacesKHR
                enqueue_release_dx9_media_surfaces_khr(queue: cl_command_queue,
                num_objects: cl_uint, mem_objects: *const cl_mem);
            sharing refuses handle clCreateFromEGLImageKHR
                create_from_egl_image_khr(context: cl_context, egldisplay: CLeglDisplayKHR,
                eglimage: CLeglImageKHR, flags: cl_mem_flags,
                properties: *const cl_egl_image_properties_khr);
            sharing refuses enqueue clEnqueueAcquireEGLObjectsKHR
                enqueue_acquire_egl_objects_khr(queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem);
            sharing refuses enqueue clEnqueueReleaseEGLObjectsKHR
                enqueue_release_egl_objects_khr(queue: cl_command_queue, num_objects: cl_uint,
                mem_objects: *const cl_mem);
            sharing refuses handle clCreateEventFromEGLSyncKHR
                create_event_from_egl_sync_khr(context: cl_context, sync: CLeglSyncKHR,
                display: CLeglDisplayKHR);
            runtime refuses handle clCreateCommandQueueWithProperties
                create_command_queue_with_properties(context: cl_context, device: cl_device_id,
                properties: *const cl_queue_properties);
            runtime refuses handle clCreatePipe create_pipe(context: cl_context,
                flags: cl_mem_flags, pipe_packet_size: cl_uint, pipe_max_packets: cl_uint,
                properties: *const cl_pipe_properties);
            runtime refuses info clGetPipeInfo get_pipe_info(pipe: cl_mem, name: cl_pipe_info);
            runtime refuses pointer clSVMAlloc svm_alloc(context: cl_context,
                flags: cl_svm_mem_flags, size: usize, alignment: cl_uint);
            runtime ignores void clSVMFree svm_free(context: cl_context, svm_pointer: *mut c_void);
            runtime refuses enqueue clEnqueueSVMFree enqueue_svm_free(queue: cl_command_queue,
                num_svm_pointers: cl_uint, svm_pointers: *mut *mut c_void, pfn_free_func: SvmFree,
                user_data: *mut c_void);
            runtime refuses enqueue clEnqueueSVMMemcpy enqueue_svm_memcpy(queue: cl_command_queue,
                blocking_copy: cl_bool, dst_ptr: *mut c_void, src_ptr: *const c_void, size: usize);
            runtime refuses enqueue clEnqueueSVMMemFill
                enqueue_svm_mem_fill(queue: cl_command_queue, svm_ptr: *mut c_void,
                pattern: *const c_void, pattern_size: usize, size: usize);
            runtime refuses enqueue clEnqueueSVMMap enqueue_svm_map(queue: cl_command_queue,
                blocking_map: cl_bool, flags: cl_map_flags, svm_ptr: *mut c_void, size: usize);
            runtime refuses enqueue clEnqueueSVMUnmap enqueue_svm_unmap(queue: cl_command_queue,
                svm_ptr: *mut c_void);
            runtime refuses handle clCreateSamplerWithProperties
                create_sampler_with_properties(context: cl_context,
                sampler_properties: *const cl_sampler_properties);
            watched refuses status clSetKernelArgSVMPointer
                set_kernel_arg_svm_pointer(kernel: cl_kernel, arg_index: cl_uint,
                arg_value: *const c_void);
            runtime refuses status clSetKernelExecInfo set_kernel_exec_info(kernel: cl_kernel,
                name: cl_kernel_exec_info, param_value_size: usize, param_value: *const c_void);
            runtime refuses info clGetKernelSubGroupInfoKHR
                get_kernel_sub_group_info_khr(in_kernel: cl_kernel, in_device: cl_device_id,
                name: cl_kernel_sub_group_info, input_value_size: usize,
                input_value: *const c_void);
            watched refuses handle clCloneKernel clone_kernel(source_kernel: cl_kernel);
            runtime refuses handle clCreateProgramWithIL create_program_with_il(context: cl_context,
                il: *const c_void, length: usize);
            runtime refuses enqueue clEnqueueSVMMigrateMem
                enqueue_svm_migrate_mem(queue: cl_command_queue, num_svm_pointers: cl_uint,
                svm_pointers: *mut *const c_void, sizes: *const usize,
                flags: cl_mem_migration_flags);
            runtime refuses status clGetDeviceAndHostTimer
                get_device_and_host_timer(device: cl_device_id, device_timestamp: *mut cl_ulong,
                host_timestamp: *mut cl_ulong);
            runtime refuses status clGetHostTimer get_host_timer(device: cl_device_id,
                host_timestamp: *mut cl_ulong);
            runtime refuses info clGetKernelSubGroupInfo
                get_kernel_sub_group_info(kernel: cl_kernel, device: cl_device_id,
                name: cl_kernel_sub_group_info, input_value_size: usize,
                input_value: *const c_void);
            runtime refuses status clSetDefaultDeviceCommandQueue
                set_default_device_command_queue(context: cl_context, device: cl_device_id,
                queue: cl_command_queue);
            runtime refuses status clSetProgramReleaseCallback
                set_program_release_callback(program: cl_program, notify: ObjectCallback,
                user_data: *mut c_void);
            runtime refuses status clSetProgramSpecializationConstant
                set_program_specialization_constant(program: cl_program, spec_id: cl_uint,
                spec_size: usize, spec_value: *const c_void);
            runtime refuses handle clCreateBufferWithProperties
                create_buffer_with_properties(context: cl_context,
                properties: *const cl_mem_properties, flags: cl_mem_flags, size: usize,
                host_ptr: *mut c_void);
            watched refuses handle clCreateImageWithProperties
                create_image_with_properties(context: cl_context,
                properties: *const cl_mem_properties, flags: cl_mem_flags,
                image_format: *const cl_image_format, image_desc: *const cl_image_desc,
                host_ptr: *mut c_void);
            watched refuses status clSetContextDestructorCallback
                set_context_destructor_callback(context: cl_context, notify: ObjectCallback,
                user_data: *mut c_void);
            runtime refuses status clGetKernelSuggestedLocalWorkSize
                get_kernel_suggested_local_work_size(queue: cl_command_queue, kernel: cl_kernel,
                work_dim: cl_uint, global_work_offset: *const usize, global_work_size: *const usize,
                suggested_local_work_size: *mut usize);
        ] by_name [
            runtime answers status clIcdGetPlatformIDsKHR get_platform_ids(num_entries: cl_uint,
                platforms: *mut cl_platform_id, num_platforms: *mut cl_uint);
            runtime refuses handle clCreateProgramWithILKHR
                create_program_with_il(context: cl_context, il: *const c_void, length: usize);
            runtime refuses handle clCreateCommandQueueWithPropertiesKHR
                create_command_queue_with_properties(context: cl_context, device: cl_device_id,
                properties: *const cl_queue_properties);
            runtime refuses status clGetKernelSuggestedLocalWorkSizeKHR
                get_kernel_suggested_local_work_size(queue: cl_command_queue, kernel: cl_kernel,
                work_dim: cl_uint, global_work_offset: *const usize, global_work_size: *const usize,
                suggested_local_work_size: *mut usize);
            runtime refuses info clGetKernelSubGroupInfoKHR
                get_kernel_sub_group_info(kernel: cl_kernel, device: cl_device_id,
                name: cl_kernel_sub_group_info, input_value_size: usize,
                input_value: *const c_void);
            runtime refuses enqueue clEnqueueAcquireExternalMemObjectsKHR
                enqueue_acquire_external_mem_objects(queue: cl_command_queue, count: cl_uint,
                objects: *const cl_mem);
            runtime refuses enqueue clEnqueueReleaseExternalMemObjectsKHR
                enqueue_release_external_mem_objects(queue: cl_command_queue, count: cl_uint,
                objects: *const cl_mem);
            recorded refuses handle clCreateCommandBufferKHR
                create_command_buffer(num_queues: cl_uint, queues: *const cl_command_queue,
                properties: *const cl_properties);
            recorded refuses enqueue clEnqueueCommandBufferKHR
                enqueue_command_buffer(num_queues: cl_uint, queues: *mut cl_command_queue,
                command_buffer: *mut c_void);
            absent refuses enqueue clEnqueueWaitSemaphoresKHR
                enqueue_wait_semaphores(queue: cl_command_queue, count: cl_uint,
                semaphores: *const *mut c_void, payloads: *const cl_ulong);
            absent refuses enqueue clEnqueueSignalSemaphoresKHR
                enqueue_signal_semaphores(queue: cl_command_queue, count: cl_uint,
                semaphores: *const *mut c_void, payloads: *const cl_ulong);
            absent refuses enqueue clEnqueueMigrateMemObjectEXT
                enqueue_migrate_mem_object(queue: cl_command_queue, count: cl_uint,
                objects: *const cl_mem, flags: cl_mem_migration_flags);
            runtime refuses handle clHostMemAllocINTEL host_mem_alloc(context: cl_context,
                properties: *const cl_mem_properties_intel, size: usize, alignment: cl_uint);
            runtime refuses handle clDeviceMemAllocINTEL device_mem_alloc(context: cl_context,
                device: cl_device_id, properties: *const cl_mem_properties_intel, size: usize,
                alignment: cl_uint);
            runtime refuses handle clSharedMemAllocINTEL shared_mem_alloc(context: cl_context,
                device: cl_device_id, properties: *const cl_mem_properties_intel, size: usize,
                alignment: cl_uint);
            runtime ignores status clMemFreeINTEL mem_free(context: cl_context,
                memory: *mut c_void);
            runtime ignores status clMemBlockingFreeINTEL mem_blocking_free(context: cl_context,
                memory: *mut c_void);
            runtime refuses info clGetMemAllocInfoINTEL get_mem_alloc_info(context: cl_context,
                memory: *const c_void, name: cl_uint);
            watched refuses status clSetKernelArgMemPointerINTEL
                set_kernel_arg_mem_pointer(kernel: cl_kernel, arg_index: cl_uint,
                arg_value: *const c_void);
            runtime refuses enqueue clEnqueueMemFillINTEL enqueue_mem_fill(queue: cl_command_queue,
                to: *mut c_void, pattern: *const c_void, pattern_size: usize, size: usize);
            runtime refuses enqueue clEnqueueMemcpyINTEL enqueue_memcpy(queue: cl_command_queue,
                blocking: cl_bool, to: *mut c_void, from: *const c_void, size: usize);
            runtime refuses enqueue clEnqueueMemsetINTEL enqueue_memset(queue: cl_command_queue,
                to: *mut c_void, value: cl_int, size: usize);
            runtime refuses enqueue clEnqueueMemAdviseINTEL
                enqueue_mem_advise(queue: cl_command_queue, memory: *const c_void, size: usize,
                advice: cl_uint);
            runtime refuses enqueue clEnqueueMigrateMemINTEL
                enqueue_migrate_mem(queue: cl_command_queue, memory: *const c_void, size: usize,
                flags: cl_mem_migration_flags);
            absent refuses enqueue clEnqueueReadHostPipeINTEL
                enqueue_read_host_pipe(queue: cl_command_queue, program: cl_program,
                symbol: *const c_char, blocking: cl_bool, host: *mut c_void, size: usize);
            absent refuses enqueue clEnqueueWriteHostPipeINTEL
                enqueue_write_host_pipe(queue: cl_command_queue, program: cl_program,
                symbol: *const c_char, blocking: cl_bool, host: *const c_void, size: usize);
            absent refuses enqueue clEnqueueAcquireVA_APIMediaSurfacesINTEL
                enqueue_acquire_va_surfaces(queue: cl_command_queue, count: cl_uint,
                objects: *const cl_mem);
            absent refuses enqueue clEnqueueReleaseVA_APIMediaSurfacesINTEL
                enqueue_release_va_surfaces(queue: cl_command_queue, count: cl_uint,
                objects: *const cl_mem);
        ] }
    };
}
pub(crate) use entry_points;
