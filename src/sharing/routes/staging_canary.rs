//! Proves that GL and the device find the same bytes in staging memory before it is trusted.
//!
//! The memory holds nothing yet, so it is its own canary. Each side writes markers, and the other
//! must read them back.

use std::collections::HashMap;

use super::Consumer;
use super::canary::{MOST_VERDICTS, markers};
use super::consumer::Way;
use crate::cl::handle::{Handle, Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{ImageShape, Result};
use crate::lock::Mutex;
use crate::sharing::driver::{MapAccess, Owned};
use crate::sharing::producers::{Direction, Staging, Stored};
use crate::sharing::region::Region;

/// What a verdict holds for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    /// A buffer on any memory that the device has exported and the GL of this group has imported.
    DeviceMemory { group: usize },
    /// A buffer of GL's that the driver's own sharing has taken.
    NativeBuffer { holds_pixels: bool },
    /// An image of this shape over packed rows, which start at an offset in their memory.
    Image { shape: ImageShape, offset: usize },
}

/// Whether each subject that was tried in a context came through.
#[derive(Default)]
pub struct StagingVerdicts(Mutex<HashMap<Subject, bool>>);

/// Of a buffer that stands for all memory of its kind. It spans several large pages.
pub const CANARY_SIZE: usize = 256 << 10;
/// The length of a buffer's markers.
const MARKER_BYTES: usize = 4096;

impl StagingVerdicts {
    /// An error of `canary` is no verdict, and is not kept.
    pub fn get_or_try(
        &self,
        subject: Subject,
        canary: impl FnOnce() -> Result<bool>,
    ) -> Result<bool> {
        if let Some(passed) = self.0.lock().get(&subject) {
            return Ok(*passed);
        }
        let passed = canary()?;
        let mut verdicts = self.0.lock();
        if verdicts.len() == MOST_VERDICTS {
            verdicts.clear();
        }
        verdicts.insert(subject, passed);
        Ok(passed)
    }
}

/// Whether `view`, which shows `stored`, has the bytes of `staging`. Both are overwritten.
pub fn run(
    consumer: &Consumer,
    staging: &Staging,
    view: (Way, Handle<Mem>),
    stored: Stored,
) -> Result<bool> {
    Probe::new(consumer, staging, view, stored)?.run()
}

/// Those of `wanted` that are below `count`, and the last, each once and in order.
fn indices(wanted: &[usize], count: usize) -> Vec<usize> {
    let mut indices = [wanted, &[count / 2, count - 1]].concat();
    indices.retain(|index| *index < count);
    indices.sort_unstable();
    indices.dedup();
    indices
}

/// Regions of one size that have no gaps: both ends of a buffer, or rows of an image's first,
/// middle and last layers, on both sides of where a tile would end.
fn marker_regions(stored: Stored) -> Vec<Region> {
    let [width, height, depth] = match stored {
        Stored::Image(shape) => shape.size,
        Stored::Buffer { size } if size < 2 * MARKER_BYTES => return vec![stored.whole()],
        Stored::Buffer { size } => {
            let starts = [0, size - MARKER_BYTES];
            return starts
                .map(|start| Region::bytes(start, MARKER_BYTES))
                .into();
        }
    };
    let rows = indices(&[0, 1, 7, 8, 31, 32], height);
    let rows_of = |layer| {
        rows.iter().map(move |row| Region {
            origin: [0, *row, layer],
            size: [width, 1, 1],
        })
    };
    indices(&[0, 1], depth)
        .into_iter()
        .flat_map(rows_of)
        .collect()
}

/// The bytes of each marker region, with their offset in the staging buffer.
type Parts = Vec<(usize, Vec<u8>)>;

struct Probe<'a> {
    consumer: &'a Consumer,
    staging: &'a Staging,
    way: Way,
    view: Handle<'a, Mem>,
    stored: Stored,
    queue: Owned<Queue>,
    /// For an image, an ordinary one of one row. A driver may serve a mapping of a linear import
    /// from its rows, but copies between images through the descriptor that kernels use.
    between: Option<Owned<Mem>>,
    regions: Vec<Region>,
}

