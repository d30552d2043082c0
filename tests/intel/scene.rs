//! A GL context on iris and an OpenCL context sharing with it, each made to show what it reaches.

use std::cell::RefCell;
use std::collections::HashMap;

use harness::cl::{self, Info, Mem, sys::*};
use harness::gl::{self, Texture, raw};
use support::Process;

use crate::journal::{Journal, Place};

const KERNELS: &str = "
    kernel void touch(global uint *words) { words[get_global_id(0)] += 1; }
    kernel void paint(write_only image2d_t image) { write_imagef(image, (int2)0, (float4)1); }
    #define READER(type, at) kernel void read_##type(read_only type image, global float4 *out) \\
        { *out = read_imagef(image, at); }
    READER(image1d_t, 0)
    READER(image1d_buffer_t, 0)
    READER(image1d_array_t, (int2)0)
    READER(image2d_t, (int2)0)
    READER(image2d_array_t, (int4)0)
    READER(image3d_t, (int4)0)";

/// The canary cannot pass where no shader runs, and a forced route skips it.
pub fn forcing(route: &str) -> Process {
    Process::new().env("ZEGLASS_ROUTE", route).label(route)
}

pub fn routing(shared: &Mem) -> cl::Routing {
    shared.routing().unwrap().expect("zeglass shares it")
}

pub fn rgba8(width: usize, height: usize) -> Texture {
    Texture::with_storage(raw::TEXTURE_2D, raw::RGBA8, [width, height, 1], 1)
}

/// Calls a `clEnqueue*` function, without its queue and its last three arguments. It asks for no
/// event, since one would send the command off by itself.
macro_rules! enqueue {
    ($scene:expr, $name:ident($($argument:expr),*)) => {{
        let (queue, no_waits, no_event) = ($scene.queue.raw(), std::ptr::null(), std::ptr::null_mut());
        // SAFETY: each test keeps the memory that it names until the command is complete.
        let code = unsafe { $name(queue, $($argument,)* 0, no_waits, no_event) };
        support::assert_raw_code(code, CL_SUCCESS);
    }};
}
pub(crate) use enqueue;

pub struct Scene {
    pub queue: cl::Queue,
    pub program: cl::Program,
    result: Mem,
    pub context: cl::Context,
    shaders: RefCell<HashMap<String, gl::Program>>,
    pub gl: gl::Context,
}

impl Scene {
    pub fn new() -> Self {
        Journal::take();
        let gl = support::gl_context();
        let context = cl::Context::sharing(cl::Device::first().unwrap(), &gl).unwrap();
        let output = gl::Buffer::new(&[0u32; 4]);
        // SAFETY: no memory is passed.
        unsafe { raw::BindBufferBase(raw::SHADER_STORAGE_BUFFER, 1, output.name) };
        Self {
            queue: context.queue().unwrap(),
            program: context.build(KERNELS, "").unwrap(),
            result: context.buffer(0, 16).unwrap(),
            context,
            shaders: RefCell::default(),
            gl,
        }
    }

    pub fn share(&self, texture: &Texture) -> cl::Result<Mem> {
        self.context
            .share_texture(CL_MEM_READ_WRITE, texture.target, 0, texture.name)
    }

    pub fn share_buffer(&self, buffer: &gl::Buffer) -> Mem {
        let shared = self.context.share_buffer(CL_MEM_READ_WRITE, buffer.name);
        shared.unwrap()
    }

    /// Enqueues a kernel that takes `memory`, which may be a buffer or any colour image.
    pub fn launch(&self, memory: &Mem) -> cl::Result<cl::Event> {
        let image = match memory.info(CL_MEM_TYPE)? {
            CL_MEM_OBJECT_BUFFER => {
                return self
                    .queue
                    .run(&self.program.kernel("touch")?, &[memory], &[1]);
            }
            CL_MEM_OBJECT_IMAGE1D => "image1d_t",
            CL_MEM_OBJECT_IMAGE1D_BUFFER => "image1d_buffer_t",
            CL_MEM_OBJECT_IMAGE1D_ARRAY => "image1d_array_t",
            CL_MEM_OBJECT_IMAGE2D_ARRAY => "image2d_array_t",
            CL_MEM_OBJECT_IMAGE3D => "image3d_t",
            _ => "image2d_t",
        };
        let kernel = self.program.kernel(&format!("read_{image}"))?;
        self.queue.run(&kernel, &[memory, &self.result], &[1])
    }

    /// Enqueues `groups` groups of one work-item of a kernel, with no event.
    pub fn start(&self, kernel: &str, arguments: &[&dyn cl::Argument], groups: usize) {
        let kernel = self.program.kernel(kernel).unwrap();
        kernel.set_all(arguments).unwrap();
        enqueue!(
            self,
            clEnqueueNDRangeKernel(kernel.raw(), 1, std::ptr::null(), &groups, &1)
        );
    }

