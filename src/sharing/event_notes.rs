//! What sharing must remember about events that the application holds.

use super::handle_map::HandleMap;
use crate::cl::sys::*;

#[derive(Clone, Copy)]
struct Note {
    command: cl_command_type,
    /// The application's. The handle cannot be reused before the last is gone.
    references: usize,
}

/// The command type that an event is to report, where the driver knows it as a marker or user
/// event.
pub struct EventNotes(HandleMap<Note>);

impl EventNotes {
    pub const fn new() -> Self {
        Self(HandleMap::new())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For an event that is about to be handed to the application.
    pub fn add(&self, event: cl_event, command: cl_command_type) {
        self.0.insert(
            event,
            Note {
                command,
                references: 1,
            },
        );
    }

    #[inline]
    pub fn command(&self, event: cl_event) -> Option<cl_command_type> {
        self.0.get(event).map(|note| note.command)
    }

    #[inline]
    pub fn retained(&self, event: cl_event) {
        self.0.update(event, |note| note.references += 1);
    }

    /// Gives the command type if that was the application's last reference.
    #[inline]
    pub fn released(&self, event: cl_event) -> Option<cl_command_type> {
        let left = self.0.update(event, |note| {
            note.references = note.references.saturating_sub(1);
            note.references
        })?;
        (left == 0)
            .then(|| self.0.remove(event))?
            .map(|note| note.command)
    }
}
