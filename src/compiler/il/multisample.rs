//! Turns multisample images, which Level Zero lacks, into arrays with a layer for each sample.
//!
//! Sample `s` of layer `l` is layer `l * samples + s`. So a 2D image has as many samples as its array
//! has layers, and only for a multisample array must the count be built into the module.

use spirv::{Capability, ImageOperands, Op};

use super::additions::Additions;
use super::images::{ImageTraits, Images, asks_for_format};
use super::scanner::describes_arguments;
use super::words::{Id, Instruction, Words, emit};

const DROPPED_CAPABILITIES: [u32; 3] = [
    // `ocloc` declares this one for a read of a sample.
    Capability::ImageMipmap as u32,
    Capability::ImageMSArray as u32,
    Capability::StorageImageMultisample as u32,
];

/// Where a coordinate or a size has its layer.
const LAYER: u32 = 2;

/// Whether the instruction needs the sample count of a multisample array.
pub fn counts_array_samples(images: &Images, instruction: Instruction) -> bool {
    let image = images.used_by(instruction);
    !asks_for_format(instruction)
        && image.is_some_and(|image| image.is_multisample && image.is_array)
}

/// The module for launches whose multisample arrays have `array_samples` samples.
pub fn with_samples_as_layers(bytes: &[u8], array_samples: u32) -> Result<Vec<u8>, String> {
    let words = Words::read(bytes)?;
    let mut rewriter = Rewriter {
        additions: Additions::new(&words)?,
        array_samples,
        functions: Vec::new(),
    };
    let (mut images, mut declarations) = (Images::default(), Vec::new());
    for instruction in words.instructions() {
        images.note(instruction);
        match (instruction.op, instruction.operands) {
            (Some(Op::Capability), [capability]) if DROPPED_CAPABILITIES.contains(capability) => {}
            // The driver would believe the type names rather than the types.
            _ if describes_arguments(instruction) => {}
            // This may repeat a type of the module's, which the drivers take for one and the same.
            (Some(Op::TypeImage), &[id, sampled, dim, depth, _, 1, ref rest @ ..]) => {
                let operands = [&[id, sampled, dim, depth, 1, 0], rest].concat();
                emit(&mut declarations, Op::TypeImage, &operands);
            }
            (op, _) if rewriter.functions.is_empty() && op != Some(Op::Function) => {
                declarations.extend(instruction.words);
            }
            _ => match images.used_by(instruction) {
                Some(image) if image.is_multisample => rewriter.replace(instruction, image)?,
                _ => rewriter.functions.extend(instruction.words),
            },
        }
    }
    let bound = rewriter.additions.bound()?;
    let added = rewriter.additions.declarations;
    Ok(words.rebuilt(bound, &[declarations, added, rewriter.functions].concat()))
}

struct Rewriter {
    additions: Additions,
    array_samples: u32,
    functions: Vec<u32>,
}

impl Rewriter {
    fn replace(&mut self, instruction: Instruction, traits: ImageTraits) -> Result<(), String> {
        const SAMPLE: u32 = ImageOperands::SAMPLE.bits();
        match (instruction.op, instruction.operands) {
            (Some(Op::ImageRead), &[of_type, id, image, at, mask, sample])
                if mask & SAMPLE != 0 =>
            {
                let mut operands = vec![of_type, id, image, self.coordinate(traits, at, sample)];
                operands.extend(Some(mask & !SAMPLE).filter(|rest| *rest != 0));
                emit(&mut self.functions, Op::ImageRead, &operands);
            }
            (Some(Op::ImageRead), _) => {
                return Err("the SPIR-V reads a multisample image, but not by sample".into());
            }
            (Some(Op::ImageQuerySize | Op::ImageQuerySizeLod), &[of_type, id, image, ..]) => {
                let size = self.size(traits, of_type, image);
                emit(&mut self.functions, Op::CopyObject, &[of_type, id, size]);
            }
            (Some(Op::ImageQuerySamples), &[of_type, id, image]) => {
                let samples = self.samples(traits, of_type, image);
                emit(&mut self.functions, Op::CopyObject, &[of_type, id, samples]);
            }
            _ => self.functions.extend(instruction.words),
        }
        Ok(())
    }

    fn compute(&mut self, op: Op, of_type: Id, operands: &[u32]) -> Id {
        self.additions
            .compute(&mut self.functions, op, of_type, operands)
    }

    fn coordinate(&mut self, traits: ImageTraits, at: Id, sample: Id) -> Id {
        let int = self.additions.integer_type(32);
        let int4 = self.additions.vector_type(int, 4);
        let layer = if traits.is_array {
            let samples = self.additions.integer(int, self.array_samples);
            let given = self.compute(Op::CompositeExtract, int, &[at, LAYER]);
            let first = self.compute(Op::IMul, int, &[given, samples]);
            self.compute(Op::IAdd, int, &[first, sample])
        } else {
            sample
        };
        let widened = self.compute(Op::VectorShuffle, int4, &[at, at, 0, 1, 0, 0]);
        self.compute(Op::CompositeInsert, int4, &[layer, widened, LAYER])
    }

    fn size(&mut self, traits: ImageTraits, of_type: Id, image: Id) -> Id {
        let component = self.additions.component_of(of_type);
        let stored = self.stored_size(component, image);
        if !traits.is_array {
            return self.compute(Op::VectorShuffle, of_type, &[stored, stored, 0, 1]);
        }
        let samples = self.additions.integer(component, self.array_samples);
        let all = self.compute(Op::CompositeExtract, component, &[stored, LAYER]);
        let layers = self.compute(Op::UDiv, component, &[all, samples]);
        self.compute(Op::CompositeInsert, of_type, &[layers, stored, LAYER])
    }

    fn samples(&mut self, traits: ImageTraits, of_type: Id, image: Id) -> Id {
        if traits.is_array {
            return self.additions.integer(of_type, self.array_samples);
        }
        let stored = self.stored_size(of_type, image);
        self.compute(Op::CompositeExtract, of_type, &[stored, LAYER])
    }

    /// The width, height and layers of the array that holds the samples.
    fn stored_size(&mut self, component: Id, image: Id) -> Id {
        let int = self.additions.integer_type(32);
        let level = self.additions.integer(int, 0);
        let of_type = self.additions.vector_type(component, 3);
        self.compute(Op::ImageQuerySizeLod, of_type, &[image, level])
    }
}
