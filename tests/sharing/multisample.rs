//! `cl_khr_gl_msaa_sharing`.

use harness::matrix::{Channel, TexelFormat, formats, texels};

use crate::fixture::*;

const SAMPLES: usize = 4;
const SIZE: [usize; 2] = [67, 5];
const CL_GL_NUM_SAMPLES: u32 = 0x2012;

/// Each writes `values[((layer * samples + sample) * height + y) * width + x]`.
const SOURCE: &str = "#pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable
    #define READER(name, type, axes, value) \\
        kernel void name(read_only type image, global uint4 *values) { \\
            int x = get_global_id(0), y = get_global_id(1), slice = get_global_id(2); \\
            int samples = get_image_num_samples(image), sample = slice % samples; \\
            int4 place = (int4)(x, y, slice / samples, 0); \\
            int index = (slice * get_image_height(image) + y) * get_image_width(image) + x; \\
            values[index] = value(image, place.axes, sample); \\
        }
    #define FLOATS(image, at, sample) as_uint4(read_imagef(image, at, sample))
    #define INTS(image, at, sample) as_uint4(read_imagei(image, at, sample))
    #define DEPTH(image, at, sample) (uint4)(as_uint(read_imagef(image, at, sample)))
    READER(flat_float, image2d_msaa_t, xy, FLOATS)
    READER(flat_int, image2d_msaa_t, xy, INTS)
    READER(flat_uint, image2d_msaa_t, xy, read_imageui)
    READER(flat_depth, image2d_msaa_depth_t, xy, DEPTH)
    READER(array_float, image2d_array_msaa_t, xyzw, FLOATS)
    READER(array_int, image2d_array_msaa_t, xyzw, INTS)
    READER(array_uint, image2d_array_msaa_t, xyzw, read_imageui)
    READER(array_depth, image2d_array_msaa_depth_t, xyzw, DEPTH)";

fn kind_of(format: &TexelFormat) -> &'static str {
    match format.channel {
        _ if format.is_depth() => "depth",
        Channel::Signed => "int",
        Channel::Unsigned => "uint",
        _ => "float",
    }
}

struct Multisampled {
    texture: Texture,
    format: &'static TexelFormat,
    layers: usize,
}

impl Multisampled {
    /// With no `layers` it is no array. `None` if GL cannot render to the format.
    fn new(format: &'static TexelFormat, layers: Option<usize>) -> Option<Self> {
        let (internal, [width, height]) = (format.internal, SIZE.map(|n| n as i32));
        let texture = Texture::empty(match layers {
            Some(_) => raw::TEXTURE_2D_MULTISAMPLE_ARRAY,
            None => raw::TEXTURE_2D_MULTISAMPLE,
        });
        let (target, samples) = (texture.target, SAMPLES as i32);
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

    fn of(internal_format: u32, layers: Option<usize>) -> Self {
        Self::new(Case::of(raw::TEXTURE_2D, internal_format).format, layers).unwrap()
    }

    fn share(&self, stack: &Stack, flags: u64) -> cl::Result<Mem> {
        let Texture { target, name } = self.texture;
        stack.cl.share_texture(flags, target, 0, name)
    }

    /// Draws a texel of its own to every sample, and returns them in the order of `values`.
    fn draw(&self, seed: u32) -> Vec<u8> {
        let (format, size) = (self.format, [SIZE[0], SIZE[1], self.layers * SAMPLES]);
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
        let (program, framebuffer) = (program.unwrap(), Framebuffer::empty());
        let point = match format.is_depth() {
            true => raw::DEPTH_ATTACHMENT,
            false => raw::COLOR_ATTACHMENT0,
        };
        let Texture { target, name } = self.texture;
        unsafe {
            raw::Viewport(0, 0, SIZE[0] as i32, SIZE[1] as i32);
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
                        (slice / SAMPLES) as i32,
                    ),
                }
                raw::SampleMaski(0, 1 << (slice % SAMPLES));
                program.set(c"slice", slice as i32);
                program.cover();
            }
        }
        framebuffer.delete();
        source.delete();
        assert_eq!(gl::error(), 0, "GL does not draw to {}", format.name);
        drawn
    }

    /// One frame, in which a kernel must read `drawn`.
    fn check(
        &self,
        stack: &Stack,
        program: &cl::Program,
        image: &Mem,
        drawn: &[u8],
    ) -> Result<(), String> {
        let shape = match self.texture.target {
            raw::TEXTURE_2D_MULTISAMPLE => "flat",
            _ => "array",
        };
        let kernel = program
            .kernel(&format!("{shape}_{}", kind_of(self.format)))
            .unwrap();
        let size = [SIZE[0], SIZE[1], self.layers * SAMPLES];
        let values = stack
            .cl
            .buffer(0, 16 * size.iter().product::<usize>())
            .unwrap();
        let queue = &stack.queue;
        queue
            .holding(&[image], || queue.run(&kernel, &[image, &values], &size))
            .unwrap();
        harness::matrix::check_values(self.format, &queue.read(&values).unwrap(), drawn)
            .map_err(|failure| format!("{shape} {}: {}", self.format.name, failure.0))
    }
}

/// The ICD on each route that can carry samples.
fn each_icd_route(api: Api, body: impl Fn(&Stack, &cl::Program)) {
    if rig() == Rig::Soft {
        each_copying_route_on(Platform::Surfaceless, api, |stack| {
            body(stack, &stack.cl.build(SOURCE, "").unwrap());
        });
    }
}

