//! What stands round every enqueue call of the driver's, and the commands that only order others.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use smallvec::SmallVec;

use super::events::show_copies;
use super::handles::{Home, check_waits, home_of};
use crate::cl::handle::{Handle, Id, Mem, Queue};
use crate::cl::scheduler::HeldBy;
use crate::cl::sys::*;
use crate::cl::{Events, Result, ensure};
use crate::sharing::driver::Order;
use crate::sharing::region::Region;
use crate::sharing::registry::{MemRecord, SharingState, Times};
use crate::sharing::transfer::{Access, Command, Extent, SharedObject, StandIn, any_is_copied};

/// Gathers the shared objects that a command uses.
pub(super) struct Uses<'a> {
    pub sharing: &'a SharingState,
    accesses: SmallVec<[Access; 4]>,
    pub extent: Extent,
    /// Whether an object that is not acquired gets a warning now. A user event may yet put the
    /// command behind an acquire that is enqueued later.
    is_warned_of: bool,
}

impl Uses<'_> {
    /// The record of a memory object that the command uses, if that must be noted.
    pub fn tracked(&self, mem: Id<Mem>) -> Option<MemRecord> {
        let record = self.sharing.mems.get(mem)?;
        if self.is_warned_of {
            record.object.warn_unless_acquired();
        }
        record.object.is_tracked().then_some(record)
    }

    pub fn add(&mut self, object: Arc<SharedObject>, written: Option<Region>) {
        self.accesses.push(Access { object, written });
    }

    pub fn reads(&mut self, mem: cl_mem) {
        if let Some(record) = self.tracked(Id::of(mem)) {
            self.add(record.object, None);
        }
    }

    /// `None` stands for all of the memory object.
    pub fn writes(&mut self, mem: cl_mem, region: Option<Region>) {
        if let Some(record) = self.tracked(Id::of(mem)) {
            self.add(record.object, record.view.in_store(region));
        }
    }

    /// For a command that may use any memory object of its queue's context.
    fn anything(&mut self, queue: Handle<Queue>) {
        if let Ok(Home::Known(record)) = home_of(self.sharing, queue) {
            for object in record.context.objects.tracked() {
                let whole = object.description.stored.whole();
                // Only kernels may use depth with stencil, and its flags bind those.
                let may_write = object.description.takes_writes
                    && (object.may_be_written_by_kernels()
                        || !object.description.shown.is_for_kernels_only());
                if object.is_acquired() {
                    self.add(object, may_write.then_some(whole));
                }
            }
        }
    }
}

/// Stands round a command that uses no memory object.
///
/// # Safety
/// `queue` is what the application has passed for one.
#[inline]
pub unsafe fn command<T>(
    sharing: &SharingState,
    queue: cl_command_queue,
    events: Events,
    enqueue: impl FnOnce(Events) -> Result<T>,
) -> Result<T> {
    // SAFETY: the caller's promise.
    unsafe { command_with(sharing, queue, Order::Free, events, |_| (), enqueue) }
}

/// As [`command`], for one that may write to any memory object.
///
/// # Safety
/// As for [`command`].
pub unsafe fn opaque_command<T>(
    sharing: &SharingState,
    queue: cl_command_queue,
    events: Events,
    enqueue: impl FnOnce(Events) -> Result<T>,
) -> Result<T> {
    // SAFETY: the caller's promise.
    unsafe {
        let uses = |uses: &mut Uses| uses.anything(Handle::from_raw(queue));
        command_with(sharing, queue, Order::Free, events, uses, enqueue)
    }
}

/// # Safety
/// As for [`command`].
#[inline]
pub(super) unsafe fn command_with<T>(
    sharing: &SharingState,
    queue: cl_command_queue,
    order: Order,
    events: Events,
    name_uses: impl Fn(&mut Uses),
    enqueue: impl FnOnce(Events) -> Result<T>,
) -> Result<T> {
    let is_holding = sharing
        .driver
        .shadow()
        .is_some_and(|shadow| shadow.holds_any());
    if !is_holding && !looks_at_uses(sharing) {
        return enqueue(events);
    }
    let (mut enqueue, mut value) = (Some(enqueue), None);
    let mut enqueue = |events| {
        value = enqueue.take().map(|enqueue| enqueue(events)).transpose()?;
        Ok(())
    };
    // SAFETY: the caller's promise.
    let queue = unsafe { Handle::from_raw(queue) };
    watch(sharing, queue, order, events, &name_uses, &mut enqueue)?;
    Ok(value.expect("the command has been enqueued"))
}

/// Without copies, the objects that a command uses matter only to the log.
#[inline]
fn looks_at_uses(sharing: &SharingState) -> bool {
    any_is_copied() || log::log_enabled!(log::Level::Warn) && !sharing.mems.is_empty()
}