    /// What both drivers submit for one frame of acquire, launch, release and finish.
    #[track_caller]
    pub fn frame(&self, shared: &Mem) -> Journal {
        Journal::during(|| {
            drop(
                self.queue
                    .holding(&[shared], || self.launch(shared))
                    .unwrap(),
            )
        })
    }

    /// What iris reaches when it samples the texture that is bound to `target`.
    pub fn sample(&self, target: u32) -> Journal {
        let (sampler, read) = match target {
            raw::TEXTURE_1D => ("1D", "texture(image, 0.0)"),
            raw::TEXTURE_1D_ARRAY => ("1DArray", "texture(image, vec2(0))"),
            raw::TEXTURE_BUFFER => ("Buffer", "texelFetch(image, 0)"),
            raw::TEXTURE_2D => ("2D", "texture(image, vec2(0))"),
            raw::TEXTURE_RECTANGLE => ("2DRect", "texture(image, vec2(0))"),
            raw::TEXTURE_2D_ARRAY => ("2DArray", "texture(image, vec3(0))"),
            raw::TEXTURE_3D => ("3D", "texture(image, vec3(0))"),
            _ => ("Cube", "texture(image, vec3(1))"),
        };
        self.dispatch(&format!("uniform sampler{sampler} image;"), read)
    }

    /// What iris reaches when it loads from image unit 0, which has one float a texel.
    pub fn load_from_image_unit(&self) -> Journal {
        let declaration = "layout(r32f) readonly uniform image2D image;";
        self.dispatch(declaration, "imageLoad(image, ivec2(0))")
    }

    /// Where iris finds the storage buffer at binding 0, which has `size` bytes.
    #[track_caller]
    pub fn storage_buffer(&self, size: usize) -> Place {
        let seen = self.dispatch("layout(binding = 0) buffer In { vec4 first; };", "first");
        let found = seen.buffers().find(|buffer| buffer.elements == size);
        found.expect("iris reaches the buffer").place
    }

    /// What iris reaches when it draws from vertex attribute 0 to the bound framebuffer.
    pub fn draw(&self) -> Journal {
        let stages = [
            (
                raw::VERTEX_SHADER,
                "layout(location = 0) in vec4 at; void main() { gl_Position = at; }",
            ),
            (
                raw::FRAGMENT_SHADER,
                "out vec4 colour; void main() { colour = vec4(1); }",
            ),
        ];
        // SAFETY: the vertices are in a buffer, or constant.
        self.submit(&stages, || unsafe { raw::DrawArrays(raw::TRIANGLES, 0, 3) })
    }

    fn dispatch(&self, declaration: &str, value: &str) -> Journal {
        let source = format!(
            "layout(local_size_x = 1) in; layout(binding = 1) buffer Out {{ vec4 result; }};
             {declaration} void main() {{ result = {value}; }}"
        );
        // SAFETY: no memory is passed.
        let work = || unsafe { raw::DispatchCompute(1, 1, 1) };
        self.submit(&[(raw::COMPUTE_SHADER, &source)], work)
    }

    fn submit(&self, stages: &[(u32, &str)], work: impl FnOnce()) -> Journal {
        let mut shaders = self.shaders.borrow_mut();
        let program = shaders
            .entry(stages[0].1.to_owned())
            .or_insert_with(|| gl::Program::new(stages).unwrap());
        // SAFETY: no memory is passed.
        unsafe { raw::UseProgram(program.name) };
        let journal = Journal::during(|| {
            work();
            gl::finish();
        });
        assert_eq!(gl::error(), raw::NO_ERROR);
        journal.last_work()
    }
}

/// Binds a new vertex array, whose attribute 0 comes from `vertices` if there are any.
pub fn bind_vertex_array(vertices: Option<&gl::Buffer>) {
    let mut array = 0;
    // SAFETY: there is room for one name, and the pointer is an offset into the buffer.
    unsafe {
        raw::GenVertexArrays(1, &raw mut array);
        raw::BindVertexArray(array);
        if let Some(vertices) = vertices {
            vertices.bind();
            raw::VertexAttribPointer(0, 4, raw::FLOAT, raw::FALSE, 0, std::ptr::null());
            raw::EnableVertexAttribArray(0);
        }
    }
}

pub fn bind_storage_buffer(buffer: &gl::Buffer) {
    // SAFETY: no memory is passed.
    unsafe { raw::BindBufferBase(raw::SHADER_STORAGE_BUFFER, 0, buffer.name) };
}
