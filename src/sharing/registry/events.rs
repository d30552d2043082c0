//! What sharing must remember about events that the application holds.

use std::sync::Arc;

use super::handle_map::HandleMap;
use crate::cl::handle::{Event, Id};
use crate::cl::sys::*;
use crate::sharing::driver::Owned;

struct Note {
    /// What the event is to report, where the driver knows it as a marker or a user event.
    command: cl_command_type,
    /// The event of an earlier command, at whose end the profiled work began.
    start: Option<Arc<Owned<Event>>>,
    /// The application's. The handle cannot be reused before the last is gone.
    references: usize,
}

pub struct EventNotes(HandleMap<Event, Note>);

impl EventNotes {
    pub const fn new() -> Self {
        Self(HandleMap::new())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For an event that is about to be handed to the application.
    pub fn add(&self, event: Id<Event>, command: cl_command_type, start: Option<Owned<Event>>) {
        let note = Note {
            command,
            start: start.map(Arc::new),
            references: 1,
        };
        self.0.insert(event, note);
    }

    #[inline]
    pub fn command(&self, event: Id<Event>) -> Option<cl_command_type> {
        self.0.read(event, |note| note.command)
    }

    pub fn start(&self, event: Id<Event>) -> Option<Arc<Owned<Event>>> {
        self.0.read(event, |note| note.start.clone())?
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
