//! One frame: a kernel moves the particles, GL draws their light, a second kernel develops it.

use anyhow::{Result, anyhow, ensure};
use harness::cl::sys::{CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
use harness::cl::{self, Kernel, Mem, Queue};
use harness::gl::{self, Buffer, Framebuffer, Texture, Transfer, raw};

const PARTICLES: usize = 1 << 17;

/// `Particle` in `kernels.cl`: two vertex attributes.
type Particle = [[f32; 4]; 2];

pub struct Galaxy {
    size: [usize; 2],
    queue: Queue,
    animate: Kernel,
    develop: Kernel,
    particles: Mem,
    light: Mem,
    picture: Mem,
    light_target: Framebuffer,
    picture_source: Framebuffer,
}

impl Galaxy {
    /// Calls `shared` with each object and its name just after sharing it.
    pub fn new(
        context: &cl::Context,
        size: [usize; 2],
        shared: impl Fn(&str, &cl::Mem),
    ) -> Result<Self> {
        let program = context.build(include_str!("kernels.cl"), "")?;
        let vertices = Buffer::new(&vec![Particle::default(); PARTICLES]);
        let particles = context.share_buffer(CL_MEM_WRITE_ONLY, vertices.name)?;
        shared("the vertex buffer", &particles);

        let texture = |name, format, flags| {
            let texture = Texture::with_storage(raw::TEXTURE_2D, format, [size[0], size[1], 1], 1);
            let image = context.share_texture(flags, texture.target, 0, texture.name)?;
            shared(name, &image);
            anyhow::Ok((image, Framebuffer::of(&texture)))
        };
        let (light, light_target) = texture("the light texture", raw::RGBA32F, CL_MEM_READ_ONLY)?;
        let (picture, picture_source) = texture("the picture", raw::RGBA8, CL_MEM_WRITE_ONLY)?;
        prepare_to_draw(&vertices, size)?;
        Ok(Self {
            size,
            queue: context.queue()?,
            animate: program.kernel("animate")?,
            develop: program.kernel("develop")?,
            particles,
            light,
            picture,
            light_target,
            picture_source,
        })
    }

    /// Finishes at each hand-over, so that it also runs on drivers without `cl_khr_gl_event`.
    pub fn draw(&self, time: f32) -> Result<()> {
        let Self {
            queue,
            particles,
            light,
            picture,
            ..
        } = self;
        gl::finish();
        queue.holding(&[particles], || {
            queue.run(&self.animate, &[particles, &time], &[PARTICLES])
        })?;

        self.light_target.clear([0.0; 4]);
        // SAFETY: the vertex buffer holds this many particles.
        unsafe { raw::DrawArrays(raw::POINTS, 0, PARTICLES as i32) };
        gl::finish();

        queue.holding(&[light, picture], || {
            queue.run(&self.develop, &[light, picture], &self.size)
        })?;
        let error = gl::error();
        ensure!(error == raw::NO_ERROR, "OpenGL error {error:#x}");
        Ok(())
    }

    /// The last frame, and its size.
    pub fn picture(&self) -> (&Framebuffer, [usize; 2]) {
        (&self.picture_source, self.size)
    }

    pub fn pixels(&self) -> Vec<[u8; 4]> {
        self.picture_source.read(self.size, Transfer::RGBA8)
    }
}

fn prepare_to_draw(vertices: &Buffer, [width, height]: [usize; 2]) -> Result<()> {
    let program = gl::Program::new(&[
        (raw::VERTEX_SHADER, include_str!("particle.vert")),
        (raw::FRAGMENT_SHADER, include_str!("particle.frag")),
    ])
    .map_err(|error| anyhow!("{error}"))?;
    vertices.bind();
    // SAFETY: the name ends in a NUL, and the attribute pointers are offsets into a bound buffer.
    unsafe {
        let picture = raw::GetUniformLocation(program.name, c"picture".as_ptr());
        raw::Uniform2f(picture, width as f32, height as f32);
        let mut array = 0;
        raw::GenVertexArrays(1, &raw mut array);
        raw::BindVertexArray(array);
        for attribute in 0..2 {
            let offset = std::ptr::without_provenance(attribute as usize * size_of::<[f32; 4]>());
            let stride = size_of::<Particle>() as i32;
            raw::EnableVertexAttribArray(attribute);
            raw::VertexAttribPointer(attribute, 4, raw::FLOAT, raw::FALSE, stride, offset);
        }
        raw::Enable(raw::PROGRAM_POINT_SIZE);
        raw::Enable(raw::BLEND);
        raw::BlendFunc(raw::ONE, raw::ONE_MINUS_SRC1_COLOR);
    }
    Ok(())
}
