//! The OpenCL side of a check: texels in and out of an image, by kernel or by host copy.

use std::sync::OnceLock;

use super::{Channel, TexelFormat, pattern};
use crate::cl::{self, Argument, Info, Mem, sys};

/// One work-group size for every launch, since some drivers compile anew for each.
const GROUP: usize = 16;

pub(super) struct Kernels {
    pub context: cl::Context,
    pub queue: cl::Queue,
    pub device: cl::Device,
    /// For float, int and uint images, each built when it is first needed.
    programs: [OnceLock<cl::Result<cl::Program>>; 3],
    sample_program: OnceLock<cl::Result<cl::Program>>,
}

impl Kernels {
    pub fn new(context: &cl::Context, queue: cl::Queue) -> cl::Result<Self> {
        let kernels = Self {
            device: context.device()?,
            context: context.clone(),
            queue,
            programs: Default::default(),
            sample_program: OnceLock::new(),
        };
        kernels.program(Channel::Float)?;
        Ok(kernels)
    }

    fn program(&self, channel: Channel) -> cl::Result<cl::Program> {
        let has_depth = || self.device.has_extension("cl_khr_depth_images");
        let (index, suffix, texel) = match channel {
            Channel::Signed => (1, "i", "int4"),
            Channel::Unsigned => (2, "ui", "uint4"),
            _ => (0, "f", "float4"),
        };
        let build = || {
            let depth = if index == 0 && has_depth() {
                " -DDEPTH"
            } else {
                ""
            };
            let options = format!(
                "-DREAD=read_image{suffix} -DWRITE=write_image{suffix} -DAS_TEXEL=as_{texel}{depth}"
            );
            self.context.build(include_str!("kernels.cl"), &options)
        };
        self.programs[index].get_or_init(build).clone()
    }

    /// The kernels that read multisample images.
    pub fn sample_program(&self) -> cl::Result<cl::Program> {
        let build = || self.context.build(include_str!("multisample.cl"), "");
        self.sample_program.get_or_init(build).clone()
    }

    fn launch(
        &self,
        channel: Channel,
        name: &str,
        arguments: &[&dyn Argument],
        count: usize,
    ) -> cl::Result<()> {
        let kernel = self.program(channel)?.kernel(name)?;
        kernel.set_all(arguments)?;
        self.queue
            .launch(
                &kernel,
                &[count.next_multiple_of(GROUP)],
                Some(&[GROUP]),
                &[],
            )
            .map(drop)
    }

    fn launch_on_image(
        &self,
        verb: &str,
        image: &Mem,
        format: &TexelFormat,
        values: &Mem,
    ) -> cl::Result<()> {
        let kind = match image.info(sys::CL_MEM_TYPE)? {
            sys::CL_MEM_OBJECT_IMAGE1D => "1d",
            sys::CL_MEM_OBJECT_IMAGE1D_BUFFER => "1d_buffer",
            sys::CL_MEM_OBJECT_IMAGE1D_ARRAY => "1d_array",
            sys::CL_MEM_OBJECT_IMAGE2D => "2d",
            sys::CL_MEM_OBJECT_IMAGE2D_ARRAY => "2d_array",
            _ => "3d",
        };
        let depth = if format.is_depth() { "_depth" } else { "" };
        let [width, height, layers] = image.region()?;
        let count = width * height * layers;
        let shape = [width, height, count, 0].map(|n| n as i32);
        self.launch(
            format.channel,
            &format!("{verb}_image{kind}{depth}_t"),
            &[image, values, &shape],
            count,
        )
    }

    pub fn read(&self, image: &Mem, format: &TexelFormat) -> cl::Result<Vec<[u32; 4]>> {
        let count: usize = image.region()?.iter().product();
        let values = self.context.buffer(0, count * size_of::<[u32; 4]>())?;
        self.launch_on_image("read", image, format, &values)?;
        self.queue.read(&values)
    }

    /// Writes from the host where the device declares that its kernels cannot.
    pub fn write(&self, image: &Mem, format: &TexelFormat, texels: &[u8]) -> cl::Result<()> {
        let needs = [
            (format.channel == Channel::Srgb, "cl_khr_srgb_image_writes"),
            (
                image.info::<u32>(sys::CL_MEM_TYPE)? == sys::CL_MEM_OBJECT_IMAGE3D,
                "cl_khr_3d_image_writes",
            ),
        ];
        if needs
            .iter()
            .any(|(needed, extension)| *needed && !self.device.has_extension(extension))
        {
            return self.write_from_host(image, &pattern::shown(format, texels));
        }
        let values = self.context.buffer_from(&pattern::values(format, texels))?;
        self.launch_on_image("write", image, format, &values)
    }

    pub fn read_to_host(&self, image: &Mem) -> cl::Result<Vec<u8>> {
        self.queue.read_image(image)
    }

    pub fn write_from_host(&self, image: &Mem, texels: &[u8]) -> cl::Result<()> {
        self.queue.write_image(image, texels).map(drop)
    }

    /// Word `i` is XORed with `key + i`.
    pub fn scramble(&self, buffer: &Mem, key: u32) -> cl::Result<()> {
        let count = buffer.size()? / 4;
        self.launch(
            Channel::Float,
            "scramble",
            &[buffer, &(count as u32), &key],
            count,
        )
    }
}
