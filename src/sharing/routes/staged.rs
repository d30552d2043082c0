//! The staged route: GL copies to and from a private linear buffer, which the device has imported.

use std::sync::Arc;

use super::zero_copy::{Alias, buffer_offset};
use super::{Direction, Link, allocate, packed_size};
use crate::cl::Result;
use crate::cl::sys::*;
use crate::gl::{self, Description, Fault, Hidden, Pixels, Region};
use crate::sharing::host_task;
use crate::sharing::object::{Private, SharedObject, Source};
use crate::sharing::owned::Owned;

pub struct Stage {
    /// The import, if it serves an image. A buffer's import is the application's `cl_mem` itself.
    import: Option<Owned>,
    buffer: Private,
    alias: Alias,
}

pub fn connect(source: &Source) -> Result<(Owned, Link)> {
    let size = packed_size(&source.description);
    // With a spare byte no copy covers the whole buffer, which would let GL replace its storage.
    let object = source.group.call(|hidden| hidden.create_buffer(size + 1))?;
    let buffer = Private {
        group: Arc::clone(&source.group),
        object,
    };
    let export = source
        .group
        .call(|hidden| hidden.first_export(object, true))?;
    let import = |flags| {
        let mem = source.context.importer()?.import_buffer(
            &export.memory,
            buffer_offset(&export, size)?,
            size,
            flags,
        )?;
        Ok::<_, crate::cl::Error>(Owned::mem(source.context.driver(), mem))
    };
    let (store, import) = match source.description {
        Description::Bytes(..) => (import(source.access())?, None),
        Description::Image(_) => (allocate(source)?, Some(import(CL_MEM_READ_WRITE)?)),
    };
    Ok((
        store,
        Link::Staged(Arc::new(Stage {
            import,
            buffer,
            alias: Alias::of(&export),
        })),
    ))
}

impl Stage {
    /// Enqueues the copies that follow `after`, and gives the event of the last.
    pub fn enqueue(
        self: &Arc<Self>,
        direction: Direction,
        shared: &Arc<SharedObject>,
        queue: cl_command_queue,
        after: &Owned,
    ) -> Result<Owned> {
        let (source, driver) = (&shared.source, shared.source.context.driver());
        let importer = source.context.importer()?;
        let import = self.import.as_ref().map_or(shared.store(), Owned::raw);
        let region = match source.description {
            Description::Image(image) => Some(image.size),
            Description::Bytes(..) => None,
        };
        let copy_in_gl = |after: &Owned| {
            let stage = Arc::clone(self);
            host_task::through_gl(shared, direction, after, move |hidden, source| {
                stage.copy_in_gl(hidden, source, direction)
            })
        };
        let copy_on_device = |after: &Owned, region: [usize; 3]| {
            let (image, origin, region) = (shared.store(), [0; 3].as_ptr(), region.as_ptr());
            // SAFETY: the origin and the region have three coordinates each.
            driver.enqueue(&[after.raw()], |events| unsafe {
                match direction {
                    Direction::ToOpenCl => driver.enqueue_copy_buffer_to_image(
                        queue, import, image, 0, origin, region, events,
                    ),
                    Direction::ToGl => driver.enqueue_copy_image_to_buffer(
                        queue, image, import, origin, region, 0, events,
                    ),
                }
            })
        };

        if direction == Direction::ToOpenCl {
            let filled = copy_in_gl(after)?;
            let acquired = driver.enqueue(&[filled.raw()], |events| {
                importer.enqueue_acquire(queue, &[import], events)
            })?;
            return match region {
                Some(region) => copy_on_device(&acquired, region),
                None => Ok(acquired),
            };
        }
        let filled = region
            .filter(|_| source.is_writable())
            .map(|region| copy_on_device(after, region))
            .transpose()?;
        let filled = filled.as_ref().unwrap_or(after);
        let released = driver.enqueue(&[filled.raw()], |events| {
            importer.enqueue_release(queue, &[import], events)
        })?;
        if source.is_writable() {
            copy_in_gl(&released)
        } else {
            Ok(released)
        }
    }

    fn copy_in_gl(&self, hidden: &Hidden, source: &Source, direction: Direction) -> gl::Result<()> {
        let buffer = self.buffer.object;
        let pixels = |image: &gl::Image| {
            Pixels::in_buffer(buffer, source.format_for(image), Region::whole(image.size))
        };
        match (
            hidden.describe_again(source.object, &source.description)?,
            direction,
        ) {
            (Description::Bytes(range, _), Direction::ToOpenCl) => {
                hidden.copy_from_range(&range, buffer, 0)
            }
            (Description::Bytes(range, _), Direction::ToGl) => {
                hidden.copy_to_range(buffer, &range, 0)
            }
            (Description::Image(image), Direction::ToOpenCl) => {
                hidden.read_image(source.object, &image, pixels(&image))
            }
            (Description::Image(image), Direction::ToGl) => {
                hidden.write_image(source.object, &image, pixels(&image))
            }
        }?;
        let is_same = |export: &gl::Export| Alias::of(export) == self.alias;
        let (mut new, point) =
            hidden.export_again(&[buffer], true, |_| false, |_, export| is_same(export))?;
        point.wait()?;
        match new.pop() {
            Some((_, Ok(export))) if !is_same(&export) => Err(gl::Error {
                fault: Fault::Resources,
                message: "GL moved the staging buffer".into(),
            }),
            Some((_, export)) => export.map(drop),
            None => Ok(()),
        }
    }
}
