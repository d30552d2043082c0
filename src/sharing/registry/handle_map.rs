//! Records about a driver's handles.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxBuildHasher;

use crate::cl::handle::Id;
use crate::lock::RwLock;

const SHARDS: usize = 32;

/// No adversary chooses the keys.
type Shard<K, T> = HashMap<Id<K>, T, FxBuildHasher>;

/// In shards, so that threads which work on different objects share no lock. While it is empty,
/// which is always in a program that shares nothing, a look-up is one load.
pub struct HandleMap<K, T> {
    count: AtomicUsize,
    shards: [RwLock<Shard<K, T>>; SHARDS],
}

impl<K, T> HandleMap<K, T> {
    pub const fn new() -> Self {
        let shards = [const { RwLock::new(HashMap::with_hasher(FxBuildHasher)) }; SHARDS];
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
        // A map uses the hash's lowest and highest bits.
        &self.shards[(FxBuildHasher.hash_one(handle.address()) >> 20) as usize % SHARDS]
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
