//! Reads each sample of a multisample texture as a slice of its own.
//!
//! No transfer reaches samples, so a shader fetches them. It works on a private copy of one layer,
//! which has neither the application's swizzle nor its stencil mode.

use crate::gl::context::hidden::Undo;
use crate::gl::error::require;
use crate::gl::sys::*;
use crate::gl::{
    Channels, Component, Format, Hidden, Image, Object, Pixels, Region, Result, Target, Widening,
};

/// The formats that the samples pass through.
struct Passage {
    /// The internal format of the private copy.
    copy: GLenum,
    /// Of the image that the shader fills with one sample.
    plane: Format,
    /// What that is read as. It has the size of a texel that is shown.
    read_as: Format,
    is_srgb: bool,
}

impl Passage {
    /// A format that OpenCL has too goes as unsigned integers, so that no bit changes.
    fn of(image: &Image, internal: GLenum) -> Self {
        let Format {
            channels,
            component,
        } = image.format;
        let keeps_bits = !image.is_unsized && image.widening == Widening::None;
        let read_as = match channels {
            Channels::Depth => Format::new(Channels::R, component),
            Channels::DepthStencil => Format::new(Channels::R, Component::Float32),
            Channels::Bgra => image.format,
            _ if keeps_bits => {
                let raw = image.format.as_raw_bits();
                return Self {
                    copy: raw.internal(),
                    plane: raw,
                    read_as: raw,
                    is_srgb: false,
                };
            }
            Channels::Srgba => Format::new(Channels::Rgba, component),
            _ => image.format,
        };
        Self {
            copy: internal,
            plane: read_as.unswapped(),
            read_as,
            is_srgb: channels == Channels::Srgba,
        }
    }

    fn shader(&self) -> String {
        use Component::*;
        let prefix = match self.plane.component {
            Int8 | Int16 | Int32 => "i",
            Uint8 | Uint16 | Uint32 => "u",
            _ => "",
        };
        let srgb = if self.is_srgb { "#define SRGB\n" } else { "" };
        let source = include_str!("multisample.comp");
        format!(
            "#define SAMPLER {prefix}sampler2DMS\n#define IMAGE {prefix}image2D\n{srgb}{source}"
        )
    }
}

impl Hidden<'_> {
    /// Slice `layer * samples + sample` of `to` gets that sample of that layer.
    pub(super) fn read_samples(
        &self,
        texture: Object,
        image: &Image,
        samples: usize,
        mut to: Pixels,
    ) -> Result<()> {
        require!(
            self.group.capabilities().largest_shader_buffer > 0,
            Operation,
            "reading the samples of {texture} needs OpenGL 4.3, and the driver has {}",
            self.gl.string(GL_VERSION)
        );
        let bound = self.bind(texture)?;
        let passage = Passage::of(image, self.level_shape(texture.target.name, 0).1);
        drop(bound);
        let Region { origin, size } = to.region();
        let plane_size = [size[0], size[1], 1];
        let copy = self.create_multisample(passage.copy, plane_size, samples)?;
        let _copy = self.delete_later(copy);
        let plane = self.create_image(Target::TEXTURE_2D, passage.plane, plane_size, 1)?;
        let _plane = self.delete_later(plane);
        for index in 0..size[2] {
            let slice = origin[2] + index;
            let (layer, sample) = (slice / samples, slice % samples);
            if index == 0 || sample == 0 {
                let region = Region {
                    origin: [origin[0], origin[1], layer],
                    size: plane_size,
                };
                self.copy_to_corner(texture, region, copy)?;
            }
            self.fetch_sample(&passage, copy, sample, plane, plane_size)?;
            let slice = to.slice(index).at_corner();
            let _bound = self.bind(plane)?;
            self.get_whole_image(plane, slice, passage.read_as.transfer())?;
        }
        Ok(())
    }

    fn create_multisample(
        &self,
        internal: GLenum,
        [width, height, _]: [usize; 3],
        samples: usize,
    ) -> Result<Object> {
        let (gl, texture) = (self.gl, self.generate(Target::TEXTURE_2D_MULTISAMPLE));
        let (target, has_fixed_locations) = (texture.target.name, 0);
        let [samples, width, height] = [samples, width, height].map(|count| count as i32);
        gl.glBindTexture(target, texture.name);
        gl.glTexImage2DMultisample(
            target,
            samples,
            internal,
            width,
            height,
            has_fixed_locations,
        );
        gl.glBindTexture(target, 0);
        self.keep(texture, self.check("make a private multisample texture"))
    }

    fn fetch_sample(
        &self,
        passage: &Passage,
        from: Object,
        sample: usize,
        to: Object,
        size: [usize; 3],
    ) -> Result<()> {
        let (gl, internal) = (self.gl, passage.plane.internal());
        let bind_image =
            move |name| gl.glBindImageTexture(0, name, 0, 0, 0, GL_WRITE_ONLY, internal);
        let _from = self.bind(from)?;
        bind_image(to.name);
        let _to = Undo(move || bind_image(0));
        let job = [size[0] as u32, sample as u32, 0, 0];
        self.compute(passage.shader(), &[job], size)
    }
}
