//! Rewrites a module for launches that Level Zero cannot describe.
//!
//! Level Zero has no work dimension: the driver guesses it from the sizes. Its global offsets have
//! 32 bits, and so have the global sizes that Intel's driver hands to a kernel. Here the dimension
//! becomes a constant, and the global built-ins are worked out in 64 bits from those of the group.

use std::collections::{BTreeMap, HashMap};

use spirv::{BuiltIn, Capability, Decoration, LinkageType, Op, StorageClass};

use super::words::{Id, Instruction, Words, emit, literal};

/// What a module must be told about a launch. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Geometry {
    pub work_dim: Option<u32>,
    /// The upper halves of the global offset. Given whenever global ids need 64 bits.
    pub high_offset: Option<[u32; 3]>,
}

/// The built-ins that the global ones are worked out from.
const SOURCES: [(BuiltIn, &str); 5] = [
    (BuiltIn::WorkgroupId, "__spirv_BuiltInWorkgroupId"),
    (BuiltIn::WorkgroupSize, "__spirv_BuiltInWorkgroupSize"),
    (BuiltIn::NumWorkgroups, "__spirv_BuiltInNumWorkgroups"),
    (
        BuiltIn::LocalInvocationId,
        "__spirv_BuiltInLocalInvocationId",
    ),
    (BuiltIn::GlobalOffset, "__spirv_BuiltInGlobalOffset"),
];

/// Far above what the specification asks a driver to accept, and leaves room for new ids.
const MAX_BOUND: Id = 1 << 28;

pub fn with_geometry(bytes: &[u8], geometry: Geometry) -> Result<Vec<u8>, String> {
    let words = Words::read(bytes)?;
    if words.bound() > MAX_BOUND {
        return Err("the SPIR-V has too many ids".into());
    }
    let mut rewriter = Rewriter::survey(&words, geometry);
    let mut out = Vec::with_capacity(bytes.len() / 4);
    for instruction in words.instructions() {
        rewriter.copy(instruction, &mut out)?;
    }
    Ok(words.rebuilt(rewriter.next_id, &out))
}

#[derive(Default)]
struct Rewriter {
    geometry: Geometry,
    next_id: Id,
    /// What each variable that is a built-in stands for.
    built_ins: HashMap<Id, BuiltIn>,
    /// The module's integer, vector and pointer types, by their declarations.
    types: HashMap<(Op, [u32; 2]), Id>,
    /// The variable of each of `SOURCES`.
    sources: BTreeMap<BuiltIn, Id>,
    long3: Id,
    work_dim: Id,
    high_offset: Id,
    /// New instructions, until the section that they belong to is reached.
    capabilities: Vec<u32>,
    decorations: Vec<u32>,
    declarations: Vec<u32>,
}

impl Rewriter {
    fn survey(words: &Words, geometry: Geometry) -> Self {
        let mut this = Self {
            geometry,
            next_id: words.bound(),
            ..Self::default()
        };
        for instruction in words.instructions() {
            match (instruction.op, instruction.operands) {
                (Some(Op::Decorate), &[id, kind, value]) if kind == Decoration::BuiltIn as u32 => {
                    this.built_ins
                        .extend(BuiltIn::from_u32(value).map(|which| (id, which)));
                }
                (Some(op @ (Op::TypeInt | Op::TypeVector | Op::TypePointer)), &[id, a, b]) => {
                    this.types.insert((op, [a, b]), id);
                }
                _ => {}
            }
        }
        if let Some(dimensions) = geometry.work_dim {
            let int = this.type_id(Op::TypeInt, [32, 0]);
            this.work_dim = this.declare(Op::Constant, int, &[dimensions]);
        }
        if let Some(high) = geometry.high_offset {
            this.declare_sources(high);
        }
        this
    }

    fn new_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    fn type_id(&mut self, op: Op, operands @ [a, b]: [u32; 2]) -> Id {
        self.types.get(&(op, operands)).copied().unwrap_or_else(|| {
            let id = self.new_id();
            emit(&mut self.declarations, op, &[id, a, b]);
            id
        })
    }

    fn declare(&mut self, op: Op, of_type: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        emit(
            &mut self.declarations,
            op,
            &[&[of_type, id], operands].concat(),
        );
        id
    }

    fn declare_sources(&mut self, high_offset: [u32; 3]) {
        for capability in [Capability::Int64, Capability::Linkage] {
            emit(&mut self.capabilities, Op::Capability, &[capability as u32]);
        }
        let input = StorageClass::Input as u32;
        let long = self.type_id(Op::TypeInt, [64, 0]);
        self.long3 = self.type_id(Op::TypeVector, [long, 3]);
        let pointer = self.type_id(Op::TypePointer, [input, self.long3]);
        let parts = high_offset.map(|high| self.declare(Op::Constant, long, &[0, high]));
        self.high_offset = self.declare(Op::ConstantComposite, self.long3, &parts);
        for (which, name) in SOURCES {
            let known = self.built_ins.iter().filter(|(_, is)| **is == which);
            let variable = known.map(|(id, _)| *id).min().unwrap_or_else(|| {
                let id = self.declare(Op::Variable, pointer, &[input]);
                let import = [literal(name), vec![LinkageType::Import as u32]].concat();
                for (decoration, operands) in [
                    (Decoration::BuiltIn, vec![which as u32]),
                    (Decoration::Constant, vec![]),
                    (Decoration::LinkageAttributes, import),
                ] {
                    let operands = [vec![id, decoration as u32], operands].concat();
                    emit(&mut self.decorations, Op::Decorate, &operands);
                }
                id
            });
            self.sources.insert(which, variable);
        }
    }

