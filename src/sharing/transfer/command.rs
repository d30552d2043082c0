//! A command of the driver's that uses objects which are copied, or whose siblings are.

use std::sync::Arc;

use super::ownership::Purpose;
use super::progress::Progress;
use super::{Call, Frame, SharedObject, SharedQueue};
use crate::cl::handle::{Handle, Queue};
use crate::cl::{Events, Result};
use crate::sharing::Few;
use crate::sharing::driver::WaitList;
use crate::sharing::region::Region;

pub struct Access {
    pub object: Arc<SharedObject>,
    /// What the command may write, in the object's store.
    pub written: Option<Region>,
}

pub struct Command<'a> {
    /// The driver has yet to check it, and the wait list.
    pub queue: Handle<'a, Queue>,
    pub waits: WaitList<'a>,
    /// To objects that are tracked.
    pub accesses: &'a [Access],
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
                waits: self.waits,
                wants_event: false,
            },
            shared_queue: &shared_queue,
            objects: &stale,
            caller: None,
        };
        refresh.refresh(purpose)?;
        let result = self.enqueue_tracked(events, enqueue);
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
            let needs_baseline = has_rival && ownership.is_held(object.member);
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
        let writes = || {
            let written = |access: &'_ Access| Some((Arc::clone(&access.object), access.written?));
            self.accesses.iter().filter_map(written)
        };
        let Some((first, _)) = writes().next() else {
            return enqueue(events);
        };
        let progress = Arc::new(Progress::default());
        for (object, region) in writes() {
            self.note_write(&object, region, &progress);
        }
        let driver = first.transfers.driver();
        let event = driver.with_event(self.waits, enqueue);
        let event = event.inspect_err(|_| progress.refused())?;
        let second = events.wants_event().then(|| driver.retain(event.handle()));
        progress.enqueued(event);
        if let Some(second) = second.transpose()? {
            events.give(|| second.into_reference().into_raw());
        }
        Ok(())
    }

    fn note_write(&self, object: &SharedObject, region: Region, progress: &Arc<Progress>) {
        let (storage, member) = (&object.storage, object.member);
        let mut ownership = storage.ownership.lock();
        let meets_load = ownership.write(member, self.queue.id(), region, Arc::clone(progress));
        let is_crowded = ownership.is_crowded(member);
        if ownership.is_held(member) {
            object.transfers.unreleased.note_write();
        }
        drop(ownership);
        if meets_load {
            drop(storage.copying.lock());
        }
        if is_crowded {
            storage.settle(object.transfers.driver(), member);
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
