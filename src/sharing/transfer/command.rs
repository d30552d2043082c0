//! A command of the driver's that uses objects which are copied, or whose siblings are.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use super::ownership::Purpose;
use super::progress::Progress;
use super::refresh::{Refresh, Stale, end_implicit_frames};
use super::writes::{Access, Writes};
use super::{Call, HostWrite, SharedObject, SharedQueue};
use crate::cl::handle::{Event, Handle, Queue};
use crate::cl::scheduler::HeldBy;
use crate::cl::{Events, Result};
use crate::sharing::Few;
use crate::sharing::driver::{Driver, Owned, WaitList};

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
        let writes = Writes::new(self.accesses, self.queue.id(), || match self.extent {
            Extent::Begins(write) => Arc::clone(&write.progress),
            _ => Arc::default(),
        });
        let (stale, unmapped) = (self.stale_objects(&writes), self.unmapped_outside_frame());
        let Some(first) = stale.first().map(|stale| &stale.object).or(unmapped) else {
            return self.enqueue_tracked(writes, events, enqueue).map(|()| None);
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
            Some(object) => self.enqueue_unmap(call, object, writes, enqueue).map(Some),
            None => self.enqueue_refreshed(call, &stale, writes, events, enqueue),
        }
    }

    fn enqueue_refreshed(
        &self,
        call: Call,
        stale: &[Stale],
        writes: Writes,
        events: Events,
        enqueue: impl FnOnce(Events) -> Result<()>,
    ) -> Result<Option<StandIn>> {
        let is_framed = |stale: &&Stale| stale.purpose == Purpose::ImplicitWrite;
        let framed: Few<_> = stale
            .iter()
            .filter(is_framed)
            .map(|stale| Arc::clone(&stale.object))
            .collect();
        let (refresh, refreshed) = Refresh::enqueue(call, stale, &writes);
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
            self.enqueue_tracked(writes, events, enqueue)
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
        writes: Writes,
        enqueue: impl FnOnce(Events) -> Result<()>,
    ) -> Result<StandIn> {
        let (ownership, member) = (&object.storage.ownership, object.member);
        ownership.lock().begin_implicit_frame(member);
        let enqueue = |events| self.enqueue_tracked(writes, events, enqueue);
        let command = self.driver.with_event(self.waits, enqueue);
        let command = command.inspect_err(|_| ownership.lock().end_implicit_frame(member))?;
        for _ in 0..self.implicit_frames_of_mappings() {
            ownership.lock().end_implicit_frame(member);
        }
        write_back_after(call, command, std::slice::from_ref(object))
    }

    /// The objects that need a step before the command. The writes to the others are noted here,
    /// since the command may begin before the driver returns.
    fn stale_objects(&self, writes: &Writes) -> Few<Stale> {
        let is_rival =
            |access: &Access| self.accesses.iter().any(|other| access.is_rival_of(other));
        let refresh = match self.accesses.iter().any(is_rival) {
            true => Purpose::RefreshForSeveral,
            false => Purpose::Refresh,
        };
        let mut stale = Few::new();
        for (index, Access { object, .. }) in self.accesses.iter().enumerate() {
            let is_same = |other: &Access| Arc::ptr_eq(&other.object, object);
            if self.accesses[..index].iter().any(is_same) {
                continue;
            }
            let has_rival = (self.accesses.iter()).any(|each| is_same(each) && is_rival(each));
            let purpose = match is_unacquired_copy(object) {
                true if writes.go_to(object) => Purpose::ImplicitWrite,
                true => Purpose::ImplicitRead,
                false if self.note_writes_if_fresh(object, writes, has_rival) => continue,
                false => refresh,
            };
            let object = Arc::clone(object);
            stale.push(Stale { object, purpose });
        }
        stale
    }

    /// False if the object needs a refresh. A copy with a rival always does, to get its baseline.
    fn note_writes_if_fresh(
        &self,
        object: &SharedObject,
        writes: &Writes,
        has_rival: bool,
    ) -> bool {
        let (storage, member) = (&object.storage, object.member);
        let mut ownership = storage.ownership.lock();
        let (is_copy, is_written) = (ownership.is_copy(member), writes.go_to(object));
        if is_copy && is_written {
            object.transfers.misuse.note_write();
        }
        if ownership.needs_refresh(member)
            || is_copy && has_rival
            || is_written && ownership.write_needs_refresh(member, self.queue.id())
        {
            return false;
        }
        let meets_load = writes.note(object, &mut ownership);
        let is_crowded = ownership.is_crowded(member);
        drop(ownership);
        if meets_load {
            drop(storage.copying.lock());
        }
        if is_crowded {
            storage.settle(self.driver, member);
        }
        true
    }

    fn enqueue_tracked(
        &self,
        writes: Writes,
        events: Events,
        enqueue: impl FnOnce(Events) -> Result<()>,
    ) -> Result<()> {
        match (self.extent, writes.progress()) {
            (Extent::Ends(_, of_host), _) => {
                let ended = of_host.iter().map(|write| &*write.progress);
                self.enqueue_with_event(ended.collect(), events, enqueue)?;
            }
            (Extent::Command, Some(progress)) => {
                self.enqueue_with_event(vec![progress], events, enqueue)?;
            }
            (Extent::Command, None) | (Extent::Begins(_), _) => enqueue(events)?,
        }
        writes.keep();
        Ok(())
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
