//! Commands that wait for user events, in any number. `tests/cost` counts the same work.

use harness::cl::{Context, Event, Result, sys::*};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Backlog {
    /// Markers on an in-order queue, each behind a user event of its own.
    UserEvents,
    /// The same on an out-of-order queue.
    HeldCommands,
    /// One marker behind all the user events.
    WaitList,
}

impl Backlog {
    /// Enqueues the commands, sets the events in turn and finishes. True if no command was complete
    /// before that, and each is now.
    pub fn run(self, context: &Context, count: usize) -> Result<bool> {
        let flags = match self {
            Self::HeldCommands => CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
            Self::UserEvents | Self::WaitList => 0,
        };
        let queue = context.queue_with(context.device()?, flags)?;
        let gates = (0..count).map(|_| context.user_event());
        let gates: Vec<Event> = gates.collect::<Result<_>>()?;
        let list_length = if self == Self::WaitList { count } else { 1 };
        let markers = (gates.chunks(list_length)).map(|list| queue.marker(&Vec::from_iter(list)));
        let markers: Vec<Event> = markers.collect::<Result<_>>()?;
        let complete = || {
            let is_complete = |marker: &&Event| marker.status() == Ok(CL_COMPLETE);
            markers.iter().filter(is_complete).count()
        };
        let early = complete();
        for gate in &gates {
            gate.set_status(CL_COMPLETE)?;
        }
        queue.finish()?;
        Ok(early == 0 && complete() == markers.len())
    }
}
