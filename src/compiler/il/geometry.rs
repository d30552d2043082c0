//! Rewrites a module for launches that Level Zero cannot describe.
//!
//! Level Zero has no work dimension and only uniform work-groups, and Intel's driver gives a kernel
//! its global offsets and sizes in 32 bits. So each kernel that asks about its range gets one more
//! argument, a [`Geometry`], which it hands on to the functions that need it. The built-ins are worked
//! out from that, the driver's group id and the local id.

use std::collections::{BTreeMap, HashMap, HashSet};

use spirv::{BuiltIn, Capability, Decoration, LinkageType, Op, StorageClass};

use super::additions::Additions;
use super::calls::Calls;
use super::scanner::describes_arguments;
use super::words::{Id, Instruction, Words, emit, emit_checked, literal};

/// What a kernel is told of the whole launch, when the driver runs a uniform part of it.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub work_dim: u32,
    pub offset: [usize; 3],
    pub size: [usize; 3],
    pub enqueued_group_size: [usize; 3],
    pub groups: [usize; 3],
    /// The id of the part's first work-group.
    pub first_group: [usize; 3],
}

/// A `ulong16`.
pub type GeometryArgument = [u64; 16];

// Where the argument has each field.
const OFFSET: u32 = 0;
const SIZE: u32 = 3;
const ENQUEUED_GROUP_SIZE: u32 = 6;
const GROUPS: u32 = 9;
const FIRST_GROUP: u32 = 12;
const WORK_DIM: u32 = 15;

impl Geometry {
    pub fn argument(&self) -> GeometryArgument {
        let mut argument = [0; 16];
        for (start, field) in [
            (OFFSET, self.offset),
            (SIZE, self.size),
            (ENQUEUED_GROUP_SIZE, self.enqueued_group_size),
            (GROUPS, self.groups),
            (FIRST_GROUP, self.first_group),
        ] {
            argument[start as usize..][..3].copy_from_slice(&field.map(|value| value as u64));
        }
        argument[WORK_DIM as usize] = self.work_dim.into();
        argument
    }
}

/// The built-ins whose values come from the argument.
const REPLACED: [BuiltIn; 9] = [
    BuiltIn::WorkDim,
    BuiltIn::GlobalOffset,
    BuiltIn::GlobalSize,
    BuiltIn::GlobalInvocationId,
    BuiltIn::GlobalLinearId,
    BuiltIn::EnqueuedWorkgroupSize,
    BuiltIn::NumWorkgroups,
    BuiltIn::WorkgroupId,
    BuiltIn::NumEnqueuedSubgroups,
];

/// Some compilers import a function in place of a built-in's variable. Its name has one of these.
const BUILT_IN_FUNCTIONS: [&str; 6] = [
    "__spirv_BuiltIn",
    "get_work_dim",
    "get_global_",
    "get_enqueued_",
    "get_num_groups",
    "get_group_id",
];

/// The modules of one program, in which each kernel that needs it takes a [`Geometry`] last.
pub fn with_geometry(modules: &[impl AsRef<[u8]>]) -> Result<Vec<Vec<u8>>, String> {
    let modules = modules.iter().map(|bytes| Words::read(bytes.as_ref()));
    let modules: Vec<_> = modules.collect::<Result<_, _>>()?;
    let calls: Vec<_> = modules.iter().map(Calls::read).collect();
    let exported: HashSet<_> = calls.iter().flat_map(Calls::exported).collect();
    let (linked, unresolved): (HashSet<_>, HashSet<_>) = (calls.iter())
        .flat_map(Calls::imported)
        .partition(|name| exported.contains(name));
    let is_built_in = |name: &&&str| BUILT_IN_FUNCTIONS.iter().any(|part| name.contains(part));
    if let Some(name) = unresolved.iter().find(is_built_in) {
        return Err(format!("the SPIR-V calls the function {name:.200}"));
    }
    let rewrite = |(words, calls): (_, &Calls)| Rewriter::new(words, calls, &linked)?.run(words);
    modules.iter().zip(&calls).map(rewrite).collect()
}

struct Rewriter {
    additions: Additions,
    /// The variables of the built-ins that are replaced.
    replaced: HashMap<Id, BuiltIn>,
    /// The variables of the driver's built-ins that those are worked out from.
    sources: BTreeMap<BuiltIn, Id>,
    /// The functions that get the parameter.
    takers: HashSet<Id>,
    /// The result and parameters of each function type, and its twin with our parameter.
    function_types: HashMap<Id, (Vec<Id>, Option<Id>)>,
    /// Of the current function, and whether it has yet to be declared.
    parameter: Id,
    is_parameter_due: bool,
    /// New instructions, until the section that they belong to is reached.
    capabilities: Vec<u32>,
    decorations: Vec<u32>,
    functions: Vec<u32>,
}

