//! A command of the driver's that uses objects which are copied, or whose siblings are.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::ownership::Purpose;
use super::progress::Progress;
use super::refresh::{Refresh, Stale, end_implicit_frames};
use super::{Call, HostWrite, SharedObject, SharedQueue};
use crate::cl::handle::{Event, Handle, Queue};
use crate::cl::scheduler::HeldBy;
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
    /// It is the unmap of this object, and ends these.
    Ends(Arc<SharedObject>, Vec<HostWrite>),
}

/// The event that the application gets for a command in an implicit frame.
pub struct StandIn {
    /// It ends once GL has what the command wrote.
    pub event: Owned<Event>,
    pub command: Owned<Event>,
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
    /// If there is a stand-in, `events` has not been given an event.
    pub fn enqueue(
        &self,
        events: Events,
        check: impl FnOnce(&SharedObject) -> Option<Arc<SharedQueue>>,
        enqueue: impl FnOnce(Events) -> Result<()>,
    ) -> Result<Option<StandIn>> {
        let (stale, unmapped) = (self.stale_objects(), self.unmapped_outside_frame());
        let Some(first) = stale.first().map(|stale| &stale.object).or(unmapped) else {
            return self.enqueue_tracked(events, enqueue).map(|()| None);
        };
        let Some(shared_queue) = check(first) else {
            return enqueue(events).map(|()| None);
        };
        let call = Call {
            transfers: &first.transfers,
            queue: self.queue,
            shared_queue: &shared_queue,
            waits: self.waits,
            wants_event: true,
        };
        match unmapped {
            Some(object) => self.enqueue_unmap(call, object, enqueue).map(Some),
            None => self.enqueue_refreshed(call, &stale, events, enqueue),
        }
    }

    fn enqueue_refreshed(
        &self,
        call: Call,
        stale: &[Stale],
        events: Events,
        enqueue: impl FnOnce(Events) -> Result<()>,
    ) -> Result<Option<StandIn>> {
        let is_framed = |stale: &&Stale| stale.purpose == Purpose::ImplicitWrite;
        let framed: Few<_> = stale
            .iter()
            .filter(is_framed)
            .map(|stale| Arc::clone(&stale.object))
            .collect();
        let (refresh, refreshed) = Refresh::enqueue(call, stale);
        let refreshed = refreshed.inspect_err(|_| {
            for object in &framed {
                let ownership = &object.storage.ownership;
                ownership.lock().end_implicit_frame(object.member);
            }
        })?;
        let mut waits = Few::from_slice(self.waits);
        waits.push(refreshed.handle());
        let enqueue = |events| {
            refresh.wait_for_implicit_loads(refreshed.handle())?;
            self.enqueue_tracked(events, enqueue)
        };
        if framed.is_empty() {
            return events.with_waits(&waits, enqueue).map(|()| None);
        }
        let enqueued = match self.extent {
            Extent::Begins(write) => {
                write.has_implicit_frame.store(true, SeqCst);
                events.with_waits(&waits, enqueue).map(|()| None)
            }
            _ => self.driver.with_event(&waits, enqueue).map(Some),
        };
        drop(refresh);
        let command = enqueued.inspect_err(|_| {
            let waits = &[refreshed.handle()];
            drop(end_implicit_frames(Call { waits, ..call }, &framed));
        })?;
        command
            .map(|command| write_back_after(call, command, &framed))
            .transpose()
    }

    /// The object of an unmap whose writes no release of the application's will give to GL.
    fn unmapped_outside_frame(&self) -> Option<&Arc<SharedObject>> {
        let Extent::Ends(object, writes) = self.extent else {
            return None;
        };
        let is_outside = self.implicit_frames_of_mappings() > 0
            || !writes.is_empty() && is_unacquired_copy(object);
        is_outside.then_some(object)
    }

