//! One object of each type, and a valid call of every entry point.

use std::ffi::{CStr, CString};

use harness::cl::{Format, Info};

use super::api::{ENTRIES, Entry, Owner, Parameter};
use crate::raw::leaked;
use crate::scene::*;

/// What a valid call is answered with, where the feature is optional and the device lacks it.
pub fn refusal(entry: &Entry) -> Option<cl_int> {
    match entry.name {
        _ if entry.owner == Owner::Nobody => Some(CL_INVALID_OPERATION),
        "clEnqueueNativeKernel"
        | "clCreatePipe"
        | "clSetDefaultDeviceCommandQueue"
        | "clSetProgramReleaseCallback" => Some(CL_INVALID_OPERATION),
        "clCreateSubDevices" | "clCreateProgramWithBuiltInKernels" => Some(CL_INVALID_VALUE),
        "clGetPipeInfo" => Some(CL_INVALID_MEM_OBJECT),
        "clSetProgramSpecializationConstant" => Some(CL_INVALID_SPEC_ID),
        _ => None,
    }
}

const IL: &[u8] = include_bytes!("../../../src/compiler/fixtures/arguments.spv");

pub struct World {
    scene: Scene,
    program: cl::Program,
    kernel: cl::Kernel,
    sampler: cl::Sampler,
    event: cl::Event,
    device: cl::Device,
    plain_buffer: cl::Mem,
    plain_image: cl::Mem,
    egl_object: cl::Mem,
    egl_image: gl::EglImage,
    egl_fence: gl::EglFence,
    canvas: Canvas,
    gl: gl::Context,
}

/// The handle of an object that is never released.
macro_rules! kept {
    ($object:expr) => {
        Box::leak(Box::new($object)).raw() as usize
    };
}

fn text(text: &CStr) -> usize {
    text.as_ptr() as usize
}

extern "C" fn ignore() {}

impl World {
    pub fn new() -> Self {
        let (gl, canvas) = (gl_context(), Canvas::new());
        let scene = Scene::new(&gl, &canvas).unwrap();
        let context = &scene.context;
        let program = context.build(KERNEL, "").unwrap();
        let (kernel, plain_buffer) = (
            program.kernel("invert").unwrap(),
            context.buffer(0, 4096).unwrap(),
        );
        kernel.set(0, &plain_buffer).unwrap();
        let egl_image = gl::EglImage::of_texture(&gl, Canvas::new().texture.name, 0).unwrap();
        let event = scene.queue.marker(&[]).unwrap();
        event.wait().unwrap();
        Self {
            sampler: context
                .sampler(false, CL_ADDRESS_NONE, CL_FILTER_NEAREST)
                .unwrap(),
            device: context.device().unwrap(),
            plain_image: context
                .image(0, CL_MEM_OBJECT_IMAGE2D, Format::RGBA8, [8, 8, 1])
                .unwrap(),
            egl_object: context.share_egl_image(0, &egl_image).unwrap(),
            egl_fence: gl::EglFence::new(gl.display()).unwrap(),
            program,
            kernel,
            plain_buffer,
            egl_image,
            event,
            scene,
            canvas,
            gl,
        }
    }

    pub fn assert_still_works(&self) {
        self.scene.queue.finish().unwrap();
        self.scene.frame(&self.canvas).unwrap();
    }

    /// Each C type of handle, with one such handle and the code for a bad one.
    pub fn handles(&self) -> [(&'static str, usize, cl_int); 9] {
        [
            (
                "cl_platform_id",
                self.device.platform().unwrap().raw(),
                CL_INVALID_PLATFORM,
            ),
            ("cl_device_id", self.device.raw(), CL_INVALID_DEVICE),
            ("cl_context", self.scene.context.raw(), CL_INVALID_CONTEXT),
            (
                "cl_command_queue",
                self.scene.queue.raw(),
                CL_INVALID_COMMAND_QUEUE,
            ),
            ("cl_mem", self.plain_buffer.raw(), CL_INVALID_MEM_OBJECT),
            ("cl_sampler", self.sampler.raw(), CL_INVALID_SAMPLER),
            ("cl_program", self.program.raw(), CL_INVALID_PROGRAM),
            ("cl_kernel", self.kernel.raw(), CL_INVALID_KERNEL),
            ("cl_event", self.event.raw(), CL_INVALID_EVENT),
        ]
        .map(|(c_type, handle, code)| (c_type, handle as usize, code))
    }

    fn handle(&self, c_type: &str) -> Option<usize> {
        let mut handles = self.handles().into_iter();
        handles
            .find(|(own, ..)| *own == c_type)
            .map(|(_, handle, _)| handle)
    }

    /// The driver's own slot, since the loader would answer for a bad first argument. For the
    /// layer, the loader's function, or null if it has none.
    pub fn function(&self, entry: &Entry) -> usize {
        let (name, platform) = (
            CString::new(entry.name).unwrap(),
            self.device.platform().unwrap(),
        );
        let slot = ENTRIES
            .iter()
            .position(|each| each.name == entry.name)
            .unwrap();
        unsafe {
            match entry.owner {
                _ if is_icd() => *(*platform.raw().cast::<*const usize>()).add(slot),
                Owner::Sharing => platform.function(entry.name).unwrap(),
                Owner::Driver => libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) as usize,
                Owner::Nobody => 0,
            }
        }
    }

