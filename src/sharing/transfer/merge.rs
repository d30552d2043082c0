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
pub fn write_changes(
    link: &Link,
    ends: Ends,
    baseline: &mut Vec<u8>,
    is_written_in_place: bool,
) -> Result<()> {
    let mut now = read_store(link, ends)?;
    match is_written_in_place {
        true => write_runs(ends.producer, baseline, &mut now)?,
        false => write_span(ends.producer, baseline, &now)?,
    }
    *baseline = now;
    Ok(())
}

/// One copy each way. What lies between the changes is read from GL and put back, so nothing else
/// may write there meanwhile.
fn write_span(producer: &dyn Producer, before: &[u8], now: &[u8]) -> Result<()> {
    let Some(changed) = changed_span(before, now) else {
        return Ok(());
    };
    let (region, span) = covering(producer.describe().stored, changed);
    let mut merged = read_gl(producer, region)?;
    apply_changes(&mut merged, &before[span.clone()], &now[span]);
    copy(producer, Direction::ToGl, region, &mut merged)
}

/// One copy for each run of changes, which touches nothing else.
fn write_runs(producer: &dyn Producer, before: &[u8], now: &mut [u8]) -> Result<()> {
    const RUNS_AT_ONCE: usize = 4096;
    let mut runs = changed_runs(producer.describe().stored, before, now);
    loop {
        let mut parts: Vec<_> = runs.by_ref().take(RUNS_AT_ONCE).collect();
        if parts.is_empty() {
            return Ok(());
        }
        producer.copy_on_host(Direction::ToGl, &mut parts)?;
    }
}

/// The runs of elements that differ, each within one row.
fn changed_runs<'a>(
    stored: Stored,
    before: &'a [u8],
    now: &'a mut [u8],
) -> impl Iterator<Item = HostRegion<'a>> {
    let ([width, height, _], element) = (stored.whole().size, stored.element_size());
    let rows = before.chunks(width * element);
    let rows = rows.zip(now.chunks_mut(width * element)).enumerate();
    rows.flat_map(move |(row, (before, mut rest))| {
        let mut x = 0;
        std::iter::from_fn(move || {
            let pairs = before[x * element..]
                .chunks(element)
                .zip(rest.chunks(element));
            let mut is_changed = pairs.map(|(before, now)| before != now);
            let skipped = is_changed.position(|is_changed| is_changed)?;
            let length = 1 + is_changed.take_while(|is_changed| *is_changed).count();
            let bytes = rest.split_off_mut(..(skipped + length) * element)?;
            x += skipped + length;
            Some(HostRegion {
                region: Region {
                    origin: [x - length, row % height, row / height],
                    size: [length, 1, 1],
                },
                bytes: &mut bytes[skipped * element..],
                pitches: None,
            })
        })
    })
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

    fn image(size: [usize; 3]) -> Stored {
        Stored::Image(ImageShape {
            kind: CL_MEM_OBJECT_IMAGE3D,
            format: ImageFormat::new(CL_RGBA, CL_UNORM_INT8),
            size,
        })
    }

    #[test]
    fn runs_hold_every_changed_element_and_no_other() {
        let runs = |stored: Stored, changed: &[usize]| {
            let before = vec![0; stored.packed_size()];
            let mut now = before.clone();
            changed.iter().for_each(|at| now[*at] = *at as u8 + 1);
            changed_runs(stored, &before, &mut now)
                .map(|run| (run.region.origin, run.region.size, run.bytes.to_vec()))
                .collect::<Vec<_>>()
        };
        assert_eq!(runs(Stored::Buffer { size: 6 }, &[]), []);
        assert_eq!(
            runs(Stored::Buffer { size: 6 }, &[0, 1, 3, 5]),
            [
                ([0, 0, 0], [2, 1, 1], vec![1, 2]),
                ([3, 0, 0], [1, 1, 1], vec![4]),
                ([5, 0, 0], [1, 1, 1], vec![6]),
            ]
        );
        assert_eq!(
            runs(image([2, 2, 2]), &[5, 8, 15, 25]),
            [
                ([1, 0, 0], [1, 1, 1], vec![0, 6, 0, 0]),
                ([0, 1, 0], [2, 1, 1], vec![9, 0, 0, 0, 0, 0, 0, 16]),
                ([0, 1, 1], [1, 1, 1], vec![0, 26, 0, 0]),
            ]
        );
    }

    #[test]
    fn changes_are_covered_by_bytes_rows_or_slices() {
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
