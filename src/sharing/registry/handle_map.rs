//! Records about a driver's handles.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::cl::handle::Id;
use crate::lock::RwLock;

const SHARDS: usize = 32;

type Shard<K, T> = HashMap<Id<K>, T, BuildHasherDefault<AddressHasher>>;

/// In shards, so that threads which work on different objects share no lock. While it is empty,
/// which is always in a program that shares nothing, a look-up is one load.
pub struct HandleMap<K, T> {
    count: AtomicUsize,
    shards: [RwLock<Shard<K, T>>; SHARDS],
}

impl<K, T> HandleMap<K, T> {
    pub const fn new() -> Self {
        let shards =
            [const { RwLock::new(HashMap::with_hasher(BuildHasherDefault::new())) }; SHARDS];
        Self {
            count: AtomicUsize::new(0),
            shards,
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count.load(Ordering::Acquire) == 0
    }

    fn shard(&self, handle: Id<K>) -> &RwLock<Shard<K, T>> {
        &self.shards[(mix(handle.address()) >> 40) as usize % SHARDS]
    }

    pub fn insert(&self, handle: Id<K>, record: T) {
        let old = self.shard(handle).write().insert(handle, record);
        if old.is_none() {
            self.count.fetch_add(1, Ordering::Release);
        }
    }

    /// The record is dropped by the caller, with no lock held.
    #[inline]
    pub fn remove(&self, handle: Id<K>) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let record = self.shard(handle).write().remove(&handle)?;
        self.count.fetch_sub(1, Ordering::Release);
        Some(record)
    }

    #[inline]
    pub fn get(&self, handle: Id<K>) -> Option<T>
    where
        T: Clone,
    {
        self.read(handle, T::clone)
    }

    #[inline]
    pub fn read<R>(&self, handle: Id<K>, read: impl FnOnce(&T) -> R) -> Option<R> {
        if self.is_empty() {
            None
        } else {
            self.shard(handle).read().get(&handle).map(read)
        }
    }

    #[inline]
    pub fn update<R>(&self, handle: Id<K>, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        if self.is_empty() {
            None
        } else {
            self.shard(handle).write().get_mut(&handle).map(change)
        }
    }
}

/// Addresses are not chosen by an adversary; they only need their zero bits spread.
fn mix(address: usize) -> u64 {
    let product = (address as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ product >> 32
}

#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes
            .iter()
            .for_each(|byte| self.write_usize(self.0 as usize ^ usize::from(*byte)));
    }

    fn write_usize(&mut self, address: usize) {
        self.0 = mix(address);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
