//! Proves that GL and OpenCL agree on an image layout before it is trusted.
//!
//! A private texture of the same shape is exported and imported like the real one. Each side writes
//! marker rows (at the ends and at tile edges, in every layer), and the other must read them back.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::formats;
use super::object::{Private, Source};
use super::owned::{Backing, Owned, no_events};
use crate::cl::sys::*;
use crate::cl::{Result, bail, ensure};
use crate::dmabuf::Layout;
use crate::gl::{self, Export, Format, Image, Pixels, Region, Target};
use crate::lock::Mutex;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    target: Target,
    format: Format,
    size: [usize; 3],
    levels: Option<u32>,
    layout: Layout,
    memory_size: u64,
}

/// Whether each layout that was tried in a context came through.
#[derive(Default)]
pub struct Verdicts(Mutex<HashMap<Key, bool>>);

/// An application that resizes for hours meets ever more shapes. Forgetting only costs a canary.
const MOST_VERDICTS: usize = 4096;

/// Succeeds only if a canary of the same shape and export has come through.
pub fn verify_layout(
    source: &Source,
    image: &Image,
    export: &Export,
    layout: &Layout,
) -> Result<()> {
    let image = Image {
        format: image.format.unswapped(),
        ..*image
    };
    let Image {
        format,
        size,
        levels,
        ..
    } = image;
    let key = Key {
        target: source.object.target,
        format,
        size,
        levels,
        layout: *layout,
        memory_size: export.memory.size(),
    };
    let verdicts = &source.context.verdicts.0;
    let known = verdicts.lock().get(&key).copied();
    let passed = match known {
        Some(passed) => passed,
        None => {
            let passed = run_probe(source, &key, image)?;
            log::debug!(
                "the canary for {} {}",
                source.object,
                if passed {
                    "came through"
                } else {
                    "was misread"
                }
            );
            let mut verdicts = verdicts.lock();
            if verdicts.len() == MOST_VERDICTS {
                verdicts.clear();
            }
            verdicts.insert(key, passed);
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

fn run_probe(source: &Source, key: &Key, image: Image) -> Result<bool> {
    // Mesa gives a mutable texture room for one level or for all, and does not say which.
    let mut guesses = key
        .levels
        .map_or(vec![1, key.target.chain_length(key.size)], |levels| {
            vec![levels]
        });
    guesses.dedup();
    for levels in guesses {
        let object = source
            .group
            .call(|hidden| hidden.create_image(key.target, key.format, key.size, levels))?;
        let _canary = Private {
            group: Arc::clone(&source.group),
            object,
        };
        let export = source
            .group
            .call(|hidden| hidden.first_export(object, true))?;
        let seen = (
            export.placement.modifier,
            export.placement.row_pitch,
            export.memory.size(),
        );
        if seen == (key.layout.modifier, key.layout.row_pitch, key.memory_size) {
            return Probe::new(source, object, image, &export, &key.layout)?
                .agrees(&marker_rows(key.size));
        }
    }
    bail!(
        CL_INVALID_OPERATION,
        "no canary is stored as this object is, so its layout is unverified"
    )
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
fn markers(count: usize) -> Vec<u8> {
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

/// One image, as GL sees it and as the device sees its import.
pub struct Probe<'a> {
    source: &'a Source,
    object: gl::Object,
    image: Image,
    import: Owned,
    queue: Owned,
}

impl<'a> Probe<'a> {
    pub fn new(
        source: &'a Source,
        object: gl::Object,
        image: Image,
        export: &Export,
        layout: &Layout,
    ) -> Result<Self> {
        let (context, shape) = (
            &source.context,
            formats::image_shape(object.target.kind, image.format, image.size),
        );
        let import =
            context
                .importer()?
                .import_image(&export.memory, &shape, layout, source.access())?;
        let import = Owned::mem(context.driver(), import);
        Ok(Self {
            source,
            object,
            image,
            import,
            queue: context.driver().new_queue(context.raw())?,
        })
    }

    /// The device only writes once it has been seen to read in the right places.
    fn agrees(&self, regions: &[Region]) -> Result<bool> {
        let size =
            regions.iter().map(Region::texels).sum::<usize>() * self.image.format.texel_size();
        let (mut from_gl, mut from_device, mut seen) =
            (markers(size), markers(size), vec![0; size]);
        self.in_gl(Access::Write, regions, &mut from_gl)?;
        self.on_device(Access::Read, regions, &mut seen)?;
        if seen != from_gl {
            return Ok(false);
        }
        self.on_device(Access::Write, regions, &mut from_device)?;
        self.in_gl(Access::Read, regions, &mut seen)?;
        Ok(seen == from_device)
    }

    /// Each region with its own part of `bytes`. The regions are all of one size.
    fn parts<'b>(
        &self,
        regions: &'b [Region],
        bytes: &'b mut [u8],
    ) -> impl Iterator<Item = (Region, &'b mut [u8])> + use<'b> {
        regions
            .iter()
            .copied()
            .zip(bytes.chunks_mut(bytes.len() / regions.len()))
    }

    fn in_gl(&self, access: Access, regions: &[Region], bytes: &mut [u8]) -> Result<()> {
        let (object, image, parts) = (self.object, self.image, self.parts(regions, bytes));
        Ok(self.source.group.call(|hidden| {
            for (region, bytes) in parts {
                let pixels = Pixels::in_bytes(bytes, image.format, region)?;
                match access {
                    Access::Read => hidden.read_image(object, &image, pixels)?,
                    Access::Write => hidden.write_image(object, &image, pixels)?,
                }
            }
            hidden.finish_for_export([object].into_iter())
        })?)
    }

    /// The bytes pass through an ordinary image. A driver may serve a read or write of a linear
    /// import from its rows, but copies between images through the descriptor that kernels use.
    fn on_device(&self, access: Access, regions: &[Region], bytes: &mut [u8]) -> Result<()> {
        let (context, driver) = (&self.source.context, self.source.context.driver());
        let shape =
            formats::image_shape(self.object.target.kind, self.image.format, regions[0].size);
        // SAFETY: no host memory is named.
        let between =
            unsafe { driver.new_image(context.raw(), self.source.access(), &shape, Backing::Own) }?;
        let (queue, import, between) = (self.queue.raw(), self.import.raw(), between.raw());
        let (corner, size) = ([0; 3].as_ptr(), shape.size.as_ptr());

        context
            .importer()?
            .enqueue_acquire(queue, &[import], no_events())?;
        let copied = self.parts(regions, bytes).try_for_each(|(region, bytes)| {
            let (origin, bytes) = (region.origin.as_ptr(), bytes.as_mut_ptr().cast());
            // SAFETY: the bytes hold the region, and each call that is given them blocks.
            unsafe {
                if let Access::Read = access {
                    driver.enqueue_copy_image(
                        queue,
                        import,
                        between,
                        origin,
                        corner,
                        size,
                        no_events(),
                    )?;
                    driver.enqueue_read_image(
                        queue,
                        between,
                        CL_TRUE,
                        corner,
                        size,
                        0,
                        0,
                        bytes,
                        no_events(),
                    )
                } else {
                    driver.enqueue_write_image(
                        queue,
                        between,
                        CL_TRUE,
                        corner,
                        size,
                        0,
                        0,
                        bytes,
                        no_events(),
                    )?;
                    driver.enqueue_copy_image(
                        queue,
                        between,
                        import,
                        corner,
                        origin,
                        size,
                        no_events(),
                    )
                }
            }
        });
        let released = context
            .importer()?
            .enqueue_release(queue, &[import], no_events());
        // SAFETY: the queue is ours.
        copied.and(released).and(unsafe { driver.finish(queue) })
    }
}

#[derive(Clone, Copy)]
enum Access {
    Read,
    Write,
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