impl Rewriter {
    /// Every function in `linked` gets the parameter, so that all modules agree on its type.
    fn new(words: &Words, calls: &Calls, linked: &HashSet<&str>) -> Result<Self, String> {
        let (mut built_ins, mut replaced) = (BTreeMap::new(), HashMap::new());
        let (mut readers, mut current) = (Vec::from_iter(calls.named(linked)), 0);
        for instruction in words.instructions() {
            match (instruction.op, instruction.operands) {
                (Some(Op::Decorate), &[id, kind, value]) if kind == Decoration::BuiltIn as u32 => {
                    let which = BuiltIn::from_u32(value);
                    built_ins.extend(which.map(|which| (which, id)));
                    let which = which.filter(|which| REPLACED.contains(which));
                    replaced.extend(which.map(|which| (id, which)));
                }
                (Some(Op::Function), &[_, id, ..]) => current = id,
                (Some(Op::Load), [_, _, variable, ..]) if replaced.contains_key(variable) => {
                    readers.push(current);
                }
                _ => {}
            }
        }
        let mut this = Self {
            additions: Additions::new(words)?,
            replaced,
            sources: BTreeMap::new(),
            takers: calls.with_callers(readers),
            function_types: HashMap::new(),
            parameter: 0,
            is_parameter_due: false,
            capabilities: Vec::new(),
            decorations: Vec::new(),
            functions: Vec::new(),
        };
        for capability in [Capability::Int64, Capability::Linkage, Capability::Vector16] {
            emit(&mut this.capabilities, Op::Capability, &[capability as u32]);
        }
        if !this.replaced.is_empty() {
            let long3 = this.longs(3);
            this.add_source(BuiltIn::WorkgroupId, long3, &built_ins);
            this.add_source(BuiltIn::LocalInvocationId, long3, &built_ins);
        }
        if built_ins.contains_key(&BuiltIn::NumEnqueuedSubgroups) {
            let int = this.additions.integer_type(32);
            this.add_source(BuiltIn::SubgroupMaxSize, int, &built_ins);
        }
        Ok(this)
    }

    fn longs(&mut self, count: u32) -> Id {
        let long = self.additions.integer_type(64);
        self.additions.vector_type(long, count)
    }

