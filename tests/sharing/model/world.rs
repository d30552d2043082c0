//! A buffer and a texture, the memory objects that are made from them, and what they must hold.

use super::plan::{OUT_OF_ORDER, QUEUES, READ_ONLY, SHARES, Step};
use super::{HEIGHT, ROW_BYTES, WIDTH, batch};
use crate::fixture::*;

/// What all worlds of a process use.
pub struct Device {
    pub context: cl::Context,
    pub queues: [cl::Queue; QUEUES],
    pub change: cl::Kernel,
    pub read_image: cl::Kernel,
    pub write_both: cl::Kernel,
}

impl Device {
    pub fn new(stack: &Stack) -> Self {
        let options = format!("-DWIDTH={WIDTH} -cl-kernel-arg-info");
        let program = stack.cl.build(include_str!("kernels.cl"), &options);
        let (program, context) = (program.unwrap(), stack.cl.clone());
        let queues = std::array::from_fn(|index| match index {
            OUT_OF_ORDER => stack.out_of_order_queue(),
            _ => context.queue().unwrap(),
        });
        Self {
            context,
            queues,
            change: program.kernel("change").unwrap(),
            read_image: program.kernel("read_image").unwrap(),
            write_both: program.kernel("write_both").unwrap(),
        }
    }
}

/// One memory object of the buffer, and one of the texture.
pub struct Share {
    pub buffer: Mem,
    pub image: Mem,
    pub is_read_only: bool,
}

#[derive(Clone)]
pub struct Model {
    pub words: Vec<u32>,
    pub texels: Vec<u32>,
}

impl Model {
    /// From the word `first` on, in both objects.
    pub fn set(&mut self, first: usize, values: &[u32]) {
        for model in [&mut self.words, &mut self.texels] {
            model[first..][..values.len()].copy_from_slice(values);
        }
    }
}

pub struct World<'a> {
    stack: &'a Stack,
    device: &'a Device,
    buffer: Buffer,
    texture: Texture,
    shares: Vec<Share>,
    model: Model,
}

impl<'a> World<'a> {
    pub fn new(stack: &'a Stack, device: &'a Device) -> Self {
        // A case that has failed may have left none current.
        stack.gl.make_current().unwrap();
        let [words, texels] = [0, 1].map(|seed| words(WIDTH * HEIGHT, seed));
        let mut world = Self {
            stack,
            device,
            buffer: Buffer::new(&words),
            texture: Texture::rgba8(WIDTH, HEIGHT, &texels),
            shares: Vec::new(),
            model: Model { words, texels },
        };
        world.shares = (0..SHARES)
            .map(|share| world.share(share, share != 1))
            .collect();
        world
    }

    pub fn delete(self) {
        drop(self.shares);
        self.buffer.delete();
        self.texture.delete();
    }

    fn share(&self, share: usize, is_gl_current: bool) -> Share {
        let (context, is_read_only) = (&self.stack.cl, share == READ_ONLY);
        let flags = match is_read_only {
            true => CL_MEM_READ_ONLY,
            false => CL_MEM_READ_WRITE,
        };
        let Texture { name, target } = self.texture;
        self.stack.with_gl_current(is_gl_current, || Share {
            buffer: context.share_buffer(flags, self.buffer.name).unwrap(),
            image: context.share_texture(flags, target, 0, name).unwrap(),
            is_read_only,
        })
    }

    pub fn take(&mut self, step: &Step) {
        match *step {
            Step::GlWrites { row, seed } => {
                let (values, origin) = (words(WIDTH, seed), [0, row, 0]);
                self.buffer.write(row * ROW_BYTES, &values);
                self.texture
                    .write_part(0, origin, [WIDTH, 1, 1], Transfer::RGBA8, &values);
                self.model.set(row * WIDTH, &values);
            }
            Step::GlClears { value } => {
                let framebuffer = Framebuffer::of(&self.texture);
                framebuffer.clear([f32::from(value) / 255.0; 4]);
                framebuffer.delete();
                self.model.texels.fill(u32::from_ne_bytes([value; 4]));
            }
            Step::GlReplacesStorage { seed } => {
                self.define([1; 3], &[0]);
                self.define([WIDTH, HEIGHT, 1], &words(WIDTH * HEIGHT, seed));
            }
            Step::ClSharesAnew {
                share,
                is_gl_current,
            } => self.shares[share] = self.share(share, is_gl_current),
            Step::ClChecks => {
                self.shares.iter().for_each(|share| self.check(share));
                self.check_gl();
            }
            Step::ClRuns(ref batch) => {
                self.stack.with_gl_current(batch.is_gl_current, || {
                    batch::run(batch, self.device, &self.shares, &mut self.model);
                });
                self.check_gl();
            }
        }
    }

    fn define(&mut self, size: [usize; 3], values: &[u32]) {
        self.buffer.respecify(values);
        self.texture
            .define(0, raw::RGBA8, size, Transfer::RGBA8, values);
        self.model.set(0, values);
    }

    fn check(&self, Share { buffer, image, .. }: &Share) {
        let queue = &self.stack.queue;
        let read = || Ok((queue.read(buffer)?, queue.read_image(image)?));
        let (words, texels) = queue.holding(&[buffer, image], read).unwrap();
        assert_same(&words, &self.model.words);
        assert_same(&texels, &self.model.texels);
    }

    fn check_gl(&self) {
        assert_same(&self.buffer.read(), &self.model.words);
        assert_same(&self.texture.read(0, Transfer::RGBA8), &self.model.texels);
    }
}
