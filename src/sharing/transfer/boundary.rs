//! The barriers and markers that an acquire or release is made of.

use std::sync::Arc;

use smallvec::SmallVec;

use super::host_task::HostTask;
use super::step::Step;
use super::{SharedQueue, Transfers};
use crate::cl::handle::{Event, Handle, Mem, Queue};
use crate::cl::scheduler::HeldBy;
use crate::cl::{Events, Result};
use crate::sharing::driver::{Driver, Order, Owned, WaitList};

/// What the application gave an enqueue call.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub transfers: &'a Transfers,
    pub queue: Handle<'a, Queue>,
    pub shared_queue: &'a Arc<SharedQueue>,
    pub waits: WaitList<'a>,
    pub wants_event: bool,
}

pub struct Enqueued {
    /// There is one at least if it was wanted.
    pub event: Option<Owned<Event>>,
    /// If there were two commands, the first. The host's step began as it ended.
    pub start: Option<Owned<Event>>,
}

/// A command that only orders others, and hands these imports over if there are any.
#[derive(Clone, Copy)]
pub(super) enum Boundary<'a> {
    /// A barrier.
    Acquire(&'a [Handle<'a, Mem>]),
    /// As an acquire, but a marker.
    Refresh(&'a [Handle<'a, Mem>]),
    /// A marker.
    Release(&'a [Handle<'a, Mem>]),
    /// Stands for a marker that must follow its wait list alone, where the driver's do not.
    Migration(Handle<'a, Mem>),
}

pub(super) const BARRIER: Boundary = Boundary::Acquire(&[]);
pub(super) const MARKER: Boundary = Boundary::Release(&[]);

/// The first command, and what else the step must wait for.
pub(super) struct Start {
    pub event: Owned<Event>,
    /// A command fails as soon as one event of its wait list has. This ends with those before it.
    earlier: Option<Owned<Event>>,
}

/// Whether a command's event is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Yes,
    No,
}

impl Boundary<'_> {
    fn order(self) -> Order {
        match self {
            Self::Acquire(_) => Order::Barrier,
            Self::Refresh(_) | Self::Release(_) => Order::Marker,
            Self::Migration(_) => Order::Free,
        }
    }
}

impl Start {
    pub fn into_only_command(self) -> Enqueued {
        Enqueued {
            event: Some(self.event),
            start: None,
        }
    }
}

impl Call<'_> {
    pub(super) fn enqueue_start(&self, first: Boundary, step: &Step) -> Result<Start> {
        let may_fail_early =
            step.may_copy() && !self.waits.is_empty() && self.driver().is_in_order(self.queue);
        let earlier = match may_fail_early {
            true => self.enqueue(MARKER, &[], Wanted::Yes)?,
            false => None,
        };
        let event = self.enqueue_with_event(first, self.waits)?;
        Ok(Start { event, earlier })
    }

    pub(super) fn wait_for_start(&self, start: &Start) -> Result<()> {
        let waited = self.driver().wait_for_event(start.event.handle());
        if let (Err(_), Some(earlier)) = (&waited, &start.earlier) {
            let _ = self.driver().wait_for_event(earlier.handle());
        }
        waited
    }

    /// The second command, after a step that ran in line.
    pub(super) fn enqueue_end(&self, last: Boundary, start: Start) -> Result<Enqueued> {
        let event = self.enqueue(last, &[start.event.handle()], self.wanted())?;
        // Another thread may have put a held command in between.
        if let Some(event) = event.as_ref().map(Owned::handle)
            && self.driver().scheduler().held_by(event) == HeldBy::Nothing
        {
            let _ = self.driver().wait_for_event(event);
        }
        Ok(Enqueued {
            event,
            start: Some(start.event),
        })
    }

    /// Enqueues the second command, which waits for the step. Gives its event if that is wanted.
    pub(super) fn hand_to_worker(
        &self,
        start: &Start,
        fence: Option<&Owned<Event>>,
        step: Step,
        last: Boundary,
    ) -> Result<Option<Owned<Event>>> {
        let awaited = [Some(&start.event), start.earlier.as_ref(), fence];
        let awaited: SmallVec<[_; 3]> = awaited.into_iter().flatten().map(Owned::handle).collect();
        let task = HostTask::new(self.transfers, self.shared_queue, &awaited, step)?;
        let event = self.enqueue(last, &[task.event()], self.wanted())?;
        self.driver().flush(self.queue)?;
        task.start()?;
        Ok(event)
    }

    #[inline]
    pub(super) fn enqueue(
        &self,
        boundary: Boundary,
        waits: WaitList,
        wanted: Wanted,
    ) -> Result<Option<Owned<Event>>> {
        if wanted == Wanted::Yes {
            return self.enqueue_with_event(boundary, waits).map(Some);
        }
        Events::NONE.with_waits(waits, |events| self.submit(boundary, events))?;
        self.driver()
            .note_command(self.queue, boundary.order(), waits, None);
        Ok(None)
    }

    #[inline]
    fn enqueue_with_event(&self, boundary: Boundary, waits: WaitList) -> Result<Owned<Event>> {
        let driver = self.driver();
        let event = driver.with_event(waits, |events| self.submit(boundary, events))?;
        driver.note_command(self.queue, boundary.order(), waits, Some(event.handle()));
        Ok(event)
    }

    #[inline]
    fn submit(&self, boundary: Boundary, events: Events) -> Result<()> {
        let importer = || self.transfers.consumer.importer();
        match boundary {
            Boundary::Acquire([]) => self.driver().enqueue_barrier(self.queue, events),
            Boundary::Refresh([]) | Boundary::Release([]) => {
                self.driver().enqueue_marker(self.queue, events)
            }
            Boundary::Acquire(imports) => importer()?.enqueue_acquire(self.queue, imports, events),
            Boundary::Refresh(imports) => importer()?.enqueue_refresh(self.queue, imports, events),
            Boundary::Release(imports) => importer()?.enqueue_release(self.queue, imports, events),
            Boundary::Migration(mem) => self.driver().enqueue_migration(self.queue, mem, events),
        }
    }

    /// A command that follows what a release would, and has the driver empty the sampler's cache.
    #[cold]
    pub(super) fn empty_sampler_cache(&self) -> Result<Owned<Event>> {
        let (driver, queue) = (self.driver(), self.queue);
        let image = self.shared_queue.scratch_image(&self.transfers.consumer)?;
        let marker = match self.waits.is_empty() && !driver.is_in_order(queue) {
            true => Some(self.enqueue_with_event(MARKER, &[])?),
            false => None,
        };
        let marker = marker.as_ref().map(Owned::handle);
        let waits = marker.as_ref().map_or(self.waits, std::slice::from_ref);
        let clear = |events| driver.enqueue_clear_texel(queue, image, events);
        let event = driver.with_event(waits, clear)?;
        driver.note_command(queue, Order::Free, waits, Some(event.handle()));
        Ok(event)
    }

    pub(super) fn held_by(&self, start: &Start) -> HeldBy {
        self.driver().scheduler().held_by(start.event.handle())
    }

    #[inline]
    pub(super) fn works_on_host(&self) -> bool {
        let importer = self.transfers.consumer.importer();
        importer.is_ok_and(|importer| importer.works_on_host())
    }

    pub(super) fn wanted(&self) -> Wanted {
        if self.wants_event {
            Wanted::Yes
        } else {
            Wanted::No
        }
    }

    pub(super) fn driver(&self) -> &'static Driver {
        self.transfers.driver()
    }
}
