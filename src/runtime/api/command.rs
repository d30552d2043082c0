//! What every enqueue call has: a queue, a wait list and an event to give back.

use smallvec::SmallVec;

use crate::cl::sys::*;
use crate::cl::{Events, Result};
use crate::runtime::objects::queue::{Command, Dependencies};
use crate::runtime::objects::{Event, Mem, Object, Queue, Ref, Work};

pub struct Call {
    /// A reference of its own, since a callback may release the queue during the call.
    pub queue: Ref<Queue>,
    waits: SmallVec<[Ref<Event>; 2]>,
    events: Events,
    order: Dependencies,
}

impl Call {
    #[inline]
    pub unsafe fn new(queue: cl_command_queue, events: Events) -> Result<Self> {
        let queue = Object::<Queue>::get(queue)?.share();
        let mut waits = SmallVec::new();
        for event in events.waits()? {
            let event = Object::<Event>::get(*event)
                .map_err(|error| error.with_code(CL_INVALID_EVENT_WAIT_LIST))?;
            queue
                .context
                .check_same(&event.context, "an event in the wait list")?;
            waits.push(event.share());
        }
        Ok(Self {
            queue,
            waits,
            events,
            order: Dependencies::default(),
        })
    }

    /// With no wait list, the command waits for all earlier ones.
    pub fn into_marker(mut self) -> Self {
        self.order.follows_all = self.waits.is_empty();
        self
    }

    /// As a marker, and all later commands wait for this one.
    pub fn into_barrier(mut self) -> Self {
        self.order.precedes_all = true;
        self.into_marker()
    }

    /// A memory object of the queue's context.
    pub unsafe fn mem<'a>(&self, handle: cl_mem) -> Result<&'a Object<Mem>> {
        let mem = Object::<Mem>::get(handle)?;
        self.queue
            .context
            .check_same(&mem.context, "the memory object")?;
        Ok(mem)
    }

    #[inline]
    pub fn submit(self, command_type: cl_command_type, work: Work) -> Result<()> {
        self.run(command_type, work, false)
    }

    /// If it `blocks`, this fails as the command does.
    #[inline]
    pub fn run(
        self,
        command_type: cl_command_type,
        work: impl Into<Work>,
        blocks: bool,
    ) -> Result<()> {
        let event = self.event(command_type, blocks);
        self.enqueue(event, work.into(), blocks, Object::<Queue>::enqueue)
    }

    pub fn submit_as(self, event: Ref<Event>, work: Work) -> Result<()> {
        self.enqueue(Some(event), work, false, Object::<Queue>::enqueue)
    }

    /// The command is the application's function `free`.
    pub fn submit_free_function(self, free: impl FnOnce() + Send + 'static) -> Result<()> {
        let event = self.event(CL_COMMAND_SVM_FREE, false);
        self.enqueue(event, Work::Nothing, false, |queue, command| {
            queue.enqueue_free_function(command, free)
        })
    }

    #[inline]
    fn event(&self, command_type: cl_command_type, blocks: bool) -> Option<Ref<Event>> {
        (blocks || self.events.wants_event()).then(|| Event::of_command(&self.queue, command_type))
    }

    #[inline]
    fn enqueue(
        self,
        event: Option<Ref<Event>>,
        work: Work,
        blocks: bool,
        enqueue: impl FnOnce(&Object<Queue>, Command) -> Result<()>,
    ) -> Result<()> {
        let Self {
            queue,
            waits,
            events,
            order,
        } = self;
        let command = Command {
            work,
            event: event.clone(),
            waits,
            order,
        };
        enqueue(&queue, command)?;
        if let Some(event) = event {
            if blocks {
                event.wait()?;
            }
            events.give(|| event.hand_out());
        }
        Ok(())
    }
}
