//! The scheduler over a foreign driver, worked out from the calls that pass through the layer.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::hold_graph::HoldGraph;
use super::{Order, Table, WaitList};
use crate::cl::handle::{Context, Event, Handle, Id, Mem, NewReference, Queue};
use crate::cl::scheduler::{EventHook, HeldBy, Hook, HostWork, Scheduler};
use crate::cl::sys::*;
use crate::cl::{Result, barrier};
use crate::lock::Mutex;
use crate::sharing::Few;

pub struct ShadowScheduler {
    table: Table,
    graphs: Mutex<Graphs>,
    holds_any: AtomicBool,
    misses_commands: AtomicBool,
}

struct Graphs {
    user_events: HoldGraph,
    fences: HoldGraph,
}

fn addresses(events: WaitList) -> Few<usize> {
    events.iter().map(|event| event.id().address()).collect()
}

impl ShadowScheduler {
    pub(super) const fn new(table: Table) -> Self {
        Self {
            table,
            graphs: Mutex::new(Graphs {
                user_events: HoldGraph::new(),
                fences: HoldGraph::new(),
            }),
            holds_any: AtomicBool::new(false),
            misses_commands: AtomicBool::new(false),
        }
    }

    #[inline]
    pub fn holds_any(&self) -> bool {
        self.holds_any.load(SeqCst)
    }

    /// The application has been given a function of the driver's that enqueues out of our sight.
    pub fn note_unknown_function(&self) {
        self.misses_commands.store(true, SeqCst);
    }

    pub fn misses_commands(&self) -> bool {
        self.misses_commands.load(SeqCst)
    }

    pub fn user_event_created(&self, event: Id<Event>) {
        self.change(|graphs| graphs.user_events.add_unset(event.address()));
    }

    /// The user event is about to be set, or nobody is left who could set it.
    pub fn ended(&self, event: Id<Event>) {
        self.change(|graphs| {
            graphs.user_events.set(event.address());
            graphs.fences.set(event.address());
        });
    }

    pub(super) fn enqueued(
        &self,
        queue: Handle<Queue>,
        order: Order,
        waits: WaitList,
        event: Option<Handle<Event>>,
    ) {
        let waits = addresses(waits);
        let event = event.map(|event| event.id().address());
        self.change(|graphs| {
            for graph in [&mut graphs.user_events, &mut graphs.fences] {
                graph.add_command(queue.id().address(), order, &waits, event);
            }
        });
    }

    fn change(&self, change: impl FnOnce(&mut Graphs)) {
        let mut graphs = self.graphs.lock();
        change(&mut graphs);
        let is_empty = graphs.user_events.is_empty() && graphs.fences.is_empty();
        self.holds_any.store(!is_empty, SeqCst);
    }
}

impl Scheduler for ShadowScheduler {
    fn held_by(&self, event: Handle<Event>) -> HeldBy {
        if !self.holds_any() {
            return HeldBy::Nothing;
        }
        let graphs = self.graphs.lock();
        let may_be_held_unseen = self.misses_commands() && !graphs.user_events.is_empty();
        if may_be_held_unseen || graphs.user_events.is_held(event.id().address()) {
            HeldBy::UserEvent
        } else if graphs.fences.is_held(event.id().address()) {
            HeldBy::Fence
        } else {
            HeldBy::Nothing
        }
    }

    fn create_host_event(
        &self,
        context: Handle<Context>,
        work: HostWork,
    ) -> Result<NewReference<Event>> {
        // SAFETY: the context is live.
        let event = unsafe { self.table.create_user_event(context.raw()) }?;
        self.change(|graphs| match work {
            HostWork::Fence => {
                graphs.user_events.add_follower(event as usize, &[]);
                graphs.fences.add_unset(event as usize);
            }
            HostWork::After(awaited) => {
                for graph in [&mut graphs.user_events, &mut graphs.fences] {
                    graph.add_follower(event as usize, &addresses(awaited));
                }
            }
        });
        // SAFETY: the driver has just handed it out.
        Ok(unsafe { NewReference::from_raw(event) })
    }

    fn when_ended(&self, event: Handle<Event>, hook: EventHook) -> Result<()> {
        unsafe extern "C" fn call(_: cl_event, status: cl_int, hook: *mut c_void) {
            // SAFETY: `register` made this box, and the driver calls once.
            let hook = unsafe { Box::from_raw(hook.cast::<EventHook>()) };
            run_contained(|| hook(status));
        }
        // SAFETY: the event is live, and `call` takes what it is given.
        register(hook, |data| unsafe {
            self.table
                .set_event_callback(event.raw(), CL_COMPLETE, Some(call), data)
        })
    }

    fn when_mem_destroyed(&self, mem: Handle<Mem>, hook: Hook) -> Result<()> {
        // SAFETY: the object is live, and `destroyed` takes what it is given.
        register(hook, |data| unsafe {
            self.table
                .set_mem_object_destructor_callback(mem.raw(), Some(destroyed), data)
        })
    }

    fn when_context_destroyed(&self, context: Handle<Context>, hook: Hook) -> Result<()> {
        // SAFETY: as above.
        register(hook, |data| unsafe {
            self.table
                .set_context_destructor_callback(context.raw(), Some(destroyed), data)
        })
    }
}

/// Boxes `hook` as a callback's data. It is the callback's if `set` succeeds, and dropped if not.
fn register<T>(hook: T, set: impl FnOnce(*mut c_void) -> Result<()>) -> Result<()> {
    let data = Box::into_raw(Box::new(hook));
    // SAFETY: no callback has been given the box.
    set(data.cast()).inspect_err(|_| drop(unsafe { Box::from_raw(data) }))
}

unsafe extern "C" fn destroyed(_: *mut c_void, hook: *mut c_void) {
    // SAFETY: `register` made this box, and the driver calls once.
    run_contained(unsafe { Box::from_raw(hook.cast::<Hook>()) });
}

fn run_contained(hook: impl FnOnce()) {
    let _ = barrier::contain(|| {
        hook();
        Ok(())
    });
}
