//! The memory objects that have been made from one GL storage.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use super::ownership::{self, MemberId};
use super::progress::Progress;
use crate::cl::handle::{Id, Queue};
use crate::lock::Mutex;
use crate::sharing::driver::Driver;
use crate::sharing::producers::StorageKey;

pub type Ownership = ownership::Ownership<Id<Queue>, Arc<Progress>>;

/// `O` is the record of a memory object.
pub struct Storage<O> {
    /// Held for the whole of a copy to or from any member, and taken before `ownership`.
    pub copying: Mutex<()>,
    /// Never held while the driver or GL is called.
    pub ownership: Mutex<Ownership>,
    objects: Mutex<BTreeMap<MemberId, Weak<O>>>,
    has_copies: AtomicBool,
}

impl<O> Storage<O> {
    /// While it has none, its members need no bookkeeping.
    #[inline]
    pub fn has_copies(&self) -> bool {
        self.has_copies.load(Ordering::Acquire)
    }

    pub fn set_copy(&self, member: MemberId, is_copy: bool) {
        let mut ownership = self.ownership.lock();
        ownership.set_copy(member, is_copy);
        self.has_copies
            .store(ownership.has_copies(), Ordering::Release);
    }

    pub fn object(&self, member: MemberId) -> Option<Arc<O>> {
        self.objects.lock().get(&member)?.upgrade()
    }

    /// Learns which of the writes that concern a member have ended.
    pub fn settle(&self, driver: &Driver, member: MemberId) {
        let commands = self.ownership.lock().commands(member);
        commands.iter().for_each(|command| command.poll(driver));
        self.ownership.lock().settle(member);
        // Only now are the events released, with no lock held.
        drop(commands);
    }
}

/// Those of one context.
pub struct Storages<O>(Mutex<HashMap<StorageKey, Arc<Storage<O>>>>);

impl<O> Default for Storages<O> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<O> Storages<O> {
    pub fn join(&self, key: StorageKey, object: Weak<O>) -> (Arc<Storage<O>>, MemberId) {
        let mut storages = self.0.lock();
        let storage = storages.entry(key).or_insert_with(|| {
            Arc::new(Storage {
                copying: Mutex::default(),
                ownership: Mutex::default(),
                objects: Mutex::default(),
                has_copies: AtomicBool::new(false),
            })
        });
        let member = storage.ownership.lock().join();
        storage.objects.lock().insert(member, object);
        (Arc::clone(storage), member)
    }

    pub fn leave(&self, key: StorageKey, storage: &Storage<O>, member: MemberId) {
        storage.set_copy(member, false);
        storage.objects.lock().remove(&member);
        let mut storages = self.0.lock();
        let mut ownership = storage.ownership.lock();
        let commands = ownership.leave(member);
        if ownership.is_empty() {
            storages.remove(&key);
        }
        drop((ownership, storages));
        drop(commands);
    }

    /// Every object whose storage has copies.
    pub fn tracked_objects(&self) -> Vec<Arc<O>> {
        let mut objects = Vec::new();
        for storage in self
            .0
            .lock()
            .values()
            .filter(|storage| storage.has_copies())
        {
            objects.extend(storage.objects.lock().values().filter_map(Weak::upgrade));
        }
        objects
    }
}
