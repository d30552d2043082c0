//! The copy route: GL reads and writes a mapping of the `cl_mem`, so each byte is copied once.

use std::ptr::null_mut;
use std::sync::Arc;

use super::{Direction, Link, allocate};
use crate::cl::Result;
use crate::cl::sys::*;
use crate::gl::{self, Description, Hidden, Kind, Pixels, Region};
use crate::sharing::host_task;
use crate::sharing::object::{SharedObject, Source};
use crate::sharing::owned::Owned;

pub fn connect(source: &Source) -> Result<(Owned, Link)> {
    Ok((allocate(source)?, Link::Copy { imported: false }))
}

/// Host memory that holds the whole object until it is unmapped.
#[derive(Clone, Copy)]
struct MappedStore {
    address: usize,
    /// Of rows and slices. To GL, the layers of a 1D array are rows.
    pitches: [usize; 2],
}

/// Enqueues a map, GL's copy and the unmap after `after`, and gives the event of the last.
pub fn enqueue(
    direction: Direction,
    shared: &Arc<SharedObject>,
    queue: cl_command_queue,
    after: &Owned,
) -> Result<Owned> {
    let (source, driver, mem) = (
        &shared.source,
        shared.source.context.driver(),
        shared.store(),
    );
    let access = match direction {
        Direction::ToOpenCl => CL_MAP_WRITE_INVALIDATE_REGION,
        Direction::ToGl => CL_MAP_READ,
    };
    let (mut address, mut row, mut slice) = (null_mut(), 0, 0);
    let mapped = driver.enqueue(&[after.raw()], |events| {
        // SAFETY: the origin and the region have three coordinates each.
        address = unsafe {
            match source.description {
                Description::Bytes(range, _) => {
                    driver.enqueue_map_buffer(queue, mem, CL_FALSE, access, 0, range.size, events)
                }
                Description::Image(image) => driver.enqueue_map_image(
                    queue,
                    mem,
                    CL_FALSE,
                    access,
                    [0; 3].as_ptr(),
                    image.size.as_ptr(),
                    &mut row,
                    &mut slice,
                    events,
                ),
            }
        }?;
        Ok(())
    })?;
    let pitches = if source.object.target.kind == Kind::Texture1dArray {
        [slice, 0]
    } else {
        [row, slice]
    };
    let mapping = MappedStore {
        address: address as usize,
        pitches,
    };
    // SAFETY: the unmap waits for this job.
    let copied = host_task::through_gl(shared, direction, &mapped, move |hidden, source| unsafe {
        mapping.copy(hidden, source, direction)
    });
    let last = copied.as_ref().unwrap_or(&mapped).raw();
    // SAFETY: the address is the one that was mapped.
    let unmapped = driver.enqueue(&[last], |events| unsafe {
        driver.enqueue_unmap_mem_object(queue, mem, address, events)
    });
    copied.and(unmapped)
}

impl MappedStore {
    /// # Safety
    /// The map has completed, and the unmap has not begun.
    unsafe fn copy(self, hidden: &Hidden, source: &Source, direction: Direction) -> gl::Result<()> {
        match hidden.describe_again(source.object, &source.description)? {
            Description::Bytes(range, _) => {
                // SAFETY: the caller's promise, and the range is as long as when it was shared.
                let bytes =
                    unsafe { std::slice::from_raw_parts_mut(self.address as *mut u8, range.size) };
                match direction {
                    Direction::ToOpenCl => hidden.read_range(&range, bytes),
                    Direction::ToGl => hidden.write_range(&range, bytes),
                }
            }
            Description::Image(now) => {
                let format = source.format_for(&now);
                let ([row, slice], [width, height, depth]) = (self.pitches, now.size);
                let size = slice * (depth - 1) + row * (height - 1) + width * format.texel_size();
                // SAFETY: as above.
                let bytes =
                    unsafe { std::slice::from_raw_parts_mut(self.address as *mut u8, size) };
                let pixels = Pixels::pitched(bytes, self.pitches, format, Region::whole(now.size))?;
                match direction {
                    Direction::ToOpenCl => hidden.read_image(source.object, &now, pixels),
                    Direction::ToGl => hidden.write_image(source.object, &now, pixels),
                }
            }
        }?;
        if direction == Direction::ToGl {
            hidden.finish()
        } else {
            Ok(())
        }
    }
}