    pub fn arguments(&self, entry: &Entry) -> Vec<usize> {
        let argument = |parameter| {
            self.special(entry.name, parameter)
                .or_else(|| self.sharing(entry.name, parameter))
                .or_else(|| self.programs(entry.name, parameter))
                .unwrap_or_else(|| self.usual(parameter))
        };
        entry.parameters().into_iter().map(argument).collect()
    }

    /// An argument that means the same in every call.
    fn usual(&self, (name, c_type): Parameter) -> usize {
        if let Some(handle) = self.handle(c_type).filter(|_| !name.contains("image")) {
            return handle;
        }
        if let Some(handle) = c_type
            .strip_prefix("*const ")
            .and_then(|item| self.handle(item))
        {
            return leaked(&[handle]);
        }
        match name {
            "dst_image" => self.plain_image.raw() as usize,
            "image" | "src_image" => self.scene.image.raw() as usize,
            "image_format" => leaked(&[Format::RGBA8]),
            "image_desc" => Box::into_raw(Box::new(Format::description(
                CL_MEM_OBJECT_IMAGE2D,
                [2, 2, 1],
            ))) as usize,
            "image_type" => CL_MEM_OBJECT_IMAGE2D as usize,
            "device_type" => CL_DEVICE_TYPE_ALL as usize,
            "addressing_mode" => CL_ADDRESS_NONE as usize,
            "filter_mode" => CL_FILTER_NEAREST as usize,
            "buffer_create_type" => CL_BUFFER_CREATE_TYPE_REGION as usize,
            "buffer_create_info" => leaked(&[0usize, 64]),
            "region" | "global_work_size" | "local_work_size" => leaked(&[1usize; 3]),
            "dst_origin" => leaked(&[4usize, 0, 0]),
            "dst_offset" => 64,
            "size" | "pattern_size" | "image_width" | "image_height" | "image_depth" => 4,
            "capacity" => 4096,
            "host_ptr" | "user_data" | "options" | "properties" | "sampler_properties" => 0,
            "notify" | "user_func" => ignore as *const () as usize,
            "map_flags" => CL_MAP_READ as usize,
            _ if c_type.starts_with('*') => leaked(&[0usize; 512]),
            "count" | "work_dim" => 1,
            _ => usize::from(name.starts_with("num_") || name.starts_with("blocking")),
        }
    }

    fn special(&self, call: &str, (name, c_type): Parameter) -> Option<usize> {
        let (context, queue) = (&self.scene.context, &self.scene.queue);
        let svm = || unsafe { clSVMAlloc(context.raw(), 0, 64, 0) } as usize;
        Some(match (call, name) {
            (_, "name") => query(call),
            ("clSetUserEventStatus", "event") => kept!(context.user_event().unwrap()),
            ("clGetEventProfilingInfo", "event") => {
                let timed = context
                    .queue_with(self.device, CL_QUEUE_PROFILING_ENABLE)
                    .unwrap();
                let event = timed.fill(&self.plain_buffer, 0u8, 0, 1).unwrap();
                event.wait().unwrap();
                kept!(event)
            }
            ("clEnqueueUnmapMemObject", "mapped_ptr") => {
                let map = ENTRIES
                    .iter()
                    .find(|entry| entry.name == "clEnqueueMapBuffer")?;
                unsafe { crate::raw::call(self.function(map), &self.arguments(map)) }
            }
            ("clCreateSubDevices", "properties") => {
                leaked(&[CL_DEVICE_PARTITION_EQUALLY as usize, 1, 0])
            }
            ("clEnqueueSVMMap", "flags") => CL_MAP_READ as usize,
            ("clEnqueueSVMUnmap", "svm_ptr") => {
                let (memory, none) = (svm(), std::ptr::null_mut());
                unsafe {
                    clEnqueueSVMMap(
                        queue.raw(),
                        CL_TRUE,
                        CL_MAP_READ,
                        memory as _,
                        4,
                        0,
                        none,
                        none,
                    )
                };
                memory
            }
            (_, "svm_ptr" | "svm_pointer") | ("clSetKernelArgSVMPointer", "arg_value") => svm(),
            (_, "svm_pointers") | ("clSetKernelExecInfo", "param_value") => leaked(&[svm()]),
            (_, "func_name") => text(c"clGetGLContextInfoKHR"),
            // A release needs a reference to take.
            _ if call.starts_with("clRelease") && !call.ends_with("EXT") => {
                let retain = call.replace("Release", "Retain");
                let (retain, handle) = (
                    ENTRIES.iter().find(|entry| entry.name == retain)?,
                    self.handle(c_type)?,
                );
                assert_eq!(retain.call(self.function(retain), &[handle]), CL_SUCCESS);
                handle
            }
            _ => return None,
        })
    }

