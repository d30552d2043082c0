//! Gives specialisation constants their values.
//!
//! The values go into the module as new defaults, so a program binary and a cache key need know
//! nothing of them, and objects with different values can be linked.

use std::collections::BTreeMap;

use spirv::Op;

use super::types::Types;
use super::words::{Words, emit};

/// `values` has the bits of each constant, by its id.
pub fn specialise(bytes: &[u8], values: &BTreeMap<u32, u64>) -> Result<Vec<u8>, String> {
    let words = Words::read(bytes)?;
    let mut types = Types::default();
    let mut out = Vec::with_capacity(bytes.len() / 4);
    for instruction in words.instructions() {
        types.note(instruction);
        let value = |id| values.get(&types.decorations(id).constant_id?).copied();
        let (op, operands) = (instruction.op, instruction.operands);
        let new = match op {
            Some(Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse) => {
                operands.get(1).and_then(|&id| value(id))
            }
            _ => None,
        };
        match (new, operands) {
            (Some(0), [_, _]) => emit(&mut out, Op::SpecConstantFalse, operands),
            (Some(_), [_, _]) => emit(&mut out, Op::SpecConstantTrue, operands),
            (Some(bits), &[of_type, id, _] | &[of_type, id, _, _]) => {
                let widest = [of_type, id, bits as u32, (bits >> 32) as u32];
                emit(&mut out, Op::SpecConstant, &widest[..operands.len()]);
            }
            _ => out.extend(instruction.words),
        }
    }
    Ok(words.rebuilt(words.bound(), &out))
}
