//! The values of kernel arguments.

use std::sync::Weak;

use smallvec::SmallVec;

use crate::cl::sys::*;
use crate::cl::{Result, ensure};
use crate::compiler::il::{Access, ArgumentKind, ImageType};
use crate::runtime::objects::{Mem, Object, Ref, Sampler};

#[derive(Clone)]
pub enum Value {
    Bytes(SmallVec<[u8; 16]>),
    /// So many bytes of local memory.
    Local(usize),
    /// A null `global` or `constant` pointer.
    Null,
    /// An argument does not keep its memory object alive, and the address is found at each launch.
    Memory(Weak<Object<Mem>>),
    Sampler(Ref<Sampler>),
    Svm(usize),
    /// An address that is looked up at each launch, and need not be in any allocation.
    Usm(usize),
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::Local(a), Self::Local(b))
            | (Self::Svm(a), Self::Svm(b))
            | (Self::Usm(a), Self::Usm(b)) => a == b,
            (Self::Null, Self::Null) => true,
            (Self::Memory(a), Self::Memory(b)) => a.ptr_eq(b),
            (Self::Sampler(a), Self::Sampler(b)) => a.is(b),
            _ => false,
        }
    }
}

/// A value, and when it was set.
#[derive(Clone)]
pub(super) struct Setting {
    pub value: Value,
    /// No two settings of one kernel share it, so an equal one need not be sent again.
    pub stamp: u64,
}

/// Checks a memory object's type and flags against the argument that it is given to.
pub fn check_memory(kind: ArgumentKind, memory: &Mem) -> Result<()> {
    let (given, flags) = (memory.presented_kind(), memory.flags);
    let is_buffer = given == CL_MEM_OBJECT_BUFFER;
    let ArgumentKind::Image { of, access } = kind else {
        ensure!(
            is_buffer,
            CL_INVALID_MEM_OBJECT,
            "it takes a buffer, not an image"
        );
        return Ok(());
    };
    ensure!(
        !is_buffer,
        CL_INVALID_MEM_OBJECT,
        "it takes an image, not a buffer"
    );
    let takes_samples = matches!(
        of,
        ImageType::Image2dMultisample | ImageType::Image2dMultisampleArray
    );
    ensure!(
        takes_samples == memory.multisample().is_some(),
        CL_INVALID_MEM_OBJECT,
        "it takes {} multisample image",
        if takes_samples { "a" } else { "no" }
    );
    let wanted = match of {
        ImageType::Buffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        ImageType::Image1d => CL_MEM_OBJECT_IMAGE1D,
        ImageType::Image1dArray => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageType::Image2d | ImageType::Image2dMultisample => CL_MEM_OBJECT_IMAGE2D,
        ImageType::Image2dArray | ImageType::Image2dMultisampleArray => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        ImageType::Image3d => CL_MEM_OBJECT_IMAGE3D,
    };
    ensure!(
        given == wanted,
        CL_INVALID_ARG_VALUE,
        "it takes an image of type {wanted:#x}, not {given:#x}"
    );
    ensure!(
        access == Access::Read || !takes_samples,
        CL_INVALID_ARG_VALUE,
        "the kernel writes it, and a multisample image can only be read"
    );
    ensure!(
        access == Access::Write || flags & CL_MEM_WRITE_ONLY == 0,
        CL_INVALID_ARG_VALUE,
        "the kernel reads it, and the image is CL_MEM_WRITE_ONLY"
    );
    ensure!(
        access == Access::Read || flags & CL_MEM_READ_ONLY == 0,
        CL_INVALID_ARG_VALUE,
        "the kernel writes it, and the image is CL_MEM_READ_ONLY"
    );
    Ok(())
}
