//! The canary of an image's layout, in three rounds that each wait for the device once.
//!
//! Rows of noise show a wrong address. A GPU stores noise as it is, so only flat, cleared and drawn
//! areas show compression that one side does not know of.

use super::canary::{flat, markers, packed};
use super::consumer::Way;
use super::{Consumer, Request, native};
use crate::cl::handle::{Mem, Queue};
use crate::cl::sys::*;
use crate::cl::{ImageShape, Result, bail};
use crate::dmabuf::Layout;
use crate::sharing::driver::Owned;
use crate::sharing::producers::{Direction, Export, Stored, Twin};
use crate::sharing::region::Region;

/// The texels that are looked at for compression. Each half holds whole tiles of every tiling.
const BLOCK: [usize; 2] = [512, 256];

/// Whether GL and the device agree on a twin of the exported image. The device only writes once it
/// has been seen to read in the right places.
pub fn run(request: Request, export: &Export, layout: &Layout, way: Way) -> Result<bool> {
    let probe = Probe::new(request, export, layout, way)?;
    Ok(probe.uploads_reach_device()?
        && probe.rendering_reaches_device()?
        && probe.writes_reach_gl()?)
}

/// The first and last rows, and those on both sides of where tiles end.
fn marker_rows(height: usize) -> Vec<usize> {
    let edges = [1, 4, 8, 32, 64, 128, 256, height / 2, height]
        .into_iter()
        .filter(|edge| *edge > 0);
    let mut rows: Vec<_> = edges
        .flat_map(|edge| [edge - 1, edge])
        .filter(|row| *row < height)
        .collect();
    rows.sort_unstable();
    rows.dedup();
    rows
}

/// The packed texels of what is looked at.
#[derive(PartialEq)]
struct Contents {
    /// In the corner of the first layer.
    block: Vec<u8>,
    /// Each marker row in turn, through every layer.
    rows: Vec<u8>,
}

