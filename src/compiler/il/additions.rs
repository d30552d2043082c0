//! The ids, types and constants that a rewrite adds to a module.

use std::collections::HashMap;

use spirv::Op;

use super::words::{Id, Words, emit};

/// Far above what the specification asks a driver to accept. A module has at most 2^28
/// instructions, so the ids can run out only if a rewrite adds more than 15 for each.
const MAX_BOUND: Id = 1 << 28;

pub struct Additions {
    bound: Id,
    /// The integer, vector and pointer types by their declarations, ours included.
    types: HashMap<(Op, [u32; 2]), Id>,
    /// The constants that we have declared, by type and value.
    constants: HashMap<(Id, u32), Id>,
    /// The bits of each integer type.
    widths: HashMap<Id, u32>,
    /// The component of each vector type.
    components: HashMap<Id, Id>,
    /// They must stand after the module's own declarations, and before its first function.
    pub declarations: Vec<u32>,
}

impl Additions {
    pub fn new(words: &Words) -> Result<Self, String> {
        if words.bound() > MAX_BOUND {
            return Err("the SPIR-V has too many ids".into());
        }
        let mut this = Self {
            bound: words.bound(),
            types: HashMap::new(),
            constants: HashMap::new(),
            widths: HashMap::new(),
            components: HashMap::new(),
            declarations: Vec::new(),
        };
        for instruction in words.instructions() {
            if let (Some(op @ (Op::TypeInt | Op::TypeVector | Op::TypePointer)), &[id, a, b]) =
                (instruction.op, instruction.operands)
            {
                this.note_type(id, op, [a, b]);
            }
        }
        Ok(this)
    }

    fn note_type(&mut self, id: Id, op: Op, operands: [u32; 2]) {
        self.types.insert((op, operands), id);
        match op {
            Op::TypeInt => _ = self.widths.insert(id, operands[0]),
            Op::TypeVector => _ = self.components.insert(id, operands[0]),
            _ => {}
        }
    }

    /// Greater than every id so far.
    pub fn bound(&self) -> Result<Id, String> {
        match self.bound {
            Id::MAX => Err("the module has no id left".into()),
            bound => Ok(bound),
        }
    }

    pub fn new_id(&mut self) -> Id {
        let id = self.bound;
        self.bound = id.saturating_add(1);
        id
    }

    /// An integer, vector or pointer type, declared now if the module lacks it.
    pub fn type_id(&mut self, op: Op, operands @ [a, b]: [u32; 2]) -> Id {
        if let Some(id) = self.types.get(&(op, operands)) {
            return *id;
        }
        let id = self.new_id();
        emit(&mut self.declarations, op, &[id, a, b]);
        self.note_type(id, op, operands);
        id
    }

    pub fn integer_type(&mut self, bits: u32) -> Id {
        self.type_id(Op::TypeInt, [bits, 0])
    }

    pub fn vector_type(&mut self, component: Id, count: u32) -> Id {
        self.type_id(Op::TypeVector, [component, count])
    }

    /// The type of a vector's components. A scalar type is its own.
    pub fn component_of(&self, of_type: Id) -> Id {
        self.components.get(&of_type).copied().unwrap_or(of_type)
    }

    /// Declares a constant or a variable.
    pub fn declare(&mut self, op: Op, of_type: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        let operands = [&[of_type, id], operands].concat();
        emit(&mut self.declarations, op, &operands);
        id
    }

    /// A constant of an integer type.
    pub fn integer(&mut self, of_type: Id, value: u32) -> Id {
        if let Some(id) = self.constants.get(&(of_type, value)) {
            return *id;
        }
        let id = match self.widths.get(&of_type) {
            Some(64) => self.declare(Op::Constant, of_type, &[value, 0]),
            _ => self.declare(Op::Constant, of_type, &[value]),
        };
        self.constants.insert((of_type, value), id);
        id
    }

    /// Adds an instruction with a result to the function that `out` ends in.
    pub fn compute(&mut self, out: &mut Vec<u32>, op: Op, of_type: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        emit(out, op, &[&[of_type, id], operands].concat());
        id
    }
}
