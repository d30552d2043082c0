//! What a module offers to the host.

use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Debug, Default)]
pub struct Interface {
    /// Of SPIR-V 1.x.
    pub minor_version: u32,
    pub kernels: Vec<Arc<Signature>>,
    /// The size in bytes of each specialisation constant, by its id.
    pub constants: BTreeMap<u32, usize>,
    /// The bytes of program-scope variables in global memory, if there are any.
    pub global_variables: Option<u64>,
    /// Whether a kernel may write any of them.
    pub has_state: bool,
    pub has_multisample_images: bool,
    /// Of all functions together.
    pub effects: Effects,
}

/// What code may do that a launch must allow for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub reads_work_dim: bool,
    /// It asks for something that differs between a launch and a part of it, such as the global size
    /// or a group's id.
    pub reads_range: bool,
    /// It can tell how the range was cut into work-groups.
    pub sees_groups: bool,
    pub reads_group_id: bool,
    pub reads_group_size: bool,
    pub reads_enqueued_group_size: bool,
    pub uses_sub_groups: bool,
    pub reads_depth_format: bool,
    /// It reads a multisample array, or asks for its size or samples.
    pub counts_array_samples: bool,
    pub prints: bool,
    pub has_atomics: bool,
    /// Through a pointer that was loaded or computed, and so may lead anywhere.
    pub has_stray_atomics: bool,
    /// It calls a function that is not in its module.
    pub calls_elsewhere: bool,
}

#[derive(Debug)]
pub struct Signature {
    pub name: String,
    pub arguments: Arc<[Argument]>,
    pub required_size: Option<[u32; 3]>,
    pub required_sub_groups: Option<u32>,
    /// As `CL_KERNEL_ATTRIBUTES` gives them.
    pub attributes: Arc<str>,
    /// As far as its own module shows. See [`Interface::effects_of`].
    pub effects: Effects,
}

#[derive(Debug)]
pub struct Argument {
    pub kind: ArgumentKind,
    pub name: Option<String>,
    pub type_name: Option<String>,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    /// An atomic operation may go through a pointer that is made from it.
    pub is_atomic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    Value {
        size: u64,
    },
    /// A value of up to four bytes, for which a native binary tells only the room.
    Word,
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
    Image1d,
    Image1dArray,
    Image2d,
    Image2dArray,
    Image2dMultisample,
    Image2dMultisampleArray,
    Image3d,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

impl Interface {
    pub fn effects_of(&self, kernel: &Signature) -> Effects {
        if !kernel.effects.calls_elsewhere {
            return kernel.effects;
        }
        // The function may be one of the driver's.
        Effects {
            reads_range: true,
            sees_groups: true,
            uses_sub_groups: true,
            has_stray_atomics: self.effects.has_atomics,
            ..self.effects
        }
    }
}

impl Effects {
    /// Whether it may find its place as `get_group_id * get_local_size`, which is wrong in a smaller
    /// last group.
    pub fn may_assume_uniform_groups(self) -> bool {
        self.reads_group_id && self.reads_group_size && !self.reads_enqueued_group_size
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            reads_work_dim: self.reads_work_dim || other.reads_work_dim,
            reads_range: self.reads_range || other.reads_range,
            sees_groups: self.sees_groups || other.sees_groups,
            reads_group_id: self.reads_group_id || other.reads_group_id,
            reads_group_size: self.reads_group_size || other.reads_group_size,
            reads_enqueued_group_size: self.reads_enqueued_group_size
                || other.reads_enqueued_group_size,
            uses_sub_groups: self.uses_sub_groups || other.uses_sub_groups,
            reads_depth_format: self.reads_depth_format || other.reads_depth_format,
            counts_array_samples: self.counts_array_samples || other.counts_array_samples,
            prints: self.prints || other.prints,
            has_atomics: self.has_atomics || other.has_atomics,
            has_stray_atomics: self.has_stray_atomics || other.has_stray_atomics,
            calls_elsewhere: self.calls_elsewhere || other.calls_elsewhere,
        }
    }
}

impl Signature {
    /// What `CL_DEVICE_MAX_PARAMETER_SIZE` limits.
    pub fn parameter_size(&self) -> u64 {
        let size = |argument: &Argument| match argument.kind {
            ArgumentKind::Value { size } => size,
            ArgumentKind::Word => size_of::<u32>() as u64,
            _ => size_of::<u64>() as u64,
        };
        self.arguments.iter().map(size).fold(0, u64::saturating_add)
    }
}