/// The twin, as GL sees it and as the device sees its import.
struct Probe<'a> {
    consumer: &'a Consumer,
    queue: Owned<Queue>,
    way: Way,
    import: Owned<Mem>,
    texel_size: usize,
    block: Region,
    rows: Vec<Region>,
    /// Ordinary images that hold the block, and one row. A driver may serve a read or write of a
    /// linear import from its rows, but copies between images through the descriptor that kernels
    /// use.
    block_image: Owned<Mem>,
    row_image: Owned<Mem>,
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
        let [width, height, depth] = shape.size;
        let block = Region::whole([width.min(BLOCK[0]), height.min(BLOCK[1]), 1]);
        let row = |y| Region {
            origin: [0, y, 0],
            size: [width, 1, depth],
        };
        let image_for = |Region { size, .. }| {
            // Some drivers refuse a volume of one slice.
            let size = [size[0], size[1], size[2].max(depth.min(2))];
            consumer.allocate(Stored::Image(ImageShape { size, ..shape }), access)
        };
        Ok(Self {
            consumer,
            queue: driver.create_queue(context, driver.first_device_of(context)?)?,
            way,
            import,
            texel_size: Stored::Image(shape).element_size(),
            block,
            rows: marker_rows(height).into_iter().map(row).collect(),
            block_image: image_for(block)?,
            row_image: image_for(row(0))?,
            twin,
        })
    }

    fn uploads_reach_device(&self) -> Result<bool> {
        let mut contents = self.new_contents();
        self.copy_in_gl(Direction::ToGl, &mut contents)?;
        Ok(self.read_on_device()? == contents)
    }

    /// GL clears the first layer, and draws two flat bands over one half of the block. The device
    /// reads first, since GL may decompress the image as it reads.
    fn rendering_reaches_device(&self) -> Result<bool> {
        let [width, height] = [self.block.size[0].div_ceil(2), self.block.size[1]];
        let band = |rows| flat(self.texel_size, rows * width * self.texel_size);
        let mut bands = [band(height / 2), band(height - height / 2)].concat();
        Ok(!self.twin.clear_and_draw([width, height], &mut bands)?
            || self.read_on_device()? == self.read_in_gl()?)
    }

    fn writes_reach_gl(&self) -> Result<bool> {
        let contents = self.new_contents();
        self.write_on_device(&contents)?;
        Ok(self.read_in_gl()? == contents)
    }

    fn bytes_of(&self, region: Region) -> usize {
        region.elements() * self.texel_size
    }

    /// Rows of noise, and a block that is flat wherever they do not cross it.
    fn new_contents(&self) -> Contents {
        let row_bytes = self.bytes_of(self.rows[0]);
        let rows = markers(self.rows.len() * row_bytes);
        let mut block = flat(self.texel_size, self.bytes_of(self.block));
        let block_row_bytes = self.block.size[0] * self.texel_size;
        for (row, noise) in self.rows.iter().zip(rows.chunks(row_bytes)) {
            if let Some(crossed) = block.chunks_mut(block_row_bytes).nth(row.origin[1]) {
                crossed.copy_from_slice(&noise[..block_row_bytes]);
            }
        }
        Contents { block, rows }
    }

    fn blank_contents(&self) -> Contents {
        Contents {
            block: vec![0; self.bytes_of(self.block)],
            rows: vec![0; self.rows.len() * self.bytes_of(self.rows[0])],
        }
    }

    fn read_in_gl(&self) -> Result<Contents> {
        let mut contents = self.blank_contents();
        self.copy_in_gl(Direction::ToOpenCl, &mut contents)?;
        Ok(contents)
    }

    fn copy_in_gl(&self, direction: Direction, contents: &mut Contents) -> Result<()> {
        let rows = contents.rows.chunks_mut(self.bytes_of(self.rows[0]));
        let mut parts = vec![packed(self.block, &mut contents.block)];
        parts.extend(
            self.rows
                .iter()
                .zip(rows)
                .map(|(row, bytes)| packed(*row, bytes)),
        );
        self.twin.producer.copy_on_host(direction, &mut parts)
    }

    /// The block and each row, with the ordinary image that it passes through.
    fn areas(&self) -> impl Iterator<Item = (Region, &Owned<Mem>)> {
        let rows = self.rows.iter().map(|row| (*row, &self.row_image));
        std::iter::once((self.block, &self.block_image)).chain(rows)
    }

    fn read_on_device(&self) -> Result<Contents> {
        let (driver, queue, import) = (
            self.consumer.driver,
            self.queue.handle(),
            self.import.handle(),
        );
        let mut contents = self.blank_contents();
        let rows = contents.rows.chunks_mut(self.bytes_of(self.rows[0]));
        let parts = std::iter::once(&mut contents.block[..]).chain(rows);
        driver.with_host_copies(queue, |copies| {
            self.consumer
                .run_on_and_wait(queue, (self.way, import), || {
                    for ((region, between), bytes) in self.areas().zip(parts) {
                        driver.copy_image(queue, (import, region), (between.handle(), [0; 3]))?;
                        copies.read(between.handle(), Region::whole(region.size), bytes)?;
                    }
                    Ok(())
                })
        })?;
        Ok(contents)
    }

    fn write_on_device(&self, contents: &Contents) -> Result<()> {
        let (driver, queue, import) = (
            self.consumer.driver,
            self.queue.handle(),
            self.import.handle(),
        );
        let rows = contents.rows.chunks(self.bytes_of(self.rows[0]));
        let parts = std::iter::once(&contents.block[..]).chain(rows);
        driver.with_host_copies(queue, |copies| {
            self.consumer
                .run_on_and_wait(queue, (self.way, import), || {
                    for ((region, between), bytes) in self.areas().zip(parts) {
                        let whole = Region::whole(region.size);
                        copies.write(between.handle(), whole, bytes)?;
                        driver.copy_image(
                            queue,
                            (between.handle(), whole),
                            (import, region.origin),
                        )?;
                    }
                    Ok(())
                })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_stand_at_both_ends_and_astride_tile_edges() {
        assert_eq!(marker_rows(1), [0]);
        assert_eq!(marker_rows(40), [0, 1, 3, 4, 7, 8, 19, 20, 31, 32, 39]);
    }
}
