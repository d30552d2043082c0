//! Proves that GL and OpenCL agree on an image layout before it is trusted.
//!
//! A private texture of the same shape is exported and imported like the real one. Each side writes
//! marker rows (at the ends and at tile edges, in every layer), and the other must read them back.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Request;
use crate::cl::handle::{Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{ImageShape, Result, bail, ensure};
use crate::dmabuf::Layout;
use crate::lock::Mutex;
use crate::sharing::driver::Owned;
use crate::sharing::producers::{Direction, Export, HostRegion, ImageClass, Place, Stored, Twin};
use crate::sharing::region::Region;

/// Whether each layout that was tried in a context came through.
#[derive(Default)]
pub struct Verdicts(Mutex<HashMap<(ImageClass, Layout), bool>>);

/// An application that resizes for hours meets ever more shapes. Forgetting only costs a canary.
const MOST_VERDICTS: usize = 4096;

/// Succeeds only if a canary of the same shape and export has come through.
pub fn verify_layout(request: Request, export: &Export) -> Result<()> {
    let Place::Image { layout, class, .. } = export.place else {
        return Ok(());
    };
    let verdicts = &request.consumer.verdicts.0;
    let known = verdicts.lock().get(&(class, layout)).copied();
    let passed = match known {
        Some(passed) => passed,
        None => {
            let passed = Probe::new(request, export, &layout)?.run()?;
            let verdict = if passed {
                "came through"
            } else {
                "was misread"
            };
            log::debug!("the canary for {} {verdict}", request.producer);
            let mut verdicts = verdicts.lock();
            if verdicts.len() == MOST_VERDICTS {
                verdicts.clear();
            }
            verdicts.insert((class, layout), passed);
            passed
        }
    };
    ensure!(
        passed,
        CL_INVALID_OPERATION,
        "the canary showed that the device misreads this {} layout",
        layout.modifier
    );
    Ok(())
}

/// Whole rows through every layer: the first and last, and those on both sides of where tiles end.
fn marker_rows([width, height, depth]: [usize; 3]) -> Vec<Region> {
    let edges = [1, 4, 8, 32, 64, 128, 256, height / 2, height]
        .into_iter()
        .filter(|edge| *edge > 0);
    let mut rows: Vec<_> = edges
        .flat_map(|edge| [edge - 1, edge])
        .filter(|row| *row < height)
        .collect();
    rows.sort_unstable();
    rows.dedup();
    rows.into_iter()
        .map(|row| Region {
            origin: [0, row, 0],
            size: [width, 1, depth],
        })
        .collect()
}

/// Bytes that differ from call to call, so that stale memory never passes. In this range they make
/// ordinary numbers in every format, which no conversion changes.
pub(super) fn markers(count: usize) -> Vec<u8> {
    static CALLS: AtomicU64 = AtomicU64::new(1);
    let mut state = CALLS
        .fetch_add(1, Ordering::Relaxed)
        .wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let next = || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        0x10 + (state >> 59) as u8
    };
    std::iter::repeat_with(next).take(count).collect()
}

/// The twin, as GL sees it and as the device sees its import.
struct Probe<'a> {
    request: Request<'a>,
    queue: Owned<Queue>,
    import: Owned<Mem>,
    /// An ordinary image of the size of one marker row. A driver may serve a read or write of a
    /// linear import from its rows, but copies between images through the descriptor that kernels
    /// use.
    between: Owned<Mem>,
    rows: Vec<Region>,
    row_bytes: usize,
    twin: Twin,
}

impl<'a> Probe<'a> {
    fn new(request: Request<'a>, export: &Export, layout: &Layout) -> Result<Self> {
        let Request {
            consumer, access, ..
        } = request;
        let (driver, context) = (consumer.driver, consumer.context());
        let twin = request.producer.create_twin(export)?;
        let Stored::Image(shape) = twin.producer.describe().stored else {
            bail!(CL_INVALID_OPERATION, "the canary is not an image");
        };
        let importer = consumer.importer()?;
        let import = driver.own(importer.import_image(&twin.memory, &shape, layout, access)?);
        let rows = marker_rows(shape.size);
        let row = Stored::Image(ImageShape {
            size: rows[0].size,
            ..shape
        });
        Ok(Self {
            request,
            queue: driver.create_queue(context, driver.first_device_of(context)?)?,
            import,
            between: consumer.allocate(row, access)?,
            rows,
            row_bytes: row.packed_size(),
            twin,
        })
    }

    /// The device only writes once it has been seen to read in the right places.
    fn run(&self) -> Result<bool> {
        let size = self.rows.len() * self.row_bytes;
        let mut seen = vec![0; size];

        let mut from_gl = markers(size);
        self.copy_in_gl(Direction::ToGl, &mut from_gl)?;
        self.read_on_device(&mut seen)?;
        if seen != from_gl {
            return Ok(false);
        }

        let from_device = markers(size);
        self.write_on_device(&from_device)?;
        self.copy_in_gl(Direction::ToOpenCl, &mut seen)?;
        Ok(seen == from_device)
    }

    fn copy_in_gl(&self, direction: Direction, bytes: &mut [u8]) -> Result<()> {
        let part = |(&region, bytes)| HostRegion {
            region,
            bytes,
            pitches: None,
        };
        let rows = self.rows.iter().zip(bytes.chunks_mut(self.row_bytes));
        let mut parts: Vec<_> = rows.map(part).collect();
        self.twin.producer.copy_on_host(direction, &mut parts)
    }

    fn read_on_device(&self, bytes: &mut [u8]) -> Result<()> {
        let (consumer, driver) = (self.request.consumer, self.request.consumer.driver);
        let (queue, import, between) = (
            self.queue.handle(),
            self.import.handle(),
            self.between.handle(),
        );
        consumer.run_and_wait(queue, Some(import), || {
            for (row, bytes) in self.rows.iter().zip(bytes.chunks_mut(self.row_bytes)) {
                driver.copy_image(queue, (import, *row), (between, [0; 3]))?;
                driver.read_and_wait(queue, between, Region::whole(row.size), bytes)?;
            }
            Ok(())
        })
    }

    fn write_on_device(&self, bytes: &[u8]) -> Result<()> {
        let (consumer, driver) = (self.request.consumer, self.request.consumer.driver);
        let (queue, import, between) = (
            self.queue.handle(),
            self.import.handle(),
            self.between.handle(),
        );
        consumer.run_and_wait(queue, Some(import), || {
            for (row, bytes) in self.rows.iter().zip(bytes.chunks(self.row_bytes)) {
                let whole = Region::whole(row.size);
                driver.write_image_and_wait(queue, between, whole, bytes)?;
                driver.copy_image(queue, (between, whole), (import, row.origin))?;
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_stand_at_both_ends_and_astride_tile_edges_and_never_repeat() {
        let rows = |height| {
            marker_rows([5, height, 3])
                .iter()
                .map(|region| region.origin[1])
                .collect::<Vec<_>>()
        };
        assert_eq!(rows(1), [0]);
        assert_eq!(rows(40), [0, 1, 3, 4, 7, 8, 19, 20, 31, 32, 39]);
        assert_ne!(markers(16), markers(16));
    }
}
