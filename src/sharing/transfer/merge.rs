//! Writes back only the bytes that differ from a baseline.
//!
//! Two copies of one storage that are written at the same time would each overwrite the other's
//! part with what it held before.

use std::ops::Range;

use crate::cl::sys::*;
use crate::cl::{Error, Result};
use crate::heap;
use crate::sharing::producers::{Direction, HostRegion, Producer, Stored};
use crate::sharing::region::Region;
use crate::sharing::routes::{Ends, Link};

fn zeroed(size: usize) -> Result<Vec<u8>> {
    heap::zeroed(size).ok_or_else(|| {
        let message = format!("there is no room for {size} bytes to compare a shared object with");
        Error::new(CL_OUT_OF_HOST_MEMORY, message)
    })
}

/// All of a store, packed.
pub fn read_store(link: &Link, ends: Ends) -> Result<Vec<u8>> {
    let stored = ends.producer.describe().stored;
    let mut bytes = zeroed(stored.packed_size())?;
    let import = link.store_is_import().then_some(ends.store);
    let driver = ends.consumer.driver;
    let read = || driver.read_and_wait(ends.queue, ends.store, stored.whole(), &mut bytes);
    ends.consumer.run_and_wait(ends.queue, import, read)?;
    Ok(bytes)
}

/// A region of GL's storage, packed.
pub fn read_gl(producer: &dyn Producer, region: Region) -> Result<Vec<u8>> {
    let mut bytes = zeroed(region.elements() * producer.describe().stored.element_size())?;
    copy(producer, Direction::ToOpenCl, region, &mut bytes)?;
    Ok(bytes)
}

fn copy(
    producer: &dyn Producer,
    direction: Direction,
    region: Region,
    bytes: &mut [u8],
) -> Result<()> {
    let part = HostRegion {
        region,
        bytes,
        pitches: None,
    };
    producer.copy_on_host(direction, &mut [part])
}

/// Gives GL what has changed in the store, whose contents become the baseline.
pub fn write_changes(link: &Link, ends: Ends, baseline: &mut Vec<u8>) -> Result<()> {
    let now = read_store(link, ends)?;
    if let Some(changed) = changed_span(baseline, &now) {
        let (region, span) = covering(ends.producer.describe().stored, changed);
        let mut merged = read_gl(ends.producer, region)?;
        apply_changes(&mut merged, &baseline[span.clone()], &now[span]);
        copy(ends.producer, Direction::ToGl, region, &mut merged)?;
    }
    *baseline = now;
    Ok(())
}

/// From the first byte that differs to the last.
fn changed_span(before: &[u8], now: &[u8]) -> Option<Range<usize>> {
    let pairs = || before.iter().zip(now);
    let first = pairs().position(|(before, now)| before != now)?;
    let last = pairs().rposition(|(before, now)| before != now)?;
    Some(first..last + 1)
}

/// A region that holds these packed bytes and has no gaps, and the bytes that it takes.
fn covering(stored: Stored, bytes: Range<usize>) -> (Region, Range<usize>) {
    let mut region = stored.whole();
    let axis = region.size.iter().rposition(|size| *size > 1).unwrap_or(0);
    let stride = stored.packed_size() / region.size[axis];
    let (first, end) = (bytes.start / stride, bytes.end.div_ceil(stride));
    region.origin[axis] = first;
    region.size[axis] = end - first;
    (region, first * stride..end * stride)
}

fn apply_changes(target: &mut [u8], before: &[u8], now: &[u8]) {
    for (target, (before, now)) in target.iter_mut().zip(before.iter().zip(now)) {
        if before != now {
            *target = *now;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cl::{ImageFormat, ImageShape};

    #[test]
    fn what_another_wrote_between_two_changes_is_kept() {
        let (before, now) = ([1, 1, 1, 1, 1], [1, 2, 1, 2, 1]);
        assert_eq!(changed_span(&before, &now), Some(1..4));
        assert_eq!(changed_span(&before, &before), None);
        let mut gl = [7, 1, 7, 1, 7];
        apply_changes(&mut gl, &before, &now);
        assert_eq!(gl, [7, 2, 7, 2, 7]);
    }

    #[test]
    fn changes_are_covered_by_bytes_rows_or_slices() {
        let image = |size| {
            Stored::Image(ImageShape {
                kind: CL_MEM_OBJECT_IMAGE3D,
                format: ImageFormat::new(CL_RGBA, CL_UNORM_INT8),
                size,
            })
        };
        let region = |origin, size| Region { origin, size };
        assert_eq!(
            covering(Stored::Buffer { size: 100 }, 5..9),
            (Region::bytes(5, 4), 5..9)
        );
        assert_eq!(
            covering(image([3, 4, 1]), 13..25),
            (region([0, 1, 0], [3, 2, 1]), 12..36)
        );
        assert_eq!(
            covering(image([3, 4, 2]), 50..51),
            (region([0, 0, 1], [3, 4, 1]), 48..96)
        );
    }
}
