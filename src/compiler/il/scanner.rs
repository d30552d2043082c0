//! Reads a module's interface in one pass.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use spirv::{AddressingModel, ExecutionMode, ExecutionModel, MemoryModel, Op, StorageClass};

use super::effects::{Trace, Tracer};
use super::interface::{Argument, ArgumentKind, Effects, Interface, Signature};
use super::types::Types;
use super::words::{Id, Instruction, Words, string};

/// The compiler gives a kernel's type names and qualifiers as `PREFIXkernel.first,second,`.
const TYPE_NAMES: &str = "kernel_arg_type.";
const QUALIFIERS: &str = "kernel_arg_type_qual.";

/// Whether the instruction is one of those lists.
pub fn describes_arguments(instruction: Instruction) -> bool {
    let (Some(Op::String), [_, text @ ..]) = (instruction.op, instruction.operands) else {
        return false;
    };
    let text = string(text);
    text.starts_with(TYPE_NAMES) || text.starts_with(QUALIFIERS)
}

pub fn scan(bytes: &[u8]) -> Result<Interface, String> {
    let words = Words::read(bytes)?;
    let (mut scanner, mut tracer) = (Scanner::default(), Tracer::default());
    scanner.interface.minor_version = words
        .minor_version()
        .ok_or("the module is not of any version 1.x of SPIR-V")?;
    for instruction in words.instructions() {
        scanner.types.note(instruction);
        tracer.note(instruction, &scanner.types);
        scanner.note(instruction);
    }
    scanner.finish(&tracer.finish())
}

struct Parameter<'a> {
    of_type: Id,
    id: Id,
    name: Option<&'a [u32]>,
}

#[derive(Default)]
struct Function<'a> {
    parameters: Vec<Parameter<'a>>,
    /// Each execution mode, with its operands.
    modes: Vec<(ExecutionMode, Vec<u32>)>,
    is_complete: bool,
}

#[derive(Default)]
struct Scanner<'a> {
    interface: Interface,
    types: Types,
    model: Option<[u32; 2]>,
    entry_points: Vec<(Id, String)>,
    /// Only those that are entry points.
    functions: HashMap<Id, Function<'a>>,
    current_function: Option<Id>,
    names: HashMap<Id, &'a [u32]>,
    /// The lists that `TYPE_NAMES` and `QUALIFIERS` introduce, by prefix and kernel.
    lists: HashMap<String, String>,
}

impl<'a> Scanner<'a> {
    fn note(&mut self, instruction: Instruction<'a>) {
        let Some(op) = instruction.op else { return };
        match (op, instruction.operands) {
            (Op::MemoryModel, &[addressing, memory]) => self.model = Some([addressing, memory]),
            (Op::EntryPoint, &[model, id, ref name @ ..])
                if model == ExecutionModel::Kernel as u32 =>
            {
                self.entry_points.push((id, string(name)));
                self.functions.entry(id).or_default();
            }
            (Op::ExecutionMode | Op::ExecutionModeId, &[id, mode, ref operands @ ..]) => {
                if let Some((function, mode)) = self
                    .functions
                    .get_mut(&id)
                    .zip(ExecutionMode::from_u32(mode))
                {
                    function.modes.push((mode, operands.into()));
                }
            }
            (Op::Name, &[id, ref name @ ..]) => drop(self.names.insert(id, name)),
            (Op::String, [_, text @ ..]) => {
                let text = string(text);
                if let Some((head, list)) = text.rsplit_once('.') {
                    self.lists.insert(head.into(), list.into());
                }
            }
            (Op::Function, &[_, id, ..]) => self.current_function = Some(id),
            (Op::FunctionParameter, &[of_type, id]) => {
                // Taken, so that a repeated id cannot multiply one long name.
                let name = self.names.remove(&id);
                if let Some(function) = self.current_kernel() {
                    function.parameters.push(Parameter { of_type, id, name });
                }
            }
            (Op::FunctionEnd, _) => {
                if let Some(function) = self.current_kernel() {
                    function.is_complete = true;
                }
                self.current_function = None;
            }
            (op, operands) => self.note_module_fact(op, operands),
        }
    }

    fn note_module_fact(&mut self, op: Op, operands: &[u32]) {
        let interface = &mut self.interface;
        match (op, operands) {
            (Op::Variable, &[pointer, id, class, ..])
                if class == StorageClass::CrossWorkgroup as u32 =>
            {
                interface.has_state |= !self.types.decorations(id).constant;
                let total = interface.global_variables.get_or_insert(0);
                *total = total.saturating_add(self.types.pointee_size(pointer).unwrap_or(0));
            }
            (Op::TypeImage, [_, _, _, _, _, 1, ..]) => interface.has_multisample_images = true,
            (
                Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse,
                &[of_type, id, ..],
            ) => {
                let size = self.types.size(of_type).filter(|size| *size <= 8);
                if let Some((number, size)) = self.types.decorations(id).constant_id.zip(size) {
                    interface.constants.insert(number, size as usize);
                }
            }
            _ => {}
        }
    }