    /// The built-in that `variable` stands for, if its value is to be replaced.
    fn replaced(&self, variable: Id) -> Option<BuiltIn> {
        self.built_ins
            .get(&variable)
            .copied()
            .filter(|which| match which {
                BuiltIn::WorkDim => self.geometry.work_dim.is_some(),
                BuiltIn::GlobalInvocationId
                | BuiltIn::GlobalLinearId
                | BuiltIn::GlobalOffset
                | BuiltIn::GlobalSize => self.geometry.high_offset.is_some(),
                _ => false,
            })
    }

    fn copy(&mut self, instruction: Instruction, out: &mut Vec<u32>) -> Result<(), String> {
        match (instruction.op, instruction.operands) {
            (Some(Op::Capability), _) => out.append(&mut self.capabilities),
            (Some(Op::Decorate), _) => out.append(&mut self.decorations),
            (Some(Op::Function), _) => out.append(&mut self.declarations),
            (Some(Op::EntryPoint), [_, _, ..]) => return self.entry_point(instruction, out),
            (Some(Op::Load), &[of_type, id, variable, ..]) => {
                if let Some(which) = self.replaced(variable) {
                    let value = self.value(which, of_type, out);
                    emit(out, Op::CopyObject, &[of_type, id, value]);
                    return Ok(());
                }
            }
            (
                Some(
                    Op::AccessChain
                    | Op::InBoundsAccessChain
                    | Op::PtrAccessChain
                    | Op::InBoundsPtrAccessChain
                    | Op::Bitcast
                    | Op::CopyObject
                    | Op::PtrCastToGeneric,
                ),
                &[_, _, variable, ..],
            ) => {
                if let Some(which) = self.replaced(variable) {
                    return Err(format!(
                        "the SPIR-V takes the address of the built-in {which:?}"
                    ));
                }
            }
            _ => {}
        }
        out.extend(instruction.words);
        Ok(())
    }

    /// An entry point lists the variables that it uses.
    fn entry_point(&self, instruction: Instruction, out: &mut Vec<u32>) -> Result<(), String> {
        let mut operands = instruction.operands.to_vec();
        let name_end = operands[2..].iter().position(|word| word >> 24 == 0);
        let listed = &instruction.operands[name_end.map_or(operands.len(), |end| end + 3)..];
        operands.extend(self.sources.values().filter(|id| !listed.contains(id)));
        if operands.len() >= usize::from(u16::MAX) {
            return Err("an entry point of the SPIR-V lists too many variables".into());
        }
        emit(out, Op::EntryPoint, &operands);
        Ok(())
    }

    /// Emits the instructions that work out a built-in of type `of_type`.
    fn value(&mut self, which: BuiltIn, of_type: Id, out: &mut Vec<u32>) -> Id {
        if which == BuiltIn::WorkDim {
            return self.work_dim;
        }
        let (long3, high_offset) = (self.long3, self.high_offset);
        let variables = SOURCES.map(|(source, _)| self.sources[&source]);
        let mut compute = |op, of_type: Id, operands: &[Id]| {
            let id = self.new_id();
            emit(out, op, &[&[of_type, id], operands].concat());
            id
        };
        // The driver's optimiser drops what is not used.
        let [group, group_size, groups, local, low_offset] =
            variables.map(|variable| compute(Op::Load, long3, &[variable]));
        let offset = compute(Op::IAdd, long3, &[low_offset, high_offset]);
        let size = compute(Op::IMul, long3, &[groups, group_size]);
        let first = compute(Op::IMul, long3, &[group, group_size]);
        let item = compute(Op::IAdd, long3, &[first, local]);
        match which {
            BuiltIn::GlobalOffset => offset,
            BuiltIn::GlobalSize => size,
            BuiltIn::GlobalInvocationId => compute(Op::IAdd, long3, &[item, offset]),
            _ => {
                let outermost = compute(Op::CompositeExtract, of_type, &[item, 2]);
                [1, 0].into_iter().fold(outermost, |outer, axis| {
                    let extent = compute(Op::CompositeExtract, of_type, &[size, axis]);
                    let inner = compute(Op::CompositeExtract, of_type, &[item, axis]);
                    let before = compute(Op::IMul, of_type, &[outer, extent]);
                    compute(Op::IAdd, of_type, &[before, inner])
                })
            }
        }
    }
}
