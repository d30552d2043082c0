//! A command of the driver's that uses objects which are copied, or whose siblings are.

use std::sync::Arc;

use super::ownership::Purpose;
use super::progress::Progress;
use super::{Call, Frame, HostWrite, SharedObject, SharedQueue};
use crate::cl::handle::{Handle, Queue};
use crate::cl::{Events, Result};
use crate::sharing::Few;
use crate::sharing::driver::{Driver, Owned, WaitList};
use crate::sharing::region::Region;

pub struct Access {
    pub object: Arc<SharedObject>,
    /// What the command may write, in the object's store.
    pub written: Option<Region>,
}

/// How long a command's writes last.
#[derive(Default)]
pub enum Extent {
    /// Until it ends.
    #[default]
    Command,
    /// It is a map, and they last until its unmap has ended.
    Begins(HostWrite),
    /// It is the unmap that ends these.
    Ends(Vec<HostWrite>),
}

pub struct Command<'a> {
    pub driver: &'a Driver,
    /// The driver has yet to check it, and the wait list.
    pub queue: Handle<'a, Queue>,
    pub waits: WaitList<'a>,
    /// To objects that are tracked.
    pub accesses: &'a [Access],
    pub extent: &'a Extent,
}

impl Command<'_> {
    /// Has `enqueue` give the command to the driver. `check` is called before anything else is
    /// enqueued. It gives the queue's record, or `None` for a call that the driver is to refuse.
    pub fn enqueue(
        &self,
        events: Events,
        check: impl FnOnce(&SharedObject) -> Option<Arc<SharedQueue>>,
        enqueue: impl FnOnce(Events) -> Result<()>,
    ) -> Result<()> {
        let (stale, purpose) = self.objects_to_refresh();
        let Some(first) = stale.first() else {
            return self.enqueue_tracked(events, enqueue);
        };
        let Some(shared_queue) = check(first) else {
            return enqueue(events);
        };
        let refresh = Frame {
            call: Call {
                transfers: &first.transfers,
                queue: self.queue,
                shared_queue: &shared_queue,
                waits: self.waits,
                wants_event: true,
            },
            objects: &stale,
            caller: None,
        };
        let result = refresh.refresh(purpose).and_then(|refreshed| {
            let mut waits = Few::from_slice(self.waits);
            waits.extend(refreshed.as_ref().map(Owned::handle));
            events.with_waits(&waits, |events| self.enqueue_tracked(events, enqueue))
        });
        refresh.end_refresh();
        result
    }

    fn objects_to_refresh(&self) -> (Few<Arc<SharedObject>>, Purpose) {
        let (mut stale, mut purpose) = (Few::<Arc<SharedObject>>::new(), Purpose::Refresh);
        for access in self.accesses {
            let object = &access.object;
            let has_rival = self.accesses.iter().any(|other| access.is_rival_of(other));
            if has_rival {
                purpose = Purpose::RefreshForSeveral;
            }
            let ownership = object.storage.ownership.lock();
            let needs_baseline =
                has_rival && ownership.is_held(object.member) && ownership.is_copy(object.member);
            if (needs_baseline || ownership.needs_refresh(object.member))
                && !stale.iter().any(|known| Arc::ptr_eq(known, object))
            {
                stale.push(Arc::clone(object));
            }
        }
        (stale, purpose)
    }

    /// The writes are noted first, since the command may begin before the driver returns.
    fn enqueue_tracked(
        &self,
        events: Events,
        enqueue: impl FnOnce(Events) -> Result<()>,
    ) -> Result<()> {
        let progress = match self.extent {
            Extent::Ends(writes) => {
                let ended = writes.iter().map(|write| &*write.0);
                return self.enqueue_with_event(ended.collect(), events, enqueue);
            }
            _ if self.accesses.iter().all(|access| access.written.is_none()) => {
                return enqueue(events);
            }
            Extent::Begins(write) => Arc::clone(&write.0),
            Extent::Command => Arc::default(),
        };
        for access in self.accesses {
            if let Some(region) = access.written {
                self.note_write(&access.object, region, &progress);
            }
        }
        let enqueued = match self.extent {
            Extent::Command => self.enqueue_with_event(vec![&progress], events, enqueue),
            _ => enqueue(events),
        };
        enqueued.inspect_err(|_| progress.refused())
    }

    /// The command's event ends `writes`.
    fn enqueue_with_event(
        &self,
        writes: Vec<&Progress>,
        events: Events,
        enqueue: impl FnOnce(Events) -> Result<()>,
    ) -> Result<()> {
        let event = Arc::new(self.driver.with_event(events.wait_handles()?, enqueue)?);
        for write in writes {
            write.enqueued(Arc::clone(&event));
        }
        if events.wants_event() {
            let second = self.driver.retain(event.handle())?;
            events.give(|| second.into_reference().into_raw());
        }
        Ok(())
    }

    fn note_write(&self, object: &SharedObject, region: Region, progress: &Arc<Progress>) {
        let (storage, member) = (&object.storage, object.member);
        let mut ownership = storage.ownership.lock();
        let meets_load = ownership.write(member, self.queue.id(), region, Arc::clone(progress));
        let is_crowded = ownership.is_crowded(member);
        if ownership.is_held(member) && ownership.is_copy(member) {
            object.transfers.unreleased.note_write();
        }
        drop(ownership);
        if meets_load {
            drop(storage.copying.lock());
        }
        if is_crowded {
            storage.settle(self.driver, member);
        }
    }
}

impl Access {
    /// Whether both may write to one storage, through different memory objects.
    fn is_rival_of(&self, other: &Self) -> bool {
        self.written.is_some()
            && other.written.is_some()
            && Arc::ptr_eq(&self.object.storage, &other.object.storage)
            && !Arc::ptr_eq(&self.object, &other.object)
    }
}