    fn implicit_frames_of_mappings(&self) -> usize {
        let Extent::Ends(_, writes) = self.extent else {
            return 0;
        };
        let has_frame = |write: &&HostWrite| write.has_implicit_frame.load(SeqCst);
        writes.iter().filter(has_frame).count()
    }

    /// The unmap gets a frame of its own, which takes over from those of its maps.
    fn enqueue_unmap(
        &self,
        call: Call,
        object: &Arc<SharedObject>,
        enqueue: impl FnOnce(Events) -> Result<()>,
    ) -> Result<StandIn> {
        let (ownership, member) = (&object.storage.ownership, object.member);
        ownership.lock().begin_implicit_frame(member);
        let enqueue = |events| self.enqueue_tracked(events, enqueue);
        let command = self.driver.with_event(self.waits, enqueue);
        let command = command.inspect_err(|_| ownership.lock().end_implicit_frame(member))?;
        for _ in 0..self.implicit_frames_of_mappings() {
            ownership.lock().end_implicit_frame(member);
        }
        write_back_after(call, command, std::slice::from_ref(object))
    }

    fn stale_objects(&self) -> Few<Stale> {
        let is_rival =
            |access: &Access| self.accesses.iter().any(|other| access.is_rival_of(other));
        let refresh = match self.accesses.iter().any(is_rival) {
            true => Purpose::RefreshForSeveral,
            false => Purpose::Refresh,
        };
        let mut stale = Few::<Stale>::new();
        for access in self.accesses {
            let object = &access.object;
            if stale.iter().any(|known| Arc::ptr_eq(&known.object, object)) {
                continue;
            }
            let purpose = if is_unacquired_copy(object) {
                let writes =
                    |other: &Access| Arc::ptr_eq(&other.object, object) && other.written.is_some();
                match self.accesses.iter().any(writes) {
                    true => Purpose::ImplicitWrite,
                    false => Purpose::ImplicitRead,
                }
            } else {
                let ownership = object.storage.ownership.lock();
                let needs_baseline = is_rival(access) && ownership.is_copy(object.member);
                if !(needs_baseline || ownership.needs_refresh(object.member)) {
                    continue;
                }
                refresh
            };
            let object = Arc::clone(object);
            stale.push(Stale { object, purpose });
        }
        stale
    }

    /// The writes are noted first, since the command may begin before the driver returns.
    fn enqueue_tracked(
        &self,
        events: Events,
        enqueue: impl FnOnce(Events) -> Result<()>,
    ) -> Result<()> {
        let progress = match self.extent {
            Extent::Ends(_, writes) => {
                let ended = writes.iter().map(|write| &*write.progress);
                return self.enqueue_with_event(ended.collect(), events, enqueue);
            }
            _ if self.accesses.iter().all(|access| access.written.is_none()) => {
                return enqueue(events);
            }
            Extent::Begins(write) => Arc::clone(&write.progress),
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
        let is_acquired = object.is_acquired();
        let mut ownership = storage.ownership.lock();
        let meets_load = ownership.write(member, self.queue.id(), region, Arc::clone(progress));
        let is_crowded = ownership.is_crowded(member);
        if is_acquired && ownership.is_copy(member) {
            object.transfers.misuse.note_write();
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

fn is_unacquired_copy(object: &SharedObject) -> bool {
    !object.is_acquired() && object.storage.ownership.lock().is_copy(object.member)
}

/// Ends the implicit frames of a command. It waits for that where it can, as the call may be a
/// blocking one, after which the application expects GL to have the result.
fn write_back_after(
    call: Call,
    command: Owned<Event>,
    objects: &[Arc<SharedObject>],
) -> Result<StandIn> {
    let waits = &[command.handle()];
    let event = end_implicit_frames(Call { waits, ..call }, objects)?;
    if call.driver().scheduler().held_by(event.handle()) == HeldBy::Nothing {
        // The event tells of a failure.
        let _ = call.driver().wait_for_event(event.handle());
    }
    Ok(StandIn { event, command })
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
