//! What each function does, itself or through those that it calls, that a launch must allow for.

use std::collections::{HashMap, HashSet};

use spirv::{BuiltIn, Decoration, Op};

use super::depth::asks_for_depth_format;
use super::geometry::derives_pointer;
use super::images::Images;
use super::interface::{ArgumentKind, Effects};
use super::multisample::counts_array_samples;
use super::types::Types;
use super::words::{Id, Instruction, string};

/// The number of `printf` in the instruction set `OpenCL.std`.
const PRINTF: u32 = 184;

/// To be shown every instruction in turn.
#[derive(Default)]
pub struct Tracer<'a> {
    opencl_instructions: Option<Id>,
    /// Of reading each built-in's variable.
    built_ins: HashMap<Id, Effects>,
    images: Images,
    current: Id,
    /// Of the functions that have a body.
    effects: HashMap<Id, Effects>,
    parameters: HashMap<Id, Vec<Id>>,
    /// By callee: each caller, and the arguments that it passes.
    calls: HashMap<Id, Vec<(Id, &'a [Id])>>,
    /// The pointers that a pointer is made from. None for one that cannot lead to a buffer.
    origins: HashMap<Id, Vec<Id>>,
    /// The pointer of each atomic operation, and the function that it is in.
    atomics: Vec<(Id, Id)>,
}

pub struct Trace {
    pub effects: HashMap<Id, Effects>,
    /// The values, parameters among them, that the pointers of atomic operations are made from.
    pub atomic: HashSet<Id>,
}

impl<'a> Tracer<'a> {
    pub fn note(&mut self, instruction: Instruction<'a>, types: &Types) {
        self.images.note(instruction);
        if asks_for_depth_format(&self.images, instruction) {
            self.own().reads_depth_format = true;
        }
        if counts_array_samples(&self.images, instruction) {
            self.own().counts_array_samples = true;
        }
        let Some(op) = instruction.op else { return };
        self.note_pointer(op, instruction.operands, types);
        match (op, instruction.operands) {
            (Op::ExtInstImport, &[id, ref name @ ..]) if string(name) == "OpenCL.std" => {
                self.opencl_instructions = Some(id);
            }
            (Op::Decorate, &[id, kind, which]) if kind == Decoration::BuiltIn as u32 => {
                self.built_ins
                    .insert(id, of_reading(BuiltIn::from_u32(which)));
            }
            (Op::Function, &[_, id, ..]) => self.current = id,
            (Op::FunctionParameter, &[_, id]) => {
                self.parameters.entry(self.current).or_default().push(id);
            }
            (Op::Label, _) => _ = self.own(),
            (Op::FunctionCall, &[_, _, callee, ref arguments @ ..]) => {
                let call = (self.current, arguments);
                self.calls.entry(callee).or_default().push(call);
            }
            (Op::FunctionPointerCallINTEL, _) => self.own().calls_elsewhere = true,
            (Op::ExtInst, &[_, _, set, PRINTF, ..]) if Some(set) == self.opencl_instructions => {
                self.own().prints = true;
            }
            (_, [_, _, from, ..]) if op == Op::Load || derives_pointer(op) => {
                if let Some(&read) = self.built_ins.get(from) {
                    *self.own() = self.own().with(read);
                }
            }
            _ if is_collective(op) => {
                self.own().sees_groups = true;
                self.own().uses_sub_groups = true;
            }
            _ => {}
        }
    }

    fn note_pointer(&mut self, op: Op, operands: &[u32], types: &Types) {
        let is_local = |of_type| {
            matches!(
                types.argument_kind(of_type),
                Some(ArgumentKind::Local { .. })
            )
        };
        let (id, origins) = match (op, operands) {
            (Op::AtomicStore | Op::AtomicFlagClear, &[pointer, ..]) => return self.atomic(pointer),
            (_, &[_, _, pointer, ..]) if is_atomic(op) => return self.atomic(pointer),
            (Op::Variable | Op::SpecConstantOp | Op::ConstantNull | Op::Undef, &[_, id, ..]) => {
                (id, vec![])
            }
            (Op::Load, &[of_type, id, ..]) if is_local(of_type) => (id, vec![]),
            (_, &[_, id, from, ..]) if derives_pointer(op) => (id, vec![from]),
            (Op::Select, &[_, id, _, first, second]) => (id, vec![first, second]),
            (Op::Phi, &[_, id, ref pairs @ ..]) => (id, pairs.iter().step_by(2).copied().collect()),
            _ => return,
        };
        self.origins.insert(id, origins);
    }

