//! The steps on the host that one command needs before it, and after it.
//!
//! Unlike an acquire or a release, they order no other command.

use std::sync::Arc;

use super::SharedObject;
use super::boundary::{Boundary, Call, MARKER};
use super::ownership::Purpose;
use super::step::Step;
use super::writes::Writes;
use crate::cl::Result;
use crate::cl::handle::{Event, Handle, Mem};
use crate::cl::scheduler::HeldBy;
use crate::dmabuf::CpuAccess;
use crate::sharing::Few;
use crate::sharing::driver::Owned;
use crate::sharing::producers::SyncPoint;

/// An object that a command cannot use as it is.
pub(super) struct Stale {
    pub object: Arc<SharedObject>,
    pub purpose: Purpose,
}

/// Has the queue hold the objects for as long as it lives, so that the command's writes are known
/// to follow their refresh.
pub(super) struct Refresh<'a> {
    call: Call<'a>,
    stale: &'a [Stale],
}

impl<'a> Refresh<'a> {
    /// Notes the writes to the objects, and gives the event after which each has what GL or its
    /// siblings have written.
    pub fn enqueue(
        call: Call<'a>,
        stale: &'a [Stale],
        writes: &Writes,
    ) -> (Self, Result<Owned<Event>>) {
        let (mut step, mut imports) = (Step::default(), Few::new());
        for Stale { object, purpose } in stale {
            let mut ownership = object.storage.ownership.lock();
            let acquire = ownership.acquire(object.member, call.queue.id(), *purpose);
            writes.note(object, &mut ownership);
            drop(ownership);
            step.add_load(object, acquire);
            if object.link().store_is_import() {
                imports.push(object.store());
                if call.works_on_host() {
                    step.add_bracket(object, CpuAccess::Begin);
                }
            }
        }
        let boundaries = [MARKER, Boundary::Refresh(&imports)];
        let event = enqueue_step(call, step, boundaries, &imports, stale[0].object.store());
        (Self { call, stale }, event)
    }

    /// Fails if an object that is not acquired could not be loaded, as an acquire would. Loads that are
    /// held are not waited for, and only `refreshed` tells of their failure.
    pub fn wait_for_implicit_loads(&self, refreshed: Handle<Event>) -> Result<()> {
        let is_implicit = |stale: &&Stale| stale.purpose.is_implicit();
        let mut implicit = self.stale.iter().filter(is_implicit).peekable();
        let driver = self.call.driver();
        if implicit.peek().is_none() || driver.scheduler().held_by(refreshed) != HeldBy::Nothing {
            return Ok(());
        }
        // Not every driver can fail the event.
        let _ = driver.wait_for_event(refreshed);
        let failure = implicit.find_map(|stale| stale.object.state.lock().load_failure.clone());
        failure.map_or(Ok(()), Err)
    }
}

impl Drop for Refresh<'_> {
    fn drop(&mut self) {
        for Stale { object, .. } in self.stale {
            let mut ownership = object.storage.ownership.lock();
            ownership.release(object.member, self.call.queue.id());
        }
    }
}

/// Ends an implicit frame of each object. Gives the event after which GL has what was written.
pub(super) fn end_implicit_frames(
    call: Call,
    objects: &[Arc<SharedObject>],
) -> Result<Owned<Event>> {
    let (mut step, mut imports) = (Step::default(), Few::new());
    for object in objects {
        if object.link().store_is_import() {
            imports.push(object.store());
            if call.works_on_host() {
                step.add_bracket(object, CpuAccess::End);
            }
        }
        step.add_end_of_implicit_frame(object);
    }
    let boundaries = [Boundary::Release(&imports), MARKER];
    enqueue_step(call, step, boundaries, &imports, objects[0].store())
}

/// Has `step` run between two markers, which follow only what the command itself would.
fn enqueue_step<'a>(
    call: Call,
    step: Step,
    mut boundaries: [Boundary<'a>; 2],
    imports: &[Handle<Mem>],
    any_store: Handle<'a, Mem>,
) -> Result<Owned<Event>> {
    let (driver, queue) = (call.driver(), call.queue);
    let mut nothing = None;
    if !driver.is_in_order(queue) {
        let hands_nothing_over = imports.is_empty() || call.works_on_host();
        if hands_nothing_over && driver.markers_follow_all(queue) {
            boundaries = [Boundary::Migration(any_store); 2];
        } else if call.waits.is_empty() {
            // A marker without a wait list would follow every earlier command.
            nothing = Some(call.transfers.event_at(SyncPoint::Signalled)?);
        }
    }
    let nothing = nothing.as_ref().map(Owned::handle);
    let call = Call {
        waits: nothing.as_ref().map_or(call.waits, std::slice::from_ref),
        wants_event: true,
        ..call
    };
    let [first, last] = boundaries;
    let start = call.enqueue_start(first, &step)?;
    let event = call.hand_to_worker(&start, None, step, last)?;
    Ok(event.expect("the event is wanted"))
}
