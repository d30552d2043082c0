//! Multisample textures, in which each sample has a value of its own.

use super::runner::check_values;
use super::{Channel, Failure, Outcome, Runner, TexelFormat, texels};
use crate::cl::{self, Mem, sys};
use crate::gl::{self, Framebuffer, Texture, raw};

fn kind_of(format: &TexelFormat) -> &'static str {
    match format.channel {
        _ if format.is_depth() => "depth",
        Channel::Signed => "int",
        Channel::Unsigned => "uint",
        _ => "float",
    }
}

/// A multisample texture of [`Self::SIZE`], with [`Self::SAMPLES`] samples.
pub struct Multisampled {
    pub texture: Texture,
    format: &'static TexelFormat,
    pub layers: usize,
}

impl Multisampled {
    pub const SIZE: [usize; 2] = [67, 5];
    pub const SAMPLES: usize = 4;

    /// With no `layers` it is no array. `None` if GL cannot render to the format.
    pub fn new(format: &'static TexelFormat, layers: Option<usize>) -> Option<Self> {
        let (internal, [width, height]) = (format.internal, Self::SIZE.map(|n| n as i32));
        let texture = Texture::empty(match layers {
            Some(_) => raw::TEXTURE_2D_MULTISAMPLE_ARRAY,
            None => raw::TEXTURE_2D_MULTISAMPLE,
        });
        let (target, samples) = (texture.target, Self::SAMPLES as i32);
        // SAFETY: no memory is passed.
        unsafe {
            match layers.map(|layers| layers as i32) {
                Some(layers) => {
                    raw::TexImage3DMultisample(target, samples, internal, width, height, layers, 0)
                }
                None if gl::is_es() => {
                    raw::TexStorage2DMultisample(target, samples, internal, width, height, 0)
                }
                None => raw::TexImage2DMultisample(target, samples, internal, width, height, 0),
            }
        }
        let layers = layers.unwrap_or(1);
        (gl::error() == 0).then_some(Self {
            texture,
            format,
            layers,
        })
    }

    pub fn share(&self, context: &cl::Context, flags: u64) -> cl::Result<Mem> {
        let Texture { target, name } = self.texture;
        context.share_texture(flags, target, 0, name)
    }

    /// Draws a texel of its own to every sample, and returns them in the order that a kernel reads.
    fn draw(&self, seed: u32) -> Result<Vec<u8>, Failure> {
        let (format, size) = (
            self.format,
            [Self::SIZE[0], Self::SIZE[1], self.layers * Self::SAMPLES],
        );
        let drawn = texels(format, size.iter().product(), seed);
        let source = Texture::empty(raw::TEXTURE_2D_ARRAY);
        source.define(0, format.internal, size, format.transfer, &drawn);
        let fetch = "texelFetch(source, ivec3(gl_FragCoord.xy, slice), 0)";
        let (prefix, output) = match kind_of(format) {
            "depth" => ("", format!("gl_FragDepth = {fetch}.r")),
            "float" => ("", format!("colour = {fetch}")),
            kind => (&kind[..1], format!("colour = {fetch}")),
        };
        let program = gl::Program::fragment(&format!(
            "uniform highp {prefix}sampler2DArray source;
             uniform int slice;
             out {prefix}vec4 colour;
             void main() {{ {output}; }}"
        ));
        let program = program.map_err(|error| Failure(error.to_string()))?;
        let framebuffer = Framebuffer::empty();
        let point = match format.is_depth() {
            true => raw::DEPTH_ATTACHMENT,
            false => raw::COLOR_ATTACHMENT0,
        };
        let Texture { target, name } = self.texture;
        // SAFETY: no memory is passed.
        unsafe {
            raw::Viewport(0, 0, Self::SIZE[0] as i32, Self::SIZE[1] as i32);
            raw::Enable(raw::SAMPLE_MASK);
            raw::Enable(raw::DEPTH_TEST);
            raw::DepthFunc(raw::ALWAYS);
            raw::Disable(raw::DITHER);
            if !gl::is_es() {
                raw::Enable(raw::FRAMEBUFFER_SRGB);
            }
            for slice in 0..size[2] {
                match target {
                    raw::TEXTURE_2D_MULTISAMPLE => {
                        raw::FramebufferTexture2D(raw::FRAMEBUFFER, point, target, name, 0)
                    }
                    _ => raw::FramebufferTextureLayer(
                        raw::FRAMEBUFFER,
                        point,
                        name,
                        0,
                        (slice / Self::SAMPLES) as i32,
                    ),
                }
                raw::SampleMaski(0, 1 << (slice % Self::SAMPLES));
                program.set(c"slice", slice as i32);
                program.cover();
            }
            raw::Disable(raw::SAMPLE_MASK);
            raw::Disable(raw::DEPTH_TEST);
            if !gl::is_es() {
                raw::Disable(raw::FRAMEBUFFER_SRGB);
            }
        }
        framebuffer.delete();
        source.delete();
        match gl::error() {
            0 => Ok(drawn),
            error => Err(Failure(format!(
                "GL does not draw the samples: error {error:#x}"
            ))),
        }
    }
}

impl Runner {
    /// Two frames on an array of two layers.
    pub fn check_samples(&self, format: &'static TexelFormat) -> Outcome {
        if !self.kernels.device.has_extension("cl_khr_gl_msaa_sharing") {
            return Outcome::Absent("the device lacks cl_khr_gl_msaa_sharing".into());
        }
        let Some(subject) = Multisampled::new(format, Some(2)) else {
            return Outcome::Absent("GL has no multisample texture of this format".into());
        };
        self.settle_gl();
        let shared = subject.share(&self.kernels.context, sys::CL_MEM_READ_ONLY);
        let outcome = shared.map_or_else(Outcome::Refused, |image| {
            let checked = (1..3).try_for_each(|seed| self.sample_frame(&subject, &image, seed));
            self.note_routing(&image);
            checked.into()
        });
        subject.texture.delete();
        outcome
    }

    /// GL draws to every sample, and a kernel must read just that.
    pub fn sample_frame(
        &self,
        subject: &Multisampled,
        image: &Mem,
        seed: u32,
    ) -> Result<(), Failure> {
        let shape = match subject.texture.target {
            raw::TEXTURE_2D_MULTISAMPLE => "flat",
            _ => "array",
        };
        let name = format!("{shape}_{}", kind_of(subject.format));
        let kernel = self.kernels.sample_program()?.kernel(&name)?;
        let [width, height] = Multisampled::SIZE;
        let size = [width, height, subject.layers * Multisampled::SAMPLES];
        let bytes = size.iter().product::<usize>() * size_of::<[u32; 4]>();
        let values = self.kernels.context.buffer(0, bytes)?;
        let drawn = subject.draw(seed)?;
        self.holding(&[image], || {
            self.queue().run(&kernel, &[image, &values], &size)?;
            check_values(subject.format, &self.queue().read(&values)?, &drawn)
        })
    }
}
