//! A module's types and decorations, as far as they decide sizes and kinds of argument.

use std::collections::HashMap;

use spirv::{AccessQualifier, Decoration, Dim, FunctionParameterAttribute, Op, StorageClass};

use super::interface::{Access, ArgumentKind, ImageType};
use super::words::{Id, Instruction};

#[derive(Clone, Copy, Default)]
pub struct Decorations {
    pub packed: bool,
    pub no_write: bool,
    pub no_alias: bool,
    pub volatile: bool,
    pub constant: bool,
    pub constant_id: Option<u32>,
}

#[derive(Clone, Copy)]
struct Layout {
    size: u64,
    alignment: u64,
}

#[derive(Clone, Copy)]
enum Type {
    Data(Layout),
    Pointer(Option<StorageClass>, Id),
    Opaque(ArgumentKind),
}

/// A type is declared after its parts, so each layout is worked out once and without recursion.
#[derive(Default)]
pub struct Types {
    types: HashMap<Id, Type>,
    integers: HashMap<Id, u64>,
    decorations: HashMap<Id, Decorations>,
}

impl Layout {
    const POINTER: Self = Self::scalar(8);

    const fn scalar(size: u64) -> Self {
        Self {
            size,
            alignment: size,
        }
    }
}

impl Types {
    pub fn note(&mut self, instruction: Instruction) {
        let Some(op) = instruction.op else { return };
        match (op, instruction.operands) {
            (Op::Decorate, &[id, decoration, ref rest @ ..]) => self.decorate(id, decoration, rest),
            (Op::GroupDecorate, &[group, ref targets @ ..]) => {
                let group = self.decorations(group);
                targets.iter().for_each(|&id| self.inherit(id, group));
            }
            (Op::Constant | Op::SpecConstant, &[_, id, low, ref high @ ..]) => {
                let high = high.first().copied().unwrap_or(0);
                self.integers
                    .insert(id, u64::from(high) << 32 | u64::from(low));
            }
            (_, &[id, ref operands @ ..]) => {
                if let Some(declared) = self.declared(op, id, operands) {
                    self.types.insert(id, declared);
                }
            }
            _ => {}
        }
    }

    pub fn decorations(&self, id: Id) -> Decorations {
        self.decorations.get(&id).copied().unwrap_or_default()
    }

    pub fn integer(&self, id: Id) -> Option<u64> {
        self.integers.get(&id).copied()
    }

    pub fn size(&self, id: Id) -> Option<u64> {
        Some(self.layout(id)?.size)
    }

    pub fn pointee_size(&self, pointer: Id) -> Option<u64> {
        match self.types.get(&pointer)? {
            Type::Pointer(_, pointee) => self.size(*pointee),
            _ => None,
        }
    }

    /// What the host passes for a parameter of this type.
    pub fn argument_kind(&self, id: Id) -> Option<ArgumentKind> {
        Some(match *self.types.get(&id)? {
            Type::Data(Layout { size, .. }) => ArgumentKind::Value { size },
            Type::Opaque(kind) => kind,
            Type::Pointer(class, pointee) => match class? {
                StorageClass::CrossWorkgroup => ArgumentKind::Global,
                StorageClass::UniformConstant => ArgumentKind::Constant,
                StorageClass::Workgroup => ArgumentKind::Local {
                    alignment: self.layout(pointee).map_or(1, |layout| layout.alignment),
                },
                // A structure that is passed by value.
                StorageClass::Function => ArgumentKind::Value {
                    size: self.size(pointee)?,
                },
                _ => return None,
            },
        })
    }

    fn decorate(&mut self, id: Id, decoration: u32, operands: &[u32]) {
        let mut new = Decorations::default();
        match (Decoration::from_u32(decoration), operands) {
            (Some(Decoration::CPacked), _) => new.packed = true,
            (Some(Decoration::Volatile), _) => new.volatile = true,
            (Some(Decoration::Constant), _) => new.constant = true,
            (Some(Decoration::SpecId), &[number]) => new.constant_id = Some(number),
            (Some(Decoration::FuncParamAttr), &[attribute]) => {
                new.no_write = attribute == FunctionParameterAttribute::NoWrite as u32;
                new.no_alias = attribute == FunctionParameterAttribute::NoAlias as u32;
            }
            _ => return,
        }
        self.inherit(id, new);
    }

