//! Answers a kernel's questions about the format of its depth images.
//!
//! Level Zero knows such an image only by the one channel that holds it, so the driver would say
//! `CLK_R`, and could not tell of a stencil that stays behind in GL.

use std::collections::HashSet;

use spirv::Op;

use super::words::{Id, Instruction, Words, emit};

/// What OpenCL adds to SPIR-V's numbers.
const FIRST_ORDER: u32 = 0x10B0;
const FIRST_DATA_TYPE: u32 = 0x10D0;

/// In OpenCL's numbers. `None` leaves the answer to the driver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DepthFormat {
    pub order: Option<u32>,
    pub data_type: Option<u32>,
}

/// Follows which values are depth images.
#[derive(Default)]
pub struct DepthImages {
    types: HashSet<Id>,
    values: HashSet<Id>,
}

impl DepthImages {
    /// To be shown every instruction in turn. True for one that asks for such an image's format.
    pub fn note(&mut self, instruction: Instruction) -> bool {
        match (instruction.op, instruction.operands) {
            (Some(Op::TypeImage), &[id, _, _, 1, ..]) => _ = self.types.insert(id),
            (
                Some(Op::FunctionParameter | Op::Load | Op::CopyObject | Op::Phi | Op::Select),
                &[of_type, id, ..],
            ) if self.types.contains(&of_type) => {
                self.values.insert(id);
            }
            (Some(Op::ImageQueryOrder | Op::ImageQueryFormat), [_, _, image]) => {
                return self.values.contains(image);
            }
            _ => {}
        }
        false
    }
}

pub fn with_depth_format(bytes: &[u8], format: DepthFormat) -> Result<Vec<u8>, String> {
    let words = Words::read(bytes)?;
    let (mut images, mut bound) = (DepthImages::default(), words.bound());
    // Constants must stand before the first function.
    let (mut declarations, mut functions) = (Vec::new(), Vec::new());
    for instruction in words.instructions() {
        let answer = match instruction.op {
            _ if !images.note(instruction) => None,
            Some(Op::ImageQueryOrder) => format.order.map(|order| order - FIRST_ORDER),
            _ => format
                .data_type
                .map(|data_type| data_type - FIRST_DATA_TYPE),
        };
        match (answer, instruction.operands) {
            (Some(answer), &[of_type, id, _]) => {
                emit(&mut declarations, Op::Constant, &[of_type, bound, answer]);
                emit(&mut functions, Op::CopyObject, &[of_type, id, bound]);
                bound = bound.checked_add(1).ok_or("the module has no id left")?;
            }
            _ if functions.is_empty() && instruction.op != Some(Op::Function) => {
                declarations.extend(instruction.words)
            }
            _ => functions.extend(instruction.words),
        }
    }
    Ok(words.rebuilt(bound, &[declarations, functions].concat()))
}
