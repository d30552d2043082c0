//! Changes what kernels require of their work-groups and sub-groups.

use std::collections::{BTreeMap, HashMap};

use spirv::{Capability, ExecutionMode, Op};

use super::words::{Words, emit, string};

/// The module without the work-group sizes that its kernels require.
pub fn with_any_group_size(bytes: &[u8]) -> Result<Vec<u8>, String> {
    const REQUIRED: [u32; 2] = [
        ExecutionMode::LocalSize as u32,
        ExecutionMode::LocalSizeId as u32,
    ];
    let words = Words::read(bytes)?;
    let mut out = Vec::with_capacity(bytes.len() / 4);
    for instruction in words.instructions() {
        match (instruction.op, instruction.operands) {
            (Some(Op::ExecutionMode | Op::ExecutionModeId), [_, mode, ..])
                if REQUIRED.contains(mode) => {}
            _ => out.extend(instruction.words),
        }
    }
    Ok(words.rebuilt(words.bound(), &out))
}

/// The module with a required sub-group size for each kernel that `sizes` names.
pub fn with_sub_group_sizes(bytes: &[u8], sizes: &BTreeMap<&str, u32>) -> Result<Vec<u8>, String> {
    const SUB_GROUP_SIZE: u32 = ExecutionMode::SubgroupSize as u32;
    let words = Words::read(bytes)?;
    let (mut out, mut modes, mut changed) = (Vec::new(), Vec::new(), HashMap::new());
    let capability = Capability::SubgroupDispatch as u32;
    emit(&mut out, Op::Capability, &[capability]);
    for instruction in words.instructions() {
        match (instruction.op, instruction.operands) {
            (Some(Op::EntryPoint), &[_, id, ref name @ ..]) => {
                if let Some(&size) = sizes.get(&*string(name))
                    && changed.insert(id, size).is_none()
                {
                    emit(&mut modes, Op::ExecutionMode, &[id, SUB_GROUP_SIZE, size]);
                }
            }
            (Some(Op::ExecutionMode), [id, SUB_GROUP_SIZE, _]) if changed.contains_key(id) => {
                continue;
            }
            // Modes follow the last entry point.
            _ => out.append(&mut modes),
        }
        out.extend(instruction.words);
    }
    Ok(words.rebuilt(words.bound(), &out))
}
