//! What sharing must remember about events that the application holds.

use std::sync::Arc;

use super::handle_map::HandleMap;
use crate::cl::handle::{Event, Id};
use crate::cl::sys::*;
use crate::sharing::driver::Owned;

/// Where an event's profiling times come from, if they are not all its own.
pub enum Times {
    /// The profiled work began at the end of this earlier command.
    After(Owned<Event>),
    /// It stands for this command.
    Of(Owned<Event>),
}

struct Note {
    /// What the event is to report, where the driver knows it as a marker or a user event.
    command: cl_command_type,
    times: Option<Arc<Times>>,
    /// The application's. The handle cannot be reused before the last is gone.
    references: usize,
}

pub struct EventNotes(HandleMap<Event, Note>);

impl EventNotes {
    pub const fn new() -> Self {
        Self(HandleMap::new())
    }

    /// For an event that is about to be handed to the application.
    pub fn add(&self, event: Id<Event>, command: cl_command_type, times: Option<Times>) {
        let note = Note {
            command,
            times: times.map(Arc::new),
            references: 1,
        };
        self.0.insert(event, note);
    }

    #[inline]
    pub fn command(&self, event: Id<Event>) -> Option<cl_command_type> {
        self.0.read(event, |note| note.command)
    }

    pub fn times(&self, event: Id<Event>) -> Option<Arc<Times>> {
        self.0.read(event, |note| note.times.clone())?
    }

    #[inline]
    pub fn retained(&self, event: Id<Event>) {
        self.0.update(event, |note| note.references += 1);
    }

    /// Gives the command type if that was the application's last reference.
    #[inline]
    pub fn released(&self, event: Id<Event>) -> Option<cl_command_type> {
        let left = self.0.update(event, |note| {
            note.references = note.references.saturating_sub(1);
            note.references
        })?;
        if left > 0 {
            return None;
        }
        self.0.remove(event).map(|note| note.command)
    }
}
