//! Answers a kernel's questions about the format of its depth images.
//!
//! Level Zero knows such an image only by the one channel that holds it, so the driver would say
//! `CLK_R`, and could not tell of a stencil that stays behind in GL.

use spirv::Op;

use super::images::{Images, asks_for_format};
use super::words::{Instruction, Words, emit};

/// What OpenCL adds to SPIR-V's numbers.
const FIRST_ORDER: u32 = 0x10B0;
const FIRST_DATA_TYPE: u32 = 0x10D0;

/// In OpenCL's numbers. `None` leaves the answer to the driver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DepthFormat {
    pub order: Option<u32>,
    pub data_type: Option<u32>,
}

/// Whether the instruction asks for the format of a depth image.
pub fn asks_for_depth_format(images: &Images, instruction: Instruction) -> bool {
    let image = images.used_by(instruction);
    asks_for_format(instruction) && image.is_some_and(|image| image.is_depth)
}

pub fn with_depth_format(bytes: &[u8], format: DepthFormat) -> Result<Vec<u8>, String> {
    let words = Words::read(bytes)?;
    let (mut images, mut bound) = (Images::default(), words.bound());
    // Constants must stand before the first function.
    let (mut declarations, mut functions) = (Vec::new(), Vec::new());
    for instruction in words.instructions() {
        images.note(instruction);
        let answer = match instruction.op {
            _ if !asks_for_depth_format(&images, instruction) => None,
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