    fn inherit(&mut self, id: Id, from: Decorations) {
        let to = self.decorations.entry(id).or_default();
        to.packed |= from.packed;
        to.constant |= from.constant;
        to.no_write |= from.no_write;
        to.no_alias |= from.no_alias;
        to.volatile |= from.volatile;
        to.constant_id = to.constant_id.or(from.constant_id);
    }

    fn layout(&self, id: Id) -> Option<Layout> {
        match self.types.get(&id)? {
            Type::Data(layout) => Some(*layout),
            Type::Pointer(..) => Some(Layout::POINTER),
            Type::Opaque(_) => None,
        }
    }

    /// `None` for what is no type, or a type of no known size.
    fn declared(&self, op: Op, id: Id, operands: &[u32]) -> Option<Type> {
        Some(match (op, operands) {
            (Op::TypeBool, _) => Type::Data(Layout::scalar(1)),
            (Op::TypeInt | Op::TypeFloat, &[bits @ (8 | 16 | 32 | 64), ..]) => {
                Type::Data(Layout::scalar(u64::from(bits / 8)))
            }
            // Three components take the room of four.
            (Op::TypeVector, &[component, count @ 2..=16]) => {
                let count = count.next_power_of_two().into();
                Type::Data(Layout::scalar(self.size(component)?.checked_mul(count)?))
            }
            (Op::TypeArray, &[element, length]) => {
                let Layout { size, alignment } = self.layout(element)?;
                let size = size.checked_mul(self.integer(length)?)?;
                Type::Data(Layout { size, alignment })
            }
            (Op::TypeStruct, members) => {
                Type::Data(self.structure(members, self.decorations(id).packed)?)
            }
            (Op::TypePointer, &[class, pointee]) => {
                Type::Pointer(StorageClass::from_u32(class), pointee)
            }
            (Op::TypeForwardPointer, &[class]) => Type::Pointer(StorageClass::from_u32(class), 0),
            (Op::TypeImage, _) => Type::Opaque(image(operands)?),
            (Op::TypeSampler, _) => Type::Opaque(ArgumentKind::Sampler),
            (Op::TypePipe, _) => Type::Opaque(ArgumentKind::Unsupported("pipe")),
            (Op::TypeQueue, _) => Type::Opaque(ArgumentKind::Unsupported("device queue")),
            _ => return None,
        })
    }

    fn structure(&self, members: &[Id], packed: bool) -> Option<Layout> {
        let (mut size, mut alignment) = (0u64, 1);
        for &member in members {
            let member = self.layout(member)?;
            let needed = if packed { 1 } else { member.alignment };
            size = size
                .checked_next_multiple_of(needed)?
                .checked_add(member.size)?;
            alignment = alignment.max(needed);
        }
        let size = size.checked_next_multiple_of(alignment)?;
        Some(Layout { size, alignment })
    }
}

fn image(operands: &[u32]) -> Option<ArgumentKind> {
    let &[_, dim, _, arrayed, multisampled, _, _, ref access @ ..] = operands else {
        return None;
    };
    let of = match (Dim::from_u32(dim)?, arrayed != 0) {
        (Dim::Dim2D, false) if multisampled == 1 => ImageType::Image2dMultisample,
        (Dim::Dim2D, true) if multisampled == 1 => ImageType::Image2dMultisampleArray,
        _ if multisampled == 1 => return None,
        (Dim::DimBuffer, false) => ImageType::Buffer,
        (Dim::Dim1D, false) => ImageType::Image1d,
        (Dim::Dim1D, true) => ImageType::Image1dArray,
        (Dim::Dim2D, false) => ImageType::Image2d,
        (Dim::Dim2D, true) => ImageType::Image2dArray,
        (Dim::Dim3D, false) => ImageType::Image3d,
        _ => return None,
    };
    let access = match access
        .first()
        .and_then(|&word| AccessQualifier::from_u32(word))
    {
        None | Some(AccessQualifier::ReadOnly) => Access::Read,
        Some(AccessQualifier::WriteOnly) => Access::Write,
        Some(AccessQualifier::ReadWrite) => Access::ReadWrite,
    };
    Some(ArgumentKind::Image { of, access })
}
