//! The allocations that the application holds by address: coarse-grained SVM, and Intel's unified
//! shared memory (USM).
//!
//! SVM is Level Zero host memory. Shared memory would migrate, but Intel's driver does that with a
//! SIGSEGV handler, which a guest may not install unasked.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::super::Context;
use super::epoch::Epochs;
use super::usm::Usm;
use super::{Pitches, Rows};
use crate::cl::Result;
use crate::lock::RwLock;
use crate::ze;

#[derive(Clone)]
pub struct Allocation {
    pub memory: Arc<ze::Memory>,
    /// `None` for SVM.
    pub usm: Option<Usm>,
}

#[derive(Default)]
pub struct SvmAllocations {
    by_address: RwLock<BTreeMap<usize, Allocation>>,
    pub epochs: Epochs,
}

impl Context {
    pub fn allocate_svm(&self, size: usize, alignment: usize) -> Result<usize> {
        let memory = self.allocate(size, || {
            ze::Memory::on_host(self.devices[0].ze, size, alignment)
        })?;
        Ok(self.svm.insert(memory, None))
    }
}

impl SvmAllocations {
    /// Returns the address.
    pub(super) fn insert(&self, memory: ze::Memory, usm: Option<Usm>) -> usize {
        let (address, memory) = (memory.address(), Arc::new(memory));
        (self.by_address.write()).insert(address, Allocation { memory, usm });
        address
    }

    /// `None` if no allocation starts there. Commands that name the memory keep it until they end.
    pub fn remove(&self, address: usize) -> Option<Arc<ze::Memory>> {
        let allocation = self.by_address.write().remove(&address)?;
        Some(allocation.memory)
    }

    /// The allocation that `address` is in.
    pub fn allocation(&self, address: usize) -> Option<Allocation> {
        let allocations = self.by_address.read();
        let (start, allocation) = allocations.range(..=address).next_back()?;
        (address - start < allocation.memory.size()).then(|| allocation.clone())
    }

    /// The memory that `address` is in.
    pub fn find(&self, address: usize) -> Option<Arc<ze::Memory>> {
        Some(self.allocation(address)?.memory)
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