/// The slow part of [`command_with`]. It is not generic, so that it is compiled once.
fn watch(
    sharing: &SharingState,
    queue: Handle<Queue>,
    order: Order,
    events: Events,
    name_uses: &dyn Fn(&mut Uses),
    enqueue: &mut dyn FnMut(Events) -> Result<()>,
) -> Result<()> {
    // A list that disagrees with its length is the driver's to refuse.
    let Ok(waits) = events.wait_handles() else {
        return enqueue(events);
    };
    let is_held = |event: &_| sharing.driver.scheduler().held_by(*event) == HeldBy::UserEvent;
    let mut uses = Uses {
        sharing,
        accesses: SmallVec::new(),
        extent: Extent::Command,
        is_warned_of: log::log_enabled!(log::Level::Warn) && !waits.iter().any(is_held),
    };
    if looks_at_uses(sharing) {
        name_uses(&mut uses);
    }
    let check = |object: &SharedObject| {
        let Ok(Home::Known(record)) = home_of(sharing, queue) else {
            return None;
        };
        let is_valid = Arc::ptr_eq(&record.context.transfers, &object.transfers)
            && check_waits(sharing, &record.context, waits).is_ok();
        is_valid.then(|| Arc::clone(&record.shared))
    };
    let command = Command {
        driver: &sharing.driver,
        queue,
        waits,
        accesses: &uses.accesses,
        extent: &uses.extent,
    };
    let enqueue_and_note = |events: Events| {
        enqueue(events)?;
        // SAFETY: the event has just been written, if one was asked for.
        let event = unsafe {
            events
                .raw()
                .2
                .as_ref()
                .map(|event| Handle::from_raw(*event))
        };
        sharing
            .driver
            .note_command(queue, order, events.wait_handles()?, event);
        Ok(())
    };
    match command.enqueue(events, check, enqueue_and_note)? {
        Some(stand_in) => give_stand_in(sharing, queue, stand_in, events),
        None => Ok(()),
    }
}

fn give_stand_in(
    sharing: &SharingState,
    queue: Handle<Queue>,
    StandIn { event, command }: StandIn,
    events: Events,
) -> Result<()> {
    if let Home::Known(record) = home_of(sharing, queue)? {
        show_copies(&record.context);
    }
    let kind = sharing
        .driver
        .value(command.handle(), CL_EVENT_COMMAND_TYPE)?;
    events.give(|| {
        sharing
            .events
            .add(event.handle().id(), kind, Some(Times::Of(command)));
        event.into_reference().into_raw()
    });
    Ok(())
}

pub unsafe fn enqueue_marker_with_wait_list(
    sharing: &SharingState,
    queue: cl_command_queue,
    events: Events,
) -> Result<()> {
    // SAFETY: the same contract.
    unsafe {
        let enqueue = |events| {
            sharing
                .driver
                .table
                .enqueue_marker_with_wait_list(queue, events)
        };
        command_with(sharing, queue, Order::Marker, events, |_| (), enqueue)
    }
}

pub unsafe fn enqueue_barrier_with_wait_list(
    sharing: &SharingState,
    queue: cl_command_queue,
    events: Events,
) -> Result<()> {
    // SAFETY: the same contract.
    unsafe {
        let enqueue = |events| {
            sharing
                .driver
                .table
                .enqueue_barrier_with_wait_list(queue, events)
        };
        command_with(sharing, queue, Order::Barrier, events, |_| (), enqueue)
    }
}

pub unsafe fn enqueue_marker(
    sharing: &SharingState,
    queue: cl_command_queue,
    event: *mut cl_event,
) -> Result<()> {
    // SAFETY: the same contract.
    unsafe {
        let events = Events::new(0, null(), event);
        let enqueue = |_| sharing.driver.table.enqueue_marker(queue, event);
        command_with(sharing, queue, Order::Marker, events, |_| (), enqueue)
    }
}

pub unsafe fn enqueue_barrier(sharing: &SharingState, queue: cl_command_queue) -> Result<()> {
    // SAFETY: the same contract.
    unsafe {
        let enqueue = |_| sharing.driver.table.enqueue_barrier(queue);
        command_with(
            sharing,
            queue,
            Order::Barrier,
            Events::NONE,
            |_| (),
            enqueue,
        )
    }
}

/// In a context that shares it is enqueued as the barrier that has replaced it. Programs give it the
/// events of fences, and PoCL 3.1 ends the process in this call.
pub unsafe fn enqueue_wait_for_events(
    sharing: &SharingState,
    queue: cl_command_queue,
    count: cl_uint,
    waits: *const cl_event,
) -> Result<()> {
    // SAFETY: the same contract.
    unsafe {
        let events = Events::new(count, waits, null_mut());
        let Ok(Home::Known(record)) = home_of(sharing, Handle::from_raw(queue)) else {
            let enqueue = |_| {
                sharing
                    .driver
                    .table
                    .enqueue_wait_for_events(queue, count, waits)
            };
            return command_with(sharing, queue, Order::Barrier, events, |_| (), enqueue);
        };
        ensure!(
            count > 0 && !waits.is_null(),
            CL_INVALID_VALUE,
            "there is no event to wait for"
        );
        let checked = events
            .wait_handles()
            .and_then(|waits| check_waits(sharing, &record.context, waits));
        checked.map_err(|error| match error.code() {
            CL_INVALID_EVENT_WAIT_LIST => error.with_code(CL_INVALID_EVENT),
            _ => error,
        })?;
        enqueue_barrier_with_wait_list(sharing, queue, events)
    }
}