    fn sharing(&self, call: &str, (name, _): Parameter) -> Option<usize> {
        Some(match (call, name) {
            (
                "clGetGLContextInfoKHR" | "clCreateContext" | "clCreateContextFromType",
                "properties",
            ) => {
                let platform = [
                    CL_CONTEXT_PLATFORM as isize,
                    self.device.info::<isize>(CL_DEVICE_PLATFORM).unwrap(),
                ];
                leaked(&[&platform[..], &self.gl.properties(), &[0]].concat())
            }
            ("clCreateFromGLTexture3D", "target") => raw::TEXTURE_3D as usize,
            ("clCreateFromGLTexture3D", "texture") => {
                gl::Texture::with_storage(raw::TEXTURE_3D, raw::RGBA8, [2; 3], 1).name as usize
            }
            (_, "target") => raw::TEXTURE_2D as usize,
            (_, "texture") => self.canvas.texture.name as usize,
            (_, "bufobj") => self.canvas.buffer.name as usize,
            (_, "renderbuffer") => gl::Renderbuffer::new(raw::RGBA8, 2, 2).name as usize,
            (_, "egldisplay" | "display") => self.gl.display().raw() as usize,
            (_, "eglimage") => self.egl_image.raw() as usize,
            ("clCreateEventFromEGLSyncKHR", "sync") => self.egl_fence.raw() as usize,
            (_, "sync") => gl::Fence::insert().raw() as usize,
            (_, "mem_objects") if call.contains("EGL") => leaked(&[self.egl_object.raw()]),
            (_, "mem_objects") => leaked(&[self.scene.image.raw()]),
            (_, "mem") if call.starts_with("clGetGL") => self.scene.image.raw() as usize,
            _ => return None,
        })
    }

    fn programs(&self, call: &str, (name, _): Parameter) -> Option<usize> {
        let (context, binary) = (&self.scene.context, || {
            self.program.binaries().unwrap().remove(0)
        });
        Some(match (call, name) {
            ("clBuildProgram" | "clCompileProgram", "program") => {
                kept!(context.program(KERNEL).unwrap())
            }
            ("clSetProgramSpecializationConstant", "program") if is_icd() => {
                kept!(context.program_from_il(IL).unwrap())
            }
            ("clLinkProgram", "input_programs") if is_icd() => {
                let (program, compile) = (
                    kept!(context.program(KERNEL).unwrap()),
                    clCompileProgram as *const (),
                );
                unsafe { crate::raw::call(compile as usize, &[program]) };
                leaked(&[program])
            }
            ("clCreateProgramWithBinary", "lengths") => leaked(&[binary().len()]),
            ("clSetKernelArgSVMPointer", "kernel") => kept!(self.program.kernel("invert").unwrap()),
            (_, "binaries") => leaked(&[leaked(&binary())]),
            (_, "strings") => leaked(&[leaked(CString::new(KERNEL).unwrap().as_bytes_with_nul())]),
            (_, "header_include_names") => leaked(&[text(c"header.h")]),
            (_, "kernel_name" | "kernel_names") => text(c"invert"),
            (_, "il") => IL.as_ptr() as usize,
            (_, "length") => IL.len(),
            (_, "arg_size" | "input_value_size" | "param_value_size" | "spec_size") => 8,
            (_, "arg_value") => leaked(&[self.plain_buffer.raw()]),
            (_, "input_value") => leaked(&[16usize]),
            _ => return None,
        })
    }
}

/// One thing that can be asked, or set, with this call.
fn query(call: &str) -> usize {
    (match call {
        "clGetPlatformInfo" => CL_PLATFORM_EXTENSIONS,
        "clGetDeviceInfo" => CL_DEVICE_EXTENSIONS,
        "clGetContextInfo" => CL_CONTEXT_PROPERTIES,
        "clGetCommandQueueInfo" => CL_QUEUE_CONTEXT,
        "clGetMemObjectInfo" | "clGetPipeInfo" => CL_MEM_FLAGS,
        "clGetImageInfo" => CL_IMAGE_FORMAT,
        "clGetSamplerInfo" => CL_SAMPLER_CONTEXT,
        "clGetProgramInfo" => CL_PROGRAM_SOURCE,
        "clGetProgramBuildInfo" => CL_PROGRAM_BUILD_STATUS,
        "clGetKernelInfo" => CL_KERNEL_FUNCTION_NAME,
        "clGetKernelArgInfo" => CL_KERNEL_ARG_ADDRESS_QUALIFIER,
        "clGetKernelWorkGroupInfo" => CL_KERNEL_WORK_GROUP_SIZE,
        "clGetKernelSubGroupInfo" | "clGetKernelSubGroupInfoKHR" => {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE
        }
        "clSetKernelExecInfo" => CL_KERNEL_EXEC_INFO_SVM_PTRS,
        "clGetEventInfo" => CL_EVENT_COMMAND_TYPE,
        "clGetEventProfilingInfo" => CL_PROFILING_COMMAND_END,
        "clGetGLTextureInfo" => CL_GL_TEXTURE_TARGET,
        "clGetGLContextInfoKHR" => CL_DEVICES_FOR_GL_CONTEXT_KHR,
        other => panic!("no query is known for {other}"),
    }) as usize
}
