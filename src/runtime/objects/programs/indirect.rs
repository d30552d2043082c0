//! The memory that a kernel reaches through pointers which are not among its arguments.

use std::sync::Arc;

use crate::runtime::objects::Context;
use crate::runtime::objects::memory::{Epoch, UsmKind};
use crate::ze::{self, sys::ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST};

/// What the application has said with `clSetKernelExecInfo`.
#[derive(Clone, Default)]
pub struct IndirectAccess {
    /// `None` until the application names SVM.
    pub svm_pointers: Option<Vec<usize>>,
    pub usm_pointers: Vec<usize>,
    /// Any allocation of these kinds may be used.
    pub usm_kinds: Vec<UsmKind>,
}

/// The same for one launch, which keeps it until it has run.
#[derive(Default)]
pub(super) struct Reach {
    /// `ZE_KERNEL_INDIRECT_ACCESS_FLAG_*`.
    pub flags: u32,
    pub has_svm: bool,
    _named: Vec<Arc<ze::Memory>>,
    _epoch: Option<Arc<Epoch>>,
}

impl IndirectAccess {
    /// Level Zero takes no list of allocations, so one that is named brings in all of its kind.
    pub(super) fn resolve(&self, context: &Context) -> Reach {
        let pointers = self.svm_pointers.iter().flatten().chain(&self.usm_pointers);
        let named: Vec<_> = pointers
            .filter_map(|address| context.svm.find(*address))
            .collect();
        let mut flags = 0;
        if self.svm_pointers.is_some() {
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
            has_svm: self.svm_pointers.is_some(),
            _named: named,
            _epoch: (!self.usm_kinds.is_empty()).then(|| context.svm.epochs.take()),
        }
    }
}
