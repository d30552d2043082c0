//! One acquire or release: synchronises with GL, and joins the routes' work into a single event.

use std::sync::Arc;

use smallvec::SmallVec;

use super::context::SharedContext;
use super::object::{Origin, SharedObject};
use super::owned::{Owned, events};
use super::routes::zero_copy::{self, Alias};
use super::routes::{Direction, Link, copy};
use crate::cl::sys::*;
use crate::cl::{Events, Result, ensure};
use crate::gl::{self, Current, Description, Export};

/// As many as a frame commonly has fit without an allocation.
pub type Few<T> = SmallVec<[T; 16]>;

pub struct Frame<'a> {
    pub context: &'a SharedContext,
    pub queue: cl_command_queue,
    pub objects: &'a [Arc<SharedObject>],
}

impl Frame<'_> {
    /// Waits for the GL work of this thread, and checks that each object is still what was shared.
    pub fn sync_with_gl(&self, current: Option<&Current>) -> Result<()> {
        if self
            .objects
            .first()
            .is_some_and(|shared| shared.source.origin() == Origin::Egl)
        {
            // Each display has a group of its own.
            return self
                .objects
                .chunks(1)
                .try_for_each(|objects| sync_with_group(objects, None));
        }
        current.inspect(|current| current.forget_read_pixels());
        sync_with_group(self.objects, current)
    }

    /// Whether GL has to copy any of the objects.
    pub fn copies(&self) -> bool {
        self.objects
            .iter()
            .any(|shared| !matches!(shared.state.lock().link, Link::ZeroCopy(_)))
    }

    /// Enqueues the command. Its event is made only if `wants_event`.
    ///
    /// An object that is already on the far side is left alone: a copy would overwrite newer
    /// contents with older.
    pub fn enqueue(
        &self,
        direction: Direction,
        waits: &[cl_event],
        wants_event: bool,
    ) -> Result<Option<Owned>> {
        let acquired = direction == Direction::ToOpenCl;
        let (mut imports, mut copies, mut changed) = (Few::new(), Few::new(), Few::new());
        for shared in self.objects {
            let mut state = shared.state.lock();
            if std::mem::replace(&mut state.acquired, acquired) == acquired {
                continue;
            }
            changed.push(shared);
            if matches!(
                state.link,
                Link::ZeroCopy(_) | Link::Copy { imported: true }
            ) {
                imports.push(shared.store());
            }
            match &state.link {
                Link::ZeroCopy(_) => {}
                Link::Copy { .. } if !acquired && !shared.source.is_writable() => {}
                Link::Copy { .. } => copies.push((shared, None)),
                Link::Staged(stage) => copies.push((shared, Some(Arc::clone(stage)))),
            }
        }
        let driver = self.context.driver();
        let fence = |waits: &[cl_event], imports: &[cl_mem], wants_event: bool| {
            let call = |events| self.fence(direction, imports, events);
            if wants_event {
                driver.enqueue(waits, call).map(Some)
            } else {
                // SAFETY: `waits` outlives the call.
                call(unsafe { events(waits, std::ptr::null_mut()) }).map(|()| None)
            }
        };
        let enqueue = || {
            if copies.is_empty() {
                return fence(waits, &imports, wants_event);
            }
            // Imports are taken before they are copied to, and given back after they are read.
            let (first, last): (&[_], &[_]) = if acquired {
                (&imports, &[])
            } else {
                (&[], &imports)
            };
            let start = driver.enqueue(waits, |events| self.fence(direction, first, events))?;
            let done = copies.iter().map(|(shared, stage)| match stage {
                Some(stage) => stage.enqueue(direction, shared, self.queue, &start),
                None => copy::enqueue(direction, shared, self.queue, &start),
            });
            let done: Few<Owned> = done.collect::<Result<_>>()?;
            let event = fence(
                &done.iter().map(Owned::raw).collect::<Few<_>>(),
                last,
                wants_event,
            )?;
            // SAFETY: the queue has been checked.
            unsafe { driver.flush(self.queue) }.map(|()| event)
        };
        enqueue().inspect_err(|_| {
            changed
                .iter()
                .for_each(|shared| shared.state.lock().acquired = !acquired)
        })
    }

    /// A barrier for an acquire and a marker for a release, which also hand `imports` over.
    fn fence(&self, direction: Direction, imports: &[cl_mem], events: Events) -> Result<()> {
        let (driver, queue) = (self.context.driver(), self.queue);
        match (direction, imports.is_empty()) {
            // SAFETY: the queue has been checked.
            (Direction::ToOpenCl, true) => unsafe {
                driver.enqueue_barrier_with_wait_list(queue, events)
            },
            // SAFETY: as above.
            (Direction::ToGl, true) => unsafe {
                driver.enqueue_marker_with_wait_list(queue, events)
            },
            (Direction::ToOpenCl, false) => self
                .context
                .importer()?
                .enqueue_acquire(queue, imports, events),
            (Direction::ToGl, false) => self
                .context
                .importer()?
                .enqueue_release(queue, imports, events),
        }
    }
}

/// All of `objects` are of one group.
fn sync_with_group(objects: &[Arc<SharedObject>], current: Option<&Current>) -> Result<()> {
    let Some(group) = objects.first().map(|shared| &shared.source.group) else {
        return Ok(());
    };
    let (mut aliased, mut copied) = (Few::new(), Few::new());
    for shared in objects {
        match shared.state.lock().link {
            Link::ZeroCopy(alias) => aliased.push((shared, alias)),
            _ => copied.push(&shared.source),
        }
    }
    if current.is_some() || !aliased.is_empty() {
        for (index, export) in group.call_on(current, |gl| Ok(moved_storage(gl, &aliased)))?? {
            let shared = aliased[index].0;
            let link = zero_copy::follow(shared, export)?;
            shared.state.lock().link = link;
        }
    }
    if !copied.is_empty() {
        group.call(|hidden| {
            copied.iter().try_for_each(|source| {
                hidden
                    .describe_again(source.object, &source.description)
                    .map(drop)
            })
        })?;
    }
    Ok(())
}

/// Finishes the context's work, and gives the new export of each object whose storage has moved.
fn moved_storage(
    gl: &Current,
    aliased: &[(&Arc<SharedObject>, Alias)],
) -> Result<Vec<(usize, gl::Result<Export>)>> {
    for source in aliased.iter().map(|(shared, _)| &shared.source) {
        // New storage would be moved by its export, from under the mapping.
        let at_risk = matches!(source.description, Description::Bytes(range, None)
            if !range.immutable && gl.is_mapped(range.buffer));
        ensure!(
            !at_risk,
            CL_INVALID_GL_OBJECT,
            "{} is mapped by GL",
            source.object
        );
    }
    let objects: Few<_> = aliased
        .iter()
        .map(|(shared, _)| shared.source.object)
        .collect();
    let (new, point) = gl.export_again(
        &objects,
        gl.is_app_context(),
        |index| aliased[index].0.source.description.is_immutable(),
        |index, export| Alias::of(export) == aliased[index].1,
    )?;
    point.wait()?;
    Ok(new)
}
