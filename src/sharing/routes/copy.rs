//! The copy route: GL reads and writes a mapping of the store, so each byte is copied once.

use super::{Ends, Link, Request};
use crate::cl::handle::Mem;
use crate::cl::sys::*;
use crate::cl::{Error, Result};
use crate::heap;
use crate::sharing::driver::{MapAccess, Owned};
use crate::sharing::producers::{Direction, HostRegion};
use crate::sharing::region::Region;

pub fn connect(request: Request) -> Result<(Owned<Mem>, Link)> {
    request.producer.check_copies()?;
    let stored = request.producer.describe().stored;
    let store = request.consumer.allocate(stored, request.access)?;
    Ok((store, Link::Copy { is_import: false }))
}

/// The unmap is left in the queue.
pub fn through_mapping(ends: Ends, direction: Direction, region: Region) -> Result<()> {
    let access = match direction {
        Direction::ToOpenCl => MapAccess::Replace,
        Direction::ToGl => MapAccess::Read,
    };
    let driver = ends.consumer.driver;
    driver.map_and_wait(ends.queue, ends.store, region, access, |bytes, pitches| {
        let mapped = HostRegion {
            region,
            bytes,
            pitches: Some(pitches),
        };
        ends.producer.copy_on_host(direction, &mut [mapped])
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
    let in_gl = |bytes: &mut [u8]| {
        let packed = HostRegion {
            region,
            bytes,
            pitches: None,
        };
        ends.producer.copy_on_host(direction, &mut [packed])
    };
    let driver = ends.consumer.driver;
    match direction {
        Direction::ToOpenCl => {
            in_gl(&mut bytes)?;
            driver.write_and_wait(ends.queue, ends.store, region, &bytes)
        }
        Direction::ToGl => {
            driver.read_and_wait(ends.queue, ends.store, region, &mut bytes)?;
            in_gl(&mut bytes)
        }
    }
}
