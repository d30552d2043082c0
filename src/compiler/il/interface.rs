//! What a module offers to the host.

use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Debug, Default)]
pub struct Interface {
    pub kernels: Vec<Arc<Signature>>,
    /// The size in bytes of each specialisation constant, by its id.
    pub constants: BTreeMap<u32, usize>,
    /// The bytes of program-scope variables in global memory, if there are any.
    pub global_variables: Option<u64>,
    pub reads_work_dim: bool,
    pub reads_depth_format: bool,
    pub prints: bool,
}

#[derive(Debug)]
pub struct Signature {
    pub name: String,
    pub arguments: Arc<[Argument]>,
    pub required_size: Option<[u32; 3]>,
    pub required_sub_groups: Option<u32>,
    /// As `CL_KERNEL_ATTRIBUTES` gives them.
    pub attributes: Arc<str>,
}

#[derive(Debug)]
pub struct Argument {
    pub kind: ArgumentKind,
    pub name: Option<String>,
    pub type_name: Option<String>,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    Value {
        size: u64,
    },
    Global,
    Constant,
    /// With the alignment of what it points to.
    Local {
        alignment: u64,
    },
    Image {
        of: ImageType,
        access: Access,
    },
    Sampler,
    /// A pipe, a device queue or another thing that cannot be made here. The text says which.
    Unsupported(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageType {
    Buffer,
    Line,
    LineArray,
    Plane,
    PlaneArray,
    Volume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

impl Signature {
    /// What `CL_DEVICE_MAX_PARAMETER_SIZE` limits.
    pub fn parameter_size(&self) -> u64 {
        let size = |argument: &Argument| match argument.kind {
            ArgumentKind::Value { size } => size,
            _ => size_of::<u64>() as u64,
        };
        self.arguments.iter().map(size).fold(0, u64::saturating_add)
    }
}
