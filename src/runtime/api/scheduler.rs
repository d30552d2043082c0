//! The runtime's side of the `Scheduler` trait.

use crate::cl::Result;
use crate::cl::handle::{self, Handle, NewReference};
use crate::cl::scheduler::{EventHook, HeldBy, Hook, HostWork, Scheduler};
use crate::cl::sys::CL_COMPLETE;
use crate::runtime::objects::queue::{Cause, Hold};
use crate::runtime::objects::{Context, Event, HandleType, Mem, Object, run_hook};
use crate::thread::{self, Role};

pub struct RuntimeScheduler;

fn object<T: HandleType, K>(handle: Handle<'_, K>) -> Result<&Object<T>> {
    // SAFETY: a `Handle` may be given to its driver for as long as it lasts.
    unsafe { Object::get(handle.raw()) }
}

impl Scheduler for RuntimeScheduler {
    fn held_by(&self, event: Handle<handle::Event>) -> HeldBy {
        let Some(hold) = object::<Event, _>(event)
            .ok()
            .and_then(|event| event.hold())
        else {
            return HeldBy::Nothing;
        };
        // A callback that waited for a free function would be waiting for its own thread.
        let needs_this_thread = thread::role() == Role::Callback && hold.has(Cause::FreeFunction);
        if needs_this_thread || hold.has(Cause::UserEvent) {
            HeldBy::UserEvent
        } else if hold.has(Cause::Fence) {
            HeldBy::Fence
        } else {
            HeldBy::Nothing
        }
    }

    fn create_host_event(
        &self,
        context: Handle<handle::Context>,
        work: HostWork,
    ) -> Result<NewReference<handle::Event>> {
        let context = object::<Context, _>(context)?;
        let hold = match work {
            HostWork::Fence => Hold::new(Some(Cause::Fence), []),
            HostWork::After(events) => {
                let mut inputs = Vec::new();
                for event in events {
                    inputs.extend(object::<Event, _>(*event)?.hold());
                }
                Hold::new(None, inputs)
            }
        };
        // SAFETY: the reference is new.
        Ok(unsafe { NewReference::from_raw(Event::of_host(context, hold).hand_out()) })
    }

    fn when_ended(&self, event: Handle<handle::Event>, hook: EventHook) -> Result<()> {
        // The hook may release the caller's reference.
        let event = object::<Event, _>(event)?.share();
        event.on(
            CL_COMPLETE,
            Box::new(move |_, status, _| run_hook(|| hook(status))),
        );
        Ok(())
    }

    fn when_mem_destroyed(&self, mem: Handle<handle::Mem>, hook: Hook) -> Result<()> {
        object::<Mem, _>(mem)?.destructors.add_hook(hook);
        Ok(())
    }

    fn when_context_destroyed(&self, context: Handle<handle::Context>, hook: Hook) -> Result<()> {
        object::<Context, _>(context)?.destructors.add_hook(hook);
        Ok(())
    }
}
