//! Random sequences of GL and OpenCL writes, against a model of what the objects must hold.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::fixture::*;

const WIDTH: usize = 13;
const HEIGHT: usize = 7;
const COUNT: usize = WIDTH * HEIGHT;

/// The buffer is taken as rows too, so that one step serves both objects.
#[derive(Clone, Debug)]
enum Step {
    GlWrites { row: usize, seed: u32 },
    GlClears { value: u8 },
    GlReplacesStorage { seed: u32 },
    GlChecks,
    ClFills { row: usize, value: u8 },
    ClRunsKernels { seed: u32 },
    ClCopiesImageToBuffer,
    ClChecks,
    ClSharesAnew,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        (0..HEIGHT, 0..1000u32).prop_map(|(row, seed)| Step::GlWrites { row, seed }),
        any::<u8>().prop_map(|value| Step::GlClears { value }),
        (0..1000u32).prop_map(|seed| Step::GlReplacesStorage { seed }),
        Just(Step::GlChecks),
        (0..HEIGHT, any::<u8>()).prop_map(|(row, value)| Step::ClFills { row, value }),
        (0..1000u32).prop_map(|seed| Step::ClRunsKernels { seed }),
        Just(Step::ClCopiesImageToBuffer),
        Just(Step::ClChecks),
        Just(Step::ClSharesAnew),
    ]
}

struct World<'a> {
    stack: &'a Stack,
    buffer: Buffer,
    texture: Texture,
    shared: Mem,
    image: Mem,
    acquired: bool,
    words: Vec<u32>,
    texels: Vec<u32>,
}

impl<'a> World<'a> {
    fn new(stack: &'a Stack) -> Self {
        let (words, texels) = (words(COUNT, 0), words(COUNT, 1));
        let (buffer, texture) = (Buffer::new(&words), Texture::rgba8(WIDTH, HEIGHT, &texels));
        let (shared, image) = Self::share(stack, &buffer, texture);
        Self {
            stack,
            buffer,
            texture,
            shared,
            image,
            acquired: false,
            words,
            texels,
        }
    }

    fn share(stack: &Stack, buffer: &Buffer, texture: Texture) -> (Mem, Mem) {
        let shared = stack.cl.share_buffer(0, buffer.name).unwrap();
        (
            shared,
            stack
                .cl
                .share_texture(0, texture.target, 0, texture.name)
                .unwrap(),
        )
    }

    /// Acquires or releases, with no other synchronisation.
    fn hand_to(&mut self, opencl: bool) {
        let (queue, objects) = (&self.stack.queue, [&self.shared, &self.image]);
        match (std::mem::replace(&mut self.acquired, opencl), opencl) {
            (false, true) => drop(queue.acquire(&objects, &[]).unwrap()),
            (true, false) => drop(queue.release(&objects, &[]).unwrap()),
            _ => {}
        }
    }

    fn set_rows(&mut self, first: usize, values: &[u32]) {
        for model in [&mut self.words, &mut self.texels] {
            model[first * WIDTH..][..values.len()].copy_from_slice(values);
        }
    }

    fn take(&mut self, step: &Step) {
        use Step::*;
        self.hand_to(matches!(
            step,
            ClFills { .. } | ClRunsKernels { .. } | ClCopiesImageToBuffer | ClChecks
        ));
        let (queue, runner) = (&self.stack.queue, self.stack.runner());
        let format = Case::of(raw::TEXTURE_2D, raw::RGBA8).format;
        match *step {
            GlWrites { row, seed } => {
                let values = words(WIDTH, seed);
                self.buffer.write(row * WIDTH * 4, &values);
                self.texture
                    .write_part(0, [0, row, 0], [WIDTH, 1, 1], Transfer::RGBA8, &values);
                self.set_rows(row, &values);
            }
            GlClears { value } => {
                let framebuffer = Framebuffer::of(&self.texture);
                framebuffer.clear([f32::from(value) / 255.0; 4]);
                framebuffer.delete();
                self.texels.fill(u32::from_ne_bytes([value; 4]));
            }
            GlReplacesStorage { seed } => {
                for (size, values) in [([1; 3], vec![0]), ([WIDTH, HEIGHT, 1], words(COUNT, seed))]
                {
                    self.buffer.respecify(&values);
                    self.texture
                        .define(0, raw::RGBA8, size, Transfer::RGBA8, &values);
                    self.set_rows(0, &values);
                }
            }
            GlChecks => {
                assert_same(&self.buffer.read(), &self.words);
                assert_same(&self.texture.read(0, Transfer::RGBA8), &self.texels);
            }
            ClFills { row, value } => {
                queue
                    .fill(&self.shared, value, row * WIDTH * 4, WIDTH * 4)
                    .unwrap();
                queue
                    .fill_image(
                        &self.image,
                        [f32::from(value) / 255.0; 4],
                        [0, row, 0],
                        [WIDTH, 1, 1],
                    )
                    .unwrap();
                self.set_rows(row, &[u32::from_ne_bytes([value; 4]); WIDTH]);
            }
            ClRunsKernels { seed } => {
                self.words = harness::matrix::Runner::scrambled(&self.words, seed);
                self.texels = words(COUNT, seed);
                runner.scramble(&self.shared, seed).unwrap();
                runner
                    .kernel_writes(&self.image, format, bytemuck::cast_slice(&self.texels))
                    .unwrap();
            }
            ClCopiesImageToBuffer => {
                queue
                    .copy_image_to_buffer(&self.image, &self.shared)
                    .unwrap();
                self.words.clone_from(&self.texels);
            }
            ClChecks => {
                assert_same(&queue.read(&self.shared).unwrap(), &self.words);
                runner
                    .kernel_reads(&self.image, format, bytemuck::cast_slice(&self.texels))
                    .unwrap();
            }
            ClSharesAnew => {
                (self.shared, self.image) = Self::share(self.stack, &self.buffer, self.texture)
            }
        }
    }
}

#[test]
fn both_apis_agree_with_the_model_after_any_sequence_of_writes() {
    each_route(|stack| {
        let config = Config {
            cases: 24,
            failure_persistence: None,
            ..Config::default()
        };
        let mut runner =
            TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
        let outcome = runner.run(&prop::collection::vec(step(), 1..30), |steps| {
            let mut world = World::new(stack);
            steps
                .iter()
                .chain(&[Step::ClChecks, Step::GlChecks])
                .for_each(|step| world.take(step));
            world.buffer.delete();
            world.texture.delete();
            Ok(())
        });
        outcome.unwrap();
    });
}
