//! Proves that GL and OpenCL see the same contents in shared memory before it is trusted.
//!
//! A private object like the real one is exported and imported as that is. Each side writes to it,
//! and the other must read the same.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::consumer::Way;
use super::{Consumer, Request, image_canary};
use crate::cl::handle::{Handle, Mem};
use crate::cl::sys::*;
use crate::cl::{Result, bail, ensure};
use crate::dmabuf::Layout;
use crate::lock::Mutex;
use crate::sharing::driver::MapAccess;
use crate::sharing::producers::{Direction, Export, HostRegion, ImageClass, Place, Producer};
use crate::sharing::region::Region;

/// Whether what was tried in a context came through.
#[derive(Default)]
pub struct Verdicts {
    layouts: Mutex<HashMap<(ImageClass, Layout, Way), bool>>,
    buffers: OnceLock<bool>,
}

/// The size of the buffer that is tried: one page of a discrete GPU.
const BUFFER_BYTES: usize = 64 << 10;

/// An application that resizes for hours meets ever more shapes. Forgetting only costs a canary.
pub(super) const MOST_VERDICTS: usize = 4096;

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
            let passed = image_canary::run(request, export, &layout, way)?;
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

pub(super) fn packed(region: Region, bytes: &mut [u8]) -> HostRegion<'_> {
    HostRegion {
        region,
        bytes,
        pitches: None,
    }
}

/// `size` bytes of one texel, over and over.
pub(super) fn flat(texel_size: usize, size: usize) -> Vec<u8> {
    let mut bytes = markers(texel_size).repeat(size.div_ceil(texel_size));
    bytes.truncate(size);
    bytes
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_never_repeat() {
        assert_ne!(markers(16), markers(16));
    }
}