impl<'a> Probe<'a> {
    fn new(
        consumer: &'a Consumer,
        staging: &'a Staging,
        (way, view): (Way, Handle<'a, Mem>),
        stored: Stored,
    ) -> Result<Self> {
        let (driver, context) = (consumer.driver, consumer.context());
        let regions = marker_regions(stored);
        let between = match stored {
            Stored::Buffer { .. } => None,
            Stored::Image(shape) => {
                let [width, height, _] = regions[0].size;
                // Some drivers refuse a volume of one slice.
                let size = [width, height, shape.size[2].min(2)];
                let row = Stored::Image(ImageShape { size, ..shape });
                Some(consumer.allocate(row, CL_MEM_READ_ONLY)?)
            }
        };
        Ok(Self {
            consumer,
            staging,
            way,
            view,
            stored,
            queue: driver.create_queue(context, driver.first_device_of(context)?)?,
            between,
            regions,
        })
    }

    /// A GPU that compresses the memory may store noise as it is, so flat content follows.
    fn run(&self) -> Result<bool> {
        let flat = |count| markers(1).repeat(count);
        Ok(self.round_trip(markers)? && self.round_trip(flat)?)
    }

    /// The device only writes once it has been seen to read in the right places.
    fn round_trip(&self, content: fn(usize) -> Vec<u8>) -> Result<bool> {
        let (mut from_gl, mut seen) = (self.parts_of(content), self.parts_of(markers));
        self.staging.copy_on_host(Direction::ToGl, &mut from_gl)?;
        self.on_device(&mut seen, Self::read)?;
        if seen != from_gl {
            return Ok(false);
        }
        let mut from_device = self.parts_of(content);
        self.on_device(&mut from_device, Self::write)?;
        self.staging.copy_on_host(Direction::ToOpenCl, &mut seen)?;
        Ok(seen == from_device)
    }

    fn parts_of(&self, content: fn(usize) -> Vec<u8>) -> Parts {
        let [width, height, _] = self.stored.whole().size;
        let element = self.stored.element_size();
        let part = |region: &Region| {
            let [x, y, z] = region.origin;
            let offset = ((z * height + y) * width + x) * element;
            (offset, content(region.elements() * element))
        };
        self.regions.iter().map(part).collect()
    }

    fn on_device(
        &self,
        parts: &mut Parts,
        copy: fn(&Self, Region, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let work = || {
            let mut pairs = self.regions.iter().zip(parts);
            pairs.try_for_each(|(region, (_, bytes))| copy(self, *region, bytes))
        };
        self.consumer
            .run_on_and_wait(self.queue.handle(), (self.way, self.view), work)
    }

    fn read(&self, region: Region, bytes: &mut [u8]) -> Result<()> {
        let (driver, queue) = (self.consumer.driver, self.queue.handle());
        let Some(between) = self.between.as_ref().map(Owned::handle) else {
            return driver.read_and_wait(queue, self.view, region, bytes);
        };
        driver.copy_image(queue, (self.view, region), (between, [0; 3]))?;
        driver.read_and_wait(queue, between, Region::whole(region.size), bytes)
    }

    fn write(&self, region: Region, bytes: &mut [u8]) -> Result<()> {
        let (driver, queue) = (self.consumer.driver, self.queue.handle());
        let Some(between) = self.between.as_ref().map(Owned::handle) else {
            return driver.map_and_wait(
                queue,
                self.view,
                region,
                MapAccess::Replace,
                |mapped, _| {
                    mapped.copy_from_slice(bytes);
                    Ok(())
                },
            );
        };
        let row = Region::whole(region.size);
        driver.write_image_and_wait(queue, between, row, bytes)?;
        driver.copy_image(queue, (between, row), (self.view, region.origin))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cl::ImageFormat;

    fn origins(stored: Stored) -> Vec<[usize; 3]> {
        let regions = marker_regions(stored);
        regions.iter().map(|region| region.origin).collect()
    }

    #[test]
    fn markers_reach_both_ends_and_never_overlap() {
        assert_eq!(origins(Stored::Buffer { size: 8191 }), [[0; 3]]);
        assert_eq!(
            origins(Stored::Buffer { size: 8192 }),
            [[0; 3], [4096, 0, 0]]
        );
        let image = Stored::Image(ImageShape {
            kind: CL_MEM_OBJECT_IMAGE3D,
            format: ImageFormat::new(CL_RGBA, CL_UNORM_INT8),
            size: [5, 1, 9],
        });
        assert_eq!(origins(image), [0, 1, 4, 8].map(|layer| [0, 0, layer]));
    }
}
