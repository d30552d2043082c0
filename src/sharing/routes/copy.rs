//! The copy route: GL reads and writes the store or a mapping of it, so each byte is copied once.

use super::{Ends, Link, Request};
use crate::cl::handle::Mem;
use crate::cl::sys::*;
use crate::cl::{Error, Result};
use crate::heap;
use crate::sharing::driver::{MapAccess, Owned};
use crate::sharing::producers::{Direction, HostRegion, Stored};
use crate::sharing::region::Region;

pub fn connect(request: Request) -> Result<(Owned<Mem>, Link)> {
    request.producer.check_copies()?;
    let stored = request.producer.describe().stored;
    let Request {
        consumer, access, ..
    } = request;
    if !consumer.works_on_host_memory() {
        let store = consumer.allocate(stored, access)?;
        return Ok((store, Link::Copy { is_import: false }));
    }
    // Each map and unmap would be a round trip to the driver's threads.
    let (driver, context) = (consumer.driver, consumer.context());
    let (store, memory) = match stored {
        Stored::Buffer { size } => driver.create_buffer_on_host(context, access, size)?,
        Stored::Image(shape) => driver.create_image_on_host(context, access, &shape)?,
    };
    Ok((store, Link::CopyOnHost(memory)))
}

/// Has GL copy a region to or from `bytes`, which are packed if there are no pitches.
pub fn in_gl(
    ends: Ends,
    direction: Direction,
    region: Region,
    bytes: &mut [u8],
    pitches: Option<[usize; 2]>,
) -> Result<()> {
    let part = HostRegion {
        region,
        bytes,
        pitches,
    };
    ends.producer.copy_on_host(direction, &mut [part])
}

/// The unmap is left in the queue.
pub fn through_mapping(ends: Ends, direction: Direction, region: Region) -> Result<()> {
    let access = match direction {
        Direction::ToOpenCl => MapAccess::Replace,
        Direction::ToGl => MapAccess::Read,
    };
    let driver = ends.consumer.driver;
    driver.map_and_wait(ends.queue, ends.store, region, access, |bytes, pitches| {
        in_gl(ends, direction, region, bytes, Some(pitches))
    })
}

/// For a store that the application maps too. An unmap names only an address, so ours might undo
/// the application's, and PoCL crashes if that one has yet to run.
#[cold]
pub fn through_heap(ends: Ends, direction: Direction, region: Region) -> Result<()> {
    let size = region.elements() * ends.producer.describe().stored.element_size();
    let mut bytes = heap::zeroed(size).ok_or_else(|| {
        let message = format!("there is no room for {size} bytes to copy a mapped object through");
        Error::new(CL_OUT_OF_HOST_MEMORY, message)
    })?;
    let driver = ends.consumer.driver;
    match direction {
        Direction::ToOpenCl => {
            in_gl(ends, direction, region, &mut bytes, None)?;
            driver.write_and_wait(ends.queue, ends.store, region, &bytes)
        }
        Direction::ToGl => {
            driver.read_and_wait(ends.queue, ends.store, region, &mut bytes)?;
            in_gl(ends, direction, region, &mut bytes, None)
        }
    }
}
