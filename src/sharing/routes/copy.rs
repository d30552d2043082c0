//! The copy route: GL reads and writes a mapping of the store, so each byte is copied once.

use super::{Ends, Link, Request};
use crate::cl::Result;
use crate::cl::handle::Mem;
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
