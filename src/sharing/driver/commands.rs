//! Queues, and commands that only order others.

use std::ptr::{null, null_mut};

use super::{Driver, Order, Owned};
use crate::cl::handle::{Context, Device, Event, Handle, Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{Events, Result, ensure};

pub type WaitList<'a> = &'a [Handle<'a, Event>];

impl Driver {
    /// An in-order queue.
    pub fn create_queue(
        &self,
        context: Handle<Context>,
        device: Handle<Device>,
    ) -> Result<Owned<Queue>> {
        // SAFETY: the handles are live, and the reference is ours.
        unsafe {
            let queue = self
                .table
                .create_command_queue(context.raw(), device.raw(), 0)?;
            Ok(self.own_raw(queue))
        }
    }

    /// Runs an enqueue call that waits for `waits`, and keeps its event.
    #[inline]
    pub fn with_event(
        &self,
        waits: WaitList,
        enqueue: impl FnOnce(Events) -> Result<()>,
    ) -> Result<Owned<Event>> {
        let mut event = null_mut();
        // SAFETY: the place for the event outlives the call.
        unsafe { Events::new(0, null(), &mut event) }.with_waits(waits, enqueue)?;
        ensure!(
            !event.is_null(),
            CL_OUT_OF_RESOURCES,
            "the OpenCL driver gave no event for a command"
        );
        // SAFETY: the driver has written a reference there.
        Ok(unsafe { self.own_raw(event) })
    }

    pub fn enqueue_marker(&self, queue: Handle<Queue>, events: Events) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe {
            self.table
                .enqueue_marker_with_wait_list(queue.raw(), events)
        }
    }

    /// Moves `mem` to the queue's device, where a command that uses it would move it anyway.
    pub fn enqueue_migration(
        &self,
        queue: Handle<Queue>,
        mem: Handle<Mem>,
        events: Events,
    ) -> Result<()> {
        // SAFETY: both are live.
        unsafe {
            self.table
                .enqueue_migrate_mem_objects(queue.raw(), 1, &mem.raw(), 0, events)
        }
    }

    pub fn enqueue_barrier(&self, queue: Handle<Queue>, events: Events) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe {
            self.table
                .enqueue_barrier_with_wait_list(queue.raw(), events)
        }
    }

    /// Tells the scheduler of a command that has been enqueued, if it does not know by itself.
    #[inline]
    pub fn note_command(
        &self,
        queue: Handle<Queue>,
        order: Order,
        waits: WaitList,
        event: Option<Handle<Event>>,
    ) {
        if let Some(shadow) = self.shadow().filter(|shadow| shadow.holds_any()) {
            let order = match self.is_in_order(queue) {
                true => Order::Serial,
                false if order == Order::Marker && self.markers_follow_all(queue) => {
                    Order::FullMarker
                }
                false => order,
            };
            shadow.enqueued(queue, order, waits, event);
        }
    }

    pub fn markers_follow_all(&self, queue: Handle<Queue>) -> bool {
        let quirks = self.device_of(queue).and_then(|device| self.quirks(device));
        quirks.is_ok_and(|quirks| quirks.markers_follow_all)
    }

    pub fn is_in_order(&self, queue: Handle<Queue>) -> bool {
        !self.has_property(queue, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    pub fn flush(&self, queue: Handle<Queue>) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { self.table.flush(queue.raw()) }
    }

    pub fn wait_for_queue(&self, queue: Handle<Queue>) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { self.table.finish(queue.raw()) }
    }

    /// Fails if the event does.
    pub fn wait_for_event(&self, event: Handle<Event>) -> Result<()> {
        // SAFETY: one live event is named.
        unsafe { self.table.wait_for_events(1, &event.raw()) }
    }

    pub fn status(&self, event: Handle<Event>) -> Result<cl_int> {
        self.value(event, CL_EVENT_COMMAND_EXECUTION_STATUS)
    }
}
