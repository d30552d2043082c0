//! Coarse-grained shared virtual memory.
//!
//! It is Level Zero host memory. Shared memory would migrate, but Intel's driver does that with a
//! SIGSEGV handler, which a guest may not install.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::super::Context;
use super::{Pitches, Rows};
use crate::cl::Result;
use crate::lock::RwLock;
use crate::ze;

/// By address.
#[derive(Default)]
pub struct SvmAllocations(RwLock<BTreeMap<usize, Arc<ze::Memory>>>);

impl Context {
    pub fn allocate_svm(&self, size: usize, alignment: usize) -> Result<usize> {
        let memory = self.allocate(size, || {
            ze::Memory::on_host(self.devices[0].ze, size, alignment)
        })?;
        let address = memory.address();
        self.svm.0.write().insert(address, Arc::new(memory));
        Ok(address)
    }
}

impl SvmAllocations {
    /// False if no allocation starts there. Commands that name the memory keep it until they end.
    pub fn free(&self, address: usize) -> bool {
        self.0.write().remove(&address).is_some()
    }

    /// The allocation that `address` is in.
    pub fn find(&self, address: usize) -> Option<Arc<ze::Memory>> {
        let allocations = self.0.read();
        let (start, memory) = allocations.range(..=address).next_back()?;
        (address - start < memory.size()).then(|| memory.clone())
    }

    /// The `span` bytes at `address`, if they all lie in one allocation.
    pub fn rows(&self, address: usize, span: usize, pitches: Pitches) -> Option<Rows> {
        let memory = self.find(address)?;
        let rows = Rows {
            offset: address - memory.address(),
            memory,
            pitches,
        };
        (span <= rows.capacity()).then_some(rows)
    }
}
