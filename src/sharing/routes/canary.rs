//! Proves that GL and OpenCL see the same contents in shared memory before it is trusted.
//!
//! A private object like the real one is exported and imported as that is. Each side writes to it,
//! and the other must read the same. Noise shows a wrong address. A GPU stores noise as it is, so
//! only cleared, flat and drawn areas show compression that one side does not know of.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::consumer::Way;
use super::{Consumer, Request, native};
use crate::cl::handle::{Handle, Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{ImageShape, Result, bail, ensure};
use crate::dmabuf::Layout;
use crate::lock::Mutex;
use crate::sharing::driver::{MapAccess, Owned};
use crate::sharing::producers::{
    Direction, Export, HostRegion, ImageClass, Place, Producer, Stored, Twin,
};
use crate::sharing::region::Region;

/// Whether what was tried in a context came through.
#[derive(Default)]
pub struct Verdicts {
    layouts: Mutex<HashMap<(ImageClass, Layout, Way), bool>>,
    buffers: OnceLock<bool>,
}

/// The texels of a compression round. They hold whole tiles of every tiling, in every format.
const BLOCK: [usize; 2] = [512, 256];

/// The size of the buffer that is tried: one page of a discrete GPU.
const BUFFER_BYTES: usize = 64 << 10;

/// An application that resizes for hours meets ever more shapes. Forgetting only costs a canary.
const MOST_VERDICTS: usize = 4096;

/// Succeeds only if a canary of the same shape and export has come through.
pub fn verify_layout(request: Request, export: &Export, way: Way) -> Result<()> {
    let Place::Image { layout, class, .. } = export.place else {
        return Ok(());
    };
    let verdicts = &request.consumer.verdicts.layouts;
    let known = verdicts.lock().get(&(class, layout, way)).copied();
    let passed = match known {
        Some(passed) => passed,
        None => {
            let passed = Probe::new(request, export, &layout, way)?.run()?;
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
            verdicts.insert((class, layout, way), passed);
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

/// Succeeds only if this GL driver's exported buffers are known, or one has come through.
pub fn verify_buffers(request: Request) -> Result<()> {
    let (object, consumer) = (request.producer.gl_object(), request.consumer);
    if object.has_known_buffers() {
        return Ok(());
    }
    let passed = match consumer.verdicts.buffers.get() {
        Some(passed) => *passed,
        None => {
            let (twin, export) = object.create_buffer_twin(BUFFER_BYTES)?;
            let Place::Buffer { offset } = export.place else {
                bail!(CL_INVALID_OPERATION, "the canary is not a buffer");
            };
            let importer = consumer.importer()?;
            let import =
                importer.import_buffer(&export.memory, offset, BUFFER_BYTES, CL_MEM_READ_WRITE)?;
            let import = consumer.driver.own(import);
            let copy_in_gl = |direction, bytes: &mut [u8]| {
                let region = Region::bytes(0, bytes.len());
                twin.copy_on_host(direction, &mut [packed(region, bytes)])
            };
            let passed = buffer_comes_through(consumer, import.handle(), copy_in_gl)?;
            *consumer.verdicts.buffers.get_or_init(|| passed)
        }
    };
    ensure!(
        passed,
        CL_INVALID_OPERATION,
        "the canary showed that the device and GL do not see the same bytes in a buffer"
    );
    Ok(())
}

/// Whether GL and the device see each other's writes to a private buffer, which the device has as
/// `import`. `copy_in_gl` copies between it and the given bytes, and waits.
fn buffer_comes_through(
    consumer: &Consumer,
    import: Handle<Mem>,
    copy_in_gl: impl Fn(Direction, &mut [u8]) -> Result<()>,
) -> Result<bool> {
    let (driver, context) = (consumer.driver, consumer.context());
    let queue = driver.create_queue(context, driver.first_device_of(context)?)?;
    let (queue, size) = (queue.handle(), BUFFER_BYTES);
    let region = Region::bytes(0, size);
    let mut seen = vec![0; size];
    for contents in [markers, |size| flat(4, size)] {
        let mut from_gl = contents(size);
        copy_in_gl(Direction::ToGl, &mut from_gl)?;
        let read = || driver.read_and_wait(queue, import, region, &mut seen);
        consumer.run_and_wait(queue, Some(import), read)?;
        if seen != from_gl {
            return Ok(false);
        }

        let from_device = contents(size);
        consumer.run_and_wait(queue, Some(import), || {
            driver.map_and_wait(queue, import, region, MapAccess::Replace, |bytes, _| {
                bytes.copy_from_slice(&from_device);
                Ok(())
            })
        })?;
        copy_in_gl(Direction::ToOpenCl, &mut seen)?;
        if seen != from_device {
            return Ok(false);
        }
    }
    Ok(true)
}

fn packed(region: Region, bytes: &mut [u8]) -> HostRegion<'_> {
    HostRegion {
        region,
        bytes,
        pitches: None,
    }
}

/// `size` bytes of one texel, over and over.
fn flat(texel_size: usize, size: usize) -> Vec<u8> {
    let mut bytes = markers(texel_size).repeat(size.div_ceil(texel_size));
    bytes.truncate(size);
    bytes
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

/// Regions of one size, which a round writes and reads together.
struct Area {
    regions: Vec<Region>,
    region_bytes: usize,
    /// An ordinary image that holds one region. A driver may serve a read or write of a linear
    /// import from its rows, but copies between images through the descriptor that kernels use.
    between: Owned<Mem>,
}

impl Area {
    fn new(request: Request, shape: ImageShape, regions: Vec<Region>) -> Result<Self> {
        let size = regions[0].size;
        // Some drivers refuse a volume of one slice.
        let depth = size[2].max(shape.size[2].min(2));
        let between = Stored::Image(ImageShape {
            size: [size[0], size[1], depth],
            ..shape
        });
        Ok(Self {
            region_bytes: regions[0].elements() * between.element_size(),
            regions,
            between: request.consumer.allocate(between, request.access)?,
        })
    }

    fn bytes(&self) -> usize {
        self.regions.len() * self.region_bytes
    }
}

/// The twin, as GL sees it and as the device sees its import.
struct Probe<'a> {
    consumer: &'a Consumer,
    queue: Owned<Queue>,
    way: Way,
    import: Owned<Mem>,
    rows: Area,
    /// In the corner of the first layer.
    block: Area,
    texel_size: usize,
    twin: Twin,
}

impl<'a> Probe<'a> {
    fn new(request: Request<'a>, export: &Export, layout: &Layout, way: Way) -> Result<Self> {
        let Request {
            consumer, access, ..
        } = request;
        let (driver, context) = (consumer.driver, consumer.context());
        let twin = request.producer.create_twin(export)?;
        let Stored::Image(shape) = twin.producer.describe().stored else {
            bail!(CL_INVALID_OPERATION, "the canary is not an image");
        };
        let import = match way {
            Way::Import => {
                let importer = consumer.importer()?;
                driver.own(importer.import_image(&twin.memory, &shape, layout, access)?)
            }
            Way::Native => native::share(request, &*twin.producer, Stored::Image(shape))?,
        };
        let [width, height, _] = shape.size;
        let block = Region::whole([width.min(BLOCK[0]), height.min(BLOCK[1]), 1]);
        Ok(Self {
            consumer,
            queue: driver.create_queue(context, driver.first_device_of(context)?)?,
            way,
            import,
            rows: Area::new(request, shape, marker_rows(shape.size))?,
            block: Area::new(request, shape, vec![block])?,
            texel_size: Stored::Image(shape).element_size(),
            twin,
        })
    }

    /// The device only writes once it has been seen to read in the right places.
    fn run(&self) -> Result<bool> {
        let (rows, block) = (&self.rows, &self.block);
        let flat = || flat(self.texel_size, block.bytes());
        Ok(self.reaches_device(rows, markers(rows.bytes()))?
            && self.reaches_gl(rows, &markers(rows.bytes()))?
            && self.reaches_device(block, flat())?
            && self.clearing_reaches_device()?
            && self.drawing_reaches_device()?
            && self.reaches_gl(block, &flat())?)
    }

    fn reaches_device(&self, area: &Area, mut bytes: Vec<u8>) -> Result<bool> {
        self.copy_in_gl(area, Direction::ToGl, &mut bytes)?;
        Ok(self.read_on_device(area)? == bytes)
    }

    fn reaches_gl(&self, area: &Area, bytes: &[u8]) -> Result<bool> {
        self.write_on_device(area, bytes)?;
        Ok(self.read_in_gl(area)? == bytes)
    }

    fn clearing_reaches_device(&self) -> Result<bool> {
        Ok(!self.twin.clear()? || self.both_read_the_same()?)
    }

    /// Draws two flat bands.
    fn drawing_reaches_device(&self) -> Result<bool> {
        let [width, height, _] = self.block.regions[0].size;
        let band = |rows| flat(self.texel_size, rows * width * self.texel_size);
        let mut bands = [band(height / 2), band(height - height / 2)].concat();
        Ok(!self.twin.draw([width, height], &mut bands)? || self.both_read_the_same()?)
    }

    /// The device reads first, since GL may decompress the image as it reads.
    fn both_read_the_same(&self) -> Result<bool> {
        Ok(self.read_on_device(&self.block)? == self.read_in_gl(&self.block)?)
    }

    fn read_in_gl(&self, area: &Area) -> Result<Vec<u8>> {
        let mut bytes = vec![0; area.bytes()];
        self.copy_in_gl(area, Direction::ToOpenCl, &mut bytes)?;
        Ok(bytes)
    }

    fn copy_in_gl(&self, area: &Area, direction: Direction, bytes: &mut [u8]) -> Result<()> {
        let parts = area.regions.iter().zip(bytes.chunks_mut(area.region_bytes));
        let mut parts: Vec<_> = parts
            .map(|(region, bytes)| packed(*region, bytes))
            .collect();
        self.twin.producer.copy_on_host(direction, &mut parts)
    }

    fn read_on_device(&self, area: &Area) -> Result<Vec<u8>> {
        let (driver, between) = (self.consumer.driver, area.between.handle());
        let (queue, import) = (self.queue.handle(), self.import.handle());
        let mut bytes = vec![0; area.bytes()];
        self.consumer
            .run_on_and_wait(queue, (self.way, import), || {
                for (region, bytes) in area.regions.iter().zip(bytes.chunks_mut(area.region_bytes))
                {
                    driver.copy_image(queue, (import, *region), (between, [0; 3]))?;
                    driver.read_and_wait(queue, between, Region::whole(region.size), bytes)?;
                }
                Ok(())
            })?;
        Ok(bytes)
    }

    fn write_on_device(&self, area: &Area, bytes: &[u8]) -> Result<()> {
        let (driver, between) = (self.consumer.driver, area.between.handle());
        let (queue, import) = (self.queue.handle(), self.import.handle());
        self.consumer
            .run_on_and_wait(queue, (self.way, import), || {
                for (region, bytes) in area.regions.iter().zip(bytes.chunks(area.region_bytes)) {
                    let whole = Region::whole(region.size);
                    driver.write_image_and_wait(queue, between, whole, bytes)?;
                    driver.copy_image(queue, (between, whole), (import, region.origin))?;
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