    fn current_kernel(&mut self) -> Option<&mut Function<'a>> {
        self.functions.get_mut(&self.current_function?)
    }

    fn finish(mut self, trace: &Trace) -> Result<Interface, String> {
        if self.model
            != Some([
                AddressingModel::Physical64 as u32,
                MemoryModel::OpenCL as u32,
            ])
        {
            return Err("the SPIR-V is not for OpenCL with 64-bit addresses".into());
        }
        if self.current_function.is_some() {
            return Err("the SPIR-V is truncated: its last function has no end".into());
        }
        let mut names = HashSet::new();
        // Entry points may share a function, which is read once to keep the cost linear.
        let mut by_function: HashMap<Id, Arc<Signature>> = HashMap::new();
        for (id, name) in &self.entry_points {
            if !names.insert(name) {
                return Err(format!("the SPIR-V has two kernels named {name}"));
            }
            let signature = match by_function.get(id) {
                Some(twin) => Signature {
                    name: name.clone(),
                    arguments: twin.arguments.clone(),
                    attributes: twin.attributes.clone(),
                    ..**twin
                },
                None => self.signature(name, *id, trace)?,
            };
            let signature = Arc::new(signature);
            by_function.insert(*id, signature.clone());
            self.interface.kernels.push(signature);
        }
        let all = trace.effects.values().copied();
        self.interface.effects = all.fold(Effects::default(), Effects::with);
        Ok(self.interface)
    }

    fn signature(&self, name: &str, id: Id, trace: &Trace) -> Result<Signature, String> {
        let function = &self.functions[&id];
        if !function.is_complete {
            return Err(format!(
                "the SPIR-V names a kernel {name} but does not define it"
            ));
        }
        let mut signature = Signature {
            name: name.into(),
            arguments: self.arguments(name, function, trace)?,
            required_size: None,
            required_sub_groups: None,
            attributes: "".into(),
            effects: trace.effects.get(&id).copied().unwrap_or_default(),
        };
        let mut attributes = Vec::new();
        for (mode, operands) in &function.modes {
            let constant = |id| self.types.integer(id).unwrap_or(0) as u32;
            match (mode, &operands[..]) {
                (ExecutionMode::LocalSize, &[x, y, z]) => {
                    signature.required_size = Some([x, y, z]);
                    attributes.push(format!("reqd_work_group_size({x},{y},{z})"));
                }
                (ExecutionMode::LocalSizeId, &[x, y, z]) => {
                    signature.required_size = Some([x, y, z].map(constant));
                }
                (ExecutionMode::LocalSizeHint, [x, y, z]) => {
                    attributes.push(format!("work_group_size_hint({x},{y},{z})"));
                }
                (ExecutionMode::VecTypeHint, &[hint]) => attributes.extend(type_hint(hint)),
                (ExecutionMode::SubgroupSize, [size]) => {
                    attributes.push(format!("intel_reqd_sub_group_size({size})"));
                }
                (ExecutionMode::SubgroupsPerWorkgroup, &[count]) => {
                    signature.required_sub_groups = Some(count);
                }
                _ => {}
            }
        }
        if signature
            .required_size
            .is_some_and(|size| size.contains(&0))
        {
            return Err(format!("the kernel {name} requires an empty work-group"));
        }
        signature.attributes = attributes.join(" ").into();
        Ok(signature)
    }

    fn arguments(
        &self,
        kernel: &str,
        function: &Function,
        trace: &Trace,
    ) -> Result<Arc<[Argument]>, String> {
        let list = |prefix| {
            let list = self.lists.get(&format!("{prefix}{kernel}"));
            list.into_iter().flat_map(|list| list.split_terminator(','))
        };
        let (mut type_names, mut qualifiers) = (list(TYPE_NAMES), list(QUALIFIERS));
        let argument = |(index, &Parameter { of_type, id, name })| {
            let kind = self.types.argument_kind(of_type).ok_or_else(|| {
                format!("argument {index} of the kernel {kernel} has a type that cannot be passed")
            })?;
            let decorations = self.types.decorations(id);
            let written = qualifiers.next();
            let is_pointer = matches!(
                kind,
                ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Local { .. }
            );
            // Decorations may also be what an optimiser found, so the source's words come first.
            let has =
                |word, decorated| is_pointer && written.map_or(decorated, |q| q.contains(word));
            Ok(Argument {
                kind,
                name: name.map(string),
                type_name: type_names.next().map(String::from),
                is_const: has("const", decorations.no_write) || kind == ArgumentKind::Constant,
                is_restrict: has("restrict", decorations.no_alias),
                is_volatile: has("volatile", decorations.volatile),
                is_atomic: trace.atomic.contains(&id),
            })
        };
        function
            .parameters
            .iter()
            .enumerate()
            .map(argument)
            .collect()
    }
}

fn type_hint(hint: u32) -> Option<String> {
    const SCALARS: [&str; 7] = ["char", "short", "int", "long", "half", "float", "double"];
    let scalar = SCALARS.get(hint as usize & 0xFFFF)?;
    Some(match hint >> 16 {
        0 | 1 => format!("vec_type_hint({scalar})"),
        count => format!("vec_type_hint({scalar}{count})"),
    })
}