    fn atomic(&mut self, pointer: Id) {
        self.own().has_atomics = true;
        self.atomics.push((pointer, self.current));
    }

    fn own(&mut self) -> &mut Effects {
        self.effects.entry(self.current).or_default()
    }

    pub fn finish(mut self) -> Trace {
        let atomic = self.follow_atomics();
        for callee in self.calls.keys() {
            self.effects.entry(*callee).or_insert(Effects {
                calls_elsewhere: true,
                ..Effects::default()
            });
        }
        // A function comes back only when it has gained an effect, of which there are few.
        let mut changed: Vec<_> = self.effects.keys().copied().collect();
        while let Some(callee) = changed.pop() {
            let theirs = self.effects[&callee];
            for &(caller, _) in self.calls.get(&callee).into_iter().flatten() {
                let ours = self.effects.entry(caller).or_default();
                if ours.with(theirs) != *ours {
                    *ours = ours.with(theirs);
                    changed.push(caller);
                }
            }
        }
        Trace {
            effects: self.effects,
            atomic,
        }
    }

    /// Walks back from each atomic operation's pointer, through calls too.
    fn follow_atomics(&mut self) -> HashSet<Id> {
        let mut passed: HashMap<Id, Vec<(Id, Id)>> = HashMap::new();
        for (function, parameters) in &self.parameters {
            passed.extend(parameters.iter().map(|id| (*id, Vec::new())));
            for &(caller, arguments) in self.calls.get(function).into_iter().flatten() {
                for (parameter, argument) in parameters.iter().zip(arguments) {
                    let sites = passed.entry(*parameter).or_default();
                    sites.push((*argument, caller));
                }
            }
        }
        let mut seen = HashSet::new();
        while let Some((pointer, function)) = self.atomics.pop() {
            if !seen.insert(pointer) {
                continue;
            }
            if let Some(origins) = self.origins.get(&pointer) {
                self.atomics
                    .extend(origins.iter().map(|origin| (*origin, function)));
            } else if let Some(sites) = passed.get(&pointer) {
                self.atomics.extend(sites);
            } else {
                self.effects.entry(function).or_default().has_stray_atomics = true;
            }
        }
        seen
    }
}

/// `None` stands for a built-in that is newer than our tables.
fn of_reading(built_in: Option<BuiltIn>) -> Effects {
    use BuiltIn::*;
    let mut effects = Effects {
        reads_group_id: built_in == Some(WorkgroupId),
        reads_group_size: built_in == Some(WorkgroupSize),
        reads_enqueued_group_size: built_in == Some(EnqueuedWorkgroupSize),
        ..Effects::default()
    };
    match built_in {
        Some(GlobalInvocationId) => {}
        Some(WorkDim) => effects.reads_work_dim = true,
        Some(GlobalOffset | GlobalSize | GlobalLinearId) => effects.reads_range = true,
        Some(LocalInvocationId | LocalInvocationIndex | WorkgroupSize) => {
            effects.sees_groups = true;
        }
        Some(WorkgroupId | NumWorkgroups | EnqueuedWorkgroupSize) => {
            effects.reads_range = true;
            effects.sees_groups = true;
        }
        other => {
            effects.reads_range = other == Some(NumEnqueuedSubgroups);
            effects.sees_groups = true;
            effects.uses_sub_groups = true;
        }
    }
    effects
}

/// Whether the items of a work-group or a sub-group do it together.
fn is_collective(op: Op) -> bool {
    [
        (Op::ControlBarrier, Op::ControlBarrier),
        (Op::GroupAsyncCopy, Op::GroupSMax),
        (Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap),
        (Op::GroupNonUniformRotateKHR, Op::GroupNonUniformRotateKHR),
        (
            Op::SubgroupShuffleINTEL,
            Op::SubgroupImageMediaBlockWriteINTEL,
        ),
    ]
    .iter()
    .any(|&(first, last)| (first as u32..=last as u32).contains(&(op as u32)))
}

/// Of those that have a result.
fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(
            op,
            Op::AtomicFlagTestAndSet | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
        )
}
