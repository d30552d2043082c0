//! Follows which values of a module are images, and of what kind.

use std::collections::HashMap;

use spirv::Op;

use super::words::{Id, Instruction};

#[derive(Clone, Copy)]
pub struct ImageTraits {
    pub is_depth: bool,
    pub is_array: bool,
    pub is_multisample: bool,
}

/// To be shown every instruction in turn.
#[derive(Default)]
pub struct Images {
    types: HashMap<Id, ImageTraits>,
    values: HashMap<Id, ImageTraits>,
}

impl Images {
    pub fn note(&mut self, instruction: Instruction) {
        match (instruction.op, instruction.operands) {
            (Some(Op::TypeImage), &[id, _, _, depth, arrayed, multisampled, ..]) => {
                let traits = ImageTraits {
                    is_depth: depth == 1,
                    is_array: arrayed != 0,
                    is_multisample: multisampled == 1,
                };
                self.types.insert(id, traits);
            }
            (
                Some(
                    Op::FunctionParameter
                    | Op::FunctionCall
                    | Op::Load
                    | Op::CopyObject
                    | Op::Phi
                    | Op::Select
                    | Op::Undef,
                ),
                &[of_type, id, ..],
            ) => {
                if let Some(traits) = self.types.get(&of_type) {
                    self.values.insert(id, *traits);
                }
            }
            _ => {}
        }
    }

    /// Of the image that the instruction reads or asks about, if it does.
    pub fn used_by(&self, instruction: Instruction) -> Option<ImageTraits> {
        match (instruction.op?, instruction.operands) {
            (
                Op::ImageRead
                | Op::ImageQuerySize
                | Op::ImageQuerySizeLod
                | Op::ImageQuerySamples
                | Op::ImageQueryOrder
                | Op::ImageQueryFormat,
                [_, _, image, ..],
            ) => self.values.get(image).copied(),
            _ => None,
        }
    }
}

/// Whether the instruction asks for the channel order or the data type of an image.
pub fn asks_for_format(instruction: Instruction) -> bool {
    matches!(
        instruction.op,
        Some(Op::ImageQueryOrder | Op::ImageQueryFormat)
    )
}