#[test]
fn only_the_icd_shares_multisample_textures() {
    once(|stack| {
        let is_icd = rig() == Rig::Soft;
        assert_eq!(stack.device.has_extension("cl_khr_gl_msaa_sharing"), is_icd);
        for layers in [None, Some(2)] {
            let shared = Multisampled::of(raw::RGBA8, layers).share(stack, CL_MEM_READ_ONLY);
            assert_code(shared, if is_icd { CL_SUCCESS } else { CL_INVALID_VALUE });
        }
    });
}

#[test]
fn a_kernel_reads_each_samples_own_value_in_every_format() {
    each_icd_route(Api::Core, |stack, program| {
        let (mut complaints, mut count) = (Vec::new(), 0);
        for (index, format) in formats().enumerate() {
            let layers = (index % 2 == 1).then_some(3);
            let Some(subject) = Multisampled::new(format, layers) else {
                continue;
            };
            let (drawn, image) = (
                subject.draw(1),
                subject.share(stack, CL_MEM_READ_ONLY).unwrap(),
            );
            assert_eq!(image.format().unwrap(), format.cl);
            assert_route(&image, STAGED);
            complaints.extend(subject.check(stack, program, &image, &drawn).err());
            count += 1;
        }
        assert!(complaints.is_empty(), "{}", complaints.join("\n"));
        assert!(count >= 55, "GL has only {count} multisample formats");
    });
}

#[test]
fn each_frame_has_what_gl_drew_whatever_the_textures_state() {
    for api in [Api::Compatibility, Api::Es] {
        each_icd_route(api, |stack, program| {
            for (format, layers) in [(raw::RGBA8, 2), (raw::RGB8, 1), (raw::DEPTH24_STENCIL8, 2)] {
                let subject = Multisampled::of(format, (api != Api::Es).then_some(layers));
                let texture = subject.texture;
                texture.set(raw::TEXTURE_SWIZZLE_R, raw::ONE as i32);
                texture.set(raw::DEPTH_STENCIL_TEXTURE_MODE, raw::STENCIL_INDEX as i32);
                let image = subject.share(stack, CL_MEM_READ_WRITE).unwrap();
                for seed in 1..3 {
                    subject
                        .check(stack, program, &image, &subject.draw(seed))
                        .unwrap();
                }
            }
        });
    }
}

#[test]
fn queries_tell_of_the_texture_and_its_samples() {
    once(|stack| {
        let samples = |image: &Mem| image.gl_texture_info(CL_GL_NUM_SAMPLES).unwrap() as usize;
        assert_eq!(samples(&stack.texture().1), 1);
        if rig() != Rig::Soft {
            return;
        }
        for (layers, kind, object) in [
            (None, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D),
            (
                Some(3),
                CL_MEM_OBJECT_IMAGE2D_ARRAY,
                CL_GL_OBJECT_TEXTURE2D_ARRAY,
            ),
        ] {
            let subject = Multisampled::of(raw::RGBA8, layers);
            let (image, texture) = (subject.share(stack, 0).unwrap(), subject.texture);
            assert_eq!(samples(&image), SAMPLES);
            assert_eq!(
                image.image_info::<u32>(CL_IMAGE_NUM_SAMPLES).unwrap(),
                SAMPLES as u32
            );
            assert_eq!(image.info::<u32>(CL_MEM_TYPE).unwrap(), kind);
            assert_eq!(image.region().unwrap(), [SIZE[0], SIZE[1], subject.layers]);
            assert_eq!(image.gl_object().unwrap(), (object, texture.name));
            assert_eq!(
                image.gl_texture_info(CL_GL_TEXTURE_TARGET).unwrap(),
                texture.target
            );
            let second_level = stack.cl.share_texture(0, texture.target, 1, texture.name);
            assert_code(second_level, CL_INVALID_MIP_LEVEL);
        }
    });
}

#[test]
fn only_kernels_may_use_the_image_and_only_while_the_texture_keeps_its_shape() {
    each_icd_route(Api::Core, |stack, _| {
        let subject = Multisampled::of(raw::RGBA8, None);
        let (image, queue) = (subject.share(stack, 0).unwrap(), &stack.queue);
        let (buffer, (_, plain)) = (stack.cl.buffer(0, 1 << 16).unwrap(), stack.texture());
        queue.acquire(&[&image], &[]).unwrap();
        for outcome in [
            queue.read_image::<u8>(&image).map(drop),
            queue
                .write_image(&image, &words(SIZE[0] * SIZE[1], 1))
                .map(drop),
            queue
                .fill_image(&image, [0.5f32; 4], [0; 3], [1; 3])
                .map(drop),
            queue
                .copy_image((&image, [0; 3]), (&plain, [0; 3]), [1; 3])
                .map(drop),
            queue.copy_image_to_buffer(&image, &buffer).map(drop),
            queue.copy_buffer_to_image(&buffer, &image).map(drop),
            queue.map_image(&image, CL_MAP_READ, |_, _| ()),
        ] {
            assert_code(outcome, CL_INVALID_OPERATION);
        }
        queue.release(&[&image], &[]).unwrap();

        subject.texture.bind();
        unsafe { raw::TexImage2DMultisample(subject.texture.target, 4, raw::RGBA8, 3, 3, 0) };
        assert_code(queue.acquire(&[&image], &[]), CL_INVALID_GL_OBJECT);
    });
}
