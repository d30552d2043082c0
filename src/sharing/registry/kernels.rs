//! The memory objects that kernels have as arguments.

use smallvec::SmallVec;

use super::handle_map::HandleMap;
use crate::cl::handle::{Id, Kernel, Mem};

#[derive(Clone, Default)]
pub struct KernelRecord {
    /// By index, each argument that has the size of a handle. A number that happens to equal a
    /// shared object's handle only costs a copy.
    pub arguments: SmallVec<[Option<Id<Mem>>; 8]>,
    /// The driver has refused to say which arguments are only read.
    pub lacks_argument_info: bool,
}

/// Nothing tells when a kernel is destroyed, so a record also goes when its handle is reused.
pub struct Kernels(HandleMap<Kernel, KernelRecord>);

impl Kernels {
    pub const fn new() -> Self {
        Self(HandleMap::new())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn has(&self, kernel: Id<Kernel>) -> bool {
        self.0.read(kernel, |_| ()).is_some()
    }

    pub fn get(&self, kernel: Id<Kernel>) -> Option<KernelRecord> {
        self.0.get(kernel)
    }

    /// The driver has accepted the index.
    #[inline]
    pub fn set_argument(&self, kernel: Id<Kernel>, index: usize, value: Option<Id<Mem>>) {
        let set = |record: &mut KernelRecord| {
            if record.arguments.len() <= index {
                record.arguments.resize(index + 1, None);
            }
            record.arguments[index] = value;
        };
        if self.0.update(kernel, set).is_none() && value.is_some() {
            let mut record = KernelRecord::default();
            set(&mut record);
            self.0.insert(kernel, record);
        }
    }

    pub fn note_lack_of_argument_info(&self, kernel: Id<Kernel>) {
        self.0
            .update(kernel, |record| record.lacks_argument_info = true);
    }

    pub fn copy(&self, from: Id<Kernel>, to: Id<Kernel>) {
        match self.get(from) {
            Some(record) => self.0.insert(to, record),
            None => self.forget(to),
        }
    }

    #[inline]
    pub fn forget(&self, kernel: Id<Kernel>) {
        self.0.remove(kernel);
    }
}