    /// Declares the built-in, unless it is among the module's `known` ones.
    fn add_source(&mut self, which: BuiltIn, of_type: Id, known: &BTreeMap<BuiltIn, Id>) {
        let variable = known.get(&which).copied().unwrap_or_else(|| {
            let input = StorageClass::Input as u32;
            let pointer = self.additions.type_id(Op::TypePointer, [input, of_type]);
            let id = self.additions.declare(Op::Variable, pointer, &[input]);
            let name = literal(&format!("__spirv_BuiltIn{which:?}"));
            let import = [name, vec![LinkageType::Import as u32]].concat();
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

    fn run(mut self, words: &Words) -> Result<Vec<u8>, String> {
        let mut head = Vec::new();
        for instruction in words.instructions() {
            if self.functions.is_empty() && instruction.op != Some(Op::Function) {
                self.copy_declaration(instruction, &mut head)?;
            } else {
                self.copy_code(instruction)?;
            }
        }
        let bound = self.additions.bound()?;
        let added = self.additions.declarations;
        Ok(words.rebuilt(bound, &[head, added, self.functions].concat()))
    }

    fn copy_declaration(
        &mut self,
        instruction: Instruction,
        out: &mut Vec<u32>,
    ) -> Result<(), String> {
        match (instruction.op, instruction.operands) {
            (Some(Op::Capability), _) => out.append(&mut self.capabilities),
            (Some(Op::Decorate), _) => out.append(&mut self.decorations),
            (Some(Op::EntryPoint), [_, _, ..]) => return self.entry_point(instruction, out),
            (Some(Op::TypeFunction), &[id, ref parts @ ..]) => {
                self.function_types.insert(id, (parts.into(), None));
            }
            (Some(Op::ConstantFunctionPointerINTEL), _) => {
                return Err("the SPIR-V has pointers to functions".into());
            }
            // It would be one name short.
            _ if describes_arguments(instruction) => return Ok(()),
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
        emit_checked(out, Op::EntryPoint, &operands)
    }

    fn copy_code(&mut self, instruction: Instruction) -> Result<(), String> {
        match (instruction.op, instruction.operands) {
            (Some(Op::Function), &[result, id, control, of_type]) if self.takers.contains(&id) => {
                let operands = [result, id, control, self.with_parameter(of_type)?];
                emit(&mut self.functions, Op::Function, &operands);
                self.is_parameter_due = true;
                return Ok(());
            }
            (Some(Op::Label | Op::FunctionEnd), _) if self.is_parameter_due => {
                let of_type = self.longs(16);
                self.parameter = self.compute(Op::FunctionParameter, of_type, &[]);
                self.is_parameter_due = false;
            }
            (Some(Op::FunctionCall), [_, _, callee, ..]) if self.takers.contains(callee) => {
                let operands = [instruction.operands, &[self.parameter]].concat();
                return emit_checked(&mut self.functions, Op::FunctionCall, &operands);
            }
            (Some(Op::Load), &[of_type, id, variable, ..]) => {
                if let Some(&which) = self.replaced.get(&variable) {
                    let value = self.value(which, of_type);
                    emit(&mut self.functions, Op::CopyObject, &[of_type, id, value]);
                    return Ok(());
                }
            }
            (Some(op), [_, _, variable, ..]) if derives_pointer(op) => {
                if let Some(which) = self.replaced.get(variable) {
                    return Err(format!(
                        "the SPIR-V takes the address of the built-in {which:?}"
                    ));
                }
            }
            _ => {}
        }
        self.functions.extend(instruction.words);
        Ok(())
    }

    fn with_parameter(&mut self, function_type: Id) -> Result<Id, String> {
        let parameter = self.longs(16);
        let (parts, twin) = (self.function_types.get_mut(&function_type))
            .ok_or("a function of the SPIR-V has no type")?;
        if let Some(twin) = twin {
            return Ok(*twin);
        }
        let id = self.additions.new_id();
        let operands = [&[id], &parts[..], &[parameter]].concat();
        emit_checked(
            &mut self.additions.declarations,
            Op::TypeFunction,
            &operands,
        )?;
        Ok(*twin.insert(id))
    }

    fn compute(&mut self, op: Op, of_type: Id, operands: &[u32]) -> Id {
        self.additions
            .compute(&mut self.functions, op, of_type, operands)
    }

    /// Emits the instructions that work out a built-in of type `of_type`.
    fn value(&mut self, which: BuiltIn, of_type: Id) -> Id {
        match which {
            BuiltIn::GlobalOffset => self.field(OFFSET),
            BuiltIn::GlobalSize => self.field(SIZE),
            BuiltIn::EnqueuedWorkgroupSize => self.field(ENQUEUED_GROUP_SIZE),
            BuiltIn::NumWorkgroups => self.field(GROUPS),
            BuiltIn::WorkgroupId => self.group_id(),
            BuiltIn::GlobalInvocationId => {
                let (item, offset) = (self.item(), self.field(OFFSET));
                self.compute(Op::IAdd, of_type, &[item, offset])
            }
            BuiltIn::GlobalLinearId => self.linear_id(of_type),
            BuiltIn::NumEnqueuedSubgroups => self.enqueued_sub_groups(of_type),
            _ => self.narrowed(WORK_DIM, of_type),
        }
    }

    /// Three components of the parameter.
    fn field(&mut self, start: u32) -> Id {
        let (long3, all) = (self.longs(3), self.parameter);
        let operands = [all, all, start, start + 1, start + 2];
        self.compute(Op::VectorShuffle, long3, &operands)
    }

    /// One component of the parameter, as an `int`.
    fn narrowed(&mut self, index: u32, int: Id) -> Id {
        let long = self.additions.integer_type(64);
        let wide = self.compute(Op::CompositeExtract, long, &[self.parameter, index]);
        self.compute(Op::UConvert, int, &[wide])
    }

    fn load(&mut self, source: BuiltIn, of_type: Id) -> Id {
        self.compute(Op::Load, of_type, &[self.sources[&source]])
    }

    fn group_id(&mut self) -> Id {
        let long3 = self.longs(3);
        let within_part = self.load(BuiltIn::WorkgroupId, long3);
        let first = self.field(FIRST_GROUP);
        self.compute(Op::IAdd, long3, &[first, within_part])
    }

    /// The global id without the offset.
    fn item(&mut self) -> Id {
        let long3 = self.longs(3);
        let (group, group_size) = (self.group_id(), self.field(ENQUEUED_GROUP_SIZE));
        let first = self.compute(Op::IMul, long3, &[group, group_size]);
        let local = self.load(BuiltIn::LocalInvocationId, long3);
        self.compute(Op::IAdd, long3, &[first, local])
    }

    fn linear_id(&mut self, long: Id) -> Id {
        let item = self.item();
        let outermost = self.compute(Op::CompositeExtract, long, &[item, 2]);
        [1, 0].into_iter().fold(outermost, |outer, axis| {
            let extent = self.compute(Op::CompositeExtract, long, &[self.parameter, SIZE + axis]);
            let inner = self.compute(Op::CompositeExtract, long, &[item, axis]);
            let before = self.compute(Op::IMul, long, &[outer, extent]);
            self.compute(Op::IAdd, long, &[before, inner])
        })
    }

    /// As many as hold a whole work-group's items: `(items - 1) / size + 1`.
    fn enqueued_sub_groups(&mut self, int: Id) -> Id {
        let one = self.additions.integer(int, 1);
        let items = (0..3).fold(one, |product, axis| {
            let extent = self.narrowed(ENQUEUED_GROUP_SIZE + axis, int);
            self.compute(Op::IMul, int, &[product, extent])
        });
        let size = self.load(BuiltIn::SubgroupMaxSize, int);
        let last_item = self.compute(Op::ISub, int, &[items, one]);
        let last_sub_group = self.compute(Op::UDiv, int, &[last_item, size]);
        self.compute(Op::IAdd, int, &[last_sub_group, one])
    }
}

/// Whether the instruction makes a pointer from its third operand.
pub fn derives_pointer(op: Op) -> bool {
    matches!(
        op,
        Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::Bitcast
            | Op::CopyObject
            | Op::PtrCastToGeneric
            | Op::GenericCastToPtr
            | Op::GenericCastToPtrExplicit
    )
}
