//! Finds the faults for which Intel's driver fails a build without a word.

use std::collections::{BTreeMap, HashMap, HashSet};

use spirv::{Decoration, LinkageType, Op, StorageClass};

use super::types::Types;
use super::words::{Id, Words, string};

/// A message for each such fault of the modules, when they are linked for a device with
/// `local_memory` bytes. Only to explain a failure: the driver may accept what is found here.
pub fn diagnose(modules: &[&[u8]], local_memory: u64) -> Vec<String> {
    let (mut exports, mut faults) = (HashSet::new(), Vec::new());
    for words in modules.iter().filter_map(|bytes| Words::read(bytes).ok()) {
        for name in exported(&words) {
            if let Some(name) = exports.replace(name) {
                faults.push(format!("{name} is defined more than once"));
            }
        }
        for (kernel, size) in local_sizes(&words) {
            if size > local_memory {
                faults.push(format!(
                    "the kernel {kernel} declares {size} bytes of local memory, and the device has \
                     {local_memory}"
                ));
            }
        }
    }
    faults
}

fn exported(words: &Words) -> impl Iterator<Item = String> {
    const EXPORT: [u32; 2] = [
        Decoration::LinkageAttributes as u32,
        LinkageType::Export as u32,
    ];
    words.instructions().filter_map(
        |instruction| match (instruction.op?, instruction.operands) {
            (Op::Decorate, &[_, kind, ref name @ .., how]) if [kind, how] == EXPORT => {
                Some(string(name))
            }
            _ => None,
        },
    )
}

/// By kernel. The compiler names a kernel's local variables `kernel.variable`.
fn local_sizes(words: &Words) -> BTreeMap<String, u64> {
    let (mut types, mut names) = (Types::default(), HashMap::<Id, &[u32]>::new());
    let mut sizes = BTreeMap::new();
    for instruction in words.instructions() {
        types.note(instruction);
        match (instruction.op, instruction.operands) {
            (Some(Op::Name), &[id, ref name @ ..]) => drop(names.insert(id, name)),
            (Some(Op::Variable), &[pointer, id, class, ..])
                if class == StorageClass::Workgroup as u32 =>
            {
                let name = names.remove(&id).map(string).unwrap_or_default();
                if let Some((kernel, _)) = name.split_once('.') {
                    let total: &mut u64 = sizes.entry(kernel.into()).or_default();
                    *total = total.saturating_add(types.pointee_size(pointer).unwrap_or(0));
                }
            }
            _ => {}
        }
    }
    sizes
}
