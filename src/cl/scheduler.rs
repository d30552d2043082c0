//! What `sharing` needs to know about the order of commands, beyond the OpenCL API.

use super::Result;
use super::handle::{Context, Event, Handle, Mem, NewReference};
use super::sys::cl_int;

/// What a command waits for besides the device, itself or through the commands before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HeldBy {
    Nothing,
    /// A GL or EGL fence. It will be signalled without the application's help.
    Fence,
    /// A user event that is still unset. Waiting could be for ever: the waiter may be its setter.
    UserEvent,
}

/// What will end a user event that zeglass makes for itself.
#[derive(Clone, Copy)]
pub enum HostWork<'a> {
    Fence,
    /// A task on the host, which starts once all of these have ended, whether or not they failed.
    After(&'a [Handle<'a, Event>]),
}

/// A callback of zeglass's own. It is short, and runs none of the application's code.
pub type Hook = Box<dyn FnOnce() + Send>;
/// A [`Hook`] that is given the status with which an event ended.
pub type EventHook = Box<dyn FnOnce(cl_int) + Send>;

/// The runtime knows these things of its own commands. Over a foreign driver they are worked out
/// from the calls that pass through the layer.
///
/// A hook runs on whichever thread is near, and never waits behind a callback of the application's.
pub trait Scheduler: Sync {
    fn held_by(&self, event: Handle<Event>) -> HeldBy;

    /// A user event that is set with `clSetUserEventStatus`, but not by the application.
    fn create_host_event(
        &self,
        context: Handle<Context>,
        work: HostWork,
    ) -> Result<NewReference<Event>>;

    /// Has `hook` run once the event has completed or failed, even if nobody waits for it.
    fn when_ended(&self, event: Handle<Event>, hook: EventHook) -> Result<()>;

    /// Has `hook` run as the object is destroyed, before its handle can be reused.
    fn when_mem_destroyed(&self, mem: Handle<Mem>, hook: Hook) -> Result<()>;

    /// As [`Self::when_mem_destroyed`].
    fn when_context_destroyed(&self, context: Handle<Context>, hook: Hook) -> Result<()>;
}
