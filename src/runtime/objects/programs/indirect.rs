//! The memory that a kernel reaches through pointers which are not among its arguments.

use std::sync::Arc;

use crate::runtime::objects::Context;
use crate::runtime::objects::memory::UsmKind;
use crate::ze::{self, sys::ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST};

/// What the application has said with `clSetKernelExecInfo`.
#[derive(Clone, Default)]
pub struct IndirectAccess {
    /// It has named SVM.
    pub svm: bool,
    pub usm_pointers: Vec<usize>,
    /// Any allocation of these kinds may be used.
    pub usm_kinds: Vec<UsmKind>,
}

/// The same for one launch, which keeps it until it has run.
#[derive(Default)]
pub(super) struct Reach {
    /// `ZE_KERNEL_INDIRECT_ACCESS_FLAG_*`.
    pub flags: u32,
    _named: Vec<Arc<ze::Memory>>,
    _all: Option<Arc<()>>,
}

impl IndirectAccess {
    /// Level Zero takes no list of allocations, so one that is named brings in all of its kind.
    pub(super) fn resolve(&self, context: &Context) -> Reach {
        let pointers = self.usm_pointers.iter();
        let named: Vec<_> = pointers
            .filter_map(|address| context.svm.find(*address))
            .collect();
        let mut flags = 0;
        if self.svm {
            flags |= ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST;
        }
        for memory in &named {
            flags |= memory.indirect_access_flag();
        }
        for kind in &self.usm_kinds {
            flags |= context.indirect_access_flag(*kind);
        }
        Reach {
            flags,
            _named: named,
            _all: (!self.usm_kinds.is_empty()).then(|| context.svm.use_all()),
        }
    }
}
